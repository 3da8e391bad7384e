"""The summary's numbers, against the same numbers worked out from the files' text."""

import gzip
import json
import os
import pickle
import re
import statistics
from collections import Counter, defaultdict
from datetime import datetime, timezone
from random import Random

import pytest
from support import DATA, output, run

import fastlog

MONDAY = 1_767_571_200


def spread(values):
    values = sorted(values)
    p95 = statistics.quantiles(values, n=20, method="inclusive")[-1]
    figures = {"min": values[0], "median": statistics.median(values), "p95": p95, "max": values[-1]}
    return {"count": len(values), **figures}


def as_json(*args, **options):
    return json.loads(output("summary", *args, "--format", "json", **options))


def kinds(summary):
    return [finding.kind for finding in summary.findings]


def test_accounting(examples):
    rows = [line.split(":") for line in (examples / "accounting").read_text().splitlines() if line[0] != "#"]
    ran = [row for row in rows if row[9] != "0"]
    slot_time = sum(int(row[13]) * int(row[34]) for row in ran)
    succeeded = sum(row[11:13] == ["0", "0"] for row in rows)

    found = as_json(examples / "accounting", "--by", "project")
    assert found["jobs"] == len(rows)
    assert found["statuses"] == {"succeeded": succeeded, "failed": len(rows) - succeeded}
    assert found["last_end_time"] == max(int(row[10]) for row in ran)
    assert found["wait_time"] == pytest.approx(spread(int(row[9]) - int(row[8]) for row in ran))
    assert found["run_time"] == pytest.approx(spread(int(row[13]) for row in ran))
    assert found["short_jobs"] == sum(int(row[13]) < 60 and row[11:13] == ["0", "0"] for row in ran)
    assert found["usage"]["core_hours"] == pytest.approx(slot_time / 3600)
    assert found["usage"]["cpu_efficiency"] == pytest.approx(sum(float(row[36]) for row in ran) / slot_time)
    projects = Counter(None if row[31] == "NONE" else row[31] for row in rows)
    assert {group["key"]["project"]: group["jobs"] for group in found["groups"]} == projects


def test_history(examples):
    records = re.split(r"^\*\*\*.*\n", (examples / "history").read_text(), flags=re.M)[:-1]
    ads = [dict(line.split(" = ", 1) for line in record.splitlines()) for record in records]

    def total(*names):
        return sum(float(ad.get(names[0], 0)) * float(ad.get(names[-1], 0) if names[1:] else 1) for ad in ads)

    found = fastlog.summary(examples / "history")
    assert found.jobs == len(ads)
    assert found.statuses.get("removed", 0) == sum(ad["JobStatus"] == "3" for ad in ads)
    assert found.usage.core_hours == pytest.approx(total("RemoteWallClockTime", "RequestCpus") / 3600)
    wasted = total("RemoteWallClockTime", "RequestCpus") - total("CommittedTime", "RequestCpus")
    assert found.usage.wasted_core_hours == pytest.approx(wasted / 3600)
    assert (found.bytes_received, found.bytes_sent) == (total("BytesRecvd"), total("BytesSent"))
    assert {restart.starts: restart.jobs for restart in found.restarts} == Counter(
        int(ad["NumJobStarts"]) for ad in ads if int(ad["NumJobStarts"]) > 1
    )


def test_event_log(examples):
    text = (examples / "jobs.log").read_text()
    events = defaultdict(list)
    for code, job, when in re.findall(r"^(\d{3}) \((\S+)\) (\S+ \S+)", text, flags=re.M):
        events[job].append((code, datetime.fromisoformat(when).replace(tzinfo=timezone.utc).timestamp()))
    first = [dict(reversed(life)) for life in events.values()]

    found = fastlog.summary(examples / "jobs.log")
    assert found.jobs == len(events)
    assert found.exit_codes == Counter(map(int, re.findall(r"return value (\d+)", text)))
    assert found.signals == Counter(map(int, re.findall(r"\(signal (\d+)", text)))
    assert vars(found.wait_time) == pytest.approx(spread(job["001"] - job["000"] for job in first))
    assert {hold.code: hold.jobs for hold in found.holds} == Counter(
        map(int, re.findall(r"\tCode ([1-9]\d*) Subcode", text))
    )
    assert [host.name for host in found.failing_hosts] == ["e7.campus.example.org"]
    assert {"failing_host", "memory_exceeded", "memory_unused", "bouncing"} <= {*kinds(found)}


