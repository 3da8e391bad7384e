"""PBS accounting logs: their records, and the jobs that those make."""

import json
import re
import warnings
from datetime import datetime, timezone

import pytest
from support import DATA, cases, check_case, output, rows, run
from views.builders import T0, cells, jobs, runs, view, write

import fastlog

PBS = DATA / "pbs"
LOGS = [PBS / "openpbs/20260309", PBS / "openpbs/20260310", PBS / "pbspro.log", PBS / "torque.log"]


def record(time, code, message="", job="1.pbs"):
    return f"{datetime.fromtimestamp(T0 + time, timezone.utc):%m/%d/%Y %H:%M:%S};{code};{job};{message}\n"


def started(time, more="", job="1.pbs", created=0):
    return record(time, "S", f"user=wren ctime={T0 + created} start={T0 + time} exec_host=n1/0 {more}", job)


def ended(start, end, status=0, more="", job="1.pbs", created=0):
    times = f"ctime={T0 + created} start={T0 + start} end={T0 + end}"
    return record(end, "E", f"user=wren {times} exec_host=n1/0 Exit_status={status} {more}", job)


def in_order(found):
    return sorted(found, key=repr)


@pytest.mark.parametrize(("folder", "case"), cases("pbs"))
def test_case(folder, case):
    check_case(folder, case)


def test_resources_are_fields_by_their_dotted_names():
    where = 'job_id == "7100" && Resource_List.walltime > 86400 && end > 2026-03-09'
    found = rows(
        LOGS[0], "--tz", "UTC", "--where", where, "--select", "resources_used.cput,resource_list.MEM"
    )
    assert found == [{"resources_used.cput": 336438, "resource_list.MEM": 8 << 30}]
    assert jobs(LOGS[0], columns=["Resource_List.place"])[0] == {"Resource_List.place": "pack"}


def test_a_misspelt_resource_gets_a_suggestion():
    done = run("query", LOGS[0], "--agg", "sum(resources_used.waltime)")
    assert b"did you mean resources_used.walltime?" in done.stderr


def test_codes_that_differ_in_case_are_different(tmp_path):
    log = write(tmp_path / "log", record(0, "E"), record(0, "e"), record(0, "e"))
    for condition, count in [
        ('record_code == "E"', 1),
        ('record_code != "E"', 2),
        ('member(record_code, {"E"})', 1),
    ]:
        assert len(rows(log, "--where", condition)) == count
    assert len(rows(log, "--by", "record_code")) == 2


def test_the_order_of_files_and_their_overlap_change_nothing(tmp_path):
    lines = "".join(log.read_text() for log in LOGS[:2]).splitlines(keepends=True)
    first, second = write(tmp_path / "a", *lines[:40]), write(tmp_path / "b", *lines[10:])
    assert runs(second, first) == runs(first, second) == runs(*LOGS[:2])


def test_chunks_threads_a_pipe_and_an_archive_change_nothing(tmp_path):
    fastlog.archive(LOGS, tmp_path / "archive", tz="UTC")
    for name in ("records", "jobs", "runs"):
        expected = view(name, *LOGS)
        assert view(name, *LOGS, chunk_bytes=300, threads=2) == view(name, tmp_path / "archive") == expected
    piped = rows("-", "--view", "jobs", stdin=b"".join(log.read_bytes() for log in LOGS))
    assert piped == rows(*LOGS, "--view", "jobs")


def test_each_column_is_the_same_alone():
    whole = runs(*LOGS)
    for name in whole[0]:
        assert runs(*LOGS, columns=[name]) == [{name: row[name]} for row in whole]


def test_a_wrong_zone_does_not_change_the_length_of_a_run():
    columns = ["job_id", "wall_time", "wasted_time"]
    assert jobs(*LOGS, columns=columns, tz="Asia/Tokyo") == jobs(*LOGS, columns=columns, tz="Europe/Berlin")


def test_each_server_has_its_own_jobs_and_its_own_last_record(tmp_path):
    east = write(tmp_path / "east", started(10, job="1.east"), record(500, "L", "floating", "license"))
    west = write(tmp_path / "west", started(10, job="1.west"), record(9000, "Q", "queue=q", "2.west"))
    found = jobs(east, west, columns=["server", "job_id", "wall_time"])
    assert sorted(cells(found, "server job_id wall_time")) == [
        ("east", "1", 490),
        ("west", "1", 8990),
        ("west", "2", None),
    ]


