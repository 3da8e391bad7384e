"""Scans in the real pyarrow, Polars, pandas and DuckDB."""

import json
import os
import pickle
import random
import shutil
import signal
import subprocess
import sys
import warnings
from datetime import datetime, timezone
from pathlib import Path
from zoneinfo import TZPATH

import pytest
from support import DATA, run

import fastlog

pa = pytest.importorskip("pyarrow")
pl = pytest.importorskip("polars")
pd = pytest.importorskip("pandas")
duckdb = pytest.importorskip("duckdb")

ROW = (
    "all.q:node1:staff:{owner}:job:{number}:sge:0:1700000000:1700000010:1700000070:0:0:60:1.5:0.5:100.0:0:0:0:0:"
    "{faults}:0:0:0.0:8:0:0:0:1:1:film:dept:NONE:1:0:{cpu}:0.1:0.2:-q all.q:0.0:NONE:1000.0:0:0\n"
)


def accounting(number=1, owner="ann", faults=5, cpu="2.0"):
    return ROW.format(**locals()).encode()


def ads(*values, name="X"):
    return "".join(f"Id = {at}\n{name} = {value}\n\n" for at, value in enumerate(values)).encode()


def in_duckdb(scan):
    return duckdb.sql("select * from scan").to_arrow_table().to_pylist()


CONSUMERS = {
    "pyarrow": lambda scan: pa.table(scan).to_pylist(),
    "to_arrow": lambda scan: scan.to_arrow().to_pylist(),
    "polars": lambda scan: pl.DataFrame(scan).to_dicts(),
    "to_polars": lambda scan: scan.to_polars().to_dicts(),
    "lazy": lambda scan: scan.to_polars(lazy=True).collect().to_dicts(),
    "to_pandas": lambda scan: pa.Table.from_pandas(scan.to_pandas()).to_pylist(),
    "duckdb": in_duckdb,
}
every_consumer = pytest.mark.parametrize("consume", CONSUMERS.values(), ids=CONSUMERS)


def python(code, **options):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=120, **options)


@every_consumer
def test_each_library_gets_the_rows_every_time(consume):
    scan = fastlog.scan(b'A = 1\nB = "x"\nC = A + 0.5\n\nA = 9007199254740993\nD = true\n\nb = "y"\n')
    expected = [
        {"A": 1, "B": "x", "C": 1.5, "D": None},
        {"A": 9007199254740993, "B": None, "C": None, "D": True},
        {"A": None, "B": "y", "C": None, "D": None},
    ]
    assert consume(scan) == consume(scan) == expected


@every_consumer
def test_no_rows_keep_their_columns(consume):
    scan = fastlog.scan(ads(1)).where("X > 1").select("Id", "X")
    assert consume(scan) == []
    assert scan.to_polars().columns == ["Id", "X"]


@pytest.mark.parametrize(
    ("values", "type", "expected"),
    [
        ([1, "undefined", "error"], pa.int64(), [1, None, None]),
        ([1, 2.5], pa.float64(), [1.0, 2.5]),
        ([2**53 + 1, 2.5], pa.string(), ["9007199254740993", "2.5"]),
        ([1, '"a"', "true", "{1}"], pa.string(), ["1", "a", "true", "[1]"]),
        (["undefined"], pa.null(), [None]),
        (
            ["{1, Id + 0.5}", "{}", "undefined", "{undefined}"],
            pa.list_(pa.float64()),
            [[1, 0.5], [], None, [None]],
        ),
        (
            ['[b = 1; a = {"x"}]', "undefined", "[b = 2]"],
            pa.struct({"a": pa.list_(pa.string()), "b": pa.int64()}),
            [{"a": ["x"], "b": 1}, None, {"a": None, "b": 2}],
        ),
        (["[]"], pa.string(), ["{}"]),
        ([f"[k{n} = 1]" for n in range(300)], pa.string(), [f'{{"k{n}":1}}' for n in range(300)]),
    ],
)
def test_a_type_fits_every_value(values, type, expected):
    scan = fastlog.scan(ads(*values))
    table = pa.table(scan)
    table.validate(full=True)
    assert (table["X"].type, table["X"].to_pylist()) == (type, expected)
    assert pl.DataFrame(scan)["X"].to_list() == expected


def test_a_late_value_decides_the_type():
    column = pa.table(fastlog.scan(ads(*range(100_000), '"late"'), threads=2))["X"]
    assert column.to_pylist() == [*map(str, range(100_000)), "late"]


