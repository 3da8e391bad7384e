"""Accounting files through the whole engine. The rules for single lines are tested in Rust."""

import codecs
import random

import pytest
from support import DATA, rows, run

import fastlog

FOLDER = DATA / "gridengine"
SYNTHETIC = (FOLDER / "synthetic.acct").read_bytes()
REAL = (FOLDER / "real.acct").read_bytes()


def test_every_value_is_the_one_in_the_file():
    lines = [line.split(":") for line in SYNTHETIC.decode().splitlines() if line and line[0] != "#"]
    records = list(fastlog.scan(FOLDER / "synthetic.acct"))
    assert len(records) == len(lines)
    for record, cells in zip(records, lines):
        assert len(record) == len(cells)
        for (name, value), cell in zip(record.items(), cells):
            if name.endswith("_time") and cell == "0":
                assert value is None
            else:
                assert value == (cell if isinstance(value, str) else float(cell)), name


def test_each_field_has_one_type_across_dialects():
    files = [FOLDER / "real.acct", FOLDER / "sge61.acct", DATA / "reports/20-mixed-dialects.acct"]
    types = {}
    for record in fastlog.scan(files):
        for name, value in record.items():
            types.setdefault(name, set()).add(type(value))
    assert all(len(found - {type(None)}) == 1 for found in types.values())
    assert [types[name] for name in ("ru_inblock", "ru_wallclock", "owner")] == [{int}, {float}, {str}]


def test_a_reporting_file_holds_the_accounting_rows():
    reported = rows(FOLDER / "real.reporting")
    assert all(record.pop("report_time") and record.pop("interim") is False for record in reported)
    assert reported == rows(FOLDER / "real.acct")


def test_raw_colons_and_empty_text_shift_nothing():
    found = rows(
        FOLDER / "shifted.acct", "--select", "category", "--select", "project", "--select", "maxvmem"
    )
    assert found[0] == {"category": "-l cpu=24:00:00", "project": "astro", "maxvmem": 1779388997632}
    assert (found[2]["project"], found[2]["maxvmem"]) == ("", 40470626304)


@pytest.mark.parametrize(
    "text",
    [
        REAL.replace(b"\n", b"\r\n"),
        REAL.rstrip(),
        REAL.replace(b"\n", b"\n\n    "),
        codecs.BOM_UTF8 + REAL,
        REAL.decode().encode("utf-16"),
        b"wren@login1:~$ cat accounting\n" + REAL + b"wren@login1:~$ ",
    ],
    ids=["crlf", "no-final-newline", "indented", "bom", "utf-16", "prompts"],
)
def test_ordinary_files_give_the_clean_answer_and_no_notice(text):
    done = run("query", "-", "--format", "jsonl", stdin=text)
    assert (done.stdout, done.stderr) == (run("query", "-", "--format", "jsonl", stdin=REAL).stdout, b"")


@pytest.mark.parametrize("query", [["--agg", "count()"], ["--select", "owner"], ["--where", "cpu < 0"], []])
def test_damage_does_not_depend_on_the_fields_asked_for(query):
    text = REAL.replace(b":4716.000000:", b":47x6.000000:", 1)
    done = run("query", "-", *query, stdin=text)
    assert done.returncode == 0 and b"skipped 1 damaged record" in done.stderr
    assert run("query", "-", *query, "--strict", stdin=text).returncode == 1


@pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning")
def test_a_file_cut_anywhere_gives_its_whole_rows_and_no_others():
    whole, rng = list(fastlog.scan(REAL)), random.Random(1)
    for cut in rng.sample(range(1000, len(REAL)), 300):
        count = sum(not line.startswith(b"#") for line in REAL[: cut + 1].split(b"\n")[:-1])
        assert list(fastlog.scan(REAL[:cut])) == whole[:count], cut


@pytest.mark.parametrize(
    "text", ['[{"qname": "q", "job_number": 1}]', '{\n  "qname": "q",\n  "job_number": 1\n}']
)
def test_reformatted_json_is_refused_with_its_cure(text):
    with pytest.raises(fastlog.FormatError, match="one row on each line"):
        list(fastlog.scan(text.encode()))


def test_a_reporting_file_in_a_folder_may_begin_with_online_usage(tmp_path):
    usage = '{"time":1792051320000000,"type":"online_usage","job_number":7,"usage":{"cpu":54.0}}\n'
    row = '{"time":1792051861000000,"type":"acct","job_number":7,"qname":"all.q","usage":{"cpu":540}}\n'
    (tmp_path / "reporting.jsonl").write_text(usage * 300 + row)
    assert rows(tmp_path, "--select", "job_number,cpu") == [{"job_number": 7, "cpu": 540}]
