"""Usage is split over periods without losing or repeating any."""

import csv
import io
import json
import warnings
from collections import Counter, defaultdict
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from simulator import accounting, epochs, event_log, history, queue_dump
from simulator.generate import simulate
from support import DATA, output, run
from views.builders import T0, ad, evict, execute, row, submit, terminate

import fastlog

HOUR = 3600
SOURCES = {"log": event_log, "history": history, "epochs": epochs, "queue": queue_dump, **accounting.DIALECTS}
MIXES = [("log",), ("history", "queue"), ("log", "history", "epochs", "queue"), ("son-of-grid-engine",)]


def usage(*sources, **options):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return [*fastlog.usage([*sources], **{"tz": "UTC", **options})]


def cells(rows, names):
    return [tuple(row[name] for name in names.split()) for row in rows]


def between(start, end, zone="UTC", **more):
    """An accounting row of a job that ran from one local time to another."""
    start, end = (
        int(datetime.fromisoformat(time).replace(tzinfo=ZoneInfo(zone)).timestamp()) - T0
        for time in (start, end)
    )
    return row(start - 60, start, end, **more).encode()


@pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning")
@pytest.mark.parametrize("mix", MIXES, ids="+".join)
@pytest.mark.parametrize("seed", range(4))
def test_any_period_adds_up_to_the_summary(seed, mix):
    workload = simulate(seed, hours=30)
    files, zone = [SOURCES[name].write(workload).encode() for name in mix], workload.zone
    totals = fastlog.summary(files, tz=zone).usage
    (jobs,) = fastlog.scan(files, view="jobs", tz=zone).agg(cpu="sum(cpu_time)", memory="sum(memory_time)")
    expected = {
        "core_hours": totals.core_hours,
        "wasted_core_hours": totals.wasted_core_hours,
        "gpu_hours": totals.gpu_hours or 0,
        "cpu_hours": jobs["cpu"] / HOUR,
        "memory_gb_hours": jobs["memory"] / HOUR / 1024,
    }
    assert expected["core_hours"] > 10
    middle = workload.jobs[len(workload.jobs) // 2].submitted
    ways = [
        usage(*files, tz=zone, per=per, by=by)
        for per in (None, "day", "week", "month")
        for by in (None, "host")
    ]
    ways.append(usage(*files, tz=zone, until=middle) + usage(*files, tz=zone, since=middle, per="day"))
    for rows in ways:
        assert {name: sum(row[name] or 0 for row in rows) for name in expected} == pytest.approx(
            expected, rel=1e-12
        )


@pytest.mark.parametrize("seed", range(4))
def test_each_day_and_host_has_what_ran_then_and_there(seed):
    workload = simulate(seed, hours=30)
    zone, seconds, jobs = ZoneInfo(workload.zone), Counter(), defaultdict(set)
    for job in workload.jobs:
        for each in job.runs if not job.on_submit_host else ():
            start = each.start
            while each.started and start < each.end:
                day = datetime.fromtimestamp(start, zone).replace(hour=0, minute=0, second=0)
                end = min(each.end, (day + timedelta(days=1)).timestamp())
                seconds[f"{day:%F}", each.host] += (end - start) * each.cores * job.machines
                jobs[f"{day:%F}", each.host].add((job.number, job.index))
                start = end
    rows = usage(event_log.write(workload).encode(), tz=workload.zone, per="day", by="host", where="in_pool")
    assert {(row["period"], row["host"]): (round(row["core_hours"] * HOUR), row["jobs"]) for row in rows} == {
        key: (seconds[key], len(jobs[key])) for key in seconds
    }


def test_threads_and_chunks_change_no_bit():
    rows = "".join(
        row(0, 7 * job, 7 * job + 90_001 + job, job=job, cpu=job, owner=f"u{job % 3}")
        for job in range(1, 4000)
    )
    answers = []
    for threads, chunk_bytes in ((1, None), (2, 3000), (5, 40_000)):
        scan = fastlog.usage(rows.encode(), per="day", by="owner", threads=threads, tz="UTC")
        scan._plan["chunk_bytes"] = chunk_bytes
        answers.append([*scan])
    assert answers[0] == answers[1] == answers[2] and len(answers[0]) > 3


@pytest.mark.parametrize(
    ("zone", "first", "hours"),
    [
        ("Europe/Paris", "2026-03-28", 23),
        ("Europe/Paris", "2026-10-24", 25),
        ("America/Havana", "2026-03-07", 23),
        ("America/Havana", "2026-10-31", 25),
        ("Australia/Lord_Howe", "2026-04-04", 24.5),
    ],
)
def test_a_day_on_which_the_clocks_change(zone, first, hours):
    last = datetime.fromisoformat(first) + timedelta(days=2, hours=6)
    rows = usage(between(f"{first} 18:00", str(last), zone, slots=2), tz=zone, per="day", capacity=4)
    assert cells(rows, "jobs core_hours utilisation") == [
        (1, 12, 1 / 8),
        (1, 2 * hours, 1 / 2),
        (1, 12, 1 / 8),
    ]


def test_runs_are_cut_at_the_window_and_priced():
    job = between("2026-01-30 00:00", "2026-02-03 00:00", slots=4, cpu=96 * HOUR)
    options = {"rates": {"core_hours": 0.25, "cpu_hours": 1, "gpu_hours": 9}, "capacity": 8}
    names = "period core_hours cpu_hours cost utilisation"
    assert cells(usage(job, per="month", since="2026-01-31", until="2026-02-02", **options), names) == [
        ("2026-01", 96, 24, 48, 0.5),
        ("2026-02", 96, 24, 48, 0.5),
    ]
    assert cells(usage(job, since="2026-02", until="2026-03", **options), names) == [
        ("2026-02-01 to 2026-02-28", 192, 48, 96, 192 / (8 * 28 * 24))
    ]
    assert cells(usage(job, per="week"), "period core_hours") == [("2026-01-26", 288), ("2026-02-02", 96)]


def test_a_run_that_ends_at_midnight_is_not_in_the_next_day():
    job = between("2026-01-31 20:00", "2026-02-01 00:00")
    assert cells(usage(job, per="month"), "period jobs") == [("2026-01", 1)]
    assert usage(job, since="2026-02") == []


def test_a_job_counts_once_in_each_row_to_which_it_adds_time():
    hosts = [
        execute(0, host="a"),
        evict(HOUR),
        execute(HOUR + 9, host="b"),
        evict(2 * HOUR + 9),
        execute(3 * HOUR, host="a"),
    ]
    log = "".join([submit(0), submit(0, job=2), *hosts, terminate(4 * HOUR)]).encode()
    assert cells(usage(log), "jobs core_hours wasted_core_hours memory_gb_hours") == [(1, 6, 4, 6)]
    assert cells(usage(log, by="host"), "host jobs core_hours") == [("a", 1, 4), ("b", 1, 2)]
    assert cells(usage(log, where='host == "a"'), "jobs core_hours") == [(1, 4)]


RESTARTED = ad(
    0,
    200_000,
    NumJobStarts=2,
    JobStartDate=T0,
    JobCurrentStartDate=T0 + 190_000,
    RemoteWallClockTime=50_000,
    LastRemoteWallClockTime=10_000,
    CommittedTime=10_000,
)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (submit(0) + execute(0) + submit(HOUR, job=2), "still running"),
        (terminate(HOUR, cpu=60), "lack the start or end"),
        (RESTARTED, "only a total for earlier runs"),
    ],
)
def test_a_job_that_is_shown_only_in_part_is_said_to_be(text, why, tmp_path):
    done = run(
        "usage", "-", "--per", "day", "--tz", "UTC", "--html", tmp_path / "page.html", stdin=text.encode()
    )
    assert done.returncode == 0
    for said in (done.stderr.decode(), (tmp_path / "page.html").read_text()):
        assert said.count("1 job is shown only in part") == 1 and why in said


