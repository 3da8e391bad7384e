"""Parquet files give the answers that their text gives."""

import random
import warnings
from datetime import date, datetime, timezone
from decimal import Decimal

import pytest
from support import DATA, output, rows, run

import fastlog

AWKWARD = b"""\
Int = 5
Real = 1.50
Long = 2.9938900203665986
Mixed = 1
Text = "say \\"hi\\""
Latin = "caf\xe9"
Nothing = undefined
Wrong = 1 / "a"
Sum = Int  +  Real
List = { 1, "a", [ x = Int ] }
When = absTime("2027-01-01T00:00:00+01:00")
timestamp = 5.0
Comment = /*new*/ 3
source_file = "its own"
*** EPOCH ClusterId=1

mixed = 2.0
INT = 007
Big = 9007199254740993
timestamp = 1700000000.0000001
record_type = 3
Sum = Int + Missing
*** Offset = 0

Mixed = "three"
Big = 0.5
*** Offset = 0
"""

STRUCTURED = (
    b'[{"a b": [0.1234567890123456789, {"x": "\\u00e9\\n"}], "fastlog:kind": 1, "N": null, "R": 1e300}]'
)


#: The files of the test data that hold no records. Any other that gives none is a failure.
NO_RECORDS = [
    *("*.md", "*.jsonl", "*.cpf", "*.dag", "*.checkpoint", "version-1/tracker"),
    *("header-only.acct", "12-resume-part2.log", "fixed-width.txt"),
]


def corpus():
    for path in sorted(DATA.rglob("*")):
        if path.is_file() and "expected" not in path.parts and not any(map(path.match, NO_RECORDS)):
            yield pytest.param(path, id=str(path.relative_to(DATA)))


def text_of(scan, format, tmp_path):
    scan.write(tmp_path / "text", format)
    return (tmp_path / "text").read_bytes()


def check_same_answers(source, tmp_path):
    text = fastlog.scan(source)
    text.write(tmp_path / "all.parquet")
    stored = fastlog.scan(tmp_path / "all.parquet")
    for format in ("long", "jsonl", "csv"):
        assert text_of(stored, format, tmp_path) == text_of(text, format, tmp_path)
    names = [field["name"] for field in text.fields()] + ["source_file", "record_type", "Absent"]
    for form in ("'{}'", "unparse('{}')", "isError('{}')"):
        columns = {f"c{at}": form.format(name) for at, name in enumerate(names)}
        assert text_of(stored.select(**columns), "long", tmp_path) == text_of(
            text.select(**columns), "long", tmp_path
        )
    for view in ("jobs", "runs"):
        assert list(fastlog.scan(tmp_path / "all.parquet", view=view)) == list(
            fastlog.scan(source, view=view)
        )


@pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning")
@pytest.mark.parametrize(
    "source", [*corpus(), pytest.param(AWKWARD, id="awkward"), pytest.param(STRUCTURED, id="json")]
)
def test_the_answers_are_those_of_the_text(source, tmp_path):
    clock = [name for name in ("time()", "CurrentTime", "random(") if name.encode() in content_of(source)]
    assert list(fastlog.scan(source).limit(1))
    # A second may tick between two reads of an ad that looks at the clock.
    for attempts_left in reversed(range(5 if clock else 1)):
        try:
            check_same_answers(source, tmp_path)
            break
        except AssertionError:
            if not attempts_left:
                raise


def content_of(source):
    return source if isinstance(source, bytes) else source.read_bytes()


@pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning")
def test_a_folder_of_several_formats_keeps_its_jobs(tmp_path):
    sources = [DATA / "htcondor/logs", DATA / "htcondor/history", DATA / "gridengine/real.acct"]
    fastlog.scan(sources).write(tmp_path / "all.parquet")
    assert list(fastlog.scan(tmp_path / "all.parquet", view="jobs")) == list(
        fastlog.scan(sources, view="jobs")
    )
    assert list(fastlog.scan(tmp_path / "all.parquet", type="accounting")) == list(fastlog.scan(sources[-1]))


@pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning")
@pytest.mark.parametrize("name", ["gridengine/real.acct", "events/rare.log"])
def test_records_that_passed_a_limit_are_still_of_their_kind(name, tmp_path):
    columns = "source_file", "record_type"
    fastlog.scan(DATA / name).sort("0").limit(10**6).limit(10**5).write(tmp_path / "sorted.parquet")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Only ads have a record_type.
        expected = list(fastlog.scan(DATA / name).select(*columns))
        assert list(fastlog.scan(tmp_path / "sorted.parquet").select(*columns)) == expected
    fastlog.scan(DATA / name).limit(10**6).write(tmp_path / "all.parquet")
    jobs = [list(fastlog.scan(path, view="jobs")) for path in (tmp_path / "all.parquet", DATA / name)]
    assert jobs[0] == jobs[1] != []


def test_expressions_of_the_clock_and_the_zone_are_evaluated_when_read(tmp_path):
    ads = b'Dice = random(1000000000)\nTwice = 2 * Dice\nHour = formatTime(0, "%H")\nLocal = int(Hour)\n'
    fastlog.scan(ads, tz="UTC").write(tmp_path / "ads.parquet")
    stored = fastlog.scan(tmp_path / "ads.parquet", tz="Asia/Tokyo")
    assert len({row["Twice"] for _ in range(3) for row in stored.select("Twice")}) > 1
    assert list(stored.where("Local == 9").select("Local")) == [{"Local": 9}]


