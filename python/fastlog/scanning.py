"""Lazy queries over files."""

from __future__ import annotations

import os

from fastlog import _core, _plan, _sources
from fastlog.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from contextlib import AbstractContextManager
    from datetime import date, timedelta, tzinfo
    from typing import Any, BinaryIO, Literal, Union, overload

    import pandas
    import polars
    import pyarrow

    from fastlog._plan import Texts
    from fastlog._sources import Path
    from fastlog.classad import ClassAd
    from fastlog.frames import Schema, Snapshot

    Source = Union[Path, bytes, BinaryIO]
    When = Union[str, float, date, timedelta]


def scan(
    paths: Source | Iterable[Source],
    *,
    view: Literal["records", "jobs", "runs", "nodes"] = "records",
    since: When | None = None,
    until: When | None = None,
    type: str | None = None,
    tz: str | tzinfo | None = None,
    year: int | None = None,
    gpu_requests: Literal["per-job", "per-slot"] | None = None,
    threads: int | None = None,
    strict: bool = False,
    progress: _plan.Progress | None = None,
    checkpoint: Path | None = None,
    client: Any = None,
) -> Scan:
    """Describes a read of event logs, ClassAds or accounting files. Nothing is read until it is used.

    Args:
        paths: Files, folders, globs, `"-"` for standard input, bytes, or open binary files.
        view: `records` as they are, or one row for each of the `jobs`, their `runs` or DAG `nodes`.
        since: Keep what ended or happened from this time: a date, a time, epoch seconds or an age (`"7d"`).
        until: Keep what ended or happened before this time.
        type: The format, if it should not be told from the content.
        tz: The time zone of the logs, and of days and hours. The default is the machine's.
        year: The year of the first date in a log that has no years.
        gpu_requests: Whether a Grid Engine site counts `gpu=1` for the job (the default) or for each slot.
        threads: How many cores to use. The default is all.
        strict: Fail at the first damaged record or value past a limit, instead of giving a warning.
        progress: Called now and then with the bytes read and their total, if that is known.
        checkpoint: A file that records what has been read. Each use of the scan then gives only the records
            that are new, and moves the checkpoint once all of its rows have been taken.
        client: A `distributed.Client`, or a scheduler's address. Its workers then read the files.
    """
    for name, count in (("year", year), ("threads", threads)):
        if count is not None and not hasattr(count, "__index__"):
            raise TypeError(f"{name} is an integer, not {count!r}")
    if progress is not None and not callable(progress):
        raise TypeError("progress is a function, which is given the bytes read and their total")
    plan = _plan.plan(
        [],
        view=view,
        since=_when(since),
        until=_when(until),
        type=type,
        tz=None if tz is None else str(tz),
        year=year,
        gpu_requests=gpu_requests,
        threads=threads,
        strict=bool(strict),
        checkpoint=None if checkpoint is None else _sources.expanded(checkpoint),
    )
    _core.check(plan)
    plan["sources"] = _sources.keep(paths)
    if client is None:
        return Scan(plan, progress)
    from fastlog.cluster import Cluster

    return Scan({**plan, "cluster": Cluster(client, progress)})


def _when(when: When | None) -> str | None:
    """As the command line would have it."""
    if when is None or isinstance(when, str):
        return when
    if hasattr(when, "total_seconds"):
        return f"{when.total_seconds():.6f}s"
    return when.isoformat() if hasattr(when, "isoformat") else f"{when:.9f}"


