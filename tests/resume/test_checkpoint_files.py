"""Each record comes once, whatever is done to the files between two reads."""

import gzip
import json
import lzma
import os
import re
import shutil
import threading
import time
import warnings

import pytest
from support import DATA

import fastlog

HISTORY = (DATA / "htcondor/history/history.20270101T231046").read_bytes()
ADS = re.findall(rb"(?s).*?^\*\*\*[^\n]*\n", HISTORY, re.M)
ACCOUNTING = (DATA / "gridengine/real.acct").read_bytes().splitlines(keepends=True)
HEADER = b"".join(line for line in ACCOUNTING if line.startswith(b"#"))
ROWS = [line for line in ACCOUNTING if not line.startswith(b"#")]
REPLACED = "1 file was truncated or replaced since the last read, so records may be lost"


def events(*numbers, date="2027-01-01"):
    return "".join(f"008 ({n:03}.000.000) {date} 10:00:00 note {n}\n...\n" for n in numbers).encode()


def append(path, data):
    with open(path, "ab") as file:
        file.write(data)


def age(path):
    os.utime(path, (1e9, 1e9))


class Poller:
    def __init__(self, folder):
        self.folder = folder / "logs"
        self.folder.mkdir()
        self.log = self.folder / "log"
        self.checkpoint = folder / "seen.json"

    def __call__(self, paths=None, **options):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            rows = list(fastlog.scan(paths or self.folder, checkpoint=self.checkpoint, **options))
        self.notices = [str(warning.message) for warning in caught]
        return rows

    def ids(self, paths=None):
        return [row["Cluster"] for row in self(paths)]


@pytest.fixture
def poll(tmp_path):
    return Poller(tmp_path)


def whole(data):
    return list(fastlog.scan(data))


GROWING = {
    "events": events(1, 2, 3),
    "events with CRLF": events(1, 2).replace(b"\n", b"\r\n"),
    "events in UTF-16": events(1, 2).decode().encode("utf-16"),
    "events with a mark": events(1, 2).decode().encode("utf-8-sig"),
    "history": b"".join(
        b'ClusterId = %d\nOwner = "ann"\nJobStatus = 4\n*** Offset = 0 ClusterId = 1 CompletionDate = 17\n'
        % n
        for n in (10, 200, 3000)
    ),
    "accounting": HEADER + b"".join(ROWS[:3]),
    "JSON events": b"".join(
        json.dumps({"MyType": "GenericEvent", "EventTypeNumber": 8, "Cluster": n}, indent=4).encode() + b"\n"
        for n in (1, 2, 3)
    ),
    "compact JSON": b"".join(b'{"MyType":"Job","ClusterId":%d}' % n for n in (1, 2, 3)),
}


@pytest.mark.parametrize("name", GROWING)
def test_a_file_that_grows_byte_by_byte(poll, name):
    text, rows = GROWING[name], []
    for at in range(len(text)):
        append(poll.log, text[at : at + 1])
        rows += poll(poll.log)
        assert not [notice for notice in poll.notices if "withheld" not in notice]
    assert rows == whole(text)


@pytest.mark.parametrize(
    "path",
    [
        "htcondor/history/history",
        "htcondor/eventlog/EventLog.2",
        "htcondor/dumps/queue.json",
        "htcondor/dumps/queue.xml",
        "htcondor/dumps/queue.new",
        "gridengine/synthetic.acct",
    ],
)
def test_a_real_file_that_grows_in_strides(poll, path):
    text, rows = (DATA / path).read_bytes(), []
    stride = len(text) // 23
    for at in range(0, len(text), stride):
        append(poll.log, text[at : at + stride])
        rows += poll(poll.log)
    assert rows == whole(text)


@pytest.mark.parametrize(
    ("first", "then"), [(events(1, 2), events(3)), (ADS[0] + ADS[1], ADS[2]), (ROWS[0] + ROWS[1], ROWS[2])]
)
def test_a_record_that_only_lacks_its_newline_comes_once(poll, first, then):
    poll.log.write_bytes(first[:-1])
    assert poll() == whole(first)
    append(poll.log, b"\n")
    assert poll() == []
    append(poll.log, then)
    assert poll() == whole(then)


def test_a_lone_ad_is_whole_once_its_file_is_quiet(poll):
    poll.log.write_bytes(b"ClusterId = 1\nProcId = 0\n")
    assert poll() == [] and "withheld 1 unfinished" in poll.notices[0]
    age(poll.log)
    assert poll() == [{"ClusterId": 1, "ProcId": 0}]


