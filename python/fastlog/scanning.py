"""Lazy queries over files."""

from __future__ import annotations

import os

from fastlog import _core, _plan, _sources
from fastlog.errors import QueryError
from fastlog.frames import Frames

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from datetime import date
    from typing import Any, BinaryIO, Literal, Union

    from fastlog.classad import ClassAd
    from fastlog.frames import Schema

    Source = Union[str, "os.PathLike[str]", bytes, BinaryIO]
    When = Union[str, float, date]


def scan(
    paths: Source | Iterable[Source],
    *,
    view: Literal["records", "jobs", "runs"] = "records",
    since: When | None = None,
    until: When | None = None,
    type: Literal["ads", "events", "accounting"] | None = None,
    tz: str | None = None,
    year: int | None = None,
    threads: int | None = None,
    strict: bool = False,
    progress: _plan.Progress | None = None,
    checkpoint: str | os.PathLike[str] | None = None,
    client: Any = None,
) -> Scan:
    """Describes a read of event logs, ClassAds or accounting files. Nothing is read until it is used.

    Args:
        paths: Files, folders, globs, `"-"` for standard input, bytes, or open binary files.
        view: `records` as they are, or one row for each of the `jobs` or their `runs`.
        since: Keep what ended or happened from this time: a date, a time, epoch seconds or an age (`"7d"`).
        until: Keep what ended or happened before this time.
        type: The format, if it should not be told from the content.
        tz: The time zone of the logs, and of days and hours. The default is the machine's.
        year: The year of the first date in a log that has no years.
        threads: How many cores to use. The default is all.
        strict: Fail at the first damaged record, instead of skipping it with a warning.
        progress: Called now and then with the bytes read and their total, if that is known.
        checkpoint: A file that records what has been read. Each use of the scan then gives only the records
            that are new, and moves the checkpoint once all of its rows have been taken.
        client: A `distributed.Client`, or a scheduler's address. Its workers then read the files.
    """
    options: dict[str, Any] = {
        "view": view,
        "type": type,
        "tz": tz,
        "year": year,
        "threads": threads,
        "strict": strict,
    }
    options["checkpoint"] = None if checkpoint is None else os.path.expanduser(os.fsdecode(checkpoint))
    if client is not None:
        from fastlog.cluster import Cluster

        options["cluster"] = Cluster(client, progress)
        progress = None
    return Scan(_plan.plan(_sources.keep(paths), since=_when(since), until=_when(until), **options), progress)


def _when(when: When | None) -> str | None:
    if isinstance(when, (int, float)):
        return f"{when:.9f}"
    return when if when is None or isinstance(when, str) else when.isoformat()


