import signal
import subprocess
import sys
import time
import warnings
from contextlib import contextmanager

import pytest
from support import COMMAND, run

import fastlog


def append(path, *numbers):
    with open(path, "a") as log:
        log.writelines(f"008 ({n:03}.000.000) 2027-01-01 10:00:00 note\n...\n" for n in numbers)


@contextmanager
def following(*arguments):
    command = [*COMMAND, "query", "--follow", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("format", "lines"),
    [
        ("csv", ["id,Proc", "1000,0", "2,0", "3,0"]),
        ("table", ["  id  Proc", "1000     0", "   2     0", "   3     0"]),
    ],
)
def test_one_header_through_rotation(tmp_path, format, lines):
    log = tmp_path / "EventLog"
    append(log, 1000)
    with following(log, "--select", "id=Cluster", "--select", "Proc", "--format", format) as process:
        printed = [process.stdout.readline() for _ in range(2)]
        append(log, 2)
        log.rename(tmp_path / "EventLog.old")
        append(log, 3)
        printed += [process.stdout.readline() for _ in range(2)]
        process.send_signal(signal.SIGINT)
        assert process.communicate() == ("", "") and process.returncode == 130
    assert printed == [f"{line}\n" for line in lines]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere it takes a write to find that out")
def test_it_ends_when_its_reader_leaves(tmp_path):
    append(tmp_path / "a.log", 1)
    with following(tmp_path, "--format", "jsonl") as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.wait(timeout=60) == 0


def test_new_files_in_a_folder_up_to_a_limit(tmp_path):
    append(tmp_path / "a.log", 1)
    (tmp_path / "job.out").write_text("Hello,\nworld\n")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        rows = fastlog.scan(tmp_path).where("Cluster != 2").limit(3).select("Cluster").follow(0.01)
        assert next(rows) == {"Cluster": 1}
        append(tmp_path / "b.log", 2, 3)
        assert next(rows) == {"Cluster": 3}
        append(tmp_path / "a.log", 4, 5)
        assert list(rows) == [{"Cluster": 4}]
    assert ["passed over" in str(warning.message) for warning in caught] == [True]


def test_a_checkpoint_moves_after_each_look_that_was_taken_in_full(tmp_path):
    append(tmp_path / "log", 1)
    scan = fastlog.scan(tmp_path / "log", checkpoint=tmp_path / "seen").select("Cluster")
    rows = scan.follow(0.01)
    next(rows)
    append(tmp_path / "log", 2, 3)
    assert next(rows) == {"Cluster": 2}
    with pytest.raises(BlockingIOError, match="another run"):
        list(scan)
    rows.close()
    assert list(scan) == [{"Cluster": 2}, {"Cluster": 3}]


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--by", "Cluster"], b"cannot group or sort"),
        (["--sort", "Cluster"], b"cannot group or sort"),
        (["--format", "json"], b"jsonl"),
        (["--format", "csv"], b"needs --select"),
        (["-o", "out.jsonl"], b">>"),
        (["--until", "1h"], b"until"),
        (["-"], b"only files"),
    ],
)
def test_what_needs_an_end_is_refused(tmp_path, arguments, reason):
    done = run("query", tmp_path, "--follow", *arguments, cwd=tmp_path)
    assert done.returncode == 2 and reason in done.stderr


def test_a_timeout_counts_from_the_last_row(tmp_path):
    append(tmp_path / "log", 1)
    scan = fastlog.scan(tmp_path / "log", checkpoint=tmp_path / "seen").select("Cluster")
    rows = scan.follow(0.01, timeout=0.05)
    assert next(rows) == {"Cluster": 1}
    time.sleep(0.1)
    append(tmp_path / "log", 2)
    assert (list(rows), list(scan)) == ([{"Cluster": 2}], [])
