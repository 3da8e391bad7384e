"""In every format, damage costs only the record that it is in, and is reported with its file and line."""

import gzip
import random
import re
import warnings

import pytest
from support import DATA

import fastlog

#: A file, and what ends each of its records.
SAMPLES = {
    "htcondor/history/history": rb"\n\*\*\*.*\n",
    "htcondor/dumps/queue.json": rb"\n}\n,\n",
    "htcondor/dumps/queue.new": rb" ]\n,\n",
    "htcondor/dumps/queue.xml": rb"\n</c>\n",
    "htcondor/logs/lifecycle.log": rb"\n\.\.\.\n",
    "htcondor/logs/fmt_json.log": rb"\n}\n",
    "htcondor/logs/fmt_xml.log": rb"\n</c>\n",
    "gridengine/real.acct": rb"(?m)^[^#].*\n",
}

#: What is written in place of two records, given the halves of the first.
MISHAPS = {
    "a torn write": lambda start, _rest, following: start + following,
    "NUL bytes": lambda start, rest, following: (
        start + bytes(len(rest) // 2) + rest[len(rest) // 2 :] + following
    ),
    "two writers": lambda start, rest, following: start + following + rest,
}


def read(source):
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always")
        return list(fastlog.scan(source)), [str(notice.message) for notice in notices]


# Only logs have several writers.
CASES = [
    (name, mishap) for name in SAMPLES for mishap in MISHAPS if mishap != "two writers" or "logs" in name
]


@pytest.mark.parametrize(("name", "mishap"), CASES)
def test_the_other_records_survive(tmp_path, name, mishap):
    text, rng = (DATA / name).read_bytes(), random.Random(1)
    ends = [found.end() for found in re.finditer(SAMPLES[name], text)]
    whole, _ = read(text)
    for attempt in range(40):
        victim = rng.randrange(3, len(ends) - 2)
        start, end, after = ends[victim - 1 : victim + 2]
        cut = rng.randrange(start + (end - start) // 4, end - (end - start) // 4)
        damaged = (
            text[:start] + MISHAPS[mishap](text[start:cut], text[cut:end], text[end:after]) + text[after:]
        )
        (tmp_path / "log").write_bytes(gzip.compress(damaged, 1) if attempt % 2 else damaged)
        found, notices = read(tmp_path / "log")
        # In long form, the first line of the next ad may go with the torn one.
        if "history" in name and mishap == "a torn write" and found[victim] != whole[victim + 1]:
            found[victim] = dict([next(iter(whole[victim + 1].items())), *found[victim].items()])
        # In accounting, so does the row that was written on the same line.
        lost = 2 if "acct" in name and mishap == "a torn write" else 1
        assert found == whole[:victim] + whole[victim + lost :], cut
        [notice] = notices
        line = int(re.search(r"damaged record.*/log:(\d+): ", notice)[1])
        assert text.count(b"\n", 0, start) < line <= text.count(b"\n", 0, after) + 1, cut
