"""Damage to a Parquet file that fastlog wrote is an error, and never another answer."""

import random
from pathlib import Path

import pytest

import fastlog


def ads(ids):
    return "".join(f'ClusterId = {n}\nLoad = {n * 0.37}\nOwner = "u{n % 3}"\n*** \n' for n in ids).encode()


def flipped(whole, at, bit):
    return whole[:at] + bytes([whole[at] ^ 1 << bit]) + whole[at + 1 :]


@pytest.mark.parametrize("columns", [[], ["Owner", "Load"]], ids=["records", "table"])
def test_a_flipped_bit_anywhere_changes_no_row(tmp_path, columns):
    scan = fastlog.scan(ads(range(5)))
    (scan.select(*columns) if columns else scan).write(tmp_path / "ads.parquet")
    whole, chance, errors = (tmp_path / "ads.parquet").read_bytes(), random.Random(1), 0
    truth = list(fastlog.scan(whole))
    for at in range(len(whole)):
        try:
            assert list(fastlog.scan(flipped(whole, at, chance.randrange(8)))) == truth, at
        except fastlog.FormatError:
            errors += 1
    # The rest is in chunks that are never read, because they hold one value or none.
    assert errors > len(whole) * 0.75


@pytest.mark.parametrize("full_group", [False, True], ids=["decoded", "copied"])
@pytest.mark.parametrize("place", ["rows", "ledger"])
def test_adding_to_a_damaged_part_fails_and_keeps_it(tmp_path, place, full_group):
    log, part = tmp_path / "history", tmp_path / "archive/part-000001.parquet"
    log.write_bytes(ads(range(60_000 if full_group else 50)))
    fastlog.archive(log, part.parent)
    whole = part.read_bytes()
    damaged = flipped(whole, 60 if place == "rows" else whole.index(b"fastlog-ledger") + 40, 0)
    part.write_bytes(damaged)
    with log.open("ab") as file:
        file.write(ads([10**6]))
    with pytest.raises(fastlog.FormatError, match=r"part-000001.*does not match its checksum"):
        fastlog.archive(log, part.parent)
    assert part.read_bytes() == damaged


def test_a_file_that_another_tool_rewrote_is_not_held_to_the_old_checksums(tmp_path):
    parquet = pytest.importorskip("pyarrow.parquet")
    ours, theirs = tmp_path / "ours.parquet", tmp_path / "theirs.parquet"
    fastlog.scan(ads(range(5))).write(ours)
    table = parquet.read_table(ours).replace_schema_metadata(parquet.read_metadata(ours).metadata)
    parquet.write_table(table.slice(2), theirs)
    assert [row["ClusterId"] for row in fastlog.scan(theirs)] == [2, 3, 4]


def test_a_stored_file_with_checksums_is_still_read_and_checked():
    here = Path(__file__).parent
    whole = (here / "with-checksums/part-000001.parquet").read_bytes()
    assert list(fastlog.scan(whole)) == list(fastlog.scan(here / "version-1/history")) != []
    with pytest.raises(fastlog.FormatError, match="its footer does not match its checksum"):
        list(fastlog.scan(flipped(whole, len(whole) - 100, 0)))