def test_percentiles_of_many_jobs_are_close_and_do_not_depend_on_threads(history, tmp_path):
    rng = Random(1)
    used = [int(rng.lognormvariate(9, 1)) + 1 for _ in range(12_000)]
    path = tmp_path / "history"
    path.write_bytes(history({"MemoryUsage": megabytes} for megabytes in used))
    found = fastlog.summary(path, threads=1)
    assert vars(found.memory.used_mb) == pytest.approx(spread(used), rel=0.001)
    assert (found.memory.used_mb.min, found.memory.used_mb.max) == (min(used), max(used))
    assert fastlog.summary(path, threads=5) == found


@pytest.mark.parametrize("name", ["history", "jobs.log", "accounting"])
def test_a_pipe_gives_the_files_summary_and_python_prints_the_same(examples, name):
    done = run("summary", examples / name)
    assert (done.returncode, done.stderr) == (0, b"")
    assert run("summary", "-", stdin=gzip.compress((examples / name).read_bytes())).stdout == done.stdout
    found = fastlog.summary(examples / name)
    assert f"{found}\n" == done.stdout.decode()
    assert pickle.loads(pickle.dumps(found)) == found


def test_formats_can_be_mixed(examples):
    paths = [examples / name for name in ("history", "jobs.log", "accounting")]
    found = fastlog.summary(paths, by="source_file")
    assert {group.key["source_file"]: group.jobs for group in found.groups} == {
        str(path): fastlog.summary(path).jobs for path in paths
    }


@pytest.mark.parametrize("columns", [60, 80, 120])
def test_the_screen_fits(examples, columns):
    text = output("summary", examples / "jobs.log", env={**os.environ, "COLUMNS": str(columns)})
    assert max(map(len, text.splitlines())) <= columns


def test_filters(history):
    data = history([{}, {"Owner": "bo"}, {"Owner": "bo", "start": 1_767_700_000}])
    assert as_json("-", "--where", 'owner == "bo"', stdin=data)["jobs"] == 2
    assert as_json("-", "--since", "2026-01-06", stdin=data)["jobs"] == 1
    assert fastlog.summary(data, until="2026-01-06", where='owner == "bo"').jobs == 1
    assert fastlog.summary(fastlog.scan(data, view="jobs").where("owner == who", who="ann")).jobs == 1
    with pytest.raises(fastlog.QueryError, match="jobs"):
        fastlog.summary(fastlog.scan(data))
    with pytest.raises(fastlog.QueryError, match="checkpoint"):
        fastlog.summary(data, checkpoint="state")


def test_groups_by_day_and_by_a_name_that_an_aggregate_has(history):
    data = history([{}, {"ExitCode": 1, "RequestCpus": 3}, {"start": 1_767_700_000}])
    lines = output("summary", "-", "--by", "jobs=day(end_time)", stdin=data).splitlines()
    assert [line.split()[:4] for line in lines[-2:]] == [
        ["2026-01-05", "2", "50%", "4.0"],
        ["2026-01-06", "1", "0%", "1.0"],
    ]


def test_mistakes_in_by_are_named(examples):
    assert b"did you mean owner" in run("summary", examples / "history", "--by", "ownr").stderr.lower()
    done = run("summary", examples / "history", "--by", "dya(end_time)")
    assert done.returncode == 2 and b"no function dya" in done.stderr


def test_sections_without_data_are_left_out(examples):
    text = output("summary", examples / "accounting")
    assert "Memory" in text and not re.search("Disk|Holds|Transfer|GPU", text)


