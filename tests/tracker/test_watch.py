"""`fastlog watch` tells of each change, and ends only when all is done."""

import os
import shutil
import signal
import subprocess
import time

import pytest
from support import COMMAND, DATA, run
from tracker.helpers import EXECUTE, SUBMIT, append, end, life, submit
from views.builders import T0, event

import fastlog
from fastlog.display import words
from fastlog.display.style import Style
from fastlog.watching import board, dags, layout

POOL = DATA / "pool" / "logs"


def hold(job, reason, time=15):
    return event(12, time, f"Job was held.\n\t{reason}\n\tCode 34 Subcode 0", job)


def node(job, name, time=0):
    return event(0, time, f"{SUBMIT}\n    DAG Node: {name}", job)


def events_of(path):
    return [text + "...\n" for text in path.read_text().split("...\n")[:-1]]


def watched(*paths):
    logs = [log for path in paths for log in dags.logs_for(str(path))]
    return board.Board(fastlog.Tracker(logs), logs, None)


def is_done(watch):
    watch.update()
    return watch.is_done()


def until_done(*args):
    done = run("watch", *args, "--until-done", "--timeout", 0)
    return done.returncode, done.stdout.decode().splitlines(), done.stderr.decode()


def test_the_exit_status_says_whether_all_succeeded(tmp_path):
    log = append(tmp_path / "log", life(1))
    assert until_done(log) == (0, ["cluster 1: 1 of 1 job succeeded"], "")
    append(log, submit(2))
    assert until_done(log)[0] == 124
    assert until_done(log, "--where", 'job_id == "1.0"')[0] == 0
    append(log, end(2, 100, code=3))
    assert until_done(log)[:2] == (
        1,
        [
            "2.0 failed: exit code 3",
            "cluster 1: 1 of 1 job succeeded",
            "cluster 2: 0 of 1 job succeeded, 1 failed",
        ],
    )
    append(log, submit(3, 200))
    assert until_done(log, "--since", T0 + 150)[:2] == (124, ["cluster 3: 0 of 1 job succeeded, 1 idle"])
    assert run("watch", log, "--timeout", 0).returncode == 124


def test_a_missing_or_empty_log_is_awaited(tmp_path):
    done, later = append(tmp_path / "done.log", life(1)), tmp_path / "later.log"
    status, _, said = until_done(done, later)
    assert status == 124 and "later.log, which does not exist yet" in said
    status, _, said = until_done(done, append(later, ""))
    assert status == 124 and "later.log, which is empty" in said
    assert until_done(done, append(tmp_path / "job.err", ""))[0] == 0


def test_mistakes_end_it_at_once(tmp_path):
    assert run("watch", append(tmp_path / "notes", "Dear diary,\nno jobs.\n")).returncode == 1
    assert run("watch", tmp_path / "missing", "--where", 'status == "completed"').returncode == 2
    assert run("watch", tmp_path, "--timeout", "nan").returncode == 2


def test_accounting_is_watched_too():
    status, lines, _ = until_done(DATA / "gridengine" / "real.acct", "--where", "!isUndefined(end_time)")
    assert status == 1 and any("succeeded" in line for line in lines)


@pytest.mark.parametrize("named", ["sweep.dag", "sweep.dag.nodes.log", "sweep.dag.dagman.log", "."])
def test_a_real_dag_is_done_only_when_dagman_ends(named, tmp_path):
    *before, last = events_of(POOL / "sweep.dag.dagman.log")
    dagman = append(tmp_path / "sweep.dag.dagman.log", "".join(before))
    watch = watched(tmp_path / named)
    for text in events_of(POOL / "sweep.dag.nodes.log"):
        assert not is_done(watch)
        append(tmp_path / "sweep.dag.nodes.log", text)
    assert not is_done(watch)
    append(dagman, last)
    assert is_done(watch) and not watch.has_succeeded()
    # DAGMan's status file has the same 10 as done.
    assert [layout.sentence(batch) for batch in watch.batches] == [
        "sweep.dag: 10 of 15 nodes succeeded, 5 failed; the DAG failed"
    ]


def test_a_dag_that_succeeds_after_a_retry_or_a_rescue_is_a_success(tmp_path):
    append(tmp_path / "a.dag.dagman.log", submit(1) + end(1, 50, code=1) + submit(5, 60) + end(5, 99))
    tries = node(2, "x", 10) + end(2, 20, code=1) + node(6, "x", 70) + end(6, 75, code=1)
    append(tmp_path / "a.dag.nodes.log", tries + node(7, "x", 80) + end(7, 90))
    assert until_done(tmp_path / "a.dag")[0] == 0


def test_the_total_of_a_dag_comes_from_dagman(tmp_path):
    append(tmp_path / "a.dag.dagman.log", submit(5))
    append(tmp_path / "a.dag.nodes.log", node(6, "x") + end(6))
    assert until_done(tmp_path)[1] == ["a.dag: 1 of 1+ nodes succeeded"]
    start = "** condor_scheduniv_exec.{}.0 (CONDOR_DAGMAN) STARTING UP\nDag contains {} total jobs\n"
    rescue = "Number of pre-completed nodes: 3\nOf 9 nodes total:\n"
    append(
        tmp_path / "a.dag.dagman.out",
        start.format(1, 8) + "Of 8 nodes total:\n" + start.format(5, 9) + rescue,
    )
    assert until_done(tmp_path)[1] == ["a.dag: 1 of 6 nodes succeeded, 5 not yet submitted"]