class Scan(Frames):
    """A query, made by `fastlog.scan`. It is immutable, and reads its files anew each time that it is used.

    Each method sees the rows of the one before. Expressions are in the ClassAd language.
    """

    __slots__ = ("_plan", "_progress")

    def __init__(self, plan: _plan.Plan, progress: _plan.Progress | None = None) -> None:
        self._plan = plan
        self._progress = progress

    def where(self, condition: str, /, **values: Any) -> Scan:
        """Keeps the rows for which `condition` is true. Each keyword binds a name, as spelled, to a value."""
        return self._then(("where", condition, {name: _frozen(value) for name, value in values.items()}))

    def select(self, /, *columns: str, **named: str) -> Scan:
        """Keeps only these columns: `select("Owner", hours="RemoteWallClockTime / 3600")`."""
        if not columns and not named:
            raise QueryError("select needs at least one column")
        return self._then(("select", _plan.columns(columns, named), {}))

    def group_by(self, /, *keys: str, **named: str) -> Groups:
        """Groups the rows, for `agg`."""
        return Groups(self, _plan.columns(keys, named))

    def agg(self, /, *aggregates: str, **named: str) -> Scan:
        """One row for all rows: `agg(jobs="count()", wall="sum(wall_time)")`."""
        return self.group_by().agg(*aggregates, **named)

    def sort(self, /, *keys: str, descending: bool | Sequence[bool] = False) -> Scan:
        """Sorts by columns or expressions. Ties keep their order, and undefined comes last."""
        directions = [descending] * len(keys) if isinstance(descending, bool) else list(descending)
        if not keys or len(directions) != len(keys):
            raise QueryError("sort needs at least one key, and one direction for all or for each")
        return self._then(("sort", list(zip(keys, directions)), {}))

    def limit(self, rows: int, /) -> Scan:
        """Keeps the first rows, and reads no further than it must."""
        if rows < 0:
            raise QueryError("the limit cannot be negative")
        return self._then(("limit", min(rows, 2**63), {}))

    def __iter__(self) -> Iterator[dict[str, Any]]:
        """The rows as dicts of evaluated values. Undefined and error are `None`."""
        with self._reading() as query:
            for rows in query.rows():
                yield from rows

    def follow(self, interval: float = _plan.FOLLOW_SECONDS) -> Iterator[dict[str, Any]]:
        """The rows that are there, and then new ones as they are written, through rotation and new files.

        It looks every `interval` seconds, and ends only at a `limit`. A checkpoint moves after each look.
        """
        from contextlib import closing

        from fastlog.checkpoint import polls

        with closing(polls(self._plan, interval)) as queries:
            for query in queries:
                for rows in query.rows():
                    yield from rows

    def ads(self) -> Iterator[ClassAd]:
        """The rows as ads, with their expressions."""
        from fastlog.classad import ClassAd

        with self._reading() as query:
            for ads in query.ads():
                yield from map(ClassAd, ads)

    def fields(self) -> list[dict[str, Any]]:
        """Each field's `name`, `type`, the `count` and `share` of rows that have it, and an `example`."""
        query = self._query()
        try:
            rows, fields = query.census()
        finally:
            query.close()
        _plan.warn(query)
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

    def write(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Writes a file, whole or not at all: `csv`, `jsonl`, `json`, `parquet`, `table` or `long`.

        The file's suffix tells the format unless it is given.
        """
        from fastlog import _output

        path = os.fspath(path)
        format = format or _output.format_of(path)
        if format is None:
            raise QueryError(f"cannot tell the format from the name {path!r}; pass format=")
        checkpoint = self._plan["checkpoint"]
        if checkpoint and os.path.realpath(checkpoint) == os.path.realpath(path):
            raise QueryError(f"{path} is also the checkpoint; write to another file")
        blocks = self._blocks(format)
        with _plan.Delivery(blocks.query), _output.replacing(path, blocks.query.reads) as file:
            file.writelines(blocks)
            # After a power cut the checkpoint must not be ahead of the output.
            if checkpoint and file.seekable() and os.path.isfile(file.name):
                file.flush()
                os.fsync(file.fileno())

    def to_dask(self, *, schema: Schema | None = None) -> Any:
        """A Dask frame whose partitions are ranges of the files. `schema` is that of `to_arrow`.

        Jobs, runs, groups, and sorted or limited rows are computed at once, and are one partition.
        """
        from fastlog.cluster import to_dask

        return to_dask(self, schema)

    def __repr__(self) -> str:
        sources = [source if isinstance(source, str) else "<bytes>" for source in self._plan["sources"]]
        steps = "".join(f".{kind}({arguments!r})" for kind, arguments, _ in self._plan["steps"])
        return f"<fastlog.scan({sources!r}, view={self._plan['view']!r}){steps}>"

    def _then(self, step: _plan.Step) -> Scan:
        # A sort key may be the name of an earlier column, which need not parse.
        if step[0] != "sort":
            _core.check_step(step)
        return Scan({**self._plan, "steps": [*self._plan["steps"], step]}, self._progress)

    def _query(self) -> _core.Query:
        return _core.Query(self._plan, self._progress)

    def _reading(self) -> _plan.Delivery:
        return _plan.Delivery(self._query())

    def _blocks(self, format: str, terminal: bool = False) -> _core.Blocks:
        return self._parquet(terminal) if format == "parquet" else self._query().text(format, terminal)


def _frozen(value: Any) -> Any:
    """A copy that later changes to a list, or the exhaustion of a generator, cannot reach."""
    if hasattr(value, "keys") and hasattr(value, "items") and not hasattr(value, "index"):
        return {name: _frozen(member) for name, member in value.items()}
    if hasattr(value, "__iter__") and not isinstance(value, (str, bytes)):
        return tuple(map(_frozen, value))
    return value


class Groups:
    """Grouped rows, waiting for their aggregates."""

    __slots__ = ("_keys", "_scan")

    def __init__(self, scan: Scan, keys: list[tuple[str, str]]) -> None:
        self._scan = scan
        self._keys = keys

    def agg(self, /, *aggregates: str, **named: str) -> Scan:
        """One row for each group, in key order."""
        if not self._keys and not aggregates and not named:
            raise QueryError("agg needs at least one aggregate")
        return self._scan._then(("group", (self._keys, _plan.columns(aggregates, named)), {}))
