"""Usage: aggregate.py TOOL PATH by_owner | by_account PROJECT

Prints the groups, and on stderr the seconds that they took once the tool was loaded and warm.
"""

import sys
import time

from accounting_columns import SUMMED

tool, path, task, *project = sys.argv[1:]


def with_fastlog():
    import fastlog

    rows = fastlog.scan(path)
    if task == "by_owner":
        measures = {"jobs": "count()", "wall": "sum(RemoteWallClockTime)", "mb": "max(MemoryUsage)"}
        groups = rows.group_by("Owner").agg(**measures)
    else:
        rows = rows.where("project == wanted", wanted=project[0])
        groups = rows.group_by("account").agg(**{name: f"sum({name})" for name in SUMMED})
    return [group.values() for group in groups]


def with_polars():
    import polars as pl

    rows = pl.scan_parquet(f"{path}/*.parquet")
    if task == "by_owner":
        groups = rows.group_by("Owner").agg(pl.len(), pl.sum("RemoteWallClockTime"), pl.max("MemoryUsage"))
    else:
        groups = rows.filter(pl.col("project") == project[0]).group_by("account").agg(pl.sum(*SUMMED))
    return groups.collect(engine="streaming").rows()


def with_duckdb():
    import duckdb

    if task == "by_owner":
        columns, condition = "Owner, count(*), sum(RemoteWallClockTime), max(MemoryUsage)", ""
    else:
        columns, condition = ", ".join(["account", *(f"sum({name})" for name in SUMMED)]), "WHERE project = ?"
    query = f"SELECT {columns} FROM read_parquet(?) {condition} GROUP BY 1"
    return duckdb.execute(query, [f"{path}/*.parquet", *project]).fetchall()


aggregate = globals()[f"with_{tool}"]
aggregate()
began = time.perf_counter()
groups = aggregate()
print(time.perf_counter() - began, file=sys.stderr)
for key, *numbers in groups:
    if key is not None:
        print(key, *(number or 0 for number in numbers), sep="\t")