def test_odd_accounting_numbers_are_not_missed():
    rows = accounting(cpu="nan") + accounting() * 2000 + accounting(faults=2**64 - 1) + accounting() * 5
    table = pa.table(fastlog.scan(rows))
    assert table["ru_minflt"].to_pylist() == [5] * 2001 + [2.0**64] + [5] * 5
    assert table["cpu"].to_pylist() == [None] + [2.0] * 2006


@pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning")
@pytest.mark.parametrize("seed", range(30))
def test_accounting_read_by_column_is_that_read_by_row(seed):
    chance = random.Random(seed)
    dialects = [
        line
        for path in sorted((DATA / "gridengine").glob("*.acct"))
        for line in path.read_bytes().splitlines()[:30]
    ]
    oddities = [
        b"",
        b"-",
        b"0",
        b"-1",
        b"nan",
        b"1e300",
        b"0.5",
        b"1700000000123",
        b"9" * 17,
        b"9" * 18,
        b"-" + b"9" * 12,
        b"9" * 19,
        b"\xff",
    ]
    lines = [accounting().strip()]
    for _ in range(40):
        cells = chance.choice(dialects).split(b":")
        lines += [b":".join(cells)] * chance.choice([1, 2, 63, 130])
        cells[chance.randrange(len(cells))] = chance.choice(oddities)
        lines.append(b":".join(cells))
    scan = fastlog.scan(b"\n".join([*lines, b""]))
    # A filter takes rows one by one, and a sort also hides their shape.
    assert scan.to_arrow().equals(scan.where("true").to_arrow())
    assert scan.to_arrow().equals(scan.sort("0").to_arrow())


def test_a_misfit_in_a_block_is_placed_at_its_row():
    with pytest.raises(
        fastlog.FormatError, match=f"byte {len(accounting()) * 99}: the value 0.5 does not fit"
    ):
        fastlog.scan(accounting() * 99 + accounting(cpu="0.5") * 9).to_arrow(schema={"cpu": int})


def test_times_are_timestamps():
    table = pa.table(fastlog.scan(accounting()))
    assert table["end_time"].type == table["ar_submission_time"].type == pa.timestamp("us", "UTC")
    assert table["end_time"][0].as_py() == datetime.fromtimestamp(1700000070, timezone.utc)
    days = fastlog.scan(accounting(), tz="asia/singapore").group_by(day="day(end_time)").agg(n="count()")
    assert days.to_polars()["day"][0].isoformat() == "2023-11-15T00:00:00+08:00"
    assert pa.table(fastlog.scan(ads(1e9 + 0.25, name="timestamp")))["timestamp"][0].value == 1e15 + 250_000
    assert pa.table(fastlog.scan(ads(1, 10**15, name="timestamp")))["timestamp"].to_pylist() == [1, 10**15]


def test_a_small_number_in_a_field_named_like_a_time_is_no_time(tmp_path):
    scan = fastlog.scan(ads(5, 50, name="start_time"))
    assert scan.to_arrow()["start_time"].to_pylist() == [5, 50]
    assert scan.agg(last="max(start_time)").to_arrow().to_pydict() == {"last": [50]}
    scan.write(tmp_path / "whole.parquet")
    assert pl.read_parquet(tmp_path / "whole.parquet")["start_time"].to_list() == [5, 50]


@pytest.mark.parametrize("view", ["jobs", "runs", "nodes"])
@pytest.mark.parametrize(
    "shape",
    [
        lambda scan: scan,
        lambda scan: scan.select("signal", why="reason").sort("wall_time"),
        lambda scan: scan.group_by("wall_time").agg("max(signal)", "mean(exit_code)", "sum(cpu_time)"),
    ],
)
def test_a_views_columns_have_the_same_types_for_any_input(view, shape):
    examples = DATA.parents[1] / "examples"
    scans = [fastlog.scan(examples / name, view=view) for name in ("jobs.log", "history", "accounting")]
    first, *others = (shape(scan).to_arrow().schema for scan in [scans[0].where("false"), *scans])
    assert pa.null() not in first.types and others == [first] * 3


@pytest.mark.parametrize("zone", ["Europe/Berlin", "a copy of its file"])
def test_a_parquet_result_has_the_zone_of_the_machine(zone, tmp_path):
    if "/" not in zone:
        zone = shutil.copy(next(path for top in TZPATH for path in Path(top).glob("Europe/Berlin")), tmp_path)
    words = ["-", "--by", "month=month(end_time)", "-o", tmp_path / "months.parquet"]
    run("query", *words, stdin=accounting(), env={**os.environ, "TZ": str(zone)})
    assert pl.read_parquet(words[-1])["month"][0].isoformat() == "2023-11-01T00:00:00+01:00"


