"""A scan inside someone else's process."""

import gzip
import io
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest
from support import COMMAND, DATA

import fastlog

PATH = DATA / "htcondor/history/history.20270101T231046"
TEXT = PATH.read_bytes()
ADS = list(fastlog.scan(PATH))

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="looks into /proc")


def count(scan):
    return next(iter(scan.agg(n="count()")))["n"]


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "history"
    path.write_bytes(TEXT * 100)
    return path


OPENERS = {
    "a file": lambda: open(PATH, "rb"),  # noqa: SIM115
    "a descriptor": lambda: open(os.open(PATH, os.O_RDONLY), "rb", buffering=0),  # noqa: SIM115
    "memory": lambda: io.BytesIO(TEXT),
    "a decompressor": lambda: gzip.open(io.BytesIO(gzip.compress(TEXT))),  # noqa: SIM115
}


@pytest.mark.parametrize("name", OPENERS)
def test_an_open_file_can_be_closed_and_the_scan_used_again(name):
    with OPENERS[name]() as file:
        scan = fastlog.scan(file)
    assert list(scan) == list(scan) == list(pickle.loads(pickle.dumps(scan))) == ADS


def test_an_open_file_is_read_from_where_it_is():
    with open(PATH, "rb") as file:
        while not file.readline().startswith(b"***"):
            pass
        assert list(fastlog.scan(file)) == ADS[1:]


@pytest.mark.parametrize("skipped", [0, 1])
def test_standard_input_that_is_a_file(skipped):
    with open(PATH, "rb", buffering=0) as file:
        file.seek(skipped and TEXT.index(b"\n", TEXT.index(b"\n***") + 1) + 1)
        command = [*COMMAND, "query", "-", "-", "--agg", "n=count()", "--format", "csv"]
        assert subprocess.check_output(command, stdin=file).split() == [b"n", b"%d" % (len(ADS) - skipped)]


def test_an_open_file_whose_name_has_gone_to_another(tmp_path):
    (tmp_path / "log").write_bytes(TEXT)
    with open(tmp_path / "log", "rb") as file:
        (tmp_path / "log").rename(tmp_path / "log.1")
        (tmp_path / "log").touch()
        assert list(fastlog.scan(file)) == ADS


def test_a_large_open_file_is_kept_on_disk_for_as_long_as_the_scan(large, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    tracemalloc.start()
    with open(os.open(large, os.O_RDONLY), "rb") as file:
        scan = fastlog.scan(file)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < large.stat().st_size / 2
    assert count(scan) == count(pickle.loads(pickle.dumps(scan))) == 100 * len(ADS)
    saved_at = scan._plan["sources"][0].saved_at
    assert os.path.getsize(saved_at) == large.stat().st_size
    assert not os.listdir(tmp_path)  # It has no name, so a signal cannot leave it behind.
    del scan
    assert not os.path.exists(saved_at)


def test_several_threads_share_a_scan():
    scan = fastlog.scan([PATH, gzip.compress(TEXT)])
    with ThreadPoolExecutor(6) as pool:
        assert all(rows == ADS * 2 for rows in pool.map(list, [scan] * 12))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_child_that_is_forked_in_mid_scan(large):
    scan = fastlog.scan(large).select("ClusterId")
    unfinished = iter(scan)
    next(unfinished)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert pool.map(count, [scan] * 2) == [100 * len(ADS)] * 2
    assert sum(1 for _ in unfinished) == 100 * len(ADS) - 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_cannot_go_on_with_its_parents_iterator(large):
    def go_on():
        with pytest.raises(fastlog.FastlogError, match="fork"):
            list(unfinished)

    unfinished = iter(fastlog.scan(large).select("ClusterId"))
    next(unfinished)
    child = multiprocessing.get_context("fork").Process(target=go_on, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0


def workers():
    def is_worker(task):
        try:
            with open(f"/proc/self/task/{task}/comm") as name:
                return name.read() == "fastlog\n" and int(task) != os.getpid()
        except OSError:
            return False

    return set(filter(is_worker, os.listdir("/proc/self/task")))


@on_linux
@pytest.mark.parametrize("view", ["records", "runs"])
def test_a_dropped_iterator_stops_its_workers_and_closes_its_files(large, view):
    others, descriptors = workers(), len(os.listdir("/proc/self/fd"))
    paths = [large] if view == "records" else [(DATA / "gridengine/synthetic.acct").read_bytes()] * 200
    rows = iter(fastlog.scan(paths, view=view, threads=3).limit(10**9))
    next(rows)
    assert workers() - others
    del rows
    eventually(lambda: workers() <= others and len(os.listdir("/proc/self/fd")) <= descriptors)


@on_linux
@pytest.mark.parametrize("arguments", [["--agg", "count()"], ["--format", "csv"], ["--view", "jobs"]])
def test_ctrl_c_on_a_stalled_pipe(arguments):
    with subprocess.Popen([*COMMAND, "query", "-", *arguments], stdin=-1, stdout=-1, stderr=-1) as process:
        # This is more than a pipe holds, so the scan has begun when it returns.
        process.stdin.write(TEXT * 10)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=60) == 130 and process.stderr.read() == b""


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_ctrl_c_while_a_pipe_has_no_writer(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    interrupt = threading.Event()

    def interrupt_once(_done, _total):
        if not interrupt.is_set():
            interrupt.set()
            signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        list(fastlog.scan(tmp_path / "pipe", progress=interrupt_once))
    (tmp_path / "pipe").write_bytes(b"")
