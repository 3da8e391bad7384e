"""An output never replaces an input, is no more readable than the inputs, and leaves no draft behind."""

import gzip
import os
import signal
import subprocess
import sys

import pytest
from support import COMMAND, DATA, history, output, run

import fastlog

pytestmark = pytest.mark.skipif(os.name == "nt", reason="needs Unix permissions and signals")

HISTORY = (DATA / "htcondor/history/history").read_bytes()

#: The file that each command makes.
WRITING = {
    "out.csv": ["query", "in/history", "-o", "out.csv"],
    "out.parquet": ["query", "in", "-o", "out.parquet"],
    "seen": ["query", "in/history", "--checkpoint", "seen"],
    "archive/part-000001.parquet": ["archive", "in/history", "--to", "archive"],
    "page.html": ["summary", "in/history", "--html", "page.html"],
    "plot.svg": ["plot", "starts", "in/history", "-o", "plot.svg"],
    "copy": ["history", "-file", "in/history", "-constraint", "true", "-extract", "copy"],
}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    before = os.umask(0o022)
    (tmp_path / "in").mkdir()
    (tmp_path / "in/history").write_bytes(HISTORY)
    monkeypatch.chdir(tmp_path)
    yield tmp_path
    os.umask(before)


def mode(path):
    return os.stat(path).st_mode & 0o777


def exported_mode(source="in"):
    fastlog.scan(source).write("out.jsonl")
    found = mode("out.jsonl")
    os.remove("out.jsonl")
    return found


@pytest.mark.parametrize("made", WRITING)
@pytest.mark.parametrize("permissions", [0o600, 0o644], ids=oct)
def test_an_output_is_as_readable_as_its_input(made, permissions):
    os.chmod("in/history", permissions)
    output(*WRITING[made])
    assert mode(made) == permissions


def test_a_group_keeps_its_access_only_if_it_is_the_outputs_group():
    os.chmod("in/history", 0o640)
    assert exported_mode() == 0o640
    others = {1} if os.geteuid() == 0 else set(os.getgroups())
    if not (others := others - {os.stat("in/history").st_gid}):
        pytest.skip("needs a second group")
    os.chown("in/history", -1, others.pop())
    assert exported_mode() == 0o600


def test_a_public_file_in_a_private_folder_is_private(folder):
    os.chmod("in", 0o700)
    os.symlink("in/history", "link")
    assert [exported_mode(source) for source in ("in", "link", "in/../in/history")] == [0o600] * 3
    fastlog.scan("in").write("in/beside.csv")
    assert mode("in/beside.csv") == 0o644


@pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning")
def test_only_the_files_that_were_read_count(folder):
    (folder / "in/key").write_text("not a log at all\n")
    os.chmod("in/key", 0o600)
    assert exported_mode() == 0o644
    (folder / "in/private").write_bytes(history([{"ClusterId": 1, "ProcId": 0, "MyType": "Job"}]))
    os.chmod("in/private", 0o600)
    assert exported_mode() == 0o600


@pytest.mark.parametrize(("source", "old", "new"), [(0o600, 0o664, 0o600), (0o644, 0o640, 0o640)])
def test_a_replaced_file_never_becomes_more_readable(folder, source, old, new):
    (folder / "out.csv").touch()
    os.chmod("out.csv", old)
    os.chmod("in/history", source)
    fastlog.scan("in").write("out.csv")
    assert mode("out.csv") == new


def test_a_file_on_standard_input_is_an_input(folder):
    def redirected(target):
        with open("in/history") as source:
            command = [*COMMAND, "query", "-", "-o", target]
            return subprocess.run(command, stdin=source, capture_output=True, timeout=120)

    os.chmod("in/history", 0o600)
    assert redirected("out.csv").returncode == 0 and mode("out.csv") == 0o600
    assert b"also an input" in redirected("in/history").stderr


@pytest.mark.parametrize("content", [HISTORY, gzip.compress(HISTORY)], ids=["plain", "gzip"])
def test_a_log_of_another_type_is_not_replaced(folder, content):
    (folder / "in/history").write_bytes(content)
    (folder / "in/job.log").write_bytes((DATA / "events/rare.log").read_bytes())
    done = run("query", "in", "--type", "events", "-o", "in/history")
    assert done.returncode == 2 and b"also an input" in done.stderr
    assert (folder / "in/history").read_bytes() == content


def test_a_log_past_the_limit_is_not_replaced(folder):
    for number in range(3000):
        (folder / f"in/x{number:04}").write_bytes(history([{"ClusterId": number, "MyType": "Job"}]))
    with pytest.raises(fastlog.QueryError, match="also an input"):
        fastlog.scan("in", threads=1).limit(1).write("in/x2000", "long")


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP", "SIGUSR1", *["SIGKILL"] * (sys.platform == "linux")])
def test_a_signal_leaves_no_draft(folder, name):
    os.mkdir("out")
    with subprocess.Popen(
        [*COMMAND, "query", "-", "-o", "out/jobs.jsonl"],
        stdin=subprocess.PIPE,
        # Under nohup the command would inherit an ignored SIGHUP.
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
    ) as export:
        export.stdin.write(HISTORY * 10)  # More than a pipe holds, so the export is under way.
        export.stdin.flush()
        export.send_signal(getattr(signal, name))
        assert export.wait(60) == -getattr(signal, name)
    assert os.listdir("out") == []


def test_a_signal_waits_for_the_clean_up():
    """Where a draft has a name, as on NFS, this is what removes it."""
    code = """
import signal
from fastlog import _signals
with _signals.deferred():
    try:
        signal.raise_signal(signal.SIGTERM)
    finally:
        print("cleaned", flush=True)
print("went on")
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (-signal.SIGTERM, b"cleaned\n", b"")
