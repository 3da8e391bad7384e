"""A tracker gives the rows of a scan, however its logs come, and reads only what is new."""

import gzip
import os
import random
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest
from logs import notices
from simulator import accounting, epochs, event_log, history, nodes_log, pbs, slurm
from simulator.generate import simulate
from support import DATA
from tracker.helpers import EXECUTE, append, end, in_order, life, statuses, submit
from views.builders import cells, event, jobs

import fastlog

SOURCES = {"log": event_log, "nodes": nodes_log, "history": history, "epochs": epochs}
SOURCES |= accounting.DIALECTS | pbs.DIALECTS | slurm.DIALECTS


def pieces(text, chance, count):
    cuts = sorted(chance.sample(range(1, len(text)), count))
    return [text[start:stop] for start, stop in zip([0, *cuts], [*cuts, len(text)])]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("source", SOURCES)
def test_a_file_fed_in_pieces_with_restarts_ends_with_the_rows_of_one_scan(source, seed, tmp_path):
    workload, chance = simulate(seed, submissions=20), random.Random(seed)
    log, state, zone = append(tmp_path / "log", ""), tmp_path / "state", workload.zone or "UTC"
    tracker, latest = fastlog.Tracker(log, state, tz=zone, strict=True), {}
    for piece in pieces(SOURCES[source].write(workload).encode(), chance, 25):
        append(log, piece)
        with notices():
            polled, now = tracker.poll(), list(tracker.jobs())
        assert [row for row in polled if row not in now] == []
        latest.update({row["job_id"]: row for row in polled})
        if chance.random() < 0.5:
            tracker.save()
            tracker = fastlog.Tracker(log, state, tz=zone, strict=True)
            assert tracker.poll() == []
    scanned = jobs(log, tz=zone)
    assert len(scanned) > 5
    assert in_order(tracker.jobs()) == in_order(scanned)
    assert sorted(statuses(latest.values()), key=repr) == sorted(statuses(scanned), key=repr)
    ended = [row for row in scanned if row["end_time"] is not None]
    assert [row for row in ended if row != latest[row["job_id"]]] == []


@pytest.mark.parametrize("seed", range(4))
def test_rotations_restarts_and_forgetting_report_each_end_once(seed, tmp_path):
    workload, chance = simulate(seed, submissions=20), random.Random(seed)
    whole = append(tmp_path / "whole" / "log", event_log.write(workload))
    log, state, zone = append(tmp_path / "live" / "log", ""), tmp_path / "state", workload.zone or "UTC"
    path = log if seed % 2 else log.parent
    tracker, ends = fastlog.Tracker(path, state, tz=zone), []
    assert tracker.poll() == []
    for count, events in enumerate(pieces(event_log.events(workload), chance, 30)):
        append(log, "".join(events))
        if chance.random() < 0.3:
            log.rename(log.with_name(f"log.202701{count + 1:02}T000000"))
            log.touch()
        ends += [row for row in tracker.poll() if row["end_time"] is not None]
        if chance.random() < 0.5:
            tracker.forget()
        if chance.random() < 0.5:
            tracker.save()
            tracker = fastlog.Tracker(path, state, tz=zone)
    assert in_order(ends) == in_order(row for row in jobs(whole, tz=zone) if row["end_time"] is not None)


@pytest.mark.parametrize("seed", range(2))
def test_real_files_that_grow_side_by_side_give_the_rows_of_a_scan(seed, tmp_path):
    chance, pool = random.Random(seed), DATA / "pool"
    originals = [*sorted((pool / "logs").iterdir()), pool / "history", pool / "epochs"]
    left = {path.name: pieces(path.read_bytes(), chance, 3) for path in originals}
    tracker = fastlog.Tracker(tmp_path)
    with notices():
        while left:
            name = chance.choice(sorted(left))
            append(tmp_path / name, left[name].pop(0))
            left = {name: rest for name, rest in left.items() if rest}
            tracker.poll()
    assert in_order(tracker.jobs()) == in_order(jobs(tmp_path))


def test_a_poll_returns_only_the_jobs_that_have_new_records(tmp_path):
    log = append(tmp_path / "log", submit(1) + submit(2))
    tracker = fastlog.Tracker(log)
    assert statuses(tracker.poll()) == [("1.0", "idle"), ("2.0", "idle")]
    assert tracker.poll() == []
    append(log, event(1, 10, EXECUTE, 2))
    assert statuses(tracker.poll()) == [("2.0", "running")]
    append(log, event(40, 11, job=2) + end(2)[:30])
    assert statuses(tracker.poll()) == [("2.0", "running")]
    append(log, end(2)[30:])
    assert statuses(tracker.poll()) == [("2.0", "succeeded")]


