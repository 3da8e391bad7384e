import os
import re
from collections import Counter
from datetime import datetime, timezone
from random import Random
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import pytest
from support import output, run

import fastlog
from fastlog._sections import Answers
from fastlog.plots import kinds

KINDS = [["starts"], ["states"], ["usage"], ["memory"], ["hist", "wall_time"], ["hist", "status"]]
MONDAY = 1_767_571_200


def chart(plot, source, per=None, **options):
    plot.period = per
    return plot.chart(Answers(fastlog.scan(source, view="jobs", **options), plot.sections), 70)


def values(chart):
    return {series.name: series.values for series in chart.series}


def utc(text):
    return int(datetime.fromisoformat(text).replace(tzinfo=timezone.utc).timestamp())


def test_the_hour_that_autumn_repeats_is_two_hours(history):
    data = history({"start": utc(f"2025-10-26 {time}")} for time in ["00:10", "00:50", "01:10", "03:00"])
    starts = chart(kinds.Starts(), data, "hour", tz="Europe/Paris")
    assert [label[11:] for label in starts.labels] == ["02:00 CEST", "02:00 CET", "03:00 CET", "04:00 CET"]
    assert values(starts) == {"jobs": [2, 1, 0, 1]}


def test_days_have_23_and_25_hours(history):
    for first, hours in (("2025-03-28 23:00", [24, 23, 1]), ("2025-10-24 22:00", [24, 25, 1])):
        data = history([{"start": utc(first), "wall": sum(hours) * 3600}])
        assert values(chart(kinds.Usage("owner"), data, "day", tz="Europe/Paris")) == {"ann": hours}


@pytest.mark.parametrize(
    "zone", ["America/New_York", "Asia/Kathmandu", "Australia/Lord_Howe", "America/Santiago"]
)
def test_many_starts_fall_on_their_local_days(history, zone):
    rng = Random(1)
    times = [MONDAY + rng.randrange(365 * 86400) for _ in range(6000)]
    days = Counter(str(datetime.fromtimestamp(time, ZoneInfo(zone)).date()) for time in times)
    starts = chart(kinds.Starts(), history({"start": time} for time in times), "day", tz=zone, threads=3)
    assert dict(zip(starts.labels, values(starts)["jobs"])) == days


def test_usage_is_spread_over_the_hours_of_each_run(history):
    rng = Random(1)
    runs = [
        (MONDAY + rng.randrange(200 * 3600), rng.randrange(1, 9000), rng.choice([1, 8])) for _ in range(5000)
    ]
    data = history({"start": start, "wall": wall, "RequestCpus": cpus} for start, wall, cpus in runs)
    expected = Counter()
    for start, wall, cpus in runs:
        for hour in range(start - start % 3600, start + wall + 1, 3600):
            expected[hour] += cpus * (min(start + wall, hour + 3600) - max(start, hour)) / 3600
    found = values(chart(kinds.Usage("owner"), data, "hour", threads=3))["ann"]
    assert found == pytest.approx([expected[hour] for hour in range(MONDAY, max(expected) + 1, 3600)])


@pytest.mark.parametrize("name", ["history", "jobs.log", "accounting"])
def test_usage_adds_up_to_the_summarys_core_hours(examples, name):
    usage = chart(kinds.Usage("owner"), examples / name)
    assert sum(usage.totals()) == pytest.approx(fastlog.summary(examples / name).usage.core_hours)


def test_usage_counts_every_run_that_the_summary_does(history, log):
    undated = history([{}, {"JobStartDate": None, "JobCurrentStartDate": None, "RequestCpus": 3}])
    unfinished = log([[("run", "e1")], [("run", "e1"), ("run", "e2"), ("exit", 0)]])
    for data in (undated, unfinished):
        hours = fastlog.summary(data).usage.core_hours
        assert hours > 0.5 and sum(chart(kinds.Usage("owner"), data).totals()) == pytest.approx(hours)


def test_usage_goes_to_the_host_of_each_run(log):
    data = log([[("run", "e1"), ("evict",), ("run", "e2"), ("exit", 0)]])
    hours = {host: sum(each) for host, each in values(chart(kinds.Usage("host"), data)).items()}
    assert hours == pytest.approx({"e1": 1 / 6, "e2": 1 / 6})


def test_states_follow_the_events():
    events = [
        ("000", "00:00", "Job submitted from host: <10.0.0.1:9618>"),
        ("001", "00:30", "Job executing on host: <10.0.0.2:9618>"),
        ("012", "01:15", "Job was held.\n\tToo large\n\tCode 34 Subcode 0"),
        ("013", "02:30", "Job was released.\n\tvia condor_release"),
        ("001", "03:00", "Job executing on host: <10.0.0.2:9618>"),
        ("009", "03:45", "Job was aborted.\n\tvia condor_rm"),
    ]
    log = "".join(f"{code} (1.000.000) 2026-01-05 {time}:00 {text}\n...\n" for code, time, text in events)
    assert values(chart(kinds.States(), log.encode(), "hour")) == {
        "running": [0.5, 0.25, 0, 0.75],
        "idle": [0.5, 0, 0.5, 0],
        "held": [0, 0.75, 0.5, 0],
    }


