import math
import random
import statistics
from collections import defaultdict

import pytest
from support import DATA, history, rows

import fastlog


def one(values, aggregate):
    return next(iter(fastlog.scan(history({"x": value} for value in values)).agg(result=aggregate)))["result"]


def test_jobs_per_owner_agree_with_condor_history():
    listing = (DATA / "htcondor/expected/history-default-all.txt").read_text().splitlines()[1:]
    owners = [line.split()[1] for line in listing]
    expected = [{"Owner": owner, "count": owners.count(owner)} for owner in sorted(set(owners))]
    assert rows(DATA / "htcondor/history", "--by", "Owner") == expected


def test_every_aggregate_agrees_with_python():
    generator = random.Random(1)
    jobs = [
        {"g": generator.randrange(3), "x": round(generator.lognormvariate(3, 2), 2)} for _ in range(30_000)
    ]
    groups = defaultdict(list)
    for job in jobs:
        groups[job["g"]].append(job["x"])
    reference = {
        "count()": len,
        "sum(x)": math.fsum,
        "mean(x)": statistics.fmean,
        "min(x)": min,
        "max(x)": max,
        "stddev(x)": statistics.stdev,
        "median(x)": statistics.median,
        "quantile(x, 0.95)": lambda values: statistics.quantiles(values, n=20, method="inclusive")[-1],
        "count_distinct(x)": lambda values: len(set(values)),
        "first(x)": lambda values: values[0],
        "last(x)": lambda values: values[-1],
    }
    expected = [{"g": g} | {name: of(groups[g]) for name, of in reference.items()} for g in sorted(groups)]
    result = list(fastlog.scan(history(jobs)).group_by("g").agg(*reference))
    assert result == [pytest.approx(row, rel=1e-14) for row in expected]
    assert [row["sum(x)"] for row in result] == [row["sum(x)"] for row in expected]


@pytest.mark.parametrize(
    ("values", "aggregate", "expected"),
    [
        ([2**53, 1, 2**60], "sum(x)", 2**60 + 2**53 + 1),
        ([2**62] * 4, "sum(x)", 2.0**64),
        ([True, False, True], "sum(x)", 2),
        ([1, None, 3], "count(x)", 2),
        ([1, None, 3], "mean(x)", 2.0),
        ([None], "sum(x)", None),
        ([5], "stddev(x)", None),
        ([10**15 + 1, 10**15 + 2, 10**15 + 3], "stddev(x)", 1.0),
        ([None, "b", "a", None], "first(x)", "b"),
        (["b", "a", "B"], "min(x)", "B"),
        ([2.0**53, 2**53 + 1], "max(x)", 2**53 + 1),
        ([1, 1.0, "1"], "count_distinct(x)", 2),
    ],
)
def test_edge_values(values, aggregate, expected):
    result = one(values, aggregate)
    assert (result, type(result)) == (expected, type(expected))


def test_values_that_cannot_be_used_are_counted():
    with pytest.warns(fastlog.FastlogWarning, match="result left out 2 values"):
        assert one([1, "two", 0, 3], "sum(3 / x)") == 4


def test_no_rows_make_one_total_and_no_groups():
    assert list(fastlog.scan(b"").agg(n="count()", s="sum(x)")) == [{"n": 0, "s": None}]
    assert list(fastlog.scan(b"").group_by("x").agg(n="count()")) == []


def test_groups_come_in_key_order_with_undefined_last():
    keys = ["b", None, 10, "B", 2.5, 2, 2.0, True]
    groups = fastlog.scan(history({"k": key} for key in keys)).group_by("k").agg(n="count()")
    assert [tuple(row.values()) for row in groups] == [
        (True, 1), (2, 2), (2.5, 1), (10, 1), ("B", 1), ("b", 1), (None, 1)
    ]  # fmt: skip


def test_days_are_those_of_the_chosen_zone():
    text = history({"t": time} for time in (1798761599, 1798761600, 1798819200))
    days = fastlog.scan(text, tz="Asia/Singapore").group_by(day="day(t)").agg(n="count()")
    assert list(days) == [{"day": 1798732800, "n": 2}, {"day": 1798819200, "n": 1}]
