"""Old records are not taken again, wherever in a file they have been moved to."""

import gzip
import shutil

import pytest
from logs import FORMATS, ad, append, event, ids, row, text

import fastlog


@pytest.fixture
def log(tmp_path):
    return tmp_path / "logs/log"


@pytest.fixture
def new(tmp_path):
    return lambda: ids(tmp_path / "logs", checkpoint=tmp_path / "seen", strict=True)


@pytest.mark.parametrize("make", FORMATS)
@pytest.mark.parametrize("kept", [1, 5, 3000])
def test_a_log_trimmed_at_the_front(log, new, make, kept):
    append(log, make, range(4000))
    new()
    log.write_bytes(text(make, range(4000 - kept, 4002)))
    assert (new(), new()) == ([4000, 4001], [])


def test_a_trim_that_keeps_the_header_and_identical_rows(log, new):
    header = ["# Version: 8.1.9\n", "# \n"]
    append(append(log, str, header), row, [*range(50), 7, 7])
    new()
    log.write_bytes(text(str, header) + text(row, [*range(30, 50), 7, 7, 7]))
    assert new() == [7]


@pytest.mark.parametrize("saved", [range(500), range(1010)], ids=["the front", "all of it"])
def test_a_trim_whose_old_text_was_saved_beside_it(log, new, saved):
    append(log, row, range(1000))
    new()
    log.with_name("saved.gz").write_bytes(gzip.compress(text(row, saved)))
    log.write_bytes(text(row, range(500, 1020)))
    assert (new(), new()) == ([*range(1000, 1020)], [])


def test_a_trim_and_then_a_rotation(log, new):
    append(log, row, range(100))
    new()
    append(log.with_name("log.1"), row, range(50, 101))
    log.write_bytes(text(row, [101]))
    assert new() == [100, 101]


@pytest.mark.parametrize("make", FORMATS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("keeps_originals", [False, True])
def test_logs_joined_into_one(log, new, make, pack, keeps_originals):
    pieces = [append(log.with_name(f"log.{n}"), make, range(n * 900, n * 900 + 900)) for n in range(3)]
    new()
    append(pieces[2], make, [5000])
    log.with_name("joined").write_bytes(pack(b"".join(piece.read_bytes() for piece in pieces)))
    for piece in [] if keeps_originals else pieces:
        piece.unlink()
    assert (new(), new()) == ([5000], [])


def test_a_log_that_is_emptied_onto_the_end_of_another(log, new):
    whole = append(log.with_name("all"), ad, [0])
    for n in (1, 3, 5):
        append(log, ad, [n])
        assert new()[-1] == n
        append(whole, bytes.decode, [append(log, ad, [n + 1]).read_bytes()])
        log.write_bytes(b"")
        assert new() == [n + 1]


def test_a_join_that_is_read_one_row_at_a_time(log, new, tmp_path):
    append(log.with_name("log.1"), row, [3, 4])
    append(log.with_name("log.2"), row, [7, 8])
    new()
    shutil.rmtree(log.parent)
    append(log, row, range(1, 10))
    scan = fastlog.scan(log.parent, checkpoint=tmp_path / "seen").limit(1)
    assert [record["job_number"] for _ in range(7) for record in scan] == [1, 2, 5, 6, 9]


def test_a_log_that_has_the_same_events_as_another_is_read_whole(log, new):
    append(log, event, range(100, 120))
    new()
    append(log.with_name("EventLog"), event, [1, *range(100, 120)])
    append(log.with_name("EventLog2"), event, [2, *range(105, 120)])
    assert len(new()) == 21 + 16


def test_a_file_that_was_replaced_by_one_that_only_ends_alike(log, tmp_path):
    poll = lambda: ids(log, checkpoint=tmp_path / "seen")  # noqa: E731
    append(log, row, [1, 2, 3])
    poll()
    log.write_bytes(text(row, [7, 3]))
    assert poll() == [3, 7]
