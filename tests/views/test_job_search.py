"""A filter on the job id builds only those jobs, and gives the rows that building all jobs would."""

import os
import time
import warnings
from pathlib import Path

import pytest
from support import DATA
from views.builders import T0, ad, event, execute, row, submit, terminate, write

import fastlog

# 01:00 in Chicago, an hour before its clocks went back to 01:00.
FIRST_ONE_O_CLOCK = 1_699_146_000 - T0


def outcome(paths, condition, view="jobs", **options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rows = list(fastlog.scan(paths, view=view, **{"tz": "UTC", **options}).where(condition))
    return rows, [str(warning.message) for warning in caught]


def check(paths, job_id, **options):
    """The job's rows, which must be those of a condition that cannot be pushed down."""
    found = outcome(paths, f'job_id == "{job_id}"', **options)
    assert found == outcome(paths, f'strcat(job_id) == "{job_id}"', **options)
    assert found[0]
    return found[0]


@pytest.mark.parametrize("view", ["jobs", "runs"])
@pytest.mark.parametrize(
    "names",
    [
        "htcondor/history",
        "htcondor/epochs",
        "htcondor/eventlog",
        "htcondor/logs/factory.log",
        "htcondor/logs/adinfo.log htcondor/logs/queue_live.log",
        "pool/logs",
        "pool/logs pool/history",
        "gridengine/real.acct gridengine/real.reporting",
    ],
)
def test_real_jobs_are_the_same_alone(names, view):
    paths = [DATA / name for name in names.split()]
    rows = outcome(paths, "true", view)[0]
    ids = list(dict.fromkeys(row["job_id"] for row in rows))
    assert ids
    for job_id in ids[:: len(ids) // 12 + 1]:
        number = job_id.partition(".")[0]
        alone = outcome(paths, f'job_id == "{job_id}"', view)[0]
        assert alone == [row for row in rows if row["job_id"] == job_id]
        together = outcome(paths, f'job_number == {number} || job_id == "{ids[0]}"', view)[0]
        assert together == [
            row for row in rows if row["job_id"].partition(".")[0] == number or row["job_id"] == ids[0]
        ]


def test_a_running_job_counts_up_to_the_last_event_of_its_log(tmp_path):
    log = write(tmp_path / "log", submit(0), execute(10), "torn\n...\n", submit(500, job=2))
    assert check(log, "1.0")[0]["wall_time"] == 490


def test_other_jobs_settle_the_hour_that_repeats(tmp_path):
    start = FIRST_ONE_O_CLOCK
    events = submit(start + 3500, job=2), submit(start + 60), execute(start + 70), terminate(start + 80)
    job = check(write(tmp_path / "log", *events), "1.0", tz="America/Chicago")[0]
    assert job["submit_time"] == T0 + start + 5 * 3600 + 3660


def test_a_routed_job_is_left_to_its_copy(tmp_path):
    history = write(
        tmp_path / "history",
        ad(RoutedToJobId='"2.0"'),
        ad(5, ClusterId=2, GlobalJobId=None, RoutedFromJobId='"1.0"'),
        ad(ClusterId=None, ProcId=None, GlobalJobId='"ap1#3.0#5"'),
    )
    assert outcome(history, 'job_id == "1.0"') == ([], [])
    assert check(history, "2.0") and check(history, "3.0")


def test_a_task_that_is_far_from_its_job_stays_apart(tmp_path):
    others = (row(job=job) for job in range(100, 4400))
    assert check(write(tmp_path / "accounting", row(), *others, row(task="1.n2", cpu=50)), "9")


def test_damage_elsewhere_is_reported_once(tmp_path):
    log = write(
        tmp_path / "log", submit(0), execute(1), terminate(2), "005 (002.000.000) torn\n", event(6, 3, job=3)
    )
    copy = write(tmp_path / "copy", log.read_text())
    for job_id in ("1.0", "3.0"):
        check([log, copy], job_id)
        assert len(outcome([log, copy], f'job_id == "{job_id}"')[1]) == 2


def test_only_the_wanted_jobs_are_said_to_have_impossible_values(tmp_path):
    path = write(
        tmp_path / "accounting", row(job=1), row(job=2, start=70, end=10), row(None, None, None, job=3)
    )
    assert [len(outcome(path, f"job_number == {job}")[1]) for job in (1, 2, 3)] == [0, 1, 0]


@pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="counts the bytes that are read")
@pytest.mark.parametrize(
    "records",
    [
        lambda job: submit(0, job) + execute(1, job) + terminate(2, job),
        lambda job: ad(ClusterId=job, Env=f'"{"x" * 400}"'),
        lambda job: row(job=job) * 3,
    ],
    ids=["events", "ads", "accounting"],
)
def test_the_index_serves_the_search(tmp_path, records):
    path = write(tmp_path / "file", *map(records, range(1, 24_000)))
    time.sleep(0.06)
    expected = outcome(path, "job_number == 7000")
    before = int(Path("/proc/self/io").read_text().split()[1])
    assert outcome(path, f'job_id == "{expected[0][0]["job_id"]}"') == expected
    assert int(Path("/proc/self/io").read_text().split()[1]) - before < path.stat().st_size / 3
