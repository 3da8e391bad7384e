"""Inputs that each show one rule of the views, through the command."""

import pytest
from support import DATA, cases, check_case, json_lines, rows, run

HTCONDOR = DATA / "jobs/htcondor"


@pytest.mark.parametrize(("folder", "case"), cases("jobs/htcondor") + cases("jobs/gridengine"))
def test_case(folder, case):
    check_case(folder, case)


@pytest.mark.parametrize(
    ("name", "column", "sound"),
    [
        ("impossible-cpu-time.history", "cpu_time", 1800),
        ("negative-wall-time.history", "wall_time", 3600),
        ("wall-time-is-a-date.history", "wall_time", 3600),
        ("end-before-start.log", "wall_time", 3600),
    ],
)
def test_a_value_that_cannot_be_is_null_with_a_notice(name, column, sound):
    done = run("query", HTCONDOR / name, "--view", "jobs", "--sort", "job_id", "--format", "jsonl")
    assert [job.get(column) for job in json_lines(done.stdout)] == [sound, None]
    assert done.returncode == 0 and done.stderr.startswith(b"fastlog: ")


def test_a_job_that_materialized_late_has_one_wait_in_every_source():
    log, history = HTCONDOR / "late-materialization.log", HTCONDOR / "late-materialization.history"
    for paths in ([log], [history], [log, history]):
        found = rows(*paths, "--view", "jobs", "--sort", "job_id")
        assert [job["wait_time"] for job in found] == [120, 7320, 14520]
