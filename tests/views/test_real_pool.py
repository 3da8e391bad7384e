"""The views, and the simulator, against what a real pool's schedd and DAGMan said of their jobs."""

import itertools
import re

import pytest
from simulator import epochs, event_log, history
from simulator.lives import Cause, Ending, Hold, Job, Run, Workload
from support import DATA
from views.builders import cells, jobs, runs, view

POOL = DATA / "pool"
SOURCES = {
    "logs": [POOL / "logs"],
    "schedd": [POOL / "history", POOL / "queue-end.ads"],
    "epochs": [POOL / "epochs"],
}
MIXES = [mix for size in (1, 2, 3) for mix in itertools.combinations(SOURCES, size)]
each_mix = pytest.mark.parametrize("mix", MIXES, ids="+".join)
# A run in an ad begins when the job is matched, which here was up to this long before it executed.
SETUP = 2


def paths(mix):
    return [path for source in mix for path in SOURCES[source]]


def by_id(rows):
    found = {row["job_id"]: row for row in rows}
    assert len(found) == len(rows)
    return found


def ads(text):
    """Each ad's attributes, as text."""
    records = re.split(r"^(?:\*\*\*.*)?\n", text, flags=re.MULTILINE)
    return [dict(line.split(" = ", 1) for line in record.splitlines()) for record in records if record]


def schedd_ads():
    found = ads("".join(path.read_text() for path in SOURCES["schedd"]))
    return {f"{ad['ClusterId']}.{ad['ProcId']}": ad for ad in found}


@each_mix
def test_jobs_end_as_the_schedd_says(mix):
    found, said = by_id(jobs(*paths(mix))), schedd_ads()
    # No shadow, and so no epoch, is made for DAGMan, a local job or one that never matched.
    assert set(said) - set(found) == ({"1.0", "12.0", "13.0"} if mix == ("epochs",) else set())
    for job_id, job in found.items():
        ad = said[job_id]
        assert (job["submit_time"], job["starts"]) == (int(ad["QDate"]), int(ad["NumJobStarts"])), job_id
        if "CompletionDate" in ad:
            status = "succeeded" if ad["ExitCode"] == "0" else "failed"
            assert (job["status"], job["exit_code"]) == (status, int(ad["ExitCode"])), job_id
            assert job["end_time"] == pytest.approx(int(ad["CompletionDate"]), abs=1), job_id
        elif mix != ("epochs",):
            assert job["status"] == {"3": "removed", "5": "held"}[ad["JobStatus"]], job_id


@each_mix
def test_times_are_the_schedds(mix):
    said = schedd_ads()
    for job_id, job in by_id(jobs(*paths(mix))).items():
        ad = said[job_id]
        wall, kept = float(ad["RemoteWallClockTime"]), float(ad["CommittedTime"])
        if "NumJobReconnects" in ad:
            wall = kept
        elif ad["JobUniverse"] in ("7", "12"):
            kept = wall
        elif job_id == "5.0" and mix == ("logs",):
            wall -= 20  # One shadow waited this long for its slot and gave up, without writing to the log.
        slack = SETUP * max(int(ad["NumJobStarts"]), 1)
        assert job["wall_time"] == pytest.approx(wall, abs=slack), job_id
        assert job["wasted_time"] == pytest.approx(wall - kept, abs=slack), job_id


@each_mix
def test_runs_add_up_to_jobs(mix):
    totals = ["starts", "wall_time", "wasted_time", "core_time"]
    each_run = runs(*paths(mix), columns=["job_id", *totals])
    for job in jobs(*paths(mix), columns=["job_id", *totals]):
        own = [run for run in each_run if run["job_id"] == job["job_id"]]
        assert [sum(run[name] or 0 for run in own) for name in totals] == [job[name] or 0 for name in totals]


