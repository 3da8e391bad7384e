"""A question that would get a plausible wrong answer is refused, with an expression that is not."""

import contextlib
import random
from pathlib import Path

import pytest
from support import history, run

import fastlog

EXAMPLES = Path(__file__).parents[2] / "examples"
RUNS = fastlog.scan(EXAMPLES / "history", view="runs")


def suggestion(ask):
    with pytest.raises(fastlog.QueryError) as refused:
        list(ask())
    return str(refused.value).partition("did you mean: ")[2]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        # SQL
        ("owner = 'bo' AND cpus <> 1", 'owner == "bo" && cpus != 1'),
        ("NOT (cpus > 1 OR gpus > 0)", "!(cpus > 1 || gpus > 0)"),
        ("not cpus > 1", "!(cpus > 1)"),
        ("owner == 'bo'", 'owner == "bo"'),
        ("end_time > '2026-01-05'", 'end_time > "2026-01-05"'),
        ("owner IN ('bo', 'al')", 'member(owner, {"bo", "al"})'),
        ("exit_code not in [0, 1]", "!member(exit_code, {0, 1})"),
        ("host LIKE 'e_.c%'", 'regexp("^e.\\.c", host, "i")'),
        ("exit_code IS NOT NULL", "exit_code isnt undefined"),
        ("cpus BETWEEN 2 AND 4 and gpus = 0", "cpus >= 2 && cpus <= 4 && gpus == 0"),
        ("coalesce(gpus, 0)", "(gpus ?: 0)"),
        ('"owner" == "bo"', 'owner == "bo"'),
        # Python and pandas
        ("(cpus > 1) & (gpus > 0)", "(cpus > 1) && (gpus > 0)"),
        ("~(cpus > 1)", "!(cpus > 1)"),
        ("cpus & 4 == 4", "(cpus & 4) == 4"),
        ("cpus ** 2 > 4", "pow(cpus, 2) > 4"),
        ("wall_time * cpus // 3600 > 1", "floor(wall_time * cpus / 3600) > 1"),
        ("owner.str.startswith('b')", 'regexp("^b", owner)'),
        ("owner.isin(['bo'])", 'member(owner, {"bo"})'),
        ("'gpu' in host", 'regexp("gpu", host)'),
        ("len(owner)", "size(owner)"),
        ("max(cpus, gpus)", "max({cpus, gpus})"),
        ("1 < cpus <= 4", "1 < cpus && cpus <= 4"),
        # awk
        ("host ~ /^e[0-9]/", 'regexp("^e[0-9]", host)'),
        ("cpus ^ 2 + 1", "pow(cpus, 2) + 1"),
        ('regexp(host, "^e")', 'regexp("^e", host)'),
        # The shell
        ('owner == "b*"', 'regexp("^b", owner)'),
        ('Cmd != "%a%"', '!regexp("a", Cmd)'),
        ('regexp("*.org", host)', 'regexp("\\.org$", host)'),
        # English
        ('owner != "bo" || owner != "al"', 'owner != "bo" && owner != "al"'),
        ("cpu_efficiency < 50%", "cpu_efficiency < 0.5"),
        ("wall_time > 1:30:00", "wall_time > 5400"),
        ('end_time - start_time > "1h"', "end_time - start_time > 3600"),
        ("end_time > 7d", 'end_time > "7d"'),
        ("end_time > 10/15/2026", "end_time > 2027-01-31"),
        ("cpus == 2 || 4", "cpus == 2 || cpus == 4"),
        ('owner != "bo" || "al"', 'owner != "bo" && owner != "al"'),
        ("cpus == (2 || 4)", "member(cpus, {2, 4})"),
        ("gpus || 0", "gpus ?: 0"),
        ("!cpus > 2", "!(cpus > 2)"),
        ("memory_used_mb > 4GB", "memory_used_mb > 4096"),
        ("RequestDisk > 1.5G", "RequestDisk > 1572864"),
        ('RequestMemory > "4 GB"', "RequestMemory > 4096"),
        ("wall_time > 2h && wait_time < 5m", "wall_time > 7200 && wait_time < 300"),
        ("job_id == 10.10", 'job_id == "10.10"'),
        ('JobStatus == "Held"', "JobStatus == 5"),
        ('status == "completed"', 'status == "succeeded"'),
        ('member(outcome, {"held", "evictd"})', 'outcome == "evicted"'),
        ("status != failed", 'status != "failed"'),
        ('memory_used_mb > "4GB"', "memory_used_mb > 4096"),
        ("hour(wall_time)", "floor(wall_time / 3600)"),
        # Times
        ("hour(end_time) >= 9", "hour_of_day(end_time) >= 9"),
        ("17 > hour(end_time)", "17 > hour_of_day(end_time)"),
        ("month(end_time) == 10", "getMonth(end_time) == 10"),
        ("year(end_time) == 2026", 'year(end_time) == "2026"'),
        ('day_of_week(end_time) == "Sunday"', "day_of_week(end_time) == 7"),
        ("end_time > 2026/01/05", "end_time > 2026-01-05"),
        ("end_time > 20260105", 'end_time > "20260105"'),
        ("QDate > 2026-10", 'QDate > "2026-10"'),
        ("end_time > 1767614400000", "end_time > 1767614400"),
        ("end_time == 2026-01-05", 'day(end_time) == "2026-01-05"'),
    ],
)
def test_a_condition_is_refused_with_one_that_works(typed, meant):
    assert suggestion(lambda: RUNS.where(typed)) == meant
    list(RUNS.where(meant).select("job_id"))


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("count(exit_code != 0)", "count_if(exit_code != 0)"),
        ("count(cpus > 1 ? 1 : 0)", "count_if(cpus > 1)"),
        ("COUNT(*)", "COUNT()"),
        ("count(DISTINCT owner)", "count_distinct(owner)"),
        ("avg(wall_time)", "mean(wall_time)"),
        ("wall_time.std()", "stddev(wall_time)"),
        ("quantile(wall_time, 95)", "quantile(wall_time, 0.95)"),
    ],
)
def test_an_aggregate_is_refused_with_one_that_works(typed, meant):
    assert suggestion(lambda: RUNS.agg(typed)) == meant
    assert len(list(RUNS.agg(meant))) == 1


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--where", 'status == "nonsense"'], "idle, running, held, suspended, succeeded, failed, removed"),
        (["--where", "end_time > 2026-02-30"], "there is no date 2026-02-30"),
        (["--where", 'end_time > "15 October"'], "is a time"),
        (["--where", "end_time > 2026-01-05 && )"], "2026-01-05 && )\n" + " " * 27 + "^"),
        (["--where", "count() > 1"], "--having"),
        (["--select", "max(RequestCpus)"], "--agg 'max(RequestCpus)'"),
        (["--select", 'owner + "@" + host'], 'strcat(owner, "@", host)'),
        (["--select", "floor(cpus, 2)"], "floor() takes 1 argument"),
        (["--select", "cpus * 2 AS twice"], "name=expression"),
        (["--agg", "count(), sum(cpus)"], "of its own"),
        (["--agg", "max(count())"], "inside another"),
        (["--agg", "sum(cpus) / gpus"], "no column gpus"),
        (["--by", "owner", "--having", "cpus > 1"], "max(cpus)"),
        (["--having", "cpus > 1"], "needs --by or --agg"),
        (["--by", 'status="failed"'], 'status == "failed"'),
        (["--by", "owner", "--sort", "2"], "not its position"),
        (["--by", "owner", "--sort", "count desc"], "--desc"),
        (["--since", "1767614400000"], "cannot read the time"),
    ],
)
def test_a_command_line_is_refused(words, message):
    done = run("query", EXAMPLES / "history", "--view", "jobs", *words)
    assert (done.returncode, done.stdout) == (2, b"") and message in done.stderr.decode()


