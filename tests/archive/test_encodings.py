"""Each encoding of a column gives its values back, to fastlog and to the other readers."""

import json
import random
from pathlib import Path

import pytest

import fastlog

STORED = Path(__file__).parent / "all-encodings"

#: For each column, what makes a row's value, and the encoding that suits such values.
COLUMNS = {
    "Same": (lambda chance, row: 7, "RLE_DICTIONARY"),
    "Few": (lambda chance, row: chance.randrange(-100, 100), "RLE_DICTIONARY"),
    "Hundreds": (lambda chance, row: chance.randrange(700) / 8, "RLE_DICTIONARY"),
    "Rising": (lambda chance, row: 3 * row, "DELTA_BINARY_PACKED"),
    "Jumping": (lambda chance, row: chance.getrandbits(20 + row // 50 % 35) - 2**40, "DELTA_BINARY_PACKED"),
    "Wide": (lambda chance, row: chance.getrandbits(63) - 2**62, "PLAIN"),
    "Whole": (lambda chance, row: float(chance.randrange(10**8)), "BYTE_STREAM_SPLIT"),
    "Fraction": (lambda chance, row: round(chance.uniform(-9, 9), 9), "PLAIN"),
    "Word": (lambda chance, row: chance.choice(["", "a", "aa", "A", "é"]), "RLE_DICTIONARY"),
    "Host": (lambda chance, row: f"node{chance.randrange(300)}", "RLE_DICTIONARY"),
    "Unique": (lambda chance, row: f"job {row}", "PLAIN"),
    "Flag": (lambda chance, row: chance.random() < 0.3, "PLAIN"),
}


def records(count, present):
    """Each field is there with the probability `present`."""
    chance = random.Random(count)
    fields = COLUMNS.items()
    return [
        {name: make(chance, row) if chance.random() < present else None for name, (make, _) in fields}
        for row in range(count)
    ]


def as_ads(rows):
    def ad(row):
        fields = ((name, value) for name, value in row.items() if value is not None)
        return "".join(f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in fields)

    return "".join(f'MyType = "Job"\n{ad(row)}\n' for row in rows).encode()


def read(path):
    return list(fastlog.scan(path).select(*COLUMNS))


def encodings(path):
    group = pytest.importorskip("pyarrow.parquet").read_metadata(path).row_group(0)
    chunks = map(group.column, range(group.num_columns))
    return {chunk.path_in_schema: set(chunk.encodings) for chunk in chunks}


@pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning")
@pytest.mark.parametrize(("count", "present"), [(1, 1), (2177, 1), (2178, 1), (4000, 0.6), (3000, 0.004)])
def test_every_reader_gets_the_values(tmp_path, count, present):
    rows, path = records(count, present), tmp_path / "ads.parquet"
    fastlog.scan(as_ads(rows)).write(path)
    assert read(path) == rows
    assert pytest.importorskip("pyarrow.parquet").read_table(path, columns=[*COLUMNS]).to_pylist() == rows
    assert pytest.importorskip("polars").read_parquet(path, columns=[*COLUMNS]).to_dicts() == rows
    found = pytest.importorskip("duckdb").execute("FROM read_parquet(?)", [str(path)])
    names = [name for name, *_ in found.description]
    assert [{name: row[names.index(name)] for name in COLUMNS} for row in found.fetchall()] == rows
    if count * present > 2000:
        assert all(encoding in encodings(path)[name] for name, (_, encoding) in COLUMNS.items())


def test_statistics_bound_the_values(tmp_path):
    rows, path = records(3000, 0.9), tmp_path / "ads.parquet"
    fastlog.scan(as_ads(rows)).select(*COLUMNS).write(path)
    group = pytest.importorskip("pyarrow.parquet").read_metadata(path).row_group(0)
    for place, name in enumerate(COLUMNS):
        values, stated = [row[name] for row in rows if row[name] is not None], group.column(place).statistics
        assert (stated.min, stated.max, stated.null_count) == (min(values), max(values), 3000 - len(values))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"data_page_size": 1000},
        {"data_page_version": "2.0"},
        {"use_dictionary": False},
        {
            "use_dictionary": False,
            "column_encoding": {name: COLUMNS[name][1] for name in ("Jumping", "Whole")},
        },
    ],
    ids=["default", "small pages", "version 2", "plain", "packed"],
)
def test_the_pages_of_another_writer_are_read(tmp_path, options):
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    rows = records(3000, 0.8)
    parquet.write_table(arrow.Table.from_pylist(rows), tmp_path / "table.parquet", **options)
    assert read(tmp_path / "table.parquet") == rows


@pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning")
@pytest.mark.parametrize(
    "condition",
    [
        'Word == "a"',
        'Word =?= "a"',
        'Word == "A" && Few > 50',
        'Word == "é" || Few < -90',
        "isUndefined(Word)",
        "Word > 1",
        '(Word ?: Host) == "node7"',
        "Twice == 14 || Twice == 2",
        "Same == 7 && Flag",
    ],
)
def test_a_filter_on_a_dictionary_gives_the_rows_of_the_text(tmp_path, condition):
    ads = as_ads(records(4000, 0.8)).replace(b"MyType", b"Twice = 2 * (Few % 8)\nMyType")
    fastlog.scan(ads).write(tmp_path / "ads.parquet")
    scans = [
        fastlog.scan(source).where(condition).select(*COLUMNS) for source in (tmp_path / "ads.parquet", ads)
    ]
    assert list(scans[0]) == list(scans[1])


def test_a_stored_archive_with_every_encoding_is_still_read():
    assert read(STORED) == records(2100, 1)
    found = encodings(STORED / "part-000001.parquet")
    assert all(encoding in found[name] for name, (_, encoding) in COLUMNS.items())
