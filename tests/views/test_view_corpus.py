"""The views on files that the real schedulers wrote."""

import re
from collections import Counter
from pathlib import Path

import pytest
from support import DATA, cases, output, rows
from views.builders import cells, jobs, runs, view

import fastlog

CONDOR, GRID = DATA / "htcondor", DATA / "gridengine"
EVERY_KIND = [CONDOR / name for name in ("dumps", "epochs", "eventlog", "history", "logs", "startd")]


def by_id(found):
    index = {row["job_id"]: row for row in found}
    assert len(index) == len(found)
    return index


@pytest.fixture(scope="module")
def history():
    return by_id(jobs(CONDOR / "history"))


@pytest.mark.parametrize(("folder", "case"), cases("reports"))
def test_reported_cases(folder, case):
    assert rows(*case["args"], cwd=folder) == case["rows"]


def differences(found, history, column, slack=0):
    """The jobs for which both sides know the column, and differ."""
    pairs = {row["job_id"]: (row[column], history[row["job_id"]][column]) for row in found}
    known = {job: pair for job, pair in pairs.items() if None not in pair}
    assert known, column
    return {job for job, (a, b) in known.items() if a != b and not (slack and abs(a - b) <= slack)}


SAME_EVERYWHERE = [
    *("owner", "name", "queue", "host", "exit_code", "signal", "cpu_time", "cpus", "gpus", "bytes_sent"),
    *("memory_used_mb", "memory_requested_mb", "memory_allocated_mb", "disk_requested_mb"),
    *("disk_allocated_mb", "evictions", "hold_code", "hold_reason"),
]
# The schedd was restarted while these ran, and history lacks what they had not yet reported.
RESTARTED = {"67.1", "79.0", "79.1", "79.2", "79.3", "86.0", "87.0", "89.0"}
# The schedd stalled for a minute while these started or ended, so the log's time is not the ad's.
DELAYED = {"70.0", "71.0", "71.1", "84.2"}


@pytest.mark.parametrize("folder", ["logs", "eventlog", "epochs"])
def test_jobs_agree_with_history(folder, history):
    found = jobs(CONDOR / folder)
    # Only a job that had a shadow has an epoch.
    assert len(by_id(found)) == (165 if folder == "epochs" else len(history))
    for column in SAME_EVERYWHERE:
        # The request of 83.0 was its input's size. Only its epoch has that value, and history has the slot's.
        expected = {"83.0"} if (folder, column) == ("epochs", "disk_requested_mb") else set()
        assert differences(found, history, column) == expected, column
    # These were removed after their last run had left them held.
    assert differences(found, history, "status") == ({"48.0", "50.0"} if folder == "epochs" else set())
    for column in ("starts", "bytes_received"):
        assert differences(found, history, column) <= RESTARTED, column
    # History has the starter's last word, a KiB or two later.
    assert not differences(found, history, "disk_used_mb", slack=0.01)
    # The schedd took a minute to notice that this parallel job had ended.
    assert differences(found, history, "end_time", slack=2) == {"70.0"}


def test_epochs_have_the_times_of_history(history):
    found = jobs(CONDOR / "epochs")
    for column in ("submit_time", "start_time", "wait_time", "group", "project"):
        assert not differences(found, history, column), column
    for column in ("wall_time", "last_wall_time", "wasted_time"):
        # The shadow of 40.0 was lost, and wrote no epoch for the second attempt.
        assert differences(found, history, column, slack=2) <= RESTARTED | {"40.0", "70.0"}, column


def test_a_logged_run_is_that_of_history_without_its_set_up(history):
    names = ["job_id", "JobCurrentStartExecutingDate", "JobCurrentStartDate", "NumShadowStarts"]
    ads = by_id(jobs(CONDOR / "history", columns=names))
    compared = 0
    for job in jobs(CONDOR / "logs"):
        ad, recorded = ads[job["job_id"]], history[job["job_id"]]
        ran_once = ad["NumShadowStarts"] == 1 and ad["JobCurrentStartExecutingDate"] is not None
        if ran_once and job["job_id"] not in RESTARTED | DELAYED:
            set_up = ad["JobCurrentStartExecutingDate"] - ad["JobCurrentStartDate"]
            assert job["start_time"] == pytest.approx(recorded["start_time"] + set_up, abs=1.5), job
            assert job["wall_time"] == pytest.approx(recorded["wall_time"] - set_up, abs=2.5), job
            compared += 1
    assert compared > 130