@pytest.mark.parametrize(
    ("typed", "same"),
    [
        ('EventTime > "2026-01-05 12:00"', 'timestamp > "2026-01-05 12:00"'),
        ('EventTime >= "202601051200"', 'timestamp >= "2026-01-05 12:00"'),
        ("EventTime == 2026-01-05", "day(timestamp) == 2026-01-05"),
        ("hour_of_day(EventTime)", "hour_of_day(timestamp)"),
    ],
)
def test_a_time_in_text_is_not_taken_for_a_number(typed, same):
    events = fastlog.scan(EXAMPLES / "jobs.log", tz="Asia/Tokyo")
    meant = suggestion(lambda: events.where(typed))
    assert list(events.select(value=meant)) == list(events.select(value=same))


def test_a_part_of_a_missing_time_is_undefined():
    assert {row["known"] for row in RUNS.select(known="isError(getMonth(end_time))")} == {False}
    assert list(RUNS.where("end_time is undefined").limit(1))


def test_a_field_with_the_name_of_a_time_is_judged_by_what_it_holds():
    words = ["query", "-", "--where", "end_time > 9", "--select", "end_time", "--format", "csv"]
    assert run(*words, stdin=history([{"end_time": 5}, {"end_time": 47}])).stdout == b"end_time\n47\n"
    assert run(*words, stdin=(EXAMPLES / "accounting").read_bytes()).returncode == 2


@pytest.mark.parametrize(
    "condition",
    [
        'status == "Completed"',
        "max(sizes) == 2",
        "'odd name' == 1 && 1 == MY.'odd name'",
        "start_time > 0",
        "(start_time > 1 =?= true) == true",
    ],
)
def test_what_looks_like_a_mistake_may_be_none(condition):
    ad = b"[status = \"completed\"; sizes = {1, 2}; 'odd name' = 1; start_time = 5]"
    assert len(list(fastlog.scan(ad).where(condition))) == 1


@pytest.mark.parametrize("condition", ["owner == owner", "toLower(owner) != owner", "member(owner, owner)"])
def test_a_bound_name_must_not_hide_its_field(condition):
    assert "wanted" in suggestion(lambda: RUNS.where(condition, owner="bo"))


def test_a_bound_name_that_is_spelled_otherwise_hides_nothing():
    assert {row["owner"] for row in RUNS.where("Owner == owner && flag", owner="bo", flag=1)} == {"bo"}


def test_any_text_is_understood_or_refused():
    symbols = "( ) [ ] { } , . ' \" // /* ~ ^ ** - ! = == < && || & é x 'a' 4GB 9 2026-01-05 2026-1"
    names = "end_time status not in is like between and null max( count( member( hour("
    words = f"{symbols} {names}".split()
    chance, accepted = random.Random(1), 0
    for _ in range(3000):
        text = chance.choice(["", " "]).join(chance.choices(words, k=chance.randrange(1, 7)))
        with contextlib.suppress(fastlog.QueryError):
            accepted += bool(chance.choice([RUNS.where, RUNS.agg])(text))
    assert 0 < accepted < 1000
