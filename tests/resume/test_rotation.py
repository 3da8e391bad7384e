"""A named file is followed into its rotations, and a run says so where records may be gone."""

import gzip
import json
import os
import shutil

import pytest
from logs import FORMATS, ad, append, ids, notices, row, text
from support import run

import fastlog

pytestmark = pytest.mark.filterwarnings("error::fastlog.FastlogWarning")


@pytest.fixture
def log(tmp_path):
    return tmp_path / "spool/log"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def test_a_first_archive_takes_the_rotations_oldest_first(log, out):
    for age, name in enumerate(["log_old", "log.20260101T000000", "log"]):
        os.utime(append(log.with_name(name), ad, [age]), (1e9 + age, 1e9 + age))
    for neighbour in ("log.62.2", "log2", "log_of_another"):
        append(log.with_name(neighbour), ad, [99])
    assert [fastlog.archive(log, out) for _ in range(2)] == [3, 0]
    assert [record["ClusterId"] for record in fastlog.scan(out)] == [0, 1, 2]


def test_a_rotation_after_an_empty_first_run(log, out):
    fastlog.archive(append(log, ad, []), out)
    append(log, ad, [1]).rename(log.with_name("log.1"))
    assert fastlog.archive(log, out) == 1


@pytest.mark.parametrize("make", FORMATS)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("count", [1, 2000])
def test_a_rotation_to_any_name(log, out, make, pack, count):
    append(log.with_name("neighbour"), make, [9999])
    fastlog.archive(append(log, make, range(count)), out)
    log.with_name("xyz").write_bytes(pack(append(log, make, [count]).read_bytes()))
    log.write_bytes(text(make, [count + 1]))
    assert [fastlog.archive(log, out) for _ in range(2)] == [2, 0]
    assert ids(out) == [*range(count + 2)]


def test_a_rotation_stays_input_while_it_is_read_in_steps_and_renamed_again(log, tmp_path):
    scan = fastlog.scan(append(log, row, [1]), checkpoint=tmp_path / "seen").select("job_number")
    taken = list(scan)
    rotated = append(log, row, [2, 3, 4]).rename(log.with_name("first"))
    append(log, row, [6])
    taken += list(scan.limit(0)) + list(scan.limit(1))
    rotated = rotated.rename(log.with_name("second"))
    taken += scan.limit(1)
    append(rotated, row, [5])  # The writer still had it open.
    assert [record["job_number"] for record in taken + list(scan)] == [1, 2, 3, 4, 5, 6]


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
@pytest.mark.parametrize("name", ["log.1", "xyz"])
def test_a_rotation_beside_the_target_of_a_link(log, out, tmp_path, name):
    (link := tmp_path / "link").symlink_to(append(log, ad, [1]).relative_to(tmp_path))
    fastlog.archive(link, out)
    append(log, ad, [2]).rename(log.with_name(name))
    assert fastlog.archive(link, out) == 1
    append(log, ad, [3])
    assert fastlog.archive(link, out) == 1


def test_a_rotation_into_another_folder_is_told_and_fails_a_strict_run(log, out, tmp_path):
    fastlog.archive(append(log, row, [1]), out)
    append(log, row, [2]).rename(tmp_path / "elsewhere")
    append(log, row, [3])
    with pytest.raises(fastlog.FormatError, match="records may be lost"):
        fastlog.archive(log, out, strict=True)
    with pytest.warns(fastlog.FastlogWarning, match="records may be lost"):
        assert fastlog.archive(log, out) == 1
    assert fastlog.archive(log, out, strict=True) == 0


def test_a_second_rotation_to_an_unknown_name_is_told(log, out):
    fastlog.archive(append(log, row, [1]), out)
    log.rename(log.with_name("abc"))
    append(log, row, [2]).rename(log.with_name("xyz"))
    with pytest.warns(fastlog.FastlogWarning, match="records may be missing.*xyz"):
        fastlog.archive(append(log, row, [3]), out)


def test_dropping_the_oldest_rotation_is_no_loss(log, out):
    append(log.with_name("log.2"), row, [0])
    fastlog.archive(append(log, row, [1]), out, strict=True)
    log.rename(log.with_name("log.3"))
    log.with_name("log.2").write_bytes(text(row, [2]))
    assert fastlog.archive(append(log, row, [3]), out, strict=True) == 2


def test_a_spool_that_is_gone_fails_every_run(log, out):
    fastlog.archive(append(log, ad, [1]), out)
    shutil.rmtree(log.parent)
    for _ in range(2):
        done = run("archive", log, "--to", out)
        assert done.returncode == 1 and b"spool" in done.stderr
    assert fastlog.archive(append(log, ad, [1, 2]), out) == 1


@pytest.mark.parametrize("count", [1, 50])
def test_a_json_global_log_whose_header_gets_another_identity(log, out, count):
    def event(number, kind=0, **fields):
        fields |= {"MyType": "Event", "Cluster": number, "Proc": 0, "EventTypeNumber": kind}
        return json.dumps(fields | {"EventTime": "2026-01-01T10:00:00"}, indent=2) + "\n"

    def header(ctime):
        return event(-1, 8, Info=f"Global JobLog: ctime={ctime} id=a.{ctime} sequence=1 size=0".ljust(256))

    fastlog.archive(append(append(log, header, [1]), event, range(count)), out)
    log.with_name("log.old").write_bytes(text(header, [2]) + text(event, range(count + 1)))
    log.write_bytes(text(header, [3]))
    with notices() as told:
        fastlog.archive(log, out)
    assert (ids(out), told) == ([-1, -1, *range(count + 1)], [])
