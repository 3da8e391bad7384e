"""Advice is for one owner's one program, is safe to follow, and gives the line to type."""

import re
from random import Random

import pytest

import fastlog

ROOMY = {"RequestMemory": 8192, "MemoryUsage": 1000}
HELD = {"JobStatus": 5, "CompletionDate": 0, "ExitCode": None, "NumHolds": 1}
MEMORY_HOLDS = [
    {"HoldReasonCode": 34, "HoldReason": "Job has gone over cgroup memory limit"},
    {"HoldReasonCode": 21, "HoldReasonSubCode": 102, "HoldReason": "Error from slot1@e1: too large"},
    {"HoldReasonCode": 26, "HoldReason": "Job used 9000 MB of memory but asked for 8192 MB"},
]


def advice(data):
    return [finding for finding in fastlog.summary(data).findings if finding.owner or finding.program]


def lines(data):
    return [(finding.kind, finding.line) for finding in advice(data)]


@pytest.mark.parametrize(
    ("job", "kind", "words", "line"),
    [
        (ROOMY, "memory_unused", "25 jobs request 8 GB of memory.* 1,000 MB", "request_memory = 1280MB"),
        ({"MemoryUsage": 1600}, "memory_exceeded", "25 of 25 .* 1 GB.* 1.6 GB", "request_memory = 2GB"),
        ({"RequestDisk": 50 << 20, "DiskUsage": 1 << 20}, "disk_unused", "50 GB", "request_disk = 1280MB"),
        ({"RequestDisk": 1 << 20, "DiskUsage": 2 << 20}, "disk_exceeded", "2 GB", "request_disk = 2560MB"),
        ({"RequestCpus": 4}, "idle_cores", "2[23]% busy", "request_cpus = 1"),
        ({"RemoteUserCpu": 100}, "idle_cores", "3% busy.* wait", None),
        ({"wall": 20}, "short_jobs", "25 of the 25", None),
    ],
)
def test_each_kind(history, job, kind, words, line):
    summary = fastlog.summary(history([job] * 25))
    (finding,) = summary.findings
    assert (finding.kind, finding.owner, finding.program, finding.line) == (kind, "ann", "/bin/sim", line)
    assert re.match(f"ann's /bin/sim: .*{words}", finding.text)
    assert line is None or (finding.text.endswith(line) and str(summary).endswith(f"  {line}"))


@pytest.mark.parametrize("other", [{"Cmd": "/bin/sim2"}, {"Owner": "bo"}])
def test_unrelated_jobs_are_not_averaged(history, other):
    data = history([ROOMY] * 200 + [{**ROOMY, **other, "MemoryUsage": 7500}] * 5)
    assert [(each.owner, each.program, each.line) for each in advice(data)] == [
        ("ann", "/bin/sim", "request_memory = 1280MB")
    ]
    memory = fastlog.summary(data).memory
    assert memory.suggested_mb is memory.requests[0].suggested_mb is None


def test_a_log_is_advised_by_cluster(examples):
    assert {(each.program, each.kind) for each in advice(examples / "jobs.log")} == {
        ("cluster 4101", "memory_unused"),
        ("cluster 4102", "memory_exceeded"),
        ("cluster 4103", "memory_unused"),
    }


@pytest.mark.parametrize("hold", MEMORY_HOLDS)
def test_a_job_held_for_memory_needs_more_whatever_it_was_seen_to_use(history, hold):
    data = history([ROOMY] * 9 + [{**ROOMY, **HELD, **hold}])
    assert lines(data) == [("memory_exceeded", "request_memory = 12GB")]
    assert fastlog.summary(data).memory.suggested_mb == 12288
    assert lines(history([ROOMY] * 99 + [{**ROOMY, **HELD, **hold}])) == []


def test_other_holds_do_not_silence_advice(history):
    held = {**ROOMY, **HELD, "HoldReasonCode": 26, "HoldReason": "The project has no allocation left"}
    assert lines(history([ROOMY] * 6 + [held] * 3)) == [("memory_unused", "request_memory = 1280MB")]


def test_a_raised_request_that_was_enough_is_not_raised_again(history):
    released = {"NumHolds": 1, "LastHoldReasonCode": 34, "RequestMemory": 4096, "MemoryUsage": 2000}
    assert lines(history([released] * 2)) == [("memory_exceeded", "request_memory = 4GB")]
    others = [{"RequestMemory": 1024}, {"RequestMemory": 4096}]
    raised, lucky = (lines(history([released, other]))[0][1] for other in others)
    assert (raised, lucky) == ("request_memory = 4GB", "request_memory = 6GB")


def test_disk_is_not_lowered_after_a_hold_for_it(history):
    roomy = {"RequestDisk": 50 << 20, "DiskUsage": 1 << 20}
    held = {**roomy, **HELD, "HoldReasonCode": 21, "HoldReason": "disk usage exceeded request_disk"}
    assert lines(history([roomy] * 9 + [held])) == []


@pytest.mark.parametrize(
    ("jobs", "suggested"),
    [
        ([{"MemoryUsage": 100}] * 9, 128),
        ([{"MemoryUsage": 100, "ExitCode": 1}] * 9, None),
        ([{"MemoryUsage": 100}] * 5 + [{"MemoryUsage": 100, "JobStatus": 2, "ExitCode": None}] * 9, None),
        ([{"MemoryUsage": 1100, "ExitCode": 1}] * 9, 1536),
        ([{"MemoryUsage": 5, "RequestMemory": 100}], 100),
    ],
)
def test_a_request_is_lowered_only_for_jobs_that_ran_their_course(history, jobs, suggested):
    memory = fastlog.summary(history(jobs)).memory
    assert memory.suggested_mb == memory.requests[0].suggested_mb == suggested


def test_a_suggestion_would_have_stopped_no_job(history):
    rng, checked = Random(4), 0
    for _ in range(60):
        jobs = [
            {
                "RequestMemory": rng.choice([2048, 8192, 30_000]),
                "MemoryUsage": int(rng.lognormvariate(6, 1)) + 1,
            }
            | ({**HELD, **rng.choice(MEMORY_HOLDS)} if rng.random() < 0.03 else {})
            for _ in range(rng.randrange(5, 30))
        ]
        suggested = fastlog.summary(history(jobs)).memory.suggested_mb
        assert all(suggested >= job["MemoryUsage"] for job in jobs)
        held = [job for job in jobs if "NumHolds" in job]
        assert all(suggested > job["RequestMemory"] for job in held)
        checked += len(held)
    assert checked > 10


@pytest.mark.parametrize("resource", ["h_vmem", "mem_free"])
def test_grid_engine_is_advised_per_slot(accounting, resource):
    job = {"slots": 8, "request": f"-l {resource}=4G -pe smp 8", "mb": 6144}
    (finding,) = advice(accounting({**job, "name": f"align_{number}"} for number in range(5, 15)))
    assert (finding.program, finding.line) == ("align_*", f"-l {resource}=1G")
    assert re.search("4 GB of memory per slot.* 768 MB.* After qsub", finding.text)


def test_a_parallel_job_is_advised_per_node(history):
    nodes = {"JobUniverse": 11, "MinHosts": 4, "MaxHosts": 4, "RemoteUserCpu": None}
    disk = {"RequestDisk": 50 << 20, "DiskUsage": 1 << 20}
    found = advice(history([{**ROOMY, **nodes, **disk}] * 5))
    assert [each.line for each in found] == ["request_memory = 1280MB", "request_disk = 1280MB"]
    assert all("per node" in each.text for each in found)
