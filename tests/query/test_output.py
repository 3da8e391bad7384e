import csv
import io
import json
import os
import pty
import subprocess

import pytest
from support import COMMAND, DATA, history, output, rows, run

import fastlog

HISTORY = DATA / "htcondor/history"
MIXED = b'Name = "a,b"\nN = 1\nL = {1, "x"}\n***\nName = "\xc3\xa9\xe9"\nR = 1 / 3.0\nE = 1 / 0\n***\n'


def printed(*options, text=MIXED):
    return output("query", "-", *options, stdin=text)


def test_table():
    assert printed("--format", "table").splitlines() == [
        "Name  N  L            R  E",
        'a,b   1  [1,"x"]',
        "é�                0.333  error",
    ]


def test_csv_has_a_column_for_every_field():
    assert printed("--format", "csv") == 'Name,N,L,R,E\n"a,b",1,"[1,""x""]",,\né�,,,0.3333333333333333,\n'


def test_json_is_an_array_of_the_json_lines():
    expected = [{"Name": "a,b", "N": 1, "L": [1, "x"]}, {"Name": "é�", "R": 1 / 3, "E": None}]
    assert json.loads(printed("--format", "json")) == rows("-", stdin=MIXED) == expected
    assert json.loads(printed("--format", "json", text=b"")) == []


def test_long_form_reads_back_the_same():
    for source in (HISTORY, DATA / "htcondor/dumps/queue.json"):
        assert list(fastlog.scan(output("query", source).encode())) == list(fastlog.scan(source))


def test_times_are_local_in_csv_and_seconds_in_json():
    options = ["--by", "d=day(t)", "--agg", "n=count()", "--tz", "Europe/Paris", "--format"]
    text = history([{"t": 1798761600}])
    assert printed(*options, "csv", text=text) == "d,n\n2027-01-01 00:00:00,1\n"
    assert printed(*options, "jsonl", text=text) == '{"d":1798758000,"n":1}\n'


@pytest.mark.parametrize("text", ["=1+1", "+SUM(A1)", "-2+3", "@cmd", "\t=1", ' =HYPERLINK("x")'])
def test_a_spreadsheet_does_not_run_text(text):
    ads = history([{"Args": text, "N": -5}])
    table = list(csv.reader(io.StringIO(printed("--format", "csv", text=ads))))
    assert table == [["Args", "N"], ["'" + text, "-5"]]
    assert rows("-", stdin=ads) == [{"Args": text, "N": -5}]


def test_a_row_of_one_empty_cell_is_still_a_row():
    assert len(list(csv.DictReader(io.StringIO(printed("--select", "R", "--format", "csv"))))) == 2


@pytest.mark.parametrize("format", ["table", "csv", "jsonl", "long"])
def test_text_cannot_steer_a_terminal(format):
    screen, terminal = pty.openpty()
    ads = history([{"Args": "\x1b[2J\x9b0m\u202e"}])
    subprocess.run([*COMMAND, "query", "-", "--format", format], input=ads, stdout=terminal, check=True)
    assert r"\u001b[2J\u009b0m\u202e" in os.read(screen, 1000).decode()


def test_messages_cannot_steer_a_terminal():
    assert run("query", "\x1b[2J").stderr == b"fastlog: \\u001b[2J: No such file or directory\n"


def test_an_output_file_appears_whole_or_not_at_all(tmp_path):
    target = tmp_path / "jobs.csv"
    output("query", HISTORY, "--by", "Owner", "-o", target)
    written = target.read_text()
    assert written.startswith("Owner,count\nalice,80\n")
    assert run("query", DATA / "htcondor/derived/malformed_ad", "--strict", "-o", target).returncode == 1
    assert (target.read_text(), os.listdir(tmp_path)) == (written, ["jobs.csv"])


def test_an_input_is_never_overwritten(tmp_path):
    jobs = history([{"ClusterId": 1}])
    (tmp_path / "history").write_bytes(jobs)
    done = run("query", tmp_path, "-o", tmp_path / "history")
    assert (done.returncode, (tmp_path / "history").read_bytes()) == (2, jobs)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_an_error():
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [*COMMAND, "query", HISTORY, "--by", "Owner"], stdout=full, stderr=subprocess.PIPE
        )
    assert (done.returncode, done.stderr) == (1, b"fastlog: No space left on device\n")
    assert run("query", HISTORY, "-o", "/dev/full").returncode == 1


def test_a_closed_pipe_ends_quietly():
    with subprocess.Popen(
        [*COMMAND, "query", HISTORY], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_fields():
    assert output("fields", "-", stdin=MIXED).splitlines() == [
        "name  type       set   example",
        "E     undefined   50%",
        'L     list        50%  { 1,"x" }',
        "N     integer     50%  1",
        'Name  text       100%  "a,b"',
        "R     real        50%  0.3333333333333333",
    ]


@pytest.mark.parametrize(
    ("args", "status"),
    [
        (["query", HISTORY, "--select", "a", "--by", "b"], 2),
        (["query", HISTORY, "--where", "("], 2),
        (["query", HISTORY, "--limit", "-1"], 2),
        (["query", HISTORY, "--threads", "0"], 2),
        (["query"], 2),
        (["frobnicate"], 2),
        (["query", DATA / "README.md", "--format", "csv"], 1),
        (["query", HISTORY / "history", "--type", "events"], 1),
    ],
)
def test_a_failure_prints_only_a_message(args, status):
    done = run(*args)
    assert (done.returncode, done.stdout, bool(done.stderr)) == (status, b"", True)
