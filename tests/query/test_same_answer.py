"""The output is the same for any thread count, chunk size, compression or pipe."""

import bz2
import gzip
import lzma
import random
import warnings

import pytest
from support import DATA, run

import fastlog

FILES = {
    "htcondor/history/history": ("Owner", "RemoteWallClockTime"),
    "htcondor/derived/malformed_ad": ("Owner", "QDate"),
    "htcondor/derived/partial_last_ad": ("Owner", "QDate"),
    "htcondor/dumps/slots.ads": ("State", "LoadAvg"),
    "htcondor/dumps/queue.json": ("Owner", "RequestDisk"),
    "htcondor/dumps/queue.xml": ("Owner", "RequestDisk"),
    "htcondor/dumps/queue.new": ("Owner", "RequestDisk"),
    "htcondor/logs/alice.log": ("MyType", "timestamp"),
    "htcondor/logs/fmt_legacy.log": ("MyType", "timestamp"),
    "htcondor/logs/fmt_json.log": ("MyType", "timestamp"),
    "gridengine/real.acct": ("owner", "cpu"),
}


def answers(source, key, number, chunk_bytes=None, threads=1):
    scan = fastlog.scan(source, threads=threads, year=2027)
    scan._plan["chunk_bytes"] = chunk_bytes
    functions = ["sum", "mean", "stddev", "median", "min", "count_distinct", "first", "last"]
    queries = [
        scan,
        scan.limit(7),
        scan.select(key, number).sort(key, descending=True),
        scan.sort(number).limit(5),
        scan.group_by(key).agg(*(f"{function}({number} / 7.0)" for function in functions)),
    ]
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        fields = scan.fields()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return [list(query) for query in queries], fields, [str(notice.message) for notice in notices]


@pytest.mark.parametrize("name", FILES)
def test_threads_and_chunks_change_nothing(name):
    expected = answers(DATA / name, *FILES[name])
    assert expected[0][0]
    generator = random.Random(name)
    for chunk_bytes in (3, generator.randrange(10, 300), generator.randrange(300, 9000)):
        assert answers(DATA / name, *FILES[name], chunk_bytes, generator.randrange(2, 9)) == expected


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_changes_nothing(name, compress):
    text = (DATA / name).read_bytes()
    assert answers(compress(text), *FILES[name], chunk_bytes=200, threads=3) == answers(text, *FILES[name])


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_a_pipe_changes_nothing(name, format):
    options = ["--format", format, "--year", "2027"]
    from_file = run("query", DATA / name, *options)
    from_pipe = run("query", "-", *options, stdin=(DATA / name).read_bytes())
    assert from_pipe.stdout == from_file.stdout != b""
    assert from_pipe.stderr == from_file.stderr.replace(bytes(DATA / name), b"<stdin>")
