"""What a newcomer types: it either means what they meant, or the message says what to type."""

from datetime import date, datetime, timedelta, timezone
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from support import history, output, run

import fastlog

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("qeury history", 2, "did you mean query?"),
        ("history.old", 2, "history.old is not a command"),
        ("jobs.log", 2, "try `fastlog summary`"),
        ("query history --selct=Owner", 2, "no option --selct; did you mean --select?"),
        ("query history --group-by Owner", 2, "did you mean --by?"),
        ("query history -q", 2, "--help lists them"),
        ("query history --select Owner ClusterId", 1, "put a comma before it"),
        ("query history --where Owner==alice", 0, 'as text it is written "alice"'),
        ("query history --by wall_time", 0, "the jobs view has it"),
        ("query history --agg count", 2, "count() or count(x), count_if(condition), sum(x)"),
        ("plot hist jobs.log history", 2, "hist needs an expression"),
        ("plot starts jobs.log --until 2020-01-01", 1, "no job falls within --since and --until"),
        ("diff before.ad after.ad history", 2, "unexpected argument history"),
    ],
)
def test_a_wrong_command_line_is_told_what_is_right(words, status, message):
    done = run(*words.split(), cwd=EXAMPLES)
    assert done.returncode == status and message in done.stderr.decode()


@pytest.mark.parametrize("name", ["jobs.xlsx", "jobs.csv.gz"])
def test_a_table_is_not_passed_off_as_another_kind_of_file(name, tmp_path):
    done = run("query", EXAMPLES / "history", "--by", "Owner", "-o", tmp_path / name)
    assert done.returncode == 2 and not any(tmp_path.iterdir())


def test_help_with_a_command_is_its_help():
    assert output("help", "query") == output("query", "--help")


def test_plain_names_may_have_commas_between_them():
    words = ["--select", "b, a", "--select", "max({a, b})", "--sort", "b,a", "--format", "csv"]
    ads = history([{"a": 2, "b": 3}, {"a": 1, "b": 3}])
    assert output("query", "-", *words, stdin=ads).splitlines() == ['b,a,"max({a, b})"', "3,1,3", "3,2,3"]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: fastlog.scan(None), TypeError, "an input is a path"),
        (lambda: fastlog.scan("x", view="job"), fastlog.QueryError, "use records, jobs, runs or nodes"),
        (lambda: fastlog.scan("x", tz="Paris time"), fastlog.QueryError, "unknown time zone"),
        (lambda: fastlog.scan("x", since="last week"), fastlog.QueryError, "cannot read the time"),
        (lambda: fastlog.scan("x", threads="2"), TypeError, "threads is an integer"),
        (lambda: fastlog.scan("x", progress=True), TypeError, "progress is a function"),
        (lambda: fastlog.scan("x").where(lambda row: True), TypeError, "an expression is text"),
        (lambda: fastlog.scan("x").agg({"jobs": "count()"}), TypeError, "an expression is text"),
        (lambda: fastlog.scan("x").select([]), fastlog.QueryError, "at least one column"),
        (lambda: fastlog.scan("x").limit("5"), TypeError, "the limit is an integer"),
        (lambda: fastlog.summary("x", view="runs"), fastlog.QueryError, 'view="jobs"'),
        (lambda: fastlog.summary(fastlog.scan("x", view="jobs"), tz="UTC"), fastlog.QueryError, "give tz"),
    ],
)
def test_a_wrong_argument_fails_before_anything_is_read(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_columns_may_come_in_lists():
    ads = fastlog.scan(history([{"a": 2, "b": 3, "c": 0}, {"a": 1, "b": 3, "c": 0}]))
    assert list(ads.select(["b", "a"]).sort(["b", "a"])) == [{"b": 3, "a": 1}, {"b": 3, "a": 2}]
    assert list(ads.group_by(["b"]).agg(["sum(a)"])) == [{"b": 3, "sum(a)": 3}]


@pytest.mark.parametrize(
    "when", [date(2026, 1, 5), datetime(2026, 1, 5), datetime(2026, 1, 4, 15, tzinfo=timezone.utc)]
)
def test_a_bound_time_is_read_as_since_is(when):
    midnight_in_tokyo = 1_767_538_800
    ads = history({"CompletionDate": midnight_in_tokyo + late} for late in (-1, 0))
    bound = fastlog.scan(ads, tz=ZoneInfo("Asia/Tokyo")).where("CompletionDate >= t", t=when)
    since = fastlog.scan(ads, tz="Asia/Tokyo", since=when)
    assert list(bound) == list(since) == [{"CompletionDate": midnight_in_tokyo}]


def test_a_timedelta_is_an_age_or_seconds():
    now = int(datetime.now().timestamp())
    ads = history({"CompletionDate": now - hours * 3600, "wall": hours * 3600} for hours in (1, 30))
    assert [ad["wall"] for ad in fastlog.scan(ads, since=timedelta(days=1))] == [3600]
    assert [ad["wall"] for ad in fastlog.scan(ads).where("wall > t", t=timedelta(days=1))] == [108_000]


def test_a_tilde_is_the_home_folder_in_outputs_too(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    fastlog.scan(EXAMPLES / "history").write("~/jobs.jsonl")
    fastlog.summary(EXAMPLES / "history", by=None, html="~/jobs.html")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["jobs.html", "jobs.jsonl"]


def test_a_mapping_will_do_as_the_other_ad():
    job = fastlog.ClassAd("Requirements = TARGET.Memory > 1")
    assert job.eval("TARGET.Memory", {"Memory": 2}) == 2
    assert job.matches({"Memory": 2, "Requirements": True})