def test_a_job_counts_once_in_any_mix_of_files(history):
    together = by_id(jobs(*EVERY_KIND))
    assert together.keys() == history.keys()
    assert by_id(jobs(*reversed(EVERY_KIND))) == together
    for job, row in history.items():
        known = {name: value for name, value in row.items() if value is not None}
        # A policy held these once as they ran, as their logs show, and the schedd counted that twice.
        if job in ("45.0", "46.0", "48.0"):
            known["holds"] -= 1
        assert {name: together[job][name] for name in known} == known
    # History lacks the count of evictions, and the logs have it.
    assert history["35.0"]["evictions"] is None and together["35.0"]["evictions"] == 1


def test_a_run_counts_once():
    def outcomes(*paths):
        return Counter(cells(runs(*paths), "job_id run outcome"))

    assert outcomes(*EVERY_KIND) == outcomes(CONDOR / "logs") == outcomes(CONDOR / "eventlog")
    # The epoch of 50.0 was written twice, and the transfer records are not runs.
    epochs = runs(CONDOR / "epochs", CONDOR / "epochdir")
    # A shadow of 40.0 wrote no epoch, so a row with no number stands for its run.
    assert [run["job_id"] for run in epochs if run["run"] is None] == ["40.0"]
    assert len(epochs) == len(set(cells(epochs, "job_id run"))) == 178
    retried = [run for run in epochs if run["job_id"] == "58.0"]
    assert cells(retried, "run outcome exit_code wall_time wasted_time bytes_received") == [
        (1, "requeued", 3, 3, 3, 848),
        (2, "requeued", 3, 62, 62, 848),
        (3, "succeeded", 0, 2, 0, 848),
    ]


def test_every_notation_of_a_dump_gives_the_same_jobs():
    queue = jobs(CONDOR / "dumps/queue.ads")
    assert len(queue) == 28
    for name in ("queue.json", "queue.xml", "queue.new"):
        assert cells(jobs(CONDOR / "dumps" / name), "job_id owner status submit_time cpus") == cells(
            queue, "job_id owner status submit_time cpus"
        )


@pytest.mark.parametrize("name", ["slots.ads", "slots.json", "schedd.ads", "userprio.ads"])
def test_other_ads_are_not_jobs(name):
    assert jobs(CONDOR / "dumps" / name) == runs(CONDOR / "dumps" / name) == []


@pytest.mark.parametrize("name", ["jobs", "runs"])
def test_a_column_is_the_same_alone_as_among_all(name):
    for paths in (EVERY_KIND, EVERY_KIND[1:2], [CONDOR / "eventlog/EventLog.1", GRID / "synthetic.acct"]):
        whole = view(name, *paths)
        for column in whole[0]:
            assert cells(view(name, *paths, columns=[column]), column) == cells(whole, column), column


@pytest.mark.parametrize("name", ["jobs", "runs"])
def test_threads_and_chunks_change_nothing(name):
    paths = [*EVERY_KIND, GRID / "real.reporting", GRID / "real.acct", GRID / "synthetic.acct"]
    expected = view(name, *paths, threads=1)
    for threads, chunk_bytes in ((2, 100), (5, 3001), (8, 70_000)):
        assert view(name, *paths, threads=threads, chunk_bytes=chunk_bytes) == expected


def qacct_table(name):
    lines = (GRID / "expected" / name).read_text().splitlines()
    return [line.split() for line in lines[2:]]


def test_totals_agree_with_qacct():
    for name in ("jobs", "runs"):
        scan = fastlog.scan(GRID / "synthetic.acct", view=name)
        cpu = {row["owner"]: row["cpu"] for row in scan.group_by("owner").agg(cpu="sum(cpu_time)")}
        expected = {line[0]: float(line[4]) for line in qacct_table("qacct-owner.txt")}
        assert cpu == pytest.approx(expected, abs=0.001, rel=0)
        # With -m, qacct leaves out the rows of parallel tasks.
        [total] = scan.agg(wall="sum(wall_time)")
        assert total["wall"] == float(qacct_table("qacct-master.txt")[-1][0])


def test_reporting_repeats_accounting():
    alone = jobs(GRID / "real.acct")
    assert len(alone) == 60
    assert jobs(GRID / "real.reporting") == jobs(GRID / "real.acct", GRID / "real.reporting") == alone


def test_a_parquet_copy_gives_the_same_jobs(tmp_path):
    for path in (CONDOR / "logs/lifecycle.log", CONDOR / "history/history", GRID / "real.acct"):
        output("query", path, "--tz", "UTC", "-o", tmp_path / "copy.parquet")
        assert jobs(tmp_path / "copy.parquet") == jobs(path)


def test_the_manual_lists_every_column():
    manual = (Path(__file__).parents[2] / "docs/views.md").read_text()
    assert set(runs(GRID / "real.acct")[0]) <= set(re.findall(r"`(\w+)`", manual))