def test_bytes_that_are_not_text():
    assert pa.table(fastlog.scan(b'X = "caf\xe9"\n\nX = "ok"\n'))["X"].to_pylist() == ["caf\ufffd", "ok"]
    with pytest.raises(fastlog.QueryError, match="cannot name a column"):
        pa.table(fastlog.scan(ads(1)).select(**{"a\0b": "X"}))


def test_the_corpus_has_the_values_of_the_rows():
    def same(cell, value):
        if isinstance(cell, datetime):
            return cell.timestamp() == pytest.approx(value, abs=1e-6)
        if isinstance(cell, dict):
            members = {name.lower(): member for name, member in value.items()}
            return all(same(member, members.get(name.lower())) for name, member in cell.items())
        if isinstance(cell, list):
            return len(cell) == len(value) and all(map(same, cell, value))
        return cell == value or (isinstance(cell, str) and json.loads(cell) == value)

    checked = 0
    for path in sorted(DATA.rglob("*")):
        if path.name.startswith(("history", "accounting")) or path.suffix == ".log":
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                scan = fastlog.scan(path)
                try:
                    rows = list(scan) if path.is_file() else []
                except fastlog.FormatError:
                    continue
                if rows:
                    assert same(pa.table(scan).to_pylist(), rows), path
                    checked += 1
    assert checked > 20


@every_consumer
def test_notices_are_warnings(consume):
    with pytest.warns(fastlog.DamagedRecordWarning, match="skipped 1 damaged"):
        assert len(consume(fastlog.scan(accounting() + b"torn:row\n" + accounting()).select("owner"))) == 2


@pytest.mark.parametrize(
    "schema",
    [
        {"X": float, "Absent": "str"},
        pa.schema({"X": pa.float64(), "Absent": pa.large_string()}),
        pl.Schema({"X": pl.Float64, "Absent": pl.String}),
    ],
    ids=["dict", "pyarrow", "polars"],
)
def test_a_given_schema_chooses_columns_and_types(schema):
    frame = fastlog.scan(ads(1, 2)).to_polars(schema=schema)
    assert frame.schema == {"X": pl.Float64, "Absent": pl.String}
    assert frame.rows() == [(1.0, None), (2.0, None)]


def test_a_value_that_does_not_fit_the_schema_fails():
    with pytest.raises(
        fastlog.FormatError, match=r"2\.5 does not fit the column X, whose type is int.*schema="
    ):
        fastlog.scan(ads(1, 2.5)).to_arrow(schema={"X": int})
    for schema in ({"X": "decimal"}, pa.schema({"X": pa.int8()})):
        with pytest.raises(fastlog.QueryError, match="schema= gives X"):
            fastlog.scan(ads(1)).to_arrow(schema=schema)


def test_lazy_frames_push_down_columns_and_apply_predicates():
    lazy = fastlog.scan(ads(*range(200_000), name="X")).select("Id", "X", "X + 1").to_polars(lazy=True)
    assert lazy.filter(pl.col("X") % 50_000 == 1).select("X + 1").collect().rows() == [
        (n + 2,) for n in range(0, 200_000, 50_000)
    ]
    assert lazy.head(5).filter(pl.col("X") > 2).collect()["Id"].to_list() == [3, 4]
    assert lazy.filter(pl.col("X") > 150_000).head(1).collect()["Id"].to_list() == [150_001]
    assert lazy.select(pl.len()).collect().item() == 200_000
    # A column that is not used is not read, so its misfit does not matter.
    typed = fastlog.scan(ads('"text"')).to_polars(lazy=True, schema={"Id": int, "X": int})
    assert typed.select("Id").collect().item() == 0


@pytest.mark.parametrize(
    "count",
    [
        "len(polars.DataFrame(scan))",
        "len(duckdb.sql('from scan').fetchall())",
        "len(scan.to_polars(lazy=True).collect())",
    ],
)
def test_a_pipe_is_typed_exactly(count):
    code = f"import duckdb, fastlog, polars; scan = fastlog.scan('-'); print({count})"
    done = python(code, input=ads(*range(50_000), 0.5))
    assert done.stdout == b"50001\n", done.stderr.decode()


def test_the_stream_keeps_to_the_schema_that_was_given_out(tmp_path):
    path = tmp_path / "ads"
    path.write_bytes(ads(1))
    scan = fastlog.scan(path)
    schema = pa.schema(scan)
    assert pa.table(pickle.loads(pickle.dumps(scan))).schema == schema
    schema = pa.schema(scan)
    with path.open("ab") as file:
        file.write(ads('"text"'))
    with pytest.warns(fastlog.FastlogWarning, match="leaves out its new records.*type of X"):
        assert pa.table(scan).schema == schema
    assert pa.table(scan)["X"].to_pylist() == ["1", "text"]


