"""A full disk is an error, and a closed pipe is none, for every command and kind of output."""

import gzip
import os
import subprocess

import pytest
from caps import disk_fills_up
from support import COMMAND, DATA, run

HISTORY = DATA / "htcondor/history/history"
LOG = DATA / "htcondor/logs/lifecycle.log"
QUEUE = DATA / "htcondor/dumps/queue.ads"
ACCOUNTING = DATA / "gridengine/real.acct"
ADS = [DATA / "reports/18-wrapped-expression.ad", DATA / "reports/11-trailing-blank-line.ad"]
FORMATS = ["table", "csv", "json", "jsonl", "long", "parquet"]

PRINTING = {
    **{f"query {name}": ["query", HISTORY, "--format", name] for name in FORMATS},
    "one line": ["query", HISTORY, "--agg", "count()"],
    "follow": ["query", LOG, "--follow"],
    "fields": ["fields", HISTORY],
    "summary": ["summary", LOG],
    "summary json": ["summary", LOG, "--format", "json"],
    "plot": ["plot", "starts", LOG],
    "diff": ["diff", *ADS],
    "history": ["history", "-file", HISTORY],
    "history json": ["history", "-file", HISTORY, "-json"],
    "q": ["q", "-jobads", QUEUE],
    "q long": ["q", "-jobads", QUEUE, "-long"],
    "qacct": ["qacct", "-f", ACCOUNTING],
    "qacct jobs": ["qacct", "-f", ACCOUNTING, "-j"],
    "completion": ["completion", "bash"],
    "help": ["query", "--help"],
    "version": ["--version"],
}

WRITING = {
    **{f"out.{name}": ["query", HISTORY, "--format", name, "-o"] for name in FORMATS},
    "summary.html": ["summary", LOG, "--html"],
    "plot.png": ["plot", "starts", LOG, "-o"],
    "plot.svg": ["plot", "starts", LOG, "-o"],
    "extract": ["history", "-file", HISTORY, "-constraint", "true", "-extract"],
}


def printing_to(target, name):
    command = [*COMMAND, *map(str, PRINTING[name])]
    # Small outputs fail only once Python's buffer is flushed.
    buffered = {key: value for key, value in os.environ.items() if key != "PYTHONUNBUFFERED"}
    done = subprocess.run(command, stdout=target, stderr=subprocess.PIPE, env=buffered, timeout=120)
    return done.returncode, done.stderr.decode()


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("name", PRINTING)
def test_standard_output_on_a_full_disk(name):
    with open("/dev/full", "wb") as full:
        status, message = printing_to(full, name)
    assert status == 1 and message.endswith(": No space left on device\n") and message.count("\n") == 1


@pytest.mark.parametrize("name", PRINTING)
def test_a_closed_pipe(name):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        assert printing_to(pipe, name) == (0, "")


@pytest.mark.parametrize("name", WRITING)
def test_a_file_that_cannot_be_finished_leaves_the_old_one(tmp_path, name):
    if name.startswith("plot"):
        pytest.importorskip("matplotlib.font_manager")  # This writes its cache, which the child could not.
    (tmp_path / name).write_text("old")
    done = run(*WRITING[name], name, cwd=tmp_path, preexec_fn=disk_fills_up)
    assert done.returncode == 1 and done.stderr.endswith(f"{name}: File too large\n".encode())
    assert (os.listdir(tmp_path), (tmp_path / name).read_text()) == ([name], "old")


@pytest.mark.parametrize("command", [["query", "-", "--format", "csv"], ["history", "-file", "-"]])
def test_no_room_for_a_temporary_file(command):
    done = run(*command, stdin=gzip.compress(HISTORY.read_bytes()), preexec_fn=disk_fills_up)
    assert done.returncode == 1 and b"a temporary file in" in done.stderr


def test_no_room_for_a_checkpoint(tmp_path):
    query = ["query", LOG, "--checkpoint", tmp_path / "seen"]
    failed = run(*query, preexec_fn=disk_fills_up)
    assert failed.returncode == 1 and b"seen: File too large" in failed.stderr
    assert run(*query).stdout == failed.stdout != b""