class Scan:
    """A query, made by `fastlog.scan`. It is immutable, and reads its files anew each time that it is used.

    Each method sees the rows of the one before. Expressions are in the ClassAd language.
    """

    __slots__ = ("_plan", "_progress", "_snapshot")

    def __init__(self, plan: _plan.Plan, progress: _plan.Progress | None = None) -> None:
        self._plan = plan
        self._progress = progress
        self._snapshot: Snapshot | None = None

    def where(self, condition: str, /, **values: Any) -> Scan:
        """Keeps the rows for which `condition` is true. Each keyword binds a name, as spelled, to a value.

        After `agg` it filters the groups, by their columns or by any aggregate: `where("count() > 10")`.
        """
        bound = {name: _frozen(value, self._plan["tz"]) for name, value in values.items()}
        return self._then(("where", _plan.text(condition), bound))

    def select(self, /, *columns: Texts, **named: str) -> Scan:
        """Keeps only these columns: `select("Owner", hours="RemoteWallClockTime / 3600")`."""
        if not (chosen := _plan.columns(columns, named)):
            raise QueryError("select needs at least one column")
        return self._then(("select", chosen, {}))

    def with_columns(self, /, *columns: Texts, **named: str) -> Scan:
        """Adds columns, or replaces those of the same names: `with_columns(hours="wall_time / 3600")`."""
        if not (added := _plan.columns(columns, named)):
            raise QueryError("with_columns needs at least one column")
        return self._then(("with_columns", added, {}))

    def group_by(self, /, *keys: Texts, **named: str) -> Groups:
        """Groups the rows, for `agg`."""
        return Groups(self, _plan.columns(keys, named))

    def agg(self, /, *aggregates: Texts, **named: str) -> Scan:
        """One row for all rows: `agg(jobs="count()", wall="sum(wall_time)")`."""
        return self.group_by().agg(*aggregates, **named)

    def sort(self, /, *keys: Texts, descending: bool | Sequence[bool] = False) -> Scan:
        """Sorts by columns or expressions. Ties keep their order, and undefined comes last."""
        texts = _plan.texts(keys)
        directions = [descending] * len(texts) if isinstance(descending, int) else list(descending)
        if not texts or len(directions) != len(texts):
            raise QueryError("sort needs at least one key, and one direction for all or for each")
        return self._then(("sort", list(zip(texts, map(bool, directions))), {}))

    def limit(self, rows: int, /) -> Scan:
        """Keeps the first rows, and reads no further than it must."""
        if not hasattr(rows, "__index__"):
            raise TypeError(f"the limit is an integer, not {rows!r}")
        if rows < 0:
            raise QueryError("the limit cannot be negative")
        return self._then(("limit", min(rows, 2**63), {}))

    def head(self, rows: int = 5, /) -> Scan:
        """`limit`, under the name that data frames use."""
        return self.limit(rows)

    def count(self) -> int:
        """The number of rows. A checkpoint stays where it is, since no row has been taken."""
        # A checkpoint belongs to one query, so no step can be added to it.
        if self._plan["checkpoint"] is not None:
            return self._census()[0]
        (row,) = self.agg(rows="count()")
        return int(row["rows"])

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """The rows as dicts of evaluated values. Undefined and error are `None`."""
        with self._reading() as query:
            for rows in query.rows():
                yield from rows

    def pending(self) -> AbstractContextManager[Iterator[dict[str, Any]]]:
        """The new rows, for a `with` block. The checkpoint moves past those that were taken when the block
        ends without an exception, so the block can first commit them to a database.
        """
        from fastlog import following

        if self._plan["checkpoint"] is None:
            raise QueryError("pending() needs a checkpoint to move; pass checkpoint= to fastlog.scan")
        return following.pending(self._plan, self._progress)

    def follow(
        self, interval: float = _plan.FOLLOW_SECONDS, *, timeout: float | None = None
    ) -> Iterator[dict[str, Any]]:
        """The rows that are there, and then new ones as they are written, through rotation and new files.

        It looks every `interval` seconds, and a checkpoint moves after each look. It ends at a `limit`, or
        after `timeout` seconds without a new row.
        """
        from fastlog import following

        return following.follow(self._plan, interval, timeout)

    def ads(self) -> Iterator[ClassAd]:
        """The rows as ads, with their expressions."""
        from fastlog.classad import ClassAd

        with self._reading() as query:
            for ads in query.ads():
                yield from map(ClassAd, ads)

    def fields(self) -> list[dict[str, Any]]:
        """Each field's `name`, `type`, the `count` and `share` of rows that have it, and an `example`."""
        rows, fields = self._census()
        return [
            {
                "name": name,
                "type": ", ".join(types) or "undefined",
                "count": count,
                "share": count / rows if rows else 0.0,
                "example": example,
            }
            for name, types, count, example in fields
        ]

    def write(self, path: Path, format: str | None = None) -> None:
        """Writes a file, whole or not at all.

        The file's suffix tells the format unless it is given: `csv`, `jsonl`, `json`, `parquet`, `markdown`,
        `table`, `raw` or `long`.
        """
        from fastlog import _output

        path = _sources.expanded(path)
        format = format or _output.format_of(path)
        if format is None:
            raise QueryError(f"cannot tell the format from the name {path!r}; pass format=")
        checkpoint = self._plan["checkpoint"]
        if checkpoint and os.path.realpath(checkpoint) == os.path.realpath(path):
            raise QueryError(f"{path} is also the checkpoint; write to another file")
        # A partial result must not replace a whole one. A checkpoint keeps what is missing for the next run.
        blocks = Scan({**self._plan, "keep_going": False}, self._progress)._blocks(format)
        with _plan.Delivery(blocks.query), _output.replacing(path, blocks.query) as file:
            file.writelines(blocks)

    def to_arrow(self, *, schema: Schema | None = None) -> pyarrow.Table:
        """A pyarrow table.

        Args:
            schema: The columns to keep and their types, which saves the pass that finds them: a pyarrow or
                Polars schema, or a dict of names and `bool`, `int`, `float`, `str` or `datetime`.
        """
        from fastlog import frames

        return frames.to_arrow(self._new_reading(), self._progress, schema)

    def to_pandas(self, *, schema: Schema | None = None) -> pandas.DataFrame:
        """A pandas frame, with nullable integers and booleans. `schema` is that of `to_arrow`."""
        from fastlog import frames

        return frames.to_pandas(self._new_reading(), self._progress, schema)

    if TYPE_CHECKING:

        @overload
        def to_polars(
            self, *, lazy: Literal[False] = ..., schema: Schema | None = ...
        ) -> polars.DataFrame: ...
        @overload
        def to_polars(self, *, lazy: Literal[True], schema: Schema | None = ...) -> polars.LazyFrame: ...

    def to_polars(self, *, lazy: bool = False, schema: Schema | None = None) -> Any:
        """A Polars frame. A `lazy` one reads only the columns used. `schema` is that of `to_arrow`."""
        from fastlog import frames

        return frames.to_polars(self._new_reading(), self._progress, lazy, schema)

    def to_dask(self, *, schema: Schema | None = None) -> Any:
        """A Dask frame whose partitions are ranges of the files. `schema` is that of `to_arrow`.

        Jobs, runs, groups, and sorted or limited rows are computed at once, and are one partition.
        """
        from fastlog import dask_frames

        return dask_frames.to_dask(self._plan, self._progress, schema)

    def __arrow_c_schema__(self) -> object:
        """The columns and their exact types, which takes one pass over the input."""
        from fastlog import frames

        if not (self._snapshot and self._snapshot.is_current()):
            self._snapshot = frames.Snapshot(self._plan, self._progress)
        return self._snapshot.frame.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows for any Arrow library: `polars.DataFrame(scan)`, `pyarrow.table(scan)`, DuckDB."""
        from fastlog import frames

        snapshot, self._snapshot = self._snapshot, None
        frame = snapshot.refreshed() if snapshot else frames.read(self._plan, self._progress)
        return frames.export_stream(frame, requested_schema)

    def __repr__(self) -> str:
        sources = [source if isinstance(source, str) else "<bytes>" for source in self._plan["sources"]]
        steps = "".join(f".{kind}({arguments!r})" for kind, arguments, _ in self._plan["steps"])
        return f"<fastlog.scan({sources!r}, view={self._plan['view']!r}){steps}>"

    def _repr_html_(self) -> str:
        from fastlog import notebook

        return notebook.of_scan(self)

    def _census(self) -> tuple[int, list[tuple[str, list[str], int, str | None]]]:
        query = self._query()
        try:
            inferred = query.infer_schema()
        finally:
            query.close()
        _plan.warn(query)
        return inferred

    def _then(self, step: _plan.Step) -> Scan:
        plan = {**self._plan, "steps": [*self._plan["steps"], step]}
        _core.check({**plan, "sources": []})
        return Scan(plan, self._progress)

    def _query(self) -> _core.Query:
        return _core.Query(self._plan, self._progress)

    def _reading(self) -> _plan.Delivery:
        return _plan.Delivery(self._query())

    def _new_reading(self) -> _plan.Plan:
        """The plan, once any snapshot has let go of the checkpoint's lock."""
        self._snapshot = None
        return self._plan

    def _blocks(self, format: str, terminal: bool = False) -> _core.ByteStream:
        if format != "parquet":
            return self._query().text(format, terminal)
        if terminal:
            raise QueryError("Parquet is not for a terminal; write it to a file with -o")
        # Large pieces are quicker to make columns of. These leave room for a row group within 100 MB.
        plan = {**self._plan, "chunk_bytes": self._plan.get("chunk_bytes") or 512 << 10}
        return _core.parquet(_core.Query(plan, self._progress))


