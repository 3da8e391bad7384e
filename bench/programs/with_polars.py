"""Usage: with_polars.py TASK FILE [PROJECT]"""

import sys

import polars as pl
from accounting_columns import COLUMNS, SUMMED

CSV = {
    "separator": ":",
    "has_header": False,
    "comment_prefix": "#",
    "quote_char": None,
    "schema": pl.Schema(COLUMNS),
    "truncate_ragged_lines": True,
}


def by_account(path, project):
    rows = pl.scan_csv(path, **CSV).filter(pl.col("project") == project)
    for row in rows.group_by("account").agg(pl.sum(*SUMMED)).collect(engine="streaming").iter_rows():
        print(*row, sep="\t")


def to_parquet(path, folder):
    pl.scan_csv(path, **CSV).sink_parquet(f"{folder}/accounting.parquet")


def seconds(column):
    """Slurm writes a duration as `[D-]HH:MM:SS`, or a short CPU time as `MM:SS.mmm`."""
    text = pl.col(column)

    def part(start, length):
        return text.str.slice(start, length).cast(pl.Float64, strict=False)

    days = text.str.head(-9).cast(pl.Float64, strict=False).fill_null(0)
    whole = ((days * 24 + part(-8, 2)) * 60 + part(-5, 2)) * 60 + part(-2, 2)
    return pl.when(text.str.contains(".", literal=True)).then(part(0, 2) * 60 + part(3, 6)).otherwise(whole)


def sacct_by_account(path):
    rows = pl.scan_csv(path, separator="|", quote_char=None, infer_schema=False)
    allocations = rows.filter(~pl.col("JobID").str.contains(".", literal=True))
    core_time = seconds("Elapsed") * pl.col("AllocCPUS").cast(pl.Int64)
    totals = allocations.group_by("Account").agg(pl.len(), core_time.sum(), seconds("TotalCPU").sum())
    for row in totals.collect(engine="streaming").iter_rows():
        print(*row, sep="\t")


def frame(path):
    rows = pl.read_csv(path, **CSV)
    print(rows.height, rows["cpu"].sum())


globals()[sys.argv[1]](*sys.argv[2:])