@pytest.mark.parametrize("path", [DATA / "htcondor/dumps/slots.ads", "-"])
def test_no_jobs(path):
    assert output("summary", path).startswith("No jobs were found.")
    assert as_json(path)["jobs"] == 0


def test_the_json_names_are_those_of_the_manual(examples):
    def names(value):
        if isinstance(value, list):
            return {name for item in value for name in names(item)}
        if not isinstance(value, dict):
            return set()
        nested = [
            item
            for name, item in value.items()
            if name not in ("nodes", "statuses", "exit_codes", "signals", "key")
        ]
        return {*value, *names(nested)}

    manual = (examples.parent / "docs/summary.md").read_text().partition("## JSON")[2]
    documented = set(re.findall(r"`(\w+)`", manual))
    found = as_json(examples / "jobs.log", "--by", "owner")
    assert found["version"] == 2 and names(found) <= documented


RESTARTED = {"wall": 7200, "CommittedTime": 3600, "LastRemoteWallClockTime": 3600, "NumJobStarts": 2}
HELD = {"JobStatus": 5, "CompletionDate": 0, "ExitCode": None, "NumHolds": 1, "HoldReasonCode": 13}


@pytest.mark.parametrize(
    ("jobs", "kind", "words"),
    [
        ([{"ExitCode": 2}] * 4 + [{}] * 6, "failures", "4 of 10 .*all with exit code 2"),
        ([RESTARTED] * 3, "wasted_time", "50%"),
        ([{}, {"NumJobStarts": 9}], "bouncing", "2.0 started 9 times"),
        ([{"NumHolds": 1, "LastHoldReasonCode": 6}] * 5, "often_held", "5 jobs .*code 6"),
        ([{}, HELD], "held", r"1 job is on hold: input transfer \(code 13\)"),
        (
            [{"ExitCode": int(n % 10 == 3 and n < 80)} for n in range(100)],
            "failing_host",
            "80% .* node3 .* 0%",
        ),
    ],
)
def test_each_finding(history, jobs, kind, words):
    found = fastlog.summary(history(jobs))
    assert kinds(found) == [kind]
    assert re.search(words, found.findings[0].text)


@pytest.mark.parametrize(
    "jobs",
    [
        [{}] * 100,
        [{"RequestMemory": 8192}] * 2,
        [{"RequestMemory": 8192, "MemoryUsage": None}] * 30,
        [{"RequestMemory": 8192, "MemoryUsage": 0}] * 30,
        [{"RemoteUserCpu": None, "RemoteSysCpu": None}] * 30,
        [{"ExitCode": 1}, {}],
    ],
)
def test_no_finding_without_evidence(history, jobs):
    assert kinds(fastlog.summary(history(jobs))) == []


def test_each_run_is_billed_to_its_own_queue_and_slots(accounting):
    requeued = {"number": 7, "queue": "short.q", "slots": 8, "failed": 25, "exit": 99}
    data = accounting([requeued, {"number": 7, "queue": "long.q", "slots": 2, "start": MONDAY + 7200}])
    found = fastlog.summary(data, by="queue")
    assert (found.jobs, found.usage.core_hours, found.usage.wasted_core_hours) == (1, 10, 8)
    assert [(group.key["queue"], group.jobs, group.usage.core_hours) for group in found.groups] == [
        ("long.q", 1, 2),
        ("short.q", 0, 8),
    ]
    assert "short.q" in str(found)


@pytest.mark.parametrize("universe", [7, 12])
def test_a_job_on_the_access_point_holds_no_core(history, universe):
    dagman = {"JobUniverse": universe, "Cmd": "dagman", "wall": 72_000, "RemoteUserCpu": 1, "MemoryUsage": 5}
    data = history([dagman] * 6 + [{}] * 5)
    found = fastlog.summary(data)
    assert (found.jobs, found.usage.core_hours, found.cpu_efficiency.count) == (11, 5, 5)
    assert found.usage.cpu_efficiency == pytest.approx(0.9) and found.findings == []
    assert "5 core hours" in output("plot", "usage", "-", stdin=data)