@each_mix
def test_a_parallel_job_holds_the_cores_of_all_its_slots(mix):
    found = by_id(jobs(*paths(mix)))
    # The second asked for one core on each machine, and was given two.
    assert (found["4.0"]["cpus"], found["15.0"]["cpus"]) == (6, 4)


@each_mix
def test_a_job_that_outgrew_its_memory(mix):
    columns = ["job_id", "held_for_memory", "memory_requested_mb", "memory_used_mb", "holds"]
    job = by_id(jobs(*paths(mix), columns=columns))["2.0"]
    assert job["held_for_memory"] and job["memory_used_mb"] == 209
    assert 128 < job["memory_requested_mb"] <= 384
    # The schedd counted its one hold twice.
    assert job["holds"] == (1 if "logs" in mix else 2)


@pytest.mark.parametrize("mix", [("logs",), ("schedd",), tuple(SOURCES)], ids="+".join)
def test_jobs_on_the_access_point_hold_no_core(mix):
    found = by_id(jobs(*paths(mix), columns=["job_id", "universe", "core_time"]))
    assert cells([found["1.0"], found["12.0"]], "universe core_time") == [("scheduler", 0), ("local", 0)]


def test_how_each_run_ended():
    outcomes = {
        "memory": ["held", "succeeded"],
        "checkpoint": ["evicted", "succeeded"],
        "retried": ["requeued", "requeued", "failed"],
        "removed": ["removed"],
        "transfer": ["held"],
        "output": ["held"],
        "parevicted": ["held", "succeeded"],
        "lost": ["evicted", "succeeded"],
        "reconnected": ["succeeded"],
    }
    for name, expected in outcomes.items():
        assert [run["outcome"] for run in runs(POOL / f"logs/{name}.log")] == expected, name


@pytest.mark.parametrize(("dump", "job_id", "wall"), [("midway", "3.0", 14), ("reconnected", "31.0", 15)])
def test_a_run_under_way_has_lost_nothing_to_a_checkpoint_or_a_restart(dump, job_id, wall):
    path = POOL / f"queue-{dump}.ads"
    assert cells([by_id(jobs(path))[job_id]], "status wall_time wasted_time") == [("running", wall, 0)]
    assert [run["run"] for run in runs(path) if run["job_id"] == job_id] == [1]


@pytest.mark.parametrize("pattern", ["*.log", "history", "epochs", "*"])
def test_cpu_time_is_that_of_all_runs_and_machines(pattern):
    found = by_id(jobs(*(POOL / "cpu").glob(pattern)))
    # The ad of the parallel job has the time of only one of its three machines.
    parallel = 3 if pattern.startswith("*") else None
    assert [found[job_id]["cpu_time"] for job_id in ("3.0", "4.0", "5.0")] == [5, parallel, 3]


@pytest.mark.parametrize("pattern", ["*.log", "history", "epochs", "*"])
def test_a_schedd_that_is_slow_to_notice_an_exit_wastes_nothing(pattern):
    assert by_id(jobs(*(POOL / "cpu").glob(pattern)))["4.0"]["wasted_time"] == 0


@pytest.mark.parametrize("mix", [("logs",), ("schedd",), tuple(SOURCES)], ids="+".join)
def test_nodes_are_as_dagman_says(mix):
    pattern = r'Node = "(\w+)";\s+NodeStatus = (\d);.*?RetryCount = (\d+)'
    said = {
        name: rest for name, *rest in re.findall(pattern, (POOL / "sweep.dag.status").read_text(), re.DOTALL)
    }
    found = view("nodes", *paths(mix))
    untried = {"skipped", "skipped2", "noop", "nooppost", "unsubmittable"}
    # A failed PRE script, and a node whose parent failed, leave no trace in logs or ads.
    unseen = {"prefailed", "futile"} | (set() if "logs" in mix else untried)
    assert sorted(node["node"] for node in found) == sorted(set(said) - unseen)
    for node in found:
        name = node["node"]
        status, retries = said[name]
        # Only the log has the verdict of a POST script.
        if "logs" in mix or name not in ("forgiven", "rejected"):
            assert node["status"] == {"5": "succeeded", "6": "failed"}[status], name
        if name not in untried:
            assert node["tries"] == int(retries) + 1, name
    assert [node["exit_code"] for node in found if node["node"] == "manybad"] == [3]


