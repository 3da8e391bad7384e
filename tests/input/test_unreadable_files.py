"""One file that cannot be read does not keep the others from being read."""

import gzip
import os
import random
import shutil
import subprocess
import sys

import pytest
from logs import ID, ad, append, event, ids, text
from support import COMMAND, json_lines, run

import fastlog


def write_cut(path, content):
    packed = gzip.compress(content)
    path.write_bytes(packed[: len(packed) // 2])
    os.utime(path, (1e9, 1e9))
    return path


@pytest.fixture
def spool(tmp_path):
    append(tmp_path / "spool/history", ad, range(900, 950))
    write_cut(tmp_path / "spool/history.1.gz", text(ad, range(900)))
    return tmp_path / "spool"


def test_a_command_gives_the_rest_and_exits_with_1(spool):
    done = run("query", spool, "--agg", "n=count()", "--format", "jsonl")
    assert (done.returncode, json_lines(done.stdout)) == (1, [{"n": 50}])
    assert done.stderr.decode() == f"fastlog: {spool / 'history.1.gz'}: the gzip data is cut short\n"
    done = run("summary", spool)
    assert done.returncode == 1 and b"50 jobs" in done.stdout and done.stderr.count(b"cut short") == 1


def test_a_cut_after_many_records_does_not_stop_later_files(spool):
    write_cut(spool / "history.1.gz", text(ad, range(1000, 30_000)))
    done = run("query", spool, "--where", "ClusterId < 1000", "--select", ID, "--format", "jsonl")
    assert done.returncode == 1 and len(json_lines(done.stdout)) == 50


def test_no_partial_result_where_it_could_pass_for_a_whole_one(spool, tmp_path):
    for options in (["--strict"], ["-o", tmp_path / "out.csv"]):
        done = run("query", spool, "--agg", "count()", *options)
        assert (done.returncode, done.stdout) == (1, b"") and not (tmp_path / "out.csv").exists()
    with pytest.raises(fastlog.FormatError, match="cut short"):
        next(iter(fastlog.scan(spool).agg("count()")))


def test_an_archive_takes_the_rest_and_the_file_once_it_is_mended(spool, tmp_path):
    for _ in range(2):
        with pytest.raises(fastlog.FormatError, match="cut short"):
            fastlog.archive(spool / "history", tmp_path / "out")
        assert ids(tmp_path / "out") == [*range(900, 950)]
    (spool / "history.1.gz").write_bytes(gzip.compress(text(ad, range(900))))
    assert fastlog.archive(spool / "history", tmp_path / "out") == 900


def test_a_checkpoint_moves_past_the_rest(spool, tmp_path):
    scan = fastlog.scan(spool, checkpoint=tmp_path / "seen")
    with pytest.warns(fastlog.UnreadFileWarning, match="cut short"):
        assert [len(list(scan)) for _ in range(2)] == [50, 0]


def test_a_missing_source_does_not_stop_the_archiving_of_another(tmp_path):
    log = append(tmp_path / "history", ad, [1])
    with pytest.raises(FileNotFoundError):
        fastlog.archive([tmp_path / "unmounted", log], tmp_path / "out")
    assert ids(tmp_path / "out") == [1]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("results.gz", random.Random(1).randbytes(30_000)),
        ("out.gz", b"step done\n" * 9999),
        ("a.tar.gz", b""),
    ],
    ids=["binary", "text", "nothing decodes"],
)
def test_a_jobs_own_cut_output_is_passed_over(tmp_path, name, content):
    append(tmp_path / "job.log", event, [1])
    cut = write_cut(tmp_path / name, content)
    done = run("query", tmp_path)
    assert done.returncode == 0 and b"passed over 1 file" in done.stderr
    assert run("query", cut).returncode == 1


@pytest.mark.skipif(sys.platform != "linux", reason="needs POSIX permissions")
@pytest.mark.parametrize(("name", "status"), [("lost+found", 0), ("private", 1)])
def test_a_folder_that_may_not_be_listed(tmp_path, name, status):
    append(tmp_path / "z.log", event, [1])
    (tmp_path / name).mkdir(0)
    # Root gives up its right to read everything.
    unprivileged = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    if unprivileged and (not shutil.which("setpriv") or subprocess.run([*unprivileged, "true"]).returncode):
        pytest.skip("root can list any folder")
    command = [*unprivileged, *COMMAND, "query", tmp_path, "--select", ID, "--format", "jsonl"]
    done = subprocess.run(command, capture_output=True)
    (tmp_path / name).rmdir()
    assert (done.returncode, json_lines(done.stdout)) == (status, [{"id": 1}])
    assert (b"private: Permission denied" in done.stderr) == bool(status)