@pytest.mark.parametrize("source", ["logs", "logs/a*"])
def test_an_earlier_request_for_the_schema_hides_no_new_records(tmp_path, source):
    def add(name, number, more=""):
        with (tmp_path / "logs" / name).open("a") as file:
            file.write(f'MyType = "Job"\nClusterId = {number}\nProcId = 0\n{more}*** \n')

    (tmp_path / "logs").mkdir()
    add("a1", 1)
    scan = fastlog.scan(tmp_path / source)
    pa.schema(scan)
    add("a2", 2)
    assert pa.table(scan)["ClusterId"].to_pylist() == [1, 2]

    schema = pa.schema(scan)
    add("a2", 3, "New = 1\n")
    with pytest.warns(fastlog.FastlogWarning, match="leaves out its new columns, such as New"):
        table = pa.table(scan)
    assert (table.schema, table["ClusterId"].to_pylist()) == (schema, [1, 2, 3])

    pa.schema(scan)
    add("a3", 4, "Newer = 1\n")
    assert pa.schema(scan).names[-2:] == ["New", "Newer"]


def test_a_polars_that_drops_filters_gets_no_lazy_frame(monkeypatch):
    monkeypatch.setattr(pl, "__version__", "1.21.0")
    assert fastlog.scan(ads(1)).to_polars().height == 1
    with pytest.raises(fastlog.FastlogError, match=r"polars>=1\.22"):
        fastlog.scan(ads(1)).to_polars(lazy=True)


@pytest.mark.parametrize("name", [name for name in CONSUMERS if name != "lazy"])
def test_a_checkpoint_moves_past_what_a_library_took(name, tmp_path):
    scan = fastlog.scan(tmp_path / "ads", checkpoint=tmp_path / "state").select("X")
    for value in (1, 2):
        with (tmp_path / "ads").open("ab") as file:
            file.write(b"X = %d\n*** \n" % value)
        assert CONSUMERS[name](scan) == [{"X": value}]
    assert list(scan) == []


def test_large_batches_keep_their_nulls_and_text():
    values = [["undefined", n, n][n % 3] for n in range(100_000)]
    scan = fastlog.scan(ads(*values), type="ads").select(
        "X", half="X / 2.0", text='X > 0 ? strcat("é", X) : ""', odd="X % 2 == 1"
    )
    table = scan.select("X", "half", "text", "odd", **{f"c{n}": "{X}" for n in range(4)}).to_arrow()
    table.validate(full=True)
    assert table.select(range(4)).to_pylist() == list(scan)


def test_an_error_in_mid_stream_is_the_consumers_exception(tmp_path):
    path = tmp_path / "ads"
    path.write_bytes(b'{"MyType": "Job", "X": 123456789}\n')
    reader = pa.RecordBatchReader.from_stream(fastlog.scan(path))
    with path.open("r+b") as file:
        file.write(b'{"MyType": "Job", "X": "a\\u0000"}\n')
    with pytest.raises(pa.ArrowException, match="does not fit the column X"):
        reader.read_all()


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
@pytest.mark.parametrize(
    "call",
    [
        "polars.DataFrame(scan)",
        "polars.DataFrame(fastlog.frames.read(scan._plan, scan._progress, {'X': int}))",
    ],
)
def test_ctrl_c_stops_a_read(call):
    code = f"""
import fastlog.frames, polars
scan = fastlog.scan('-', progress=lambda *_: print(flush=True))
{call}"""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", code], **pipes) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) != 0
        assert b"KeyboardInterrupt" in process.stderr.read()


def test_libraries_are_optional():
    code = """
import sys, fastlog
sys.modules["pyarrow"] = None
scan = fastlog.scan(b"X = 1")
assert not {"polars", "pandas"} & set(sys.modules)
print(scan.to_polars().item())
scan.to_arrow()
"""
    done = python(code)
    assert done.stdout == b"1\n" and b"pip install pyarrow" in done.stderr


@pytest.mark.parametrize("use", ["to_arrow", "to_pandas", "to_polars", "to_dask", "fields"])
def test_a_notice_is_about_the_line_that_called(use, tmp_path):
    (tmp_path / "ads").write_text("A = 1\n***\n")
    with pytest.warns(fastlog.FastlogWarning, match="field B") as notices:
        getattr(fastlog.scan(tmp_path / "ads").select("B"), use)()
    assert {notice.filename for notice in notices} == {__file__}