def test_states_stop_at_the_last_moment_of_a_live_log():
    submit = "000 (1.00{}.000) 2026-01-05 {} Job submitted from host: <10.0.0.1:9618>\n...\n"
    log = submit.format(0, "00:00:00") + submit.format(1, "01:09:59")
    assert values(chart(kinds.States(), log.encode(), "hour")) == {"idle": [1, pytest.approx(601 / 600)]}


def test_since_and_until_bound_the_axis_and_keep_the_jobs_that_cross_it(history):
    data = history([{"start": MONDAY, "wall": 10 * 86400}])
    text = output(
        "plot", "usage", "-", "--per", "day", "--since", "2026-01-07", "--until", "2026-01-09", stdin=data
    )
    assert "48 core hours, 2026-01-07 to 2026-01-08, UTC" in text


def test_memory(history):
    data = history([{"MemoryUsage": used} for used in (256, 512, 1280)] + [{"RequestMemory": 2800}])
    memory = chart(kinds.Memory(), data)
    assert memory.labels == ["1 GB", "2.7 GB"]
    assert (values(memory)["median"], values(memory)["max"]) == ([50, 25], [125, 25])


@pytest.mark.parametrize("bins", ["even", "log"])
@pytest.mark.parametrize("scale", [0.001, 0.1, 1, 1000])
def test_each_value_is_in_the_bin_that_says_so(bins, scale):
    numbers = [round(step * scale, 6) for step in [*range(-3, 40), 100, 100]]
    ads = "".join(f"x = {number}\n\n" for number in numbers).encode()
    text = output("plot", "hist", "x", "-", "--view", "records", "--bins", bins, stdin=ads).replace(",", "")
    found = [[*map(float, row)] for row in re.findall(r"^ *(\S+) to (\S+) +(\d+)", text, flags=re.M)]
    assert sum(count for _, _, count in found) == len(numbers)
    assert all(count == sum(low <= number < high for number in numbers) for low, high, count in found)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("columns", [60, 120])
def test_every_kind_fits_the_terminal(examples, kind, columns):
    for name in ("history", "jobs.log", "accounting"):
        done = run("plot", *kind, examples / name, env={**os.environ, "COLUMNS": str(columns)})
        assert (done.returncode, done.stderr) == (0, b"")
        assert "█" in done.stdout.decode() and max(map(len, done.stdout.decode().splitlines())) <= columns


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_as_a_picture_of_one_job(history, tmp_path, kind):
    pytest.importorskip("matplotlib")
    assert output("plot", *kind, "-", "-o", tmp_path / "plot.png", stdin=history([{}])) == ""
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")


def test_labels_stay_text(history, tmp_path):
    pytest.importorskip("matplotlib")
    owners = ["$\\frac$ $x$", "<b>&amp;", "_hidden", "a\x1b[2J"]
    data = history({"Owner": owner} for owner in owners).replace(b"\\\\", b"\\")
    output("plot", "usage", "-", "-o", tmp_path / "plot.svg", stdin=data)
    texts = {node.text for node in ElementTree.parse(tmp_path / "plot.svg").iter()}
    assert {*owners[:3]} <= texts
    assert "\x1b" not in output("plot", "usage", "-", stdin=data) + output(
        "plot", "hist", "owner", "-", stdin=data
    )


def test_without_matplotlib_the_message_says_what_to_install(examples, tmp_path):
    (tmp_path / "matplotlib.py").write_text("raise ModuleNotFoundError('matplotlib')")
    path = os.pathsep.join([str(tmp_path), os.environ.get("PYTHONPATH", "")])
    done = run(
        "plot",
        "starts",
        examples / "history",
        "-o",
        tmp_path / "a.png",
        env={**os.environ, "PYTHONPATH": path},
    )
    assert done.returncode == 1 and b"pip install matplotlib" in done.stderr
    assert not (tmp_path / "a.png").exists()


@pytest.mark.parametrize(
    ("args", "status", "message"),
    [
        (["starts", "-"], 1, "nothing to plot"),
        (["hist", "-"], 2, "needs an expression"),
        (["memory", "-", "--per", "day"], 2, "--per is only for"),
        (["starts", "-", "-o", "plot.pdf"], 2, ".png or .svg"),
        (["starts", "-", "--since", "soon"], 2, "cannot read the time"),
    ],
)
def test_mistakes(args, status, message):
    done = run("plot", *args)
    assert done.returncode == status and message in done.stderr.decode()


@pytest.mark.parametrize("name", ["jobs.log", "accounting"])
def test_lists_are_the_same_in_blocks_as_row_by_row(name, examples):
    jobs, spans = (
        fastlog.scan(examples / name, view="jobs"),
        "{cpus, (running_spans ?: {start_time, signal}), {}}",
    )
    # A function call takes the whole grouping off the path of blocks.
    keys = [spans, f"ifThenElse(isUndefined(job_id), 0, {spans})"]
    in_blocks, by_row = ([*jobs.group_by(key=key).agg("count()")] for key in keys)
    assert in_blocks == by_row and len(by_row) > 100
