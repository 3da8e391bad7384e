"""Files that change in mid-scan, or cannot be read."""

import os
import sys

import pytest

import fastlog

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


@pytest.mark.parametrize("mark", [b"", b"\xef\xbb\xbf"], ids=["by ranges", "from the front"])
def test_a_file_that_is_truncated(log, mark):
    log.write_bytes(mark + events(range(3 * COUNT)))
    with pytest.warns(fastlog.FastlogWarning, match="truncated while it was being read") as notices:
        ids = scan_while(lambda: os.truncate(log, log.stat().st_size - 1_000_001), log)
    assert ids == list(range(len(ids))) and 2 * COUNT < len(ids) < 3 * COUNT and len(notices) == 1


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