def test_skipping_row_groups_changes_no_answer(tmp_path):
    chance = random.Random(1)
    values = {
        "N": lambda at: at,
        "R": lambda at: at / 4 if at % 2 else at // 4,
        "Name": lambda at: '"{}"'.format([["ann", "Bob"], ["BOB", "cy"], ["zed", "_"]][at // 40_000][at % 2]),
        "E": lambda at: "N - 50000",
        "Late": lambda at: at if at > 70_000 else "undefined",
        "Odd": lambda at: [at, '"text"', "true", 'real("NaN")'][at % 4],
        "Nan": lambda at: 'real("NaN")' if at % 3 else at + 0.5,
        "timestamp": lambda at: at + (at % 2) / 2,
    }
    ads = "".join(
        "".join(f"{name} = {of(at)}\n" for name, of in values.items()) + "\n" for at in range(100_000)
    )
    (tmp_path / "ads").write_text(ads)
    fastlog.scan(tmp_path / "ads").write(tmp_path / "ads.parquet")
    assert pytest.importorskip("pyarrow.parquet").read_metadata(tmp_path / "ads.parquet").num_row_groups >= 3

    def comparison():
        name, other = chance.choices([*values, "Absent"], k=2)
        subject = chance.choice([name, name, f"({name} ?: {other})", f"(N % 2 ? {name} : {other})"])
        bound = chance.choice(
            [0, 1, -20_000, 9000.25, 50_000, 99_999, 99_999.5, "true", "undefined", '"bob"', '"ZED"']
        )
        sides = chance.sample([subject, bound], 2)
        return (
            f"{sides[0]} {chance.choice(['==', '==', '=?=', '<', '<=', '>', '>=', '!=', '=!='])} {sides[1]}"
        )

    def count(condition):
        return list(fastlog.scan(tmp_path / "ads.parquet").where(condition).agg("count()", "sum(N)"))

    conditions = ['Name == "bob"', 'Name == "ZED"', "N <= 0", "N >= 99999", "Odd == 1", "R =?= 9000"]
    conditions += [
        chance.choice(["{}", "{} || {}", "{} && {}"]).format(comparison(), comparison()) for _ in range(150)
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        counts = {
            f"c{at}": f"sum(({condition}) =?= true ? N + 1 : 0)" for at, condition in enumerate(conditions)
        }
        (expected,) = fastlog.scan(tmp_path / "ads").agg(**counts)
        for condition, total in zip(conditions, expected.values()):
            (found,) = count(condition)
            assert found["count()"] + (found["sum(N)"] or 0) == total, condition


@pytest.mark.parametrize("keys", [[], ["Name"], ["Size"], ["Name", "Size"], ["Rare"], ["timestamp"]])
def test_aggregates_of_columns_are_those_of_rows(tmp_path, keys):
    def ad(at):
        size = ["", "Size = undefined\n", 'Size = Base + "a"\n', "Size = Base * 2\n", "Size = 7\n"][at % 5]
        rare = f'Rare = "r{at % 3}"\n' if at % 11 == 0 else ""
        numbers = f"Base = {at % 9}\nLoad = {at / 8}\ntimestamp = {at // 900}\n"
        return f'ClusterId = {at}\nName = "n{at * at % 701}"\n{size}{rare}{numbers}\n'

    def answer(source):
        measures = [
            f"{function}({name})" for function in functions for name in ("Size", "Load", "Name", "Rare")
        ]
        with pytest.warns(fastlog.FastlogWarning) as notices:
            groups = list(fastlog.scan(source).group_by(*keys).agg("count()", *measures))
        return groups, [str(notice.message) for notice in notices]

    functions = ["count", "sum", "min", "max", "median", "count_distinct", "first", "last"]
    ads = "".join(map(ad, range(40_000))).encode()
    fastlog.scan(ads).write(tmp_path / "ads.parquet")
    assert answer(tmp_path / "ads.parquet") == answer(ads)


def test_only_the_columns_and_row_groups_needed_are_read(tmp_path):
    path = tmp_path / "ads.parquet"
    fastlog.scan("".join(f"timestamp = {at}\nUnused = {at}\n\n" for at in range(100_000)).encode()).write(
        path
    )
    metadata = pytest.importorskip("pyarrow.parquet").read_metadata(path)
    unused = [metadata.row_group(group).column(1) for group in range(metadata.num_row_groups)]
    with path.open("r+b") as file:
        for chunk in [metadata.row_group(0).column(0), *unused]:
            file.seek(chunk.dictionary_page_offset or chunk.data_page_offset)
            file.write(b"\xff" * chunk.total_compressed_size)
    assert list(fastlog.scan(path, since=90_000).agg(last="max(timestamp)", n="count()")) == [
        {"last": 99_999, "n": 10_000}
    ]
    with pytest.raises(fastlog.FormatError, match="cannot be read as Parquet"):
        list(fastlog.scan(path).agg("max(timestamp)"))


def test_a_result_with_columns_is_a_plain_table(tmp_path):
    pl = pytest.importorskip("polars")
    query = [DATA / "gridengine/real.acct", "--by", "owner", "--agg", "cpu=sum(cpu)", "--agg", "n=count()"]
    (tmp_path / "piped").write_bytes(run("query", *query, "--format", "parquet").stdout)
    assert pl.read_parquet(tmp_path / "piped").to_dicts() == rows(*query) == rows(tmp_path / "piped")


@pytest.mark.parametrize("library", ["polars", "pyarrow.parquet", "duckdb"])
@pytest.mark.parametrize("columns", [[], ["Load", "Name"]], ids=["records", "table"])
def test_other_libraries_read_and_filter_reals(tmp_path, library, columns):
    """Older Polars refuses reals whose statistics are declared to be in IEEE 754 total order."""
    module, path = pytest.importorskip(library), str(tmp_path / "ads.parquet")
    loads = ["-0.0", "0.5", "-2.5", 'real("NaN")', "undefined"]
    ads = "".join(f'Load = {load}\nName = "n{at}"\nNothing = undefined\n\n' for at, load in enumerate(loads))
    scan = fastlog.scan(ads.encode())
    (scan.select(*columns) if columns else scan).write(path)
    if library == "polars":
        names = module.scan_parquet(path).filter(module.col("Load") <= 0).collect()["Name"].to_list()
    elif library == "duckdb":
        names = module.read_parquet(path).filter("Load <= 0").df()["Name"].to_list()
    else:
        names = module.read_table(path, filters=[("Load", "<=", 0)])["Name"].to_pylist()
    assert names == ["n0", "n2"]


def test_other_writers_files_are_rows(tmp_path):
    pa = pytest.importorskip("pyarrow")
    cells = {
        "small": (pa.scalar(-3, pa.int8()), -3),
        "unsigned": (pa.scalar(2**64 - 1, pa.uint64()), 2.0**64),
        "single": (pa.scalar(0.5, pa.float32()), 0.5),
        "money": (pa.scalar(Decimal("1.25")), 1.25),
        "day": (pa.scalar(date(1970, 1, 3)), 172_800),
        "moment": (pa.scalar(datetime.fromtimestamp(1.5, timezone.utc), pa.timestamp("ns", "UTC")), 1.5),
        "text": (pa.scalar("é", pa.large_string()), "é"),
        "flag": (pa.scalar(True), True),
        "list": (pa.scalar([1, None]), [1, None]),
        "struct": (pa.scalar({"a": [{"b": "c"}]}), {"a": [{"b": "c"}]}),
        "map": (pa.scalar([("k", 1)], pa.map_(pa.string(), pa.int32())), {"k": 1}),
    }
    table = pa.table({name: pa.array([cell.as_py(), None], cell.type) for name, (cell, _) in cells.items()})
    pytest.importorskip("pyarrow.parquet").write_table(table, tmp_path / "theirs")
    scan = fastlog.scan(tmp_path / "theirs")
    assert list(scan) == [{name: value for name, (_, value) in cells.items()}, dict.fromkeys(cells)]
    assert list(scan.where('SMALL < 0 && text == "é"').select("struct.a[0].b")) == [{"struct.a[0].b": "c"}]


def test_records_that_another_tool_reshaped_are_a_table(tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    fastlog.scan(b"A = 1\nB = A + 1\n").write(tmp_path / "ads.parquet")
    table = parquet.read_table(tmp_path / "ads.parquet")
    metadata = parquet.read_metadata(tmp_path / "ads.parquet").metadata
    parquet.write_table(table.select(["B"]).replace_schema_metadata(metadata), tmp_path / "b.parquet")
    assert list(fastlog.scan(tmp_path / "b.parquet")) == [{"B": 2}]


def test_tables_in_a_job_folder_are_passed_over(tmp_path):
    (tmp_path / "job.log").write_bytes((DATA / "events/rare.log").read_bytes())
    (tmp_path / "half.parquet").write_bytes(b"PAR1 and the job is still writing")
    for _ in range(2):
        output("query", tmp_path, "--select", "Cluster", "-o", tmp_path / "result.parquet")
    done = run("query", tmp_path, "--format", "jsonl")
    assert done.stdout == run("query", tmp_path / "job.log", "--format", "jsonl").stdout != b""
    assert b"passed over 2 files" in done.stderr


def test_a_damaged_file_is_an_error(tmp_path):
    path = tmp_path / "ads.parquet"
    fastlog.scan(AWKWARD).write(path)
    whole, chance = path.read_bytes(), random.Random(1)
    for length in (4, 11, len(whole) // 2, len(whole) - 1):
        path.write_bytes(whole[:length])
        with pytest.raises(fastlog.FormatError, match="cannot be read as Parquet"):
            list(fastlog.scan(path))
    for _ in range(500):
        at = chance.randrange(4, len(whole))
        path.write_bytes(whole[:at] + bytes([chance.randrange(256)]) + whole[at + 1 :])
        try:
            list(fastlog.scan(path))
        except fastlog.FormatError as error:
            assert str(path) in str(error)


def test_a_later_format_version_is_refused(tmp_path):
    path, pa = tmp_path / "ads.parquet", pytest.importorskip("pyarrow")
    table = pa.table({"A": [1]}, metadata={"fastlog.layout": '{"version":2}'})
    pytest.importorskip("pyarrow.parquet").write_table(table, path)
    with pytest.raises(fastlog.FormatError, match=r"format version 2.*upgrade"):
        list(fastlog.scan(path))