def test_the_history_of_one_job_is_whole_at_once(poll):
    shutil.copytree(DATA / "htcondor/perjob", poll.folder / "jobs", copy_function=shutil.copy)
    assert poll() == list(fastlog.scan(poll.folder))
    assert poll() == []


def test_rotation_compression_and_copies_are_not_new(poll):
    poll.log.write_bytes(events(1, 2))
    assert poll.ids() == [1, 2]
    append(poll.log, events(3))
    poll.log.rename(poll.folder / "log.1")
    poll.log.write_bytes(events(4))
    assert poll.ids() == [3, 4]
    (poll.folder / "log.2.gz").write_bytes(gzip.compress(events(1, 2, 3)))
    (poll.folder / "log.1").unlink()
    (poll.folder / "log.1.xz").write_bytes(lzma.compress(events(4, 5)))
    poll.log.write_bytes(events(6))
    (poll.folder / "backup").write_bytes(events(6))
    assert poll.ids() == [6, 5]
    assert poll.ids() == [] and poll.notices == []


def test_a_named_file_is_followed_into_its_rotations(poll):
    (poll.folder / "log.20260101T000000").write_bytes(events(99))
    age(poll.folder / "log.20260101T000000")
    poll.log.write_bytes(events(1))
    assert poll.ids(poll.log) == [1]
    append(poll.log, events(2))
    poll.log.rename(poll.folder / "log.20270101T000000")
    (poll.folder / "log.20270102T000000.gz").write_bytes(gzip.compress(events(3)))
    assert poll.ids(poll.log) == [2, 3]
    poll.log.write_bytes(events(4))
    assert poll.ids(poll.log) == [4] and poll.notices == []


def test_a_named_rotation_may_be_deleted(poll):
    old = poll.folder / "log.1"
    old.write_bytes(events(1))
    poll.log.write_bytes(events(2))
    assert poll.ids([poll.log, old]) == [1, 2]
    old.unlink()
    assert poll.ids([poll.log, old]) == [] and poll.notices == []


def test_polls_beside_a_writer_that_rotates_and_compresses(poll):
    def write():
        for number in range(1, 600):
            event = events(number)
            append(poll.log, event[:20])
            time.sleep(0.0005)
            append(poll.log, event[20:])
            if number % 20 == 0:
                old = poll.log.rename(poll.folder / f"log.20270101T{number:06}")
                old.with_name(f"{old.name}.gz").write_bytes(gzip.compress(old.read_bytes()))
                old.unlink()

    poll.log.write_bytes(events(0))
    ids = poll.ids(poll.log)
    writer = threading.Thread(target=write)
    writer.start()
    while writer.is_alive():
        ids += poll.ids(poll.log)
    assert sorted(ids + poll.ids(poll.log)) == list(range(600))


def test_a_file_that_was_never_there_is_an_error(poll):
    with pytest.raises(FileNotFoundError):
        poll(poll.log)


@pytest.mark.parametrize(
    ("after", "new"),
    [
        (b"", []),
        (events(7), [7]),
        (events(7, 8, 9), [7, 8, 9]),
        (events(1, 2), []),
        (events(1, 7, 8, 9), [7, 8, 9]),
    ],
)
def test_truncation_and_replacement_are_noticed(poll, after, new):
    poll.log.write_bytes(events(1, 2, 3))
    poll()
    poll.log.write_bytes(after)
    assert poll.ids() == new
    assert poll.notices == [f"{REPLACED}: {poll.log}"]
    assert poll.ids() == [] and poll.notices == []


def test_a_copy_taken_just_before_the_last_read(poll):
    poll.log.write_bytes(events(*range(5000)))
    poll()
    (poll.folder / "log.1").write_bytes(events(*range(4995)))
    poll.log.write_bytes(events(5000))
    assert poll.ids() == [5000]


def test_files_that_begin_alike(poll):
    poll.log.write_bytes(HEADER)
    assert poll() == []
    (poll.folder / "a").write_bytes(HEADER + ROWS[0])
    (poll.folder / "b").write_bytes(HEADER + ROWS[1])
    assert poll() == whole(ROWS[0] + ROWS[1])
    append(poll.folder / "a", ROWS[2])
    append(poll.log, ROWS[3])
    assert poll() == whole(ROWS[2] + ROWS[3])


def test_ads_that_differ_only_in_the_middle_or_at_the_end(poll):
    pad = b"x" * 20_000
    for number, more in enumerate([b"", b"", b"Extra = 1\n"]):
        text = b'A = "%s"\nProcId = %d\nZ = "%s"\n' % (pad, min(number, 1), pad) + more
        (poll.folder / f"history.1.{number}").write_bytes(text)
        assert [(row["ProcId"], "Extra" in row) for row in poll()] == [(min(number, 1), bool(more))]


