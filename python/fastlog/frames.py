"""The methods of a scan that lead to Arrow and data frames. Each library is imported when it is used."""

from __future__ import annotations

import os
import time

from fastlog import _core, _plan
from fastlog.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Literal, Protocol, Union, overload

    import pandas
    import polars
    import pyarrow

    from fastlog._plan import Plan, Step

    class ArrowSchema(Protocol):
        def __arrow_c_schema__(self) -> object: ...

    Schema = Union[dict[str, Union[type, str]], ArrowSchema]

# DuckDB asks for the schema and then at once for the stream, and the two must agree though a file grows.
_SCHEMA_HOLDS_SECONDS = 1.0


class _Described:
    """The reading whose schema was last given out. It is not pickled."""

    def __init__(self, frame: _core.Frame) -> None:
        self.frame = frame
        self.until = time.monotonic() + _SCHEMA_HOLDS_SECONDS

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


class Frames:
    __slots__ = ("_described",)
    _described: _Described | None

    if TYPE_CHECKING:
        _plan: Plan

        def _query(self) -> _core.Query: ...
        def _then(self, step: Step) -> Frames: ...

    def __arrow_c_schema__(self) -> object:
        """The columns and their exact types, which takes one pass over the input."""
        described = self._described = _Described(self._promised_frame())
        return described.frame.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """The rows for any Arrow library: `polars.DataFrame(scan)`, `pyarrow.table(scan)`, DuckDB."""
        frame = self._promised_frame()
        self._described = None
        _plan.warn(frame.query)
        return frame.__arrow_c_stream__(requested_schema)

    def to_arrow(self, *, schema: Schema | None = None) -> pyarrow.Table:
        """A pyarrow table.

        Args:
            schema: The columns to keep and their types, which saves the pass that finds them: a pyarrow or
                Polars schema, or a dict of names and `bool`, `int`, `float`, `str` or `datetime`.
        """
        pyarrow = _library("pyarrow")
        return pyarrow.concat_tables(map(pyarrow.table, _batches(self._frame(schema))))

    def to_pandas(self, *, schema: Schema | None = None) -> pandas.DataFrame:
        """A pandas frame, with nullable integers and booleans. `schema` is that of `to_arrow`."""
        _library("pandas")
        return as_pandas(self.to_arrow(schema=schema))

    if TYPE_CHECKING:

        @overload
        def to_polars(
            self, *, lazy: Literal[False] = ..., schema: Schema | None = ...
        ) -> polars.DataFrame: ...
        @overload
        def to_polars(self, *, lazy: Literal[True], schema: Schema | None = ...) -> polars.LazyFrame: ...

    def to_polars(self, *, lazy: bool = False, schema: Schema | None = None) -> Any:
        """A Polars frame. A `lazy` one reads only the columns used. `schema` is that of `to_arrow`."""
        polars = _library("polars")
        if isinstance(schema, dict) and all(map(polars.datatypes.is_polars_dtype, schema.values())):
            schema = polars.Schema(schema)
        if lazy and self._plan["checkpoint"]:
            raise QueryError("a lazy frame is read any number of times, so it cannot have a checkpoint")
        frame = self._frame(schema)
        if not lazy:
            return polars.concat(map(polars.DataFrame, _batches(frame)), rechunk=False)
        types = polars.DataFrame(frame.empty()).schema

        def read(columns: list[str] | None, predicate: Any, limit: int | None, _size: Any) -> Iterator[Any]:
            for batch in _batches(self._projected(frame, columns, limit, list(types))):
                rows = polars.DataFrame(batch).slice(0, limit)
                yield rows if predicate is None else rows.filter(predicate)
                if limit is not None and (limit := limit - rows.height) == 0 and rows.height:
                    return

        return _library("polars.io.plugins").register_io_source(read, schema=types)

    def _frame(self, schema: Schema | None = None) -> _core.Frame:
        """One reading of the input. Iterating over it gives batches."""
        self._described = None  # It may hold the checkpoint's lock.
        return _core.Frame(self._query(), schema, self._plan["tz"] is not None)

    def _promised_frame(self) -> _core.Frame:
        described: _Described | None = getattr(self, "_described", None)
        is_read_once = self._plan["checkpoint"] or self._reads_a_pipe()
        if described and (is_read_once or time.monotonic() < described.until):
            return described.frame
        return self._frame()

    def _projected(
        self, frame: _core.Frame, columns: list[str] | None, limit: int | None, every_column: list[str]
    ) -> _core.Frame:
        """A new reading in the types of `frame`, which asks the engine for no more than this."""
        # Without any column, a batch would not tell Polars how many rows it has.
        wanted = every_column if columns is None else columns or every_column[:1]
        if self._reads_a_pipe():
            return frame.narrowed(frame.query, wanted)
        rows = self
        if len(wanted) < len(every_column):
            rows = rows._then(("select", [(name, _quoted(name)) for name in wanted], {}))
        if limit is not None:
            rows = rows._then(("limit", limit, {}))
        return frame.narrowed(rows._query(), wanted)

    def _reads_a_pipe(self) -> bool:
        return any(
            path == "-" or (os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path))
            for path in self._plan["sources"]
            if isinstance(path, str)
        )

    def _parquet(self, terminal: bool) -> _core.Blocks:
        if terminal:
            raise QueryError("Parquet is not for a terminal; write it to a file with -o")
        return _core.parquet(self._query())


def as_pandas(table: pyarrow.Table) -> pandas.DataFrame:
    """By default pandas would make floats of integers that have nulls among them, and lose digits."""
    import pandas
    import pyarrow

    nullable = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.bool_(): pandas.BooleanDtype()}
    frame: pandas.DataFrame = table.to_pandas(types_mapper=nullable.get, integer_object_nulls=True)
    return frame


def _batches(frame: _core.Frame) -> Iterator[_core.Batch]:
    """At least one batch, and then the notices."""
    with _plan.Delivery(frame.query):
        batches = iter(frame)
        yield next(batches, None) or frame.empty()
        yield from batches


def _quoted(name: str) -> str:
    return "'" + name.replace("'", "\\'") + "'"


def _library(name: str) -> Any:
    from importlib import import_module

    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(f"this needs {name}: pip install {name}", name=error.name) from error
