"""A typed expression means what the person meant, while stored ones keep HTCondor's meaning."""

import random
import re
from datetime import date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from support import history, output, rows, run

import fastlog

BERLIN = ZoneInfo("Europe/Berlin")


def at(text, zone=timezone.utc):
    return int(datetime.fromisoformat(text).replace(tzinfo=zone).timestamp())


def value(expression, tz="UTC", **ad):
    return next(iter(fastlog.scan(history([{"n": 0, **ad}]), tz=tz).select(v=expression)))["v"]


def kept(ads, condition, tz="UTC", **values):
    numbered = history({"n": n, **ad} for n, ad in enumerate(ads))
    return [row["n"] for row in fastlog.scan(numbered, tz=tz).where(condition, **values).select("n")]


def jobs(*ids):
    ads = ({"ClusterId": cluster, "ProcId": proc, "JobStatus": 1, "Owner": "ida"} for cluster, proc in ids)
    return fastlog.scan(history(ads), view="jobs")


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("a / b", 3.5),
        ("a * 2 / b / b", 3.5),
        ("int(a / b)", 3),
        ("-a / b", -3.5),
        ("{a / b}[0]", 3.5),
        ("a > b ? a / b : 0", 3.5),
        ("a / 0", None),
        ("a % b", 1),
        ("a / b % 2", 1.5),
        ("round(a / 3, 2)", 2.33),
        ("round(a, 2)", 7),
        ("round(1250 + a, -2)", 1300),
        ("round(a / b)", 4),
        ("abs(b - a)", 5),
        ("isUndefined(round(a + undefined, 1)) && isUndefined(floor(undefined))", True),
        ("2048-512-1", 1535),
        ("2026 - 10 - 15", 2001),
        ('eval("a / b")', 3),
        ("\"a // b ^ 2026-10-15 'c'\"", "a // b ^ 2026-10-15 'c'"),
        ("a /* it's 2026-13-13 // ^ */", 7),
        ("a // the first one's value", 7),
    ],
)
def test_arithmetic(expression, expected):
    assert repr(value(expression, a=7, b=2)) == repr(expected)


def test_stored_expressions_and_drop_ins_keep_their_meaning(tmp_path):
    path = tmp_path / "history"
    path.write_text(
        "ClusterId = 7\nProcId = 0\nHalf = ClusterId / 2\nYear = year(0)\nNear = round(2.55, 1)\n***\n"
    )
    assert list(fastlog.scan(path).select("Half", "Year", "Near", more="Half / 2")) == [
        {"Half": 3, "Year": None, "Near": None, "more": 1.5}
    ]
    assert repr(next(fastlog.scan(path).ads()).eval("ClusterId / 2 + 2026-10-15")) == "2004"
    words = ["-constraint", "ClusterId / 2 == 3", "-af", "ClusterId/2", "round(2.55, 1)"]
    assert output("history", "-file", path, *words) == "3 error\n"


def test_a_summary_divides_as_a_query_does():
    ads = history({"ClusterId": n, "ProcId": 0, "JobStatus": 1, "RequestCpus": n} for n in (1, 3))
    found = fastlog.summary(ads, where="cpus / 4 > 0.5", by="share=cpus / 4")
    assert [group.key for group in found.groups] == [{"share": 0.75}]


@pytest.mark.parametrize("field", ["QDate", "end_time", "Mine"])
@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("{} >= 2026-01-05", [1, 2]),
        ("2026-01-05 > {}", [0]),
        ("{} >= 2026-1-5", [1, 2]),
        ("{} >= 2026-01", [0, 1, 2]),
        ('{} >= "2026-01-05"', [1, 2]),
        ('{} == "2026-01-05 08:00"', [2]),
        ("{} >= 2026-01-05 08:00", [2]),
        ("{} >= 2026-01-05T07:00:00Z", [2]),
        ("{} > 2026-01-05 + 3600", [2]),
        ('{} - "2026-01-05" == 0', [1]),
        ("day({}) == 2026-01-05", [1, 2]),
        ('year({}) == "2026"', [0, 1, 2]),
        ('member(day({}), {{"2026-01-04", 2026-01-06}})', [0]),
        ("{} < 2100-01-01", [0, 1, 2]),
    ],
)
def test_a_date_compared_with_a_number_is_that_local_time(field, condition, expected):
    times = [at(text, BERLIN) for text in ("2026-01-04 23:59:59", "2026-01-05 00:00", "2026-01-05 08:00")]
    assert kept([{field: time} for time in times], condition.format(field), tz=BERLIN) == expected


