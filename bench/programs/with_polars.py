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


def frame(path):
    rows = pl.read_csv(path, **CSV)
    print(rows.height, rows["cpu"].sum())


globals()[sys.argv[1]](*sys.argv[2:])
