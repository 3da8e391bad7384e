"""`fastlog history ID` stops once it is answered, and only then."""

import gzip

import pytest
from support import DATA, output, run

FILLER = b'ClusterId = 1\nProcId = 0\nOwner = "bob"\nEnv = "%s"\n***\n' % (b"x" * 4000)
MIB = FILLER * 256
# Lacks its `ProcId`, so that no search can pass over it in silence.
DAMAGED = b"ClusterId = 7\ntorn (\n***\n"


def ad(mark, proc=0, extra="", banner=""):
    return f"ClusterId = 7\nProcId = {proc}\nJobStatus = 4\nMark = {mark}\n{extra}*** {banner}\n".encode()


def marks(path, *args):
    return [int(mark) for mark in output("history", "-file", path, *args, "-af", "Mark").split()]


@pytest.fixture
def write(tmp_path):
    def write(*parts):
        (tmp_path / "history").write_bytes(b"".join(parts))
        return tmp_path / "history"

    return write


def test_what_lies_far_beyond_the_job_is_not_read(write):
    path = write(FILLER, DAMAGED, MIB * 6, ad(1), FILLER)
    assert not run("history", "-file", path, "7.0").stderr
    for unanswered in (["7.0", "7.1"], ["7"], ["7.0", "ann"], ["7.0", "-forwards"]):
        assert b"damaged" in run("history", "-file", path, *unanswered).stderr


def test_a_job_that_was_written_twice_is_listed_twice(write):
    path = write(ad(1), MIB * 5, ad(2), MIB * 3, ad(3), MIB * 3, ad(4))
    assert marks(path, "7.0") == [4, 3, 2]
    assert marks(path, "7.0", "-forwards") == [1, 2, 3, 4]
    assert marks(write(gzip.compress(path.read_bytes(), 1)), "7.0") == [4, 3, 2]


def test_each_job_is_found_and_no_count_is_trusted(write):
    path = write(ad(1, proc=1), MIB * 6, ad(2, extra="TotalSubmitProcs = 1\n"))
    assert marks(path, "7.0", "7.1") == marks(path, "7") == [2, 1]


@pytest.mark.parametrize(
    ("args", "of_a_run"),
    [
        ([], {"extra": "BadputCausedByDraining = false\n"}),
        ([], {"extra": "EpochWriteDate = 1780000000\n"}),
        (["-epochs"], {"banner": "EPOCH ClusterId=7 ProcId=0"}),
    ],
)
def test_every_run_of_a_job_is_listed(write, args, of_a_run):
    assert marks(write(ad(1, **of_a_run), MIB * 6, ad(2, **of_a_run)), *args, "7.0") == [2, 1]


def test_one_job_of_a_log_is_as_in_the_whole_listing():
    listing = ["history", "-userlog", DATA / "htcondor/logs/holds.log", "-af:j", "JobStatus", "NumJobStarts"]
    lines = output(*listing).splitlines(keepends=True)
    assert len(lines) > 1
    for line in lines:
        assert output(*listing[:3], line.split()[0], *listing[3:]) == line


def test_an_extract_of_a_private_log_is_private(tmp_path):
    log = tmp_path / "log"
    log.write_bytes((DATA / "htcondor/logs/holds.log").read_bytes())
    log.chmod(0o600)
    output("history", "-userlog", log, "43", "-extract", tmp_path / "copy")
    assert (tmp_path / "copy").stat().st_mode & 0o777 == 0o600