@pytest.mark.parametrize(
    ("records", "status", "outcomes"),
    [
        ([started(10), record(20, "z")], "suspended", [("running", 10)]),
        ([started(10), record(20, "z"), record(30, "r")], "running", [("running", 20)]),
        ([started(10), started(50), ended(50, 70)], "succeeded", [("requeued", None), ("succeeded", 20)]),
        ([started(10), record(20, "R"), record(30, "D")], "removed", [("requeued", 10)]),
        ([started(10), record(20, "D")], "running", [("running", 10)]),
        ([started(10), record(20, "D"), ended(10, 21)], "succeeded", [("succeeded", 11)]),
        ([ended(10, 20, 1), record(30, "D")], "failed", [("failed", 10)]),
        ([record(5, "D"), ended(1, 6, 271)], "removed", [("removed", 5)]),
        ([started(10), record(20, "A"), record(9000, "L", job="license")], "removed", [("removed", 10)]),
        ([ended(10, 20, 1), record(30, "Q"), ended(40, 45)], "succeeded", [("failed", 10), ("succeeded", 5)]),
        ([record(0, "Q"), started(0), ended(0, 0)] * 2, "succeeded", [("succeeded", 0)]),
    ],
)
def test_lives(tmp_path, records, status, outcomes):
    log = write(tmp_path / "log", *records)
    assert [job["status"] for job in jobs(log)] == [status]
    assert cells(runs(log), "outcome wall_time") == outcomes


def test_a_run_whose_end_is_in_a_missing_file_is_not_billed_for_ever(tmp_path):
    log = write(
        tmp_path / "log", started(0, "Resource_List.walltime=01:00:00"), record(900_000, "L", job="license")
    )
    done = run("query", log, "--view", "jobs", "--select", "status,wall_time", "--format", "jsonl")
    assert json.loads(done.stdout) == {"status": "running", "wall_time": None}
    assert b"job 1, with no recorded end" in done.stderr


def test_a_search_for_one_job_gives_its_row_among_all():
    whole = jobs(*LOGS)
    scan = fastlog.scan(LOGS, view="jobs", tz="UTC")
    for job_id in {job["job_id"] for job in whole}:
        found = scan.where("job_id == wanted", wanted=job_id)
        assert list(found) == [job for job in whole if job["job_id"] == job_id]


def test_a_queued_record_after_the_end_begins_another_job(tmp_path):
    log = write(tmp_path / "log", record(0, "Q"), record(5, "D"), record(900_000, "Q"))
    assert cells(jobs(log), "status submit_time") == [("removed", T0), ("idle", T0 + 900_000)]


def test_ids_of_every_size(tmp_path):
    ids = ["9", "10[2]", "10[10]", "10[20260101]", "999999999999", "999999999999[3]"]
    log = write(tmp_path / "log", *(record(0, "Q", job=name) for name in [*reversed(ids), "10[]", "R5"]))
    assert [job["job_id"] for job in rows(log, "--view", "jobs", "--sort", "job_id")] == ids


@pytest.mark.parametrize(
    ("request_", "status", "line"),
    [
        ("Resource_List.mem=4gb Resource_List.select=2:ncpus=1:mem=2gb exec_vnode=(n1:ncpus=2)", -27,
         r"-l select=2:ncpus=1:mem=\d+gb"),
        ("Resource_List.mem=4gb", -10, r"-l mem=\d+gb"),
        ("Resource_List.pmem=4gb", -10, r"-l pmem=\d+gb"),
        ("Resource_List.mem=4gb Resource_List.select=1:mem=2gb+1:mem=2gb exec_vnode=(n1:ncpus=2)", -27, ""),
        ("Resource_List.mem=4gb Resource_List.select=1:x=$(id) exec_vnode=(n1:ncpus=2)", -27, ""),
    ],
)  # fmt: skip
def test_advice_is_a_line_that_qsub_takes(tmp_path, request_, status, line):
    log = write(tmp_path / "log", ended(0, 600, status, f"jobname=fit {request_} resources_used.mem=4gb"))
    findings = json.loads(output("summary", log, "--format", "json"))["findings"]
    (finding,) = (finding for finding in findings if finding["kind"] == "memory_exceeded")
    assert re.fullmatch(line, finding.get("line") or "")


def test_a_host_that_cannot_start_jobs_is_blamed_in_the_words_of_pbs(tmp_path):
    log = write(tmp_path / "log", started(10), record(11, "R", "Exit_status=-3"))
    assert runs(log, columns=["host_failed"]) == [{"host_failed": True}]
    assert "could not start" in output("summary", log)


def test_a_checkpoint_waits_for_the_rest_of_a_line(tmp_path):
    text, log, seen = LOGS[3].read_text(), tmp_path / "log", []
    for end in [*range(10, len(text), 997), len(text)]:
        log.write_text(text[:end])
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            seen += fastlog.scan(log, checkpoint=tmp_path / "checkpoint", tz="UTC")
    assert seen == view("records", LOGS[3])


def test_a_frame_has_times_and_numbers():
    polars = pytest.importorskip("polars")
    frame = polars.DataFrame(fastlog.scan(LOGS, tz="UTC"))
    assert [
        frame.schema[name] for name in ("timestamp", "end", "Resource_List.mem", "Resource_List.nodes")
    ] == [
        polars.Datetime("us", "UTC"),
        polars.Datetime("us", "UTC"),
        polars.Int64,
        polars.String,
    ]


def test_other_schedulers_beside_it_change_nothing():
    others = [DATA / "gridengine/real.acct", DATA / "pool/history"]
    assert in_order(jobs(*LOGS, *others)) == in_order(jobs(*LOGS) + jobs(*others))