@pytest.mark.parametrize("field", ["Deadline", "start_time"])
def test_text_compared_with_text_stays_text(field):
    ads = [{field: "2026-10-15"}, {field: "2026-10-15 00:00"}, {field: "010"}]
    assert kept(ads, f'{field} == "2026-10-15"') == [0]
    assert kept(ads, f'{field} == "10"') == []


def test_a_quoted_number_compared_with_a_number_is_that_number():
    ads = [{"x": 10}, {"x": 9}, {"x": "10"}]
    assert kept(ads, 'x == "10"') == kept(ads, "x == typed", typed="10") == [0, 2]
    assert kept(ads, "member(x, typed)", typed=["9", "11"]) == [1]
    assert kept(ads, 'x is "10"') == [2]


def test_undefined_can_be_compared_with():
    ads = [{"x": 1}, {}]
    assert kept(ads, "x != undefined") == kept(ads, "null != x") == [0]
    assert kept(ads, "x == undefined") == kept(ads, "x IS NULL") == kept(ads, "x == v", v=None) == [1]


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "Asia/Kathmandu", "America/St_Johns"])
def test_time_parts_agree_with_python(zone):
    times = random.Random(zone).sample(range(at("2023-12-30"), at("2026-01-03")), 300)
    scan = fastlog.scan(history({"t": time} for time in times), tz=zone)
    clocks = [datetime.fromtimestamp(time, ZoneInfo(zone)) for time in times]
    assert list(scan.select(h="hour_of_day(t)", d="day_of_week(t)", y="year(t)", m="getMonth(day(t))")) == [
        {"h": c.hour, "d": c.isoweekday(), "y": at(f"{c.year}-01-01", ZoneInfo(zone)), "m": c.month}
        for c in clocks
    ]


@pytest.mark.parametrize(
    ("when", "meant"),
    [
        ("2026", "2026-01-01"),
        ("2026-03", "2026-03-01"),
        ("2026/3/4", "2026-03-04"),
        ("20260304", "2026-03-04"),
        ("202603040506", "2026-03-04 05:06"),
        ("202603040506.07", "2026-03-04 05:06:07"),
        ("1772597167", "2026-03-04 05:06:07"),
    ],
)
def test_forms_of_when(when, meant):
    ads = history({"CompletionDate": at(meant, BERLIN) + late} for late in (-1, 0))
    assert list(fastlog.scan(ads, since=when, tz=BERLIN)) == [{"CompletionDate": at(meant, BERLIN)}]


def test_today_and_yesterday():
    # A zone in which it is about noon, so that the day cannot change under the test.
    zone = ZoneInfo(f"Etc/GMT{datetime.now(timezone.utc).hour - 12:+d}")
    today = at(date.isoformat(datetime.now(zone)), zone)
    day = int(timedelta(days=1).total_seconds())
    ads = [{"CompletionDate": today + late} for late in (-day - 1, -day, -1, 0)]
    assert list(fastlog.scan(history(ads), since="yesterday", until="Today", tz=zone)) == ads[1:3]
    assert kept(ads, "CompletionDate >= yesterday && CompletionDate < today", tz=zone) == [1, 2]
    assert kept(ads, "CompletionDate >= today - 1 && now - CompletionDate < 86400", tz=zone) == [2, 3]