def test_a_cpu_time_that_cannot_be_is_left_out(history):
    with pytest.warns(fastlog.FastlogWarning):
        found = fastlog.summary(history([{}, {"RemoteUserCpu": 2**32}]))
    assert (found.usage.cpu_efficiency, found.cpu_efficiency.count) == (pytest.approx(0.9), 1)


def test_a_limit_counts_whole_jobs(log):
    data = log([[("run", "e1"), ("evict",), ("run", "e2"), ("exit", 0)]] * 3)
    found = fastlog.summary(fastlog.scan(data, view="jobs").limit(2))
    assert (found.jobs, found.usage.core_hours) == (2, pytest.approx(4 / 6))
    assert fastlog.summary(fastlog.scan(data, view="jobs").sort("job_id")).usage.core_hours == 1


def test_the_summary_does_not_grow_with_the_input(history, tmp_path):
    def sizes(count):
        rng = Random(3)

        def word():
            return "".join(rng.choices("abcdefgh", k=9))

        jobs = [
            {"RequestMemory": 9000 + n, "Cmd": f"/bin/{word()}", "ExitCode": n % 500} for n in range(count)
        ]
        jobs += [{**HELD, "HoldReason": f"no {word()}", "NumJobStarts": n} for n in range(count // 3)]
        jobs += [{**HELD, "HoldReason": "out of disk", "Owner": "bo", "RequestMemory": 8192}] * 50
        jobs += [{"Owner": "cy", "RequestMemory": 8192}] * 50
        path = tmp_path / "history"
        path.write_bytes(history(jobs))
        found = fastlog.summary(path, html=tmp_path / "page.html", threads=1)
        assert found == fastlog.summary(path, threads=3)
        assert any(hold.message == "out of disk" and hold.jobs == 50 for hold in found.holds)
        assert sum(restart.jobs for restart in found.restarts) == count // 3 - 2
        assert ("cy", "request_memory = 1GB") in [(finding.owner, finding.line) for finding in found.findings]
        return len(str(found)), len(json.dumps(found.to_dict())), (tmp_path / "page.html").stat().st_size

    assert all(large < 1.1 * small for small, large in zip(sizes(600), sizes(5000)))


def test_fields_gives_the_share_of_jobs_that_have_a_value(history):
    data = history([{}, {}, {}, HELD])
    rows = map(
        json.loads, output("fields", "-", "--view", "jobs", "--format", "jsonl", stdin=data).splitlines()
    )
    shares = {row["name"]: row["share"] for row in rows}
    assert [shares[name] for name in ("job_id", "exit_code", "hold_code", "signal")] == [1, 0.75, 0.25, 0]


def test_control_bytes_do_not_reach_the_terminal(history):
    data = history([{**HELD, "Owner": "a\x1b[2Jb", "HoldReason": "c\x1b[2Jd"}])
    for options in ([], ["--by", "owner"], ["--format", "json"]):
        text = output("summary", "-", *options, stdin=data)
        assert "\x1b" not in text and "[2J" in text


@pytest.mark.parametrize("value", [-5, 1e308, 2**63 - 1, "text", [1]])
def test_absurd_values_still_give_a_summary(history, tmp_path, value):
    names = [
        "MemoryUsage",
        "RequestMemory",
        "RemoteWallClockTime",
        "RequestCpus",
        "CompletionDate",
        "ExitCode",
    ]
    names += ["NumJobStarts", "BytesSent", "QDate", "JobStartDate", "HoldReasonCode", "RemoteUserCpu"]
    data = history([{name: value, "NumHolds": 1} for name in names] * 6 + [dict.fromkeys(names, value)] * 6)
    assert output("summary", "-", "--html", tmp_path / "page.html", stdin=data).startswith("78 jobs")
    text = output("summary", "-", "--by", "day(end_time)", "--format", "json", stdin=data)
    assert "Infinity" not in text and "NaN" not in text
