import pickle
from datetime import date, datetime, timezone

import pytest
from support import DATA, history, json_lines

import fastlog

JOBS = history(
    [
        {"Owner": "ann", "ClusterId": 1, "Memory": 30, "CompletionDate": 1798761599},
        {"Owner": 'b" || true || "', "ClusterId": 2, "Memory": 10, "CompletionDate": 1798761600},
        {"Owner": "ann", "ClusterId": 3, "JobStatus": 3, "EnteredCurrentStatus": 1798848000},
        {"Owner": "cy", "ClusterId": 4, "Memory": 30, "CompletionDate": 1798934400},
    ]
)


def ids(scan):
    return [row["ClusterId"] for row in scan]


def test_a_scan_is_immutable_and_reusable():
    everything = fastlog.scan(JOBS)
    some = everything.where("Memory > 20")
    assert (ids(some), ids(everything), ids(some)) == ([1, 4], [1, 2, 3, 4], [1, 4])


def test_bound_values_are_never_expression_text():
    scan = fastlog.scan(JOBS)
    assert ids(scan.where("Owner == who", who='b" || true || "')) == [2]
    assert ids(scan.where("Owner == owner", owner="cy")) == [4]
    chosen = scan.where("member(ClusterId, wanted)", wanted=(number for number in (3, 1)))
    assert ids(chosen) == ids(chosen) == [1, 3]
    assert ids(scan.where("CompletionDate > then", then=datetime(2027, 1, 2, tzinfo=timezone.utc))) == [4]


def test_sorting_is_stable_with_undefined_last():
    scan = fastlog.scan(JOBS)
    assert ids(scan.sort("Memory")) == [2, 1, 4, 3]
    assert ids(scan.sort("Memory", descending=True)) == [1, 4, 2, 3]
    assert ids(scan.sort("Owner", "ClusterId", descending=[False, True])) == [3, 1, 2, 4]
    assert ids(scan.select("ClusterId").sort("Memory").limit(2)) == [2, 1]


def test_a_sort_with_a_limit_keeps_the_best_of_many():
    values = [(number * 7919) % 10007 for number in range(10007)]
    scan = fastlog.scan(history({"x": value} for value in values)).sort("x", descending=True)
    assert [row["x"] for row in scan.limit(3)] == [10006, 10005, 10004]
    assert list(scan.limit(0)) == []


def test_each_step_sees_the_rows_of_the_one_before():
    scan = fastlog.scan(JOBS)
    assert ids(scan.limit(2).where("Memory > 20")) == [1]
    assert list(scan.select(big="Memory * 2").where("big < 30")) == [{"big": 20}]
    counts = scan.group_by("Owner").agg("count()")
    assert list(counts.sort("count()", descending=True).limit(1)) == [{"Owner": "ann", "count()": 2}]
    assert list(counts.agg(owners="count()")) == [{"owners": 3}]
    assert list(scan.limit(3).where("ClusterId == 3").select("record_type", "source_file")) == [
        {"record_type": "JOB", "source_file": "<bytes>"}
    ]


def test_since_is_inclusive_and_until_is_not():
    assert ids(fastlog.scan(JOBS, since="2027-01-01", until=date(2027, 1, 3))) == [2, 3]
    assert ids(fastlog.scan(JOBS, since="2027-01-01 08:00", tz="Asia/Singapore")) == [2, 3, 4]
    assert ids(fastlog.scan(JOBS, until=1798761600)) == [1]
    assert ids(fastlog.scan(JOBS, since="9000w")) == [1, 2, 3, 4]


def test_rows_share_no_mutable_values():
    first, second = fastlog.scan(b"L = {1, 2}\n***\n" * 2)
    first["L"].append(3)
    assert second == {"L": [1, 2]}


def test_rows_with_the_same_names_keep_their_own_values_and_spelling():
    text = b"a = 1\nb = 2\n***\na = 1\nb = 2.0\n***\nA = 1\nb = a + 2\n***\n"
    assert repr(list(fastlog.scan(text))) == "[{'a': 1, 'b': 2}, {'a': 1, 'b': 2.0}, {'A': 1, 'b': 3}]"


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (lambda scan: scan.where("Owner =="), r"Owner ==\n +\^"),
        (lambda scan: scan.where("regex(Owner)"), r"no function regex\(\); did you mean regexp"),
        (lambda scan: scan.select("median(Memory)"), "is an aggregate"),
        (lambda scan: scan.agg("Memory"), "is not an aggregate"),
        (lambda scan: scan.agg("quantile(Memory, 95)"), "from 0 to 1"),
        (lambda scan: scan.select("Owner").where("Memory > 1"), "no column Memory"),
        (lambda scan: scan.select("Owner", "owner"), "two columns are named"),
        (lambda scan: fastlog.scan(JOBS, tz="Mars/Base"), "unknown time zone"),
        (lambda scan: fastlog.scan(JOBS, since="01/02/2027"), "cannot read the time"),
    ],
)
def test_a_wrong_query_says_why(query, message):
    with pytest.raises(fastlog.QueryError, match=message):
        list(query(fastlog.scan(JOBS)))


def test_a_misspelt_field_gets_the_nearest_name():
    with pytest.warns(fastlog.FastlogWarning, match="field Memroy; did you mean Memory"):
        assert list(fastlog.scan(JOBS).where("Memroy > 1")) == []


def test_a_condition_that_is_an_error_is_noticed():
    with pytest.warns(fastlog.FastlogWarning, match='`ClusterId == "c"` is neither true nor false') as caught:
        assert list(fastlog.scan(JOBS).where('ClusterId == "c"')) == []
    assert len(caught) == 1


def test_damage_is_one_warning_or_an_error():
    path = DATA / "htcondor/derived/malformed_ad"
    with pytest.warns(fastlog.DamagedRecordWarning, match="malformed_ad:260") as caught:
        assert ids(fastlog.scan(path)) == [6, 4]
    assert [warning.filename for warning in caught] == [__file__]
    with pytest.raises(fastlog.DamagedRecordError, match="malformed_ad:260"):
        list(fastlog.scan(path, strict=True))


def test_a_missing_file_is_an_os_error():
    with pytest.raises(FileNotFoundError):
        list(fastlog.scan("no such file"))


def test_an_ad_keeps_its_expressions():
    (ad,) = fastlog.scan(b'Size = 2048\nMemory = Size/1024\nDir = "C:\\tmp\\"\n***\n').ads()
    assert (ad["memory"], ad.expr("MEMORY"), ad.eval("Memory * 2")) == (2, "Size / 1024", 4)
    assert dict(ad) == {"Size": 2048, "Memory": 2, "Dir": "C:\\tmp\\"}
    assert pickle.loads(pickle.dumps(ad)) == fastlog.ClassAd(str(ad)) == ad
    with pytest.raises(KeyError):
        ad["Missing"]


def test_ads_match_as_in_htcondor():
    for pair in json_lines((DATA / "classad/match.jsonl").read_bytes()):
        assert fastlog.ClassAd(pair["job"]).matches(fastlog.ClassAd(pair["slot"])) == pair["match"], pair[
            "id"
        ]
    job = fastlog.ClassAd("[Rank = TARGET.Cpus * 2]")
    assert job.eval("Rank", target=fastlog.ClassAd({"Cpus": 4})) == 8