def replica(number, submitted, *spans, holds=(), removed=None):
    """The life of a real job, from the (matched, executed, ended, ending, more) of each run."""
    t0 = 1_798_902_000

    def run(matched, start, end, ending, more=()):
        times = {name: t0 + time for name, time in dict(more).items()}
        return Run(
            *("n1", t0 + start, t0 + end, ending, 1, 0, 128, 9, start - matched),
            checkpoints=tuple(time for name, time in times.items() if name.startswith("checkpoint")),
            reconnected=times.get("reconnected"),
            exit_code=0 if ending is Ending.EXITED else None,
        )

    return Job(
        *(number, 0, "alice", t0 + submitted, 1, 128),
        runs=tuple(run(*span) for span in spans),
        holds=tuple(Hold(t0 + start, end and t0 + end, cause) for start, end, cause in holds),
        removed=removed and t0 + removed,
    )


REPLICAS = {
    "memory": replica(
        *(2, 389, (403, 404, 407, Ending.HELD), (413, 414, 426, Ending.EXITED)),
        holds=[(407, 409, Cause.MEMORY_POLICY)],
    ),
    "checkpoint": replica(
        *(3, 389, (403, 403, 421, Ending.EVICTED, {"checkpoint1": 408, "checkpoint2": 413})),
        (423, 423, 433, Ending.EXITED, {"checkpoint3": 428}),
    ),
    "evicted": replica(6, 389, (403, 404, 412, Ending.EVICTED), (413, 414, 428, Ending.EXITED)),
    "removed": replica(7, 389, (403, 404, 414, Ending.REMOVED), removed=414),
    "held": replica(
        8, 389, (403, 404, 412, Ending.HELD), (417, 418, 432, Ending.EXITED), holds=[(412, 416, Cause.USER)]
    ),
    "transfer": replica(
        9, 389, (403, 403, 403, Ending.NOT_STARTED), holds=[(403, None, Cause.INPUT)], removed=435
    ),
    "lost": replica(16, 389, (403, 404, 410, Ending.HOST_LOST), (411, 412, 425, Ending.EXITED)),
    "reconnected": replica(31, 436, (438, 439, 467, Ending.EXITED, {"reconnected": 450})),
}
COMPARED = """JobStatus EnteredCurrentStatus JobStartDate JobCurrentStartDate JobLastStartDate CompletionDate
    JobCurrentStartExecutingDate LastVacateTime RemoteWallClockTime LastRemoteWallClockTime CommittedTime
    NumJobStarts NumShadowStarts NumJobReconnects NumJobCompletions NumHolds HoldReasonCode LastHoldReasonCode
    ExitCode ExitSignal EpochWriteDate JobLastCheckpointTime"""


@pytest.mark.parametrize("name", REPLICAS)
def test_the_simulator_writes_what_the_pool_wrote(name):
    job = REPLICAS[name]

    def changes(log):
        return [code for code in re.findall(r"^(\d{3}) \(", log, re.MULTILINE) if code not in ("006", "040")]

    def numbers(text):
        own = (ad for ad in ads(text) if ad["ClusterId"] == str(job.number))
        return [{key: float(ad[key]) for key in COMPARED.split() if key in ad} for ad in own]

    workload = Workload((job,), (), job.end, "UTC")
    assert changes(event_log.write(workload)) == changes((POOL / f"logs/{name}.log").read_text())
    assert numbers(history.write(workload)) == numbers((POOL / "history").read_text())
    assert numbers(epochs.write(workload)) == numbers((POOL / "epochs").read_text())