def test_of_two_jobs_with_one_id_only_the_one_that_changed_is_returned(tmp_path):
    append(tmp_path / "a.log", submit(1))
    other = append(tmp_path / "b.log", event(0, 5000, "Job submitted from host: <192.0.2.9:9618>"))
    tracker = fastlog.Tracker(tmp_path)
    assert len(tracker.poll()) == 2
    append(other, end(1, 6000))
    assert cells(tracker.poll(), "queue status") == [("192.0.2.9", "succeeded")]
    assert tracker.forget() == 0


def test_a_job_of_the_hour_that_repeats_is_placed_by_the_other_jobs_events(tmp_path):
    def at(clock, text):
        return text.replace(text.split(") ")[1][:19], f"2026-10-25 {clock}:00", 1)

    log = append(tmp_path / "log", at("02:10", submit(1)) + at("02:50", submit(2)) + at("02:05", submit(3)))
    tracker = fastlog.Tracker(log, tz="Europe/Berlin")
    tracker.poll()
    append(log, at("02:30", end(1)))
    (job,) = tracker.poll()
    assert job["end_time"] - job["submit_time"] == 80 * 60


def test_jobs_is_a_scan_that_later_polls_do_not_change(tmp_path):
    log = append(tmp_path / "log", submit(1) + life(2))
    tracker = fastlog.Tracker(log)
    before = tracker.jobs()
    assert len(tracker.poll()) == 2
    append(log, end(1, code=3))
    tracker.poll()
    assert statuses(before) == [("1.0", "idle"), ("2.0", "succeeded")]
    failed = tracker.jobs().where('status == "failed"').select("source_file", "SubmitHost")
    assert list(failed) == [{"source_file": str(log), "SubmitHost": "<192.0.2.1:9618>"}]
    with pytest.raises(fastlog.QueryError):
        tracker.jobs().write(log, "csv")
    log.chmod(0o600)
    tracker.poll()
    tracker.jobs().write(tmp_path / "jobs.csv")
    assert (tmp_path / "jobs.csv").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("how", ["renamed", "copied and truncated", "compressed"])
def test_the_rest_of_a_rotated_log_is_read(how, tmp_path):
    log = append(tmp_path / "log", submit(1) + submit(2))
    tracker = fastlog.Tracker(log)
    tracker.poll()
    append(log, end(1))
    if how == "renamed":
        log.rename(tmp_path / "log.old")
    else:
        text = log.read_bytes()
        append(
            *(
                (tmp_path / "log.1.gz", gzip.compress(text))
                if how == "compressed"
                else (tmp_path / "log.1", text)
            )
        )
    log.write_text(end(2) + life(3) + life(4))
    assert [status for _, status in statuses(tracker.poll())] == ["succeeded"] * 4
    assert len(list(tracker.jobs())) == 4


def test_a_writer_may_go_on_with_the_rotated_file(tmp_path):
    log = append(tmp_path / "log", submit(1))
    tracker = fastlog.Tracker(log)
    tracker.poll()
    time.sleep(0.02)
    rotated = log.rename(tmp_path / "log.old")
    assert tracker.poll() == []
    append(rotated, end(1))
    assert statuses(tracker.poll()) == [("1.0", "succeeded")]


def test_a_log_that_moves_while_no_tracker_runs_stays_the_same_log(tmp_path):
    logs, state = tmp_path / "logs", tmp_path / "state"
    log = append(logs / "running" / "a.log", submit(1))
    tracker = fastlog.Tracker(logs, state)
    tracker.poll()
    tracker.save()
    (logs / "done").mkdir()
    append(log.rename(logs / "done" / "b.log"), end(1))
    tracker = fastlog.Tracker(logs, state)
    assert statuses(tracker.poll()) == [("1.0", "succeeded")]
    assert list(tracker.jobs().select("source_file")) == [{"source_file": str(log)}]


def test_new_logs_are_noticed_and_a_copy_brings_back_no_forgotten_job(tmp_path):
    tracker = fastlog.Tracker(tmp_path, tmp_path / "state")
    assert tracker.poll() == []
    append(tmp_path / "deep" / "er" / "1.log", life(1))
    assert statuses(tracker.poll()) == [("1.0", "succeeded")]
    assert tracker.forget() == 1
    tracker.save()
    shutil.copy(tmp_path / "deep" / "er" / "1.log", tmp_path / "backup")
    with notices():
        assert tracker.poll() == []


def test_a_log_that_does_not_exist_yet_is_told_once_and_then_read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tracker = fastlog.Tracker(["later.log", "*.glob"])
    monkeypatch.chdir("/")
    with notices() as told:
        assert tracker.poll() == tracker.poll() == []
    assert len(told) == 2 and "later.log does not exist yet" in told[0]
    append(tmp_path / "later.log", "")
    assert tracker.poll() == list(tracker.jobs()) == []
    append(tmp_path / "later.log", submit(1))
    append(tmp_path / "a.glob", submit(2))
    tracker.add(append(tmp_path / "added.log", submit(3)))
    assert sorted(statuses(tracker.poll())) == [("1.0", "idle"), ("2.0", "idle"), ("3.0", "idle")]


