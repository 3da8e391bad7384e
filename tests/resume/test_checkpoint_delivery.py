"""A checkpoint moves only past what has been delivered."""

import itertools
import os
import subprocess
import sys

import pytest
from support import COMMAND, DATA, json_lines, output, rows, run

import fastlog

HISTORY = DATA / "htcondor/history"
ID = ["--select", "GlobalJobId"]
EVERY_JOB = rows(HISTORY, *ID)


@pytest.fixture
def seen(tmp_path):
    return tmp_path / "seen.json"


@pytest.fixture
def scan(seen):
    return fastlog.scan(HISTORY, checkpoint=seen).select("GlobalJobId")


def test_each_process_goes_on_where_the_last_ended(seen):
    assert rows(HISTORY, *ID, "--checkpoint", seen) == EVERY_JOB
    assert rows(HISTORY, *ID, "--checkpoint", seen) == []


@pytest.mark.parametrize("format", ["csv", "table", "json", "long"])
def test_every_format_gives_what_it_gives_without_a_checkpoint(seen, format):
    query = ["query", HISTORY, "--format", format]
    assert output(*query, "--checkpoint", seen) == output(*query)
    assert rows(HISTORY, "--checkpoint", seen) == []


def test_standard_input(seen):
    first, second = (path.read_bytes() for path in sorted(HISTORY.iterdir())[:2])
    assert rows("-", "--checkpoint", seen, stdin=first) == rows("-", stdin=first)
    assert rows("-", "--checkpoint", seen, stdin=first + second) == rows("-", stdin=second)


def test_a_limit_takes_the_next_rows(scan):
    held = scan.where('regexp("[13579]#", GlobalJobId)')
    batches = list(iter(lambda: list(held.limit(50).limit(17)), []))
    assert {len(batch) for batch in batches[:-1]} == {17}
    expected = [job for job in EVERY_JOB if job["GlobalJobId"].split("#")[1][-1] in "13579"]
    assert list(itertools.chain(*batches)) == expected


def test_a_limit_of_0_takes_nothing(scan):
    assert (list(scan.limit(0)), list(scan)) == ([], EVERY_JOB)


def test_an_aggregate_is_of_the_new_records(scan):
    list(scan.limit(10))
    assert list(scan.agg(n="count()").limit(1)) == [{"n": len(EVERY_JOB) - 10}]
    assert list(scan.agg(n="count()")) == [{"n": 0}]


def test_an_iterator_that_is_left_early(scan):
    for _ in scan:
        break
    assert list(itertools.islice(scan.ads(), len(EVERY_JOB) - 1))
    assert scan.fields()[0]["count"] == len(EVERY_JOB)
    assert list(scan) == EVERY_JOB


def test_a_failed_write(scan, tmp_path):
    with pytest.raises(FileNotFoundError) as failure:
        scan.write(tmp_path / "missing" / "out.jsonl")
    scan.write(tmp_path / "out.jsonl")
    assert failure.traceback and json_lines((tmp_path / "out.jsonl").read_bytes()) == EVERY_JOB
    assert list(scan) == []


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk(scan, seen):
    with open("/dev/full", "wb") as full:
        done = subprocess.run([*COMMAND, "query", HISTORY, "--checkpoint", seen], stdout=full, stderr=-1)
    assert done.returncode == 1 and list(scan) == EVERY_JOB


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a pipe does not tell what is left in it")
@pytest.mark.parametrize("columns", [[], ID], ids=["more than the pipe holds", "less"])
def test_a_closed_pipe(scan, seen, columns):
    command = [*COMMAND, "query", HISTORY, *columns, "--checkpoint", seen]
    with subprocess.Popen(command, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdout.read(10)
        process.stdout.close()
    assert process.returncode == 0 and list(scan) == EVERY_JOB


def test_damage_in_a_strict_read(seen):
    path = seen.with_name("accounting")
    path.write_bytes((DATA / "gridengine/real.acct").read_bytes() + b"torn:row\n")
    assert run("query", path, "--strict", "--checkpoint", seen).returncode == 1
    assert rows(path, "--checkpoint", seen) == rows(path)


def test_a_second_run_is_refused_while_the_first_lasts(scan, seen):
    first = iter(scan)
    taken = [next(first)]
    done = run("query", HISTORY, "--checkpoint", seen)
    assert (done.returncode, done.stdout) == (1, b"") and b"another run" in done.stderr
    assert taken + list(first) == EVERY_JOB


def test_runs_at_once_deliver_each_record_once(seen):
    command = [*COMMAND, "query", HISTORY, *ID, "--format", "jsonl", "--checkpoint", seen]
    processes = [subprocess.Popen(command, stdout=-1, stderr=-1) for _ in range(6)]
    assert json_lines(b"".join(process.communicate()[0] for process in processes)) == EVERY_JOB


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("my notes\n", b"not fastlog's record"),
        ('{"format":"fastlog-ledger","version":2,"files":7}', b"format version 2"),
        ('{"format":"fastlog-ledger","version":1,"files":[{}]}', b"damaged"),
    ],
)
def test_another_file_is_left_as_it_is(seen, content, message):
    seen.write_text(content)
    done = run("query", HISTORY, "--checkpoint", seen)
    assert (done.returncode, done.stdout, seen.read_text()) == (1, b"", content) and message in done.stderr


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["--until", "1h"], b"marked as read"),
        (["--sort", "Owner", "--limit", "3"], b"file order"),
        (["--by", "Owner", "--limit", "1"], b"marked as read"),
        (["--view", "jobs"], b"many records"),
        (["-o", "seen.json"], b"also the checkpoint"),
    ],
)
def test_what_would_lose_records_is_refused(seen, arguments, reason):
    done = run("query", HISTORY, "--checkpoint", seen, *arguments, cwd=seen.parent)
    assert done.returncode == 2 and reason in done.stderr and not seen.exists()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a pipe does not tell what is left in it")
def test_a_reader_that_fails_late(scan, seen):
    command = [*COMMAND, "query", HISTORY, *ID, "--limit", "3", "--checkpoint", seen]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(3)
        process.stdout.close()
    assert list(scan) == EVERY_JOB


def test_pending_rows_move_it_only_when_their_block_ends_well(scan):
    with pytest.raises(ConnectionError), scan.pending() as pending:
        assert list(pending) == EVERY_JOB
        raise ConnectionError
    with scan.pending():
        pass
    with scan.pending() as pending:
        assert list(itertools.islice(pending, 7)) == EVERY_JOB[:7]
    with scan.sort("GlobalJobId").pending() as pending:
        next(pending)
    with scan.pending() as pending:
        assert list(pending) == EVERY_JOB[7:]
    assert list(scan) == []


def test_pending_rows_need_a_checkpoint():
    with pytest.raises(fastlog.QueryError, match="checkpoint"):
        fastlog.scan(HISTORY).pending()


def test_it_belongs_to_the_filters_that_moved_it(seen):
    scan = fastlog.scan(HISTORY, checkpoint=seen)
    list(scan.where("ProcId == 0").where("member(JobStatus, s)", s=[3, 4]))
    assert list(scan.where("member(JobStatus,  s)", s=[4, 3]).where("ProcId == 0").select("Owner")) == []
    for other in (
        scan,
        scan.where("ProcId == 0"),
        scan.where("ProcId == 0").where("member(JobStatus, s)", s=[4]),
    ):
        with pytest.raises(fastlog.QueryError, match=r"seen\.json belongs to a query with .*ProcId == 0"):
            list(other)


def test_a_busy_checkpoint_is_an_oserror(scan):
    with scan.pending(), pytest.raises(BlockingIOError, match="another run"):
        list(scan)
