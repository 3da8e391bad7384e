"""Usage: with_fastlog.py TASK PATH"""

import sys

import fastlog


def accounting_frame(path):
    frame = to_polars(path)
    print(frame.height, frame["cpu"].sum())


def dicts(path):
    ads = wall = 0
    for ad in fastlog.scan(path):
        wall += ad.get("RemoteWallClockTime") or 0
        ads += 1
    print(ads, wall)


def timed_sum(path, way):
    import time

    def total():
        rows = fastlog.scan(path).select("cpu") if way == "selected" else fastlog.scan(path)
        (row,) = rows.agg(total={"real": "sum(real(cpu))", "negated": "sum(-cpu)"}.get(way, "sum(cpu)"))
        return abs(row["total"])

    total()  # Imports happen here, untimed.
    began = time.perf_counter()
    answer = total()
    print(time.perf_counter() - began, file=sys.stderr)
    print(answer)


def iterate(path):
    for _ in fastlog.scan(path):
        pass


def ads(path):
    for ad in fastlog.scan(path).ads():
        ad.eval("MemoryUsage")


def to_arrow(path):
    import pyarrow

    return pyarrow.table(fastlog.scan(path))


def to_polars(path):
    import polars

    return polars.DataFrame(fastlog.scan(path))


def to_lazy_polars(path):
    return fastlog.scan(path, view="jobs").to_polars(lazy=True).group_by("status").len().collect()


def to_pandas(path):
    return fastlog.scan(path).to_pandas()


def to_duckdb(path):
    import duckdb

    jobs = fastlog.scan(path, view="jobs")  # noqa: F841 (DuckDB finds it by name)
    return duckdb.sql("SELECT status, sum(wall_time) FROM jobs GROUP BY status").fetchall()


def to_dask(path):
    return fastlog.scan(path).to_dask().compute()


def summary(path):
    return fastlog.summary(path)


globals()[sys.argv[1]](*sys.argv[2:])
