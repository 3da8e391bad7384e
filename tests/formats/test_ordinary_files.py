"""Files as people really save, paste and join them give the clean file's answer."""

import gzip
import json
import re
import warnings

import pytest
from support import DATA, output, rows, run

import fastlog

SAMPLES = [
    "htcondor/derived/banner_forms",
    "htcondor/dumps/queue.ads",
    "htcondor/dumps/queue.json",
    "htcondor/dumps/queue.new",
    "htcondor/dumps/queue.xml",
    "htcondor/logs/lifecycle.log",
    "htcondor/logs/fmt_json.log",
    "htcondor/logs/fmt_xml.log",
    "gridengine/real.acct",
    "gridengine/real.reporting",
]

COPIES = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "mixed line ends": lambda text: re.sub(rb"(.*\n.*)\n", rb"\1\r\n", text),
    "utf-8 mark": lambda text: b"\xef\xbb\xbf" + text,
    "powershell": lambda text: b"\xff\xfe" + text.decode().replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16 big-endian": lambda text: b"\xfe\xff" + text.decode().encode("utf-16-be"),
    "no final newline": lambda text: text.rstrip(b"\n"),
    "blank lines around": lambda text: b"\n\n" + text + b"\n\n",
    "prompt": lambda text: b"[me@ap1 run]$ cat saved\n" + text,
    "title": lambda text: (
        b"\n\n-- Schedd: ap1.example.org : <192.0.2.10:9618?... @ 05/06/24 10:00:00\n" + text
    ),
    "indentation lost": lambda text: re.sub(rb"(?m)^[ \t]+", b"", text),
    "indented": lambda text: re.sub(rb"(?m)^(?=.)", b"    ", text),
    "prompt below": lambda text: text + b"[me@ap1 run]$ ",
    "gzip members": lambda text: gzip.compress(text[:1000]) + gzip.compress(text[1000:]),
}


def read(source, view="records"):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        return list(fastlog.scan(source, view=view))


@pytest.mark.parametrize("view", ["records", "jobs"])
@pytest.mark.parametrize("change", COPIES)
@pytest.mark.parametrize("name", SAMPLES)
def test_a_copy_reads_like_the_clean_file(name, change, view):
    clean = (DATA / name).read_bytes()
    assert read(COPIES[change](clean), view) == read(clean, view) != []


@pytest.mark.parametrize("change", ["crlf", "utf-8 mark", "powershell", "title", "gzip members"])
@pytest.mark.parametrize("name", SAMPLES)
def test_concatenated_files(name, change):
    clean = (DATA / name).read_bytes()
    assert read(COPIES[change](clean) * 2) == read(clean + clean) == read(clean) * 2


@pytest.mark.parametrize("name", SAMPLES)
def test_latin_1_bytes(name):
    def records(text):
        return json.loads(json.dumps(read(text)).replace("\\ufffd", "\\u00e9"))

    text = (DATA / name).read_text().replace("example", "éxample")
    assert records(text.encode("latin-1", "replace")) == records(text.encode())


@pytest.mark.parametrize("name", SAMPLES)
def test_indentation_that_a_page_made_of_no_break_spaces(name):
    clean = (DATA / name).read_text()
    pasted = re.sub(r"(?m)^[ \t]+", lambda indent: "\xa0" * len(indent[0]), clean)
    if "json" in name or "xml" in name:
        with pytest.raises(fastlog.FormatError, match="no-break spaces, as if pasted from a page"):
            read(pasted.encode())
    else:
        assert read(pasted.encode()) == read(clean.encode())


COMMANDS = {
    "fields": ("htcondor/dumps/queue.json", ["fields", "saved"]),
    "summary": ("htcondor/logs/lifecycle.log", ["summary", "saved"]),
    "plot": ("htcondor/history/history", ["plot", "starts", "saved"]),
    "runs": ("htcondor/logs/holds.log", ["query", "saved", "--view", "runs"]),
    "history": ("htcondor/history/history", ["history", "-file", "saved", "-long"]),
    "q": ("htcondor/dumps/queue.ads", ["q", "-jobads", "saved", "-long"]),
    "qacct": ("gridengine/real.acct", ["qacct", "-f", "saved", "-j"]),
    "diff": (
        "reports/18-wrapped-expression.ad",
        ["diff", "saved", DATA / "reports/11-trailing-blank-line.ad"],
    ),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_reads_a_copy_like_the_clean_file(tmp_path, command):
    def result(text):
        (tmp_path / "saved").write_bytes(text)
        done = run(*arguments, cwd=tmp_path)
        return done.returncode, done.stdout, done.stderr

    name, arguments = COMMANDS[command]
    clean = copy = (DATA / name).read_bytes()
    for change in ["prompt", "indentation lost", "no final newline", "powershell", "gzip members"]:
        copy = COPIES[change](copy)
    assert result(copy) == (expected := result(clean)) and expected[1]


@pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning")
@pytest.mark.parametrize("name", [name for name in SAMPLES if name != "htcondor/dumps/queue.ads"])
def test_head_and_tail_leave_only_whole_records(name):
    lines = (DATA / name).read_bytes().splitlines(keepends=True)
    whole, cut = read(b"".join(lines)), len(lines) * 5 // 8
    head, tail = list(fastlog.scan(b"".join(lines[:cut]))), list(fastlog.scan(b"".join(lines[cut:])))
    assert head == whole[: len(head)] and tail == whole[-len(tail) :]
    assert len(head) + len(tail) >= len(whole) - 1


@pytest.mark.parametrize("command", ["fields", "summary", "runs", "history", "q", "qacct"])
def test_an_empty_file_is_an_empty_result(tmp_path, command):
    results = set()
    for text in [b"", b"\r\n", b"\xff\xfe", gzip.compress(b"")]:
        (tmp_path / "saved").write_bytes(text)
        results.add(output(*COMMANDS[command][1], cwd=tmp_path))
        assert read(text) == []
    assert len(results) == 1


def test_a_job_folder(tmp_path):
    folder = tmp_path / "my run é"
    folder.mkdir()
    (folder / "job 1.log").write_bytes((DATA / "htcondor/logs/lifecycle.log").read_bytes())
    (folder / "job.sub").write_text("executable = run.sh\nlog = job 1.log\nqueue 3\n")
    (folder / "job.out").write_text("alpha = 0.5\nbeta = 2\n*** done ***\n")
    (folder / "result.json").write_text('{"loss": 0.25}\n')
    (folder / "job.err").write_text("")
    expected = rows(folder / "job 1.log", "--agg", "n=count()")

    done = run("query", folder, folder / "job 1.log", "--agg", "n=count()", "--format", "csv")
    assert done.stdout.decode() == f"n\n{expected[0]['n']}\n"
    assert done.stderr.count(b"\n") == 1 and b"passed over 3 files" in done.stderr
    assert rows(folder / "job.err") == []
    for arguments in ([folder / "job.sub"], [folder, folder / "job.sub"]):
        named = run("query", *arguments, "--agg", "count()")
        assert named.returncode == 1 and b"job.sub: not a" in named.stderr
    assert b"an HTCondor event log" in named.stderr


@pytest.mark.parametrize(
    "name", ["htcondor/dumps/queue.ads", "htcondor/logs/gpu.log", "gridengine/real.acct"]
)
def test_a_file_that_cannot_be_read_names_the_cause(name):
    text = (DATA / name).read_text()
    with pytest.raises(fastlog.FormatError, match="lines end in CR alone"):
        read(text.replace("\n", "\r").encode())
    with pytest.raises(fastlog.FormatError, match="UTF-16 without a byte-order mark"):
        read(text.encode("utf-16-le"))