USE = history({"o": owner, "cpu": cpu, "wall": 4} for owner, cpu in zip("aabccc", [1, 2, 4, 0, 0, 3]))


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["--agg", "busy=sum(cpu) / sum(wall)"], [("a", 0.375), ("b", 1), ("c", 0.25)]),
        (["--agg", "idle=count_if(cpu == 0)"], [("a", 0), ("b", 0), ("c", 2)]),
        (["--agg", "n=count()", "--agg", "each=sum(cpu) / n"], [("a", 2, 1.5), ("b", 1, 4), ("c", 3, 1)]),
        (["--agg", "cpu=max(cpu) - min(cpu)", "--having", "sum(cpu) == 3 && cpu > 1"], [("c", 3)]),
        (["--agg", "top=max({max(cpu), count()})"], [("a", 2), ("b", 4), ("c", 3)]),
        (["--having", "count > 1", "--having", 'o != "a"'], [("c", 3)]),
        (["--having", "sum(wall) > 4", "--sort", "count", "--desc", "--limit", "1"], [("c", 3)]),
        (["--sort", "mean(cpu)", "--limit", "2"], [("c", 3), ("a", 2)]),
        (["--agg", "sum(cpu)/2", "--sort", "sum(cpu)/2", "--desc"], [("b", 2), ("a", 1.5), ("c", 1.5)]),
    ],
)
def test_expressions_over_aggregates(words, expected):
    assert [tuple(row.values()) for row in rows("-", "--by", "o", *words, stdin=USE)] == expected


def test_an_aggregate_sees_the_rows_field_and_not_a_column_of_its_name():
    found = jobs((9, 0), (10, 0)).agg(owner="count_distinct(owner)", hers='count_if(owner == "ida")')
    assert list(found.where("owner == 1")) == [{"owner": 1, "hers": 2}]


def test_where_after_agg_is_having():
    groups = fastlog.scan(USE).group_by(who="o").agg(n="count()")
    assert list(groups.where('max(cpu) > least && o != "x"', least=3)) == [{"who": "b", "n": 1}]
    assert list(groups.where("sum(cpu) == 3").agg(total="sum(n)")) == [{"total": 5}]


def test_ids_are_ordered_by_number():
    scan, ordered = jobs((10, 10), (9, 0), (100, 1), (10, 2)), ["9.0", "10.2", "10.10", "100.1"]

    def ids(rows):
        return [next(iter(row.values())) for row in rows]

    assert ids(scan.sort("job_id")) == ids(scan.select(id="job_id").sort("id")) == ordered
    assert ids(scan.select("job_id").sort("job_id", descending=True).limit(2)) == ordered[:1:-1]
    assert ids(scan.group_by("job_id", "owner").agg("count()").sort("owner")) == ordered
    assert ids(scan.where('job_id > "10.2"')) == ["10.10", "100.1"]
    assert list(scan.agg(a="min(job_id)", z="max(job_id)")) == [{"a": "9.0", "z": "100.1"}]


def test_any_schedulers_ids_are_ordered_by_their_digits():
    chance = random.Random(1)
    for form in ["{}.{}", "{}_{}", "{}+{}", "{}[{}].server"]:
        pairs = [(chance.randrange(10 ** chance.randrange(1, 12)), chance.randrange(120)) for _ in range(60)]
        scan = fastlog.scan(history({"job_id": form.format(*pair)} for pair in pairs)).sort("job_id")
        assert [tuple(map(int, re.findall(r"\d+", row["job_id"]))) for row in scan] == sorted(pairs)


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("Ownr", "Owner"),
        ("request_memory", "RequestMemory"),
        ("WallClockTime", "RemoteWallClockTime"),
        ("price", None),
    ],
)
def test_a_suggestion_is_near(name, hint):
    ads = history([dict.fromkeys(["Owner", "Proc", "RequestMemory", "RemoteWallClockTime"], 1)])
    notice = run("query", "-", "--select", name, stdin=ads).stderr.decode()
    assert name in notice and re.findall(r"did you mean (\w+)", notice) == [hint] * bool(hint)