def test_one_bad_file_blocks_no_other(tmp_path):
    bad, good = (
        append(tmp_path / "notes", "Dear diary,\nno jobs today.\n"),
        append(tmp_path / "log", submit(1)),
    )
    with pytest.raises(fastlog.FormatError, match="notes: not "):
        fastlog.Tracker(bad).poll()
    tracker = fastlog.Tracker([bad, good])
    with notices() as told:
        assert len(tracker.poll()) == 1
        append(bad, "Nor now.\n")
        assert tracker.poll() == []
        append(good, end(1))
        assert len(tracker.poll()) == 1
    assert len(told) == 1 and "notes: not " in told[0]


def test_forgetting_keeps_what_is_unfinished_recent_or_not_yet_returned(tmp_path):
    log = append(tmp_path / "log", life(1) + submit(2) + submit(3) + end(3, 500))
    tracker = fastlog.Tracker(log)
    assert len(list(tracker.jobs())) == 3 and tracker.forget() == 0
    (first, _, _) = tracker.poll()
    assert tracker.forget(until=first["end_time"] + 1) == 1
    assert tracker.forget() == 1
    assert statuses(tracker.jobs()) == [("2.0", "idle")]


def test_a_forgotten_job_that_leaves_the_queue_does_not_come_back_as_removed(tmp_path):
    log = append(tmp_path / "log", life(1))
    tracker = fastlog.Tracker(log, tmp_path / "state")
    tracker.poll()
    tracker.forget()
    tracker.save()
    tracker = fastlog.Tracker(log, tmp_path / "state")
    append(log, event(9, 30))
    assert tracker.poll() == []
    append(log, submit(1, 9000) + event(9, 9001))
    assert statuses(tracker.poll()) == [("1.0", "removed")]


def test_a_factorys_later_jobs_count_from_its_submission_though_the_first_were_forgotten(tmp_path):
    real = DATA / "pool" / "logs" / "late.log"
    tracker, ends = fastlog.Tracker(append(tmp_path / "log", "")), []
    for text in real.read_text().split("...\n")[:-1]:
        append(tmp_path / "log", text + "...\n")
        ends += [row for row in tracker.poll() if row["end_time"]]
        tracker.forget()
    assert ends == jobs(real) and len(ends) == 3


def test_wait_returns_at_a_change_or_at_the_timeout(tmp_path):
    log = append(tmp_path / "log", submit(1))
    tracker = fastlog.Tracker(log)
    assert len(tracker.wait()) == 1
    assert tracker.wait(0.01) == []
    threading.Timer(0.1, append, [log, end(1)]).start()
    assert statuses(tracker.wait(60)) == [("1.0", "succeeded")]


def test_mistakes_are_refused(tmp_path):
    for make in (
        lambda: fastlog.Tracker("-"),
        lambda: fastlog.Tracker(b"000"),
        lambda: fastlog.Tracker(tmp_path).save(),
        lambda: fastlog.Tracker(tmp_path).wait(-1),
        lambda: fastlog.Tracker(tmp_path / "log", tmp_path / "log"),
    ):
        with pytest.raises(fastlog.QueryError):
            make()


def bytes_read():
    return int(Path("/proc/self/io").read_text().split()[1])


@pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="needs Linux's count of bytes read")
def test_an_idle_poll_reads_nothing_and_a_busy_one_no_other_log(tmp_path):
    logs = [append(tmp_path / f"{job}.log", submit(job) + event(6, 5, job=job) * 20) for job in range(1, 301)]
    tracker = fastlog.Tracker(tmp_path)
    assert len(tracker.poll()) == 300
    before = bytes_read()
    assert tracker.poll() == []
    assert bytes_read() - before < 500
    append(logs[7], end(8))
    append(tmp_path / "new.log", submit(999))
    assert len(tracker.poll()) == 2
    assert bytes_read() - before < sum(log.stat().st_size for log in logs) / 5


def test_20000_logs_work_with_256_open_files(tmp_path):
    pytest.importorskip("resource")
    for job in range(1, 20_001):
        (tmp_path / f"{job}.log").write_text(submit(job))
    program = f"""
import fastlog, os, resource
resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
tracker, before = fastlog.Tracker("."), len(os.listdir("/dev/fd"))
assert len(tracker.poll()) == 20_000 and tracker.poll() == []
with open("777.log", "a") as log:
    log.write({end(777)!r})
assert [job["job_id"] for job in tracker.poll()] == ["777.0"]
assert len(os.listdir("/dev/fd")) == before
"""
    subprocess.run([sys.executable, "-W", "error", "-c", program], cwd=tmp_path, check=True)