@pytest.mark.parametrize("size", [5_000, None])
def test_the_global_header_that_rotation_rewrites(poll, size):
    rotated = (DATA / "htcondor/eventlog/EventLog.2").read_bytes()
    header, rest = rotated.split(b"\n", 1)
    fresh = re.sub(rb"size=\d+ events=\d+", b"size=0 events=0", header).replace(b"23:10:44", b"23:08:15")
    assert fresh[:40] != header[:40]
    poll.log.write_bytes((fresh.ljust(len(header)) + b"\n" + rest)[:size])
    before = poll()
    (poll.folder / "log.1").write_bytes(rotated)
    shutil.copy(DATA / "htcondor/eventlog/EventLog.1", poll.log)
    assert (before + poll())[1:] == list(fastlog.scan(poll.folder))[1:]


def test_dates_without_years_go_on_across_new_year(poll):
    poll.log.write_bytes(events(*range(9000), date="12/31"))
    assert poll(year=2025)[-1]["EventTime"] == "2025-12-31T10:00:00"
    append(poll.log, events(1, date="01/01"))
    assert [row["EventTime"] for row in poll(year=2025)] == ["2026-01-01T10:00:00"]


def test_damage_is_told_once_with_its_line(poll):
    poll.log.write_bytes(events(1, 2))
    poll()
    append(poll.log, b"garbage\n...\n" + events(3))
    assert poll.ids() == [3] and f"{poll.log}:5:" in poll.notices[0]
    append(poll.log, events(4))
    assert poll.ids() == [4] and poll.notices == []


def test_a_file_that_is_being_compressed_waits(poll):
    packed = gzip.compress(HISTORY)
    poll.log.write_bytes(packed[: len(packed) // 2])
    assert poll() == [] and "withheld" in poll.notices[0]
    age(poll.log)
    with pytest.raises(fastlog.FormatError):
        poll()
    poll.log.write_bytes(packed)
    assert len(poll()) == len(ADS)


@pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="counts the bytes that the process reads")
def test_what_has_not_changed_is_hardly_read(poll):
    def bytes_read():
        with open("/proc/self/io") as counters:
            return int(counters.readline().split()[1])

    poll.log.write_bytes(HISTORY * 40)
    (poll.folder / "log.1.gz").write_bytes(gzip.compress(ADS[5] + HISTORY * 40, 0))
    list(fastlog.scan(poll.folder, checkpoint=poll.checkpoint).agg("count()"))
    before, written = bytes_read(), poll.checkpoint.stat().st_mtime_ns
    assert poll() == []
    assert bytes_read() - before < 300_000 and poll.checkpoint.stat().st_mtime_ns == written
    append(poll.log, ADS[0])
    before = bytes_read()
    assert len(poll()) == 1 and bytes_read() - before < 3_000_000


def test_many_files(poll):
    for number in range(300):
        (poll.folder / f"{number:03}.log").write_bytes(events(number))
    assert poll.ids() == list(range(300))
    append(poll.folder / "007.log", events(1000))
    (poll.folder / "008.log").rename(poll.folder / "moved.log")
    assert poll.ids() == [1000]
    assert len(json.loads(poll.checkpoint.read_text())["files"]) == 300


def test_one_checkpoint_for_different_inputs(poll):
    (poll.folder / "a").write_bytes(events(1))
    (poll.folder / "b").write_bytes(events(2))
    assert [poll.ids(poll.folder / name) for name in "abab"] == [[1], [2], [], []]
    assert poll.ids(events(1, 3)) == [3]


def test_a_checkpoint_in_the_folder_is_not_input(poll):
    poll.checkpoint = poll.folder / "seen.json"
    poll.log.write_bytes(events(1))
    assert (poll.ids(), poll.ids(), poll.notices) == ([1], [], [])


def test_the_frozen_sample_of_version_1(poll):
    """It has 150,000 bytes of EventLog.1, all of EventLog.2 and two accounting rows."""
    shutil.copy(os.path.join(os.path.dirname(__file__), "checkpoint-v1.json"), poll.checkpoint)
    logs = DATA / "htcondor/eventlog"
    with pytest.warns(fastlog.FastlogWarning, match="withheld"):
        old = len(whole((logs / "EventLog.1").read_bytes()[:150_000]))
    new = whole((logs / "EventLog.1").read_bytes())[old:]
    assert poll([logs / "EventLog.2", logs / "EventLog.1"]) == new
    assert poll(DATA / "gridengine/real.acct") == whole(b"".join(ROWS[2:]))
