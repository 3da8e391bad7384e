"""A record that two files have because one is a copy or an archive of the other counts once."""

import gzip
import lzma
import shutil

import pytest
from logs import FORMATS, ad, append, event, ids, notices, row, text
from support import output

import fastlog

each_format = pytest.mark.parametrize("make", FORMATS)


@each_format
@pytest.mark.parametrize("name", ["a-copy", "z-copy"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress, lzma.compress])
@pytest.mark.parametrize("copied", [1, 2500, 4000])
def test_a_copy_of_a_file_or_of_its_beginning(tmp_path, make, name, pack, copied):
    append(tmp_path / "log", make, range(4000))
    (tmp_path / name).write_bytes(pack(text(make, range(copied))))
    with pytest.warns(fastlog.FastlogWarning, match=f"repeated records of 1 file.*{name}"):
        assert list(fastlog.scan(tmp_path).agg(n="count()")) == [{"n": 4000}]


@each_format
def test_a_copy_that_ends_at_any_byte(tmp_path, make):
    whole = append(tmp_path / "log", make, [1, 2, 3]).read_bytes()
    for end in range(len(make(1)), 2 * len(make(1)) + 2):
        (tmp_path / "a-copy").write_bytes(whole[:end])
        assert ids(tmp_path) == [1, 2, 3], whole[:end]


def test_many_snapshots_among_many_files_on_any_threads(tmp_path):
    for n in range(150):
        append(tmp_path / f"{n:03}", event, range(n * 7 % 40 + 1) if n % 3 else [1000 + n])
    expected = [*range(40), *range(1000, 1150, 3)]
    assert [ids(tmp_path, threads=threads) for threads in (1, 8)] == [expected] * 2


@each_format
def test_files_that_only_begin_alike_are_both_read(tmp_path, make):
    append(tmp_path / "a", make, [1, 2, 3])
    append(tmp_path / "b", make, [1, 2, 4])
    assert ids(tmp_path) == [1, 1, 2, 2, 3, 4]


def test_files_that_differ_only_in_the_middle_are_both_read(tmp_path):
    append(tmp_path / "a", row, range(1000, 3000))
    append(tmp_path / "b", row, [*range(1000, 2000), 5000, *range(2001, 3000)])
    assert len(ids(tmp_path)) == 4000


def test_a_shared_header_is_no_copy(tmp_path):
    for name, numbers in [("b", [1]), ("c", [2])]:
        (tmp_path / name).write_bytes(b"# Version: 8.1.9\n# \n" + text(row, numbers))
    with notices() as told:
        assert len(list(fastlog.scan(tmp_path))) == 2
    assert told == []


@pytest.mark.parametrize("checkpoint", [None, ".seen"])
def test_the_same_result_from_two_jobs_is_two_records(tmp_path, checkpoint):
    counts = []
    for names in ("ab", "c", ""):
        for name in names:
            (tmp_path / name).write_text('Result = 42\nStatus = "ok"\n*** CompletionDate = 1\n')
        scan = fastlog.scan([*tmp_path.glob("?")], checkpoint=checkpoint and tmp_path / checkpoint)
        counts.append(len(list(scan)))
    assert counts == ([2, 1, 0] if checkpoint else [2, 3, 3])


def test_a_job_stays_one_job_when_its_log_was_copied_in_mid_run(tmp_path):
    start = "001 (001.000.000) 2026-01-01 10:01:00 Job executing on host: <192.0.2.2:9618>\n...\n"
    append(tmp_path / "backup/job.log", event, [1])
    append(tmp_path / "run/job.log", str, [event(1), start])
    assert [job["status"] for job in fastlog.scan(tmp_path, view="jobs")] == ["running"]


def test_history_reads_a_copy_once_backwards(tmp_path):
    append(tmp_path / "history", ad, range(3))
    (tmp_path / "history.1.gz").write_bytes(gzip.compress(text(ad, range(2))))
    listed = output("history", "-file", tmp_path, "-af", "ClusterId")
    assert listed.split() == ["2", "1", "0"]


@each_format
def test_a_source_beside_its_archive(tmp_path, make):
    log, archive = append(tmp_path / "log", make, range(1, 100)), tmp_path / "archive"
    fastlog.archive(log, archive)
    assert ids(tmp_path) == [*range(1, 100)]
    append(log, make, range(100, 110))
    assert ids(tmp_path) == ids([archive, log]) == [*range(1, 110)]
    log.with_name("log.1.gz").write_bytes(gzip.compress(log.read_bytes()))
    log.write_bytes(text(make, [110]))
    assert ids(tmp_path) == [*range(1, 111)]
    with notices():
        assert list(fastlog.scan(tmp_path, view="jobs").agg(n="count()")) == [{"n": 110}]


def test_a_trimmed_source_beside_its_archive_and_a_copy_of_that(tmp_path):
    log = append(tmp_path / "accounting", row, range(100))
    fastlog.archive(log, tmp_path / "archive")
    shutil.copytree(tmp_path / "archive", tmp_path / "backup")
    log.write_bytes(text(row, range(50, 110)))
    assert ids(tmp_path) == [*range(110)]


def test_an_archive_that_lacks_parts_says_so_beside_its_source(tmp_path):
    fastlog.archive(append(tmp_path / "accounting", row, range(5)), tmp_path)
    (tmp_path / "part-000001.parquet").rename(tmp_path / "part-000002.parquet")
    with notices() as told:
        assert len(list(fastlog.scan(tmp_path))) == 5
    assert any("lacks some of its parts" in notice for notice in told)