def test_the_nodes_own_log_finds_dagman_beside_it(tmp_path):
    dagman = append(tmp_path / "a.dag.dagman.log", submit(1))
    append(tmp_path / "other.dag.dagman.log", submit(9, 500))
    log = append(tmp_path / "jobs.log", node(2, "x", 5) + end(2))
    os.utime(log, (T0, T0))
    watch = watched(log)
    assert not is_done(watch)
    append(dagman, end(1, 30))
    assert is_done(watch) and watch.has_succeeded()


def test_without_dagmans_log_a_dag_is_done_once_its_log_is_still(tmp_path):
    log = shutil.copy(POOL / "sweep.dag.nodes.log", tmp_path)
    status, _, said = until_done(log)
    assert status == 124 and "more DAG nodes" in said
    os.utime(log, (T0, T0))
    status, lines, _ = until_done(log)
    assert status == 1 and "23.0 (node rejected) failed: POST script exited with 4" in lines


def test_a_factory_is_done_only_when_its_cluster_is_removed(tmp_path):
    watch = watched(tmp_path / "log")
    for text in events_of(POOL / "late.log"):
        assert not is_done(watch)
        append(tmp_path / "log", text)
    assert is_done(watch) and watch.has_succeeded()


def test_each_hold_is_told_once_even_if_it_was_released_at_once(tmp_path):
    log = append(tmp_path / "log", submit(1))
    watch = watched(log)
    assert watch.update() == [] and watch.update() is None
    append(log, hold(1, "too big") + event(13, 16))
    assert [*map(layout.trouble, watch.update())] == ["1.0 was held: too big"]
    append(log, event(1, 17, EXECUTE))
    assert watch.update() == []


def test_the_time_left_follows_from_the_jobs_that_succeeded(tmp_path):
    running = "".join(submit(job) + event(1, 100, EXECUTE, job) for job in (2, 3))
    text = submit(1) + event(1, 0, EXECUTE) + end(1, 100) + running + "".join(map(submit, range(4, 10)))
    watch = watched(append(tmp_path / "log", text.replace(SUBMIT, SUBMIT + '\n    [ JobBatchName = "fit" ]')))
    watch.update()
    (batch,) = watch.batches
    assert batch.seconds_left(T0 + 140) == 60 + 3 * 100


@pytest.mark.parametrize(("width", "height"), [(40, 3), (59, 8), (79, 24), (199, 50)])
def test_the_table_fits(width, height, tmp_path):
    append(tmp_path / "log", event(0, 0, f'{SUBMIT}\n    [ JobBatchName = "{"長い" * 90}" ]', 900))
    watch = watched(POOL, tmp_path)
    watch.update()
    lines = layout.table(watch.batches, Style(width), height, time.time())
    assert 1 < len(lines) <= height and max(map(words.width, lines)) <= max(width, 48)


def test_a_pipe_gets_each_change_at_once_and_users_text_stays_text(tmp_path):
    log = append(tmp_path / "log", submit(1))
    with subprocess.Popen([*COMMAND, "watch", log, "--until-done", "--timeout", "60"], stdout=-1) as watch:
        assert watch.stdout.readline() == b"cluster 1: 0 of 1 job succeeded, 1 idle\n"
        append(log, hold(1, "red \x1b[31m alert"))
        line = watch.stdout.readline()
        assert line.startswith(b"1.0 was held: red ") and b"\x1b" not in line
        log.rename(tmp_path / "log.old")
        append(log, event(13, 16) + end(1))
        assert watch.stdout.readlines()[-1] == b"cluster 1: 1 of 1 job succeeded\n"
    assert watch.returncode == 0


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGINT, 130), (signal.SIGTERM, -signal.SIGTERM)])
def test_a_terminal_is_redrawn_at_a_new_size_and_restored(sent, status, tmp_path):
    fcntl, pty, termios = map(pytest.importorskip, ["fcntl", "pty", "termios"])
    ours, theirs = pty.openpty()
    command = [*COMMAND, "watch", append(tmp_path / "log", life(1)), "--timeout", "60"]

    def read_until(last):
        text = b""
        while last not in text:
            text += os.read(ours, 1 << 16)
        return text

    with subprocess.Popen(
        command, stdout=theirs, env={**os.environ, "TERM": "xterm", "COLUMNS": ""}
    ) as watch:
        os.close(theirs)
        narrow = read_until(b"\x1b[J").count("█".encode())
        fcntl.ioctl(ours, termios.TIOCSWINSZ, bytes([50, 0, 200, 0, 0, 0, 0, 0]))
        assert read_until(b"\x1b[J").count("█".encode()) > narrow > 0
        watch.send_signal(sent)
        assert b"\x1b[?25h\x1b[?1049l" in read_until(b"done")
    os.close(ours)
    assert watch.returncode == status
