"""A file is known by its first record, even one longer than the head that is read at first."""

import gzip
import json

import pytest
from support import DATA

import fastlog

LONG = "all.q@node.example.org," * 20_000
ROW = next(line for line in (DATA / "gridengine/real.acct").read_text().splitlines() if line[0] != "#")
EVENT = {"EventTime": "2026-03-02T08:00:00", "EventTypeNumber": 0, "MyType": "SubmitEvent"}
AD = 'ClusterId = {}\nMyType = "Job"\nProcId = 0\n'


def accounting(text):
    cells = ROW.split(":")
    return ":".join([*cells[:39], "-q " + text, *cells[40:]]) + "\n"


def json_accounting(text):
    return json.dumps({"category": text, "job_number": 1, "qname": "all.q"}) + "\n"


def history(text):
    return f'Args = "{text}"\n{AD.format(1)}*** ClusterId = 1\n'


def many_attributes(text):
    return "".join(f"A{n} = 1\n" for n in range(len(text) // 10)) + AD.format(1) + "*** ClusterId = 1\n"


def dump(text):
    return f'Args = "{text}"\n{AD.format(1)}\n'


def json_ads(text):
    return json.dumps({"Args": text, "ClusterId": 1, "MyType": "Job", "ProcId": 0}, indent=2) + "\n"


def json_events(text):
    return json.dumps({"Arguments": text, **EVENT}, indent=2) + "\n"


def classic_events(text):
    return f"012 (1.000.000) 2026-03-02 08:00:00 Job was held.\n\t{text}\n...\n"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("compress", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "record",
    [accounting, json_accounting, history, many_attributes, dump, json_ads, json_events, classic_events],
)
def test_it_reads_as_it_does_in_second_place(tmp_path, record, compress):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/first").write_bytes(compress((record(LONG) + record("x")).encode()))
    (tmp_path / "second").write_text(record("x") + record(LONG))
    short, long = fastlog.scan(tmp_path / "second")
    assert list(fastlog.scan(tmp_path / "folder/first")) == [long, short]
    assert list(fastlog.scan(tmp_path / "folder")) == [long, short]
