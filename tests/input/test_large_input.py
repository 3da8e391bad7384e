"""Many files, and long ones."""

import gzip
import shutil
import sys

import pytest
from caps import capped
from support import DATA, rows, run

import fastlog
from fastlog import _core

with_holes = pytest.mark.skipif(sys.platform != "linux", reason="needs a file with a hole")


def event(number):
    return b"000 (%03d.000.000) 2027-01-01 10:00:00 Job submitted from host: <192.0.2.1:9618>\n...\n" % number


def test_200_000_files_with_256_descriptors(tmp_path):
    for folder in range(200):
        (tmp_path / str(folder)).mkdir()
        for number in range(1000 * folder + 1, 1000 * folder + 1001):
            with open(f"{tmp_path}/{folder}/{number}.log", "wb", buffering=0) as file:
                file.write(event(number))
    try:
        for paths, view, name in [
            (tmp_path, "records", "Cluster"),
            (tmp_path / "*/*.log", "jobs", "int(job_id)"),
        ]:
            options = ["--view", view, "--agg", "n=count()", "--agg", f"total=sum({name})", "--threads", 4]
            assert rows(paths, *options, preexec_fn=capped) == [{"n": 200_000, "total": sum(range(200_001))}]
    finally:
        shutil.rmtree(tmp_path)


@pytest.mark.parametrize("more", [[], ["--format", "csv"], ["--checkpoint", "seen"], ["--view", "jobs"]])
def test_more_compressed_files_than_descriptors(tmp_path, more):
    (tmp_path / "logs").mkdir()
    for number in range(1, 1001):
        (tmp_path / "logs" / str(number)).write_bytes(gzip.compress(event(number)))
    done = run("query", "logs", "--format", "jsonl", "--threads", 16, *more, cwd=tmp_path, preexec_fn=capped)
    assert done.returncode == 0 and done.stdout.count(b"\n") == 1000 + ("csv" in more)


ROW = (DATA / "gridengine/real.acct").read_bytes().splitlines()[-1].split(b":")

#: A record with a given number, the number's name, and what closes a run of NUL bytes.
RECORDS = {
    "history": (lambda number: b"ClusterId = %d\n***\n" % number, "ClusterId", b"\n***\n"),
    "events": (event, "Cluster", b"\n...\n"),
    "accounting": (
        lambda number: b":".join([*ROW[:5], b"%d" % number, *ROW[6:]]) + b"\n",
        "job_number",
        b"\n",
    ),
}


@with_holes
@pytest.mark.parametrize("name", RECORDS)
def test_offsets_past_4_gb(tmp_path, name):
    record, field, closing = RECORDS[name]
    with open(tmp_path / "log", "wb") as file:
        file.write(record(0))
        for number in range(1, 4200):
            file.seek(number << 20)
            file.write(closing + record(number))
    query = [tmp_path / "log", "--select", f"n={field}", "--checkpoint", tmp_path / "seen", "--threads", 2]
    assert rows(*query, preexec_fn=capped) == [{"n": number} for number in range(4200)]
    with open(tmp_path / "log", "ab") as file:
        file.write(record(4200))
    assert rows(*query, preexec_fn=capped) == [{"n": 4200}]
    (tmp_path / "log").unlink()


@with_holes
def test_ctrl_c_while_the_line_of_a_damaged_record_is_sought(tmp_path):
    def interrupt_after_the_read(done, _total):
        calls.append(done)
        if done and calls[-5:] == [done] * 5:
            raise KeyboardInterrupt

    with open(tmp_path / "log", "wb") as file:
        file.write(event(1))
        file.seek(2**35)
        file.write(b"\n...\njunk\n...\n" + event(2) * 15_000)
    calls, plan = [], fastlog.scan(tmp_path / "log", strict=True).agg("count()")._plan
    with pytest.raises(KeyboardInterrupt):
        list(fastlog.Scan({**plan, "task": _core.divide(plan, 2**22)[-1]}, interrupt_after_the_read))