def test_a_job_that_is_whole_within_the_window_gets_no_notice():
    log = (submit(0) + execute(0) + submit(2 * HOUR, job=2)).encode()
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert cells(fastlog.usage(log, until=T0 + HOUR, tz="UTC"), "jobs core_hours") == [(1, 1)]
        assert len([*fastlog.usage(RESTARTED.encode())]) == 1


def test_every_format_and_the_page_come_from_one_pass_over_a_pipe(tmp_path):
    job = between("2026-01-31 20:00", "2026-02-01 02:00", owner="=<b>x")
    args = ["usage", "-", "--by", "owner", "--per", "month", "--rate", "core_hours=2", "--tz", "UTC"]
    table = [
        *csv.DictReader(
            io.StringIO(output(*args, "--format", "csv", "--html", tmp_path / "u.html", stdin=job))
        )
    ]
    assert [(row["period"], row["owner"], float(row["cost"])) for row in table] == [
        ("2026-01", "'=<b>x", 8),
        ("2026-02", "'=<b>x", 4),
    ]
    page = (tmp_path / "u.html").read_text()
    assert "<svg" in page and "=&lt;b&gt;x" in page and "<b>x" not in page and "12.00" in page
    assert json.loads(output(*args, "--format", "json", stdin=job)) == usage(
        job, by="owner", per="month", rates={"core_hours": 2}
    )
    output(*args, "-o", tmp_path / "u.parquet", stdin=job)
    assert cells(fastlog.scan(tmp_path / "u.parquet"), "period cost") == [("2026-01", 8), ("2026-02", 4)]


def test_the_rows_are_a_scan():
    rows = fastlog.usage(DATA / "pool/history", by="name", per="day", tz="UTC")
    (most,) = rows.where('period == "2027-01-02"').sort("core_hours", descending=True).head(1)
    assert most["core_hours"] == max(row["core_hours"] for row in rows)


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--rate", "cores=1"], "core_hours"),
        (["--rate", "core_hours=0,03"], "write a rate as"),
        (["--rate", "core_hours=nan"], "from 0 up"),
        (["--rate", "core_hours=1", "--rate", "core_hours=2"], "two rates"),
        (["--capacity", "0"], "above 0"),
        (["--since", "2026-01", "--until", "2026-01"], "must be after"),
        (["--by", "jobs=owner"], "two columns"),
    ],
)
def test_mistakes(args, message):
    done = run("usage", DATA / "pool/history", *args)
    assert (done.returncode, message in done.stderr.decode()) == (2, True)
