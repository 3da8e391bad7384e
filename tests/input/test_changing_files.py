"""Files that change in mid-scan, many files, and large ones."""

import gzip
import os
import sys

import pytest
from support import rows, run

import fastlog
from fastlog import _core

COUNT = 60_000


def events(numbers):
    return "".join(
        f"008 ({n:03}.000.000) 2027-01-01 10:00:00 {'note ' * 40}\n...\n" for n in numbers
    ).encode()


def scan_while(change, paths):
    """The ids that a scan gives if `change` happens after its first row, long before its last."""
    found = iter(fastlog.scan(paths, threads=2).select("Cluster"))
    first = next(found)
    change()
    return [row["Cluster"] for row in [first, *found]]


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").write_bytes(events(range(COUNT)))
    return tmp_path / "log"


def test_a_file_that_grows_is_read_as_far_as_it_went(log):
    def grow():
        with open(log, "ab") as file:
            file.write(events([COUNT]))

    assert scan_while(grow, log) == list(range(COUNT))


@pytest.mark.parametrize("others", [0, 100])
def test_a_set_that_rotates(log, others):
    def rotate():
        log.with_name("log.1").rename(log.with_name("log.2"))
        log.rename(log.with_name("log.1"))
        log.write_bytes(events([-1]))

    log.rename(log.with_name("log.1"))
    log.write_bytes(events([COUNT]))
    for number in range(others):
        log.with_name(f"empty{number}").touch()
    assert scan_while(rotate, log.parent) == list(range(COUNT + 1))


def test_a_file_that_is_truncated(log):
    with pytest.warns(fastlog.FastlogWarning, match="truncated while it was being read") as notices:
        ids = scan_while(lambda: os.truncate(log, log.stat().st_size - 1_000_001), log)
    assert ids == list(range(len(ids))) and COUNT / 2 < len(ids) < COUNT and len(notices) == 1


@pytest.mark.filterwarnings("ignore:1 file was truncated")
def test_a_checkpoint_does_not_move_past_what_a_truncation_took(log, tmp_path):
    scan = fastlog.scan(log, checkpoint=tmp_path / "seen", threads=2).select("Cluster")
    found = iter(scan)
    next(found)
    os.truncate(log, 0)
    with pytest.raises(fastlog.FormatError, match="nothing was marked as read"):
        list(found)
    assert not (tmp_path / "seen").exists()


def test_a_file_that_leaves_its_folder(log):
    for number in range(100):
        log.with_name(f"other{number:02}").write_bytes(events([COUNT + number]))
    with pytest.warns(fastlog.FastlogWarning, match="removed before it could be read: .*other30"):
        ids = scan_while(log.with_name("other30").unlink, log.parent)
    assert ids == [number for number in range(COUNT + 100) if number != COUNT + 30]


@pytest.mark.parametrize("others", [0, 100])
def test_a_file_with_several_names_is_read_once_in_its_first_place(tmp_path, others):
    (tmp_path / "a").write_bytes(events([0]))
    for number in range(others + 1):
        (tmp_path / f"b{number:03}").write_bytes(events([1 + number]))
    os.link(tmp_path / "a", tmp_path / "hard")
    (tmp_path / "soft").symlink_to("a")
    scan = fastlog.scan([tmp_path, tmp_path / "a", f"{tmp_path}/../{tmp_path.name}/a*"])
    assert [row["Cluster"] for row in scan] == list(range(others + 2))


@pytest.mark.skipif(sys.platform == "win32", reason="has no such limit")
@pytest.mark.parametrize("more", [[], ["--format", "csv"], ["--checkpoint", "seen"], ["--view", "jobs"]])
def test_many_more_files_than_descriptors(tmp_path, more):
    import resource

    (tmp_path / "logs").mkdir()
    for number in range(1, 1501):
        text = events([number]).replace(b"008 (", b"000 (")
        (tmp_path / "logs" / str(number)).write_bytes(gzip.compress(text) if number % 2 else text)
    limit = lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))  # noqa: E731
    done = run("query", "logs", "--format", "jsonl", "--threads", 32, *more, cwd=tmp_path, preexec_fn=limit)
    assert done.returncode == 0 and done.stdout.count(b"\n") == 1500 + ("csv" in more)


@pytest.mark.skipif(sys.platform == "win32", reason="has other permissions")
@pytest.mark.parametrize("locked", ["logs/a", "logs"])
def test_what_cannot_be_read_is_an_error(tmp_path, monkeypatch, locked):
    (tmp_path / "logs").mkdir()
    (tmp_path / "logs/a").write_bytes(events([1]))
    (tmp_path / locked).chmod(0)
    tmp_path.chmod(0o755)
    monkeypatch.chdir(tmp_path)
    scan, user = fastlog.scan("logs"), os.geteuid()
    # Root reads anything.
    os.seteuid(user or 65534)
    try:
        with pytest.raises(PermissionError) as failure:
            list(scan)
    finally:
        os.seteuid(user)
        (tmp_path / locked).chmod(0o700)
    assert failure.value.filename == locked


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file with a hole")
def test_offsets_past_4_gb(tmp_path):
    with open(tmp_path / "log", "wb") as file:
        file.write(events([1]))
        file.seek(2**32 + 2**21 - 1000)
        file.write(b"\n...\n" + events(range(9000)))
    scan = fastlog.scan(tmp_path / "log").select("Cluster")
    # Only the last ranges are read, as they are by the workers of a cluster.
    ranges = [fastlog.Scan({**scan._plan, "task": task}) for task in _core.divide(scan._plan, 2**20)[-4:]]
    assert [row["Cluster"] for part in ranges for row in part] == list(range(9000))


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file with a hole")
def test_ctrl_c_while_the_line_of_a_damaged_record_is_sought(tmp_path):
    def interrupt_after_the_read(done, _total):
        calls.append(done)
        if done and calls[-5:] == [done] * 5:
            raise KeyboardInterrupt

    with open(tmp_path / "log", "wb") as file:
        file.write(events([1]))
        file.seek(2**35)
        file.write(b"\n...\njunk\n...\n" + events(range(5000)))
    calls, plan = [], fastlog.scan(tmp_path / "log", strict=True).agg("count()")._plan
    with pytest.raises(KeyboardInterrupt):
        list(fastlog.Scan({**plan, "task": _core.divide(plan, 2**22)[-1]}, interrupt_after_the_read))


@pytest.mark.parametrize("way", ["file", "gzip", "pipe"])
@pytest.mark.parametrize("megabytes", [20, 65])
def test_a_huge_record(tmp_path, way, megabytes):
    text = b'ClusterId = 1\n***\nClusterId = 2\nBig = "' + b"x" * (megabytes << 20) + b'"\n***\n'
    (tmp_path / "history").write_bytes(gzip.compress(text, 1) if way == "gzip" else text)
    arguments = ["-" if way == "pipe" else tmp_path / "history", "--agg", "size=max(size(Big))"]
    stdin = text if way == "pipe" else b""
    if megabytes < 64:
        assert rows(*arguments, stdin=stdin) == [{"size": megabytes << 20}]
    else:
        done = run("query", *arguments, stdin=stdin)
        assert done.returncode == 1 and b"64 MiB" in done.stderr