def _frozen(value: Any, tz: str | None) -> Any:
    """A copy that later changes to a list, or the exhaustion of a generator, cannot reach.

    Times and durations become seconds. A date, or a time with no zone, is in the zone of the scan.
    """
    if hasattr(value, "keys") and hasattr(value, "items") and not hasattr(value, "index"):
        return {name: _frozen(member, tz) for name, member in value.items()}
    if hasattr(value, "__iter__") and not isinstance(value, (str, bytes)):
        return tuple(_frozen(item, tz) for item in value)
    if hasattr(value, "total_seconds"):
        return value.total_seconds()
    if hasattr(value, "toordinal") and getattr(value, "tzinfo", None) is None:
        return _core.Clock(tz).instant(value.isoformat())
    return os.fspath(value) if isinstance(value, os.PathLike) else value


class Groups:
    """Grouped rows, waiting for their aggregates."""

    __slots__ = ("_keys", "_scan")

    def __init__(self, scan: Scan, keys: list[tuple[str, str]]) -> None:
        self._scan = scan
        self._keys = keys

    def agg(self, /, *aggregates: Texts, **named: str) -> Scan:
        """One row for each group, in key order."""
        measures = _plan.columns(aggregates, named)
        if not self._keys and not measures:
            raise QueryError("agg needs at least one aggregate")
        return self._scan._then(("group", (self._keys, measures), {}))
