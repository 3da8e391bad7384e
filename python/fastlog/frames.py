"""A scan's rows as Arrow, pandas and Polars. Each library is imported when it is used."""

from __future__ import annotations

import time

from fastlog import _core, _extras, _plan, _sources
from fastlog.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Protocol, Union

    import pandas
    import pyarrow

    from fastlog.scanning import Scan

    class ArrowSchema(Protocol):
        def __arrow_c_schema__(self) -> object: ...

    Schema = Union[dict[str, Union[type, str]], ArrowSchema]


class Promise:
    """The reading whose schema was last given out. It is not pickled.

    DuckDB asks for the schema and then at once for the stream, and the two must agree though a file grows.
    """

    SECONDS = 1.0

    def __init__(self, frame: _core.Frame) -> None:
        self.frame = frame
        self.until = time.monotonic() + self.SECONDS

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


def export_schema(scan: Scan) -> object:
    promise = scan._promise = Promise(_promised(scan))
    return promise.frame.__arrow_c_schema__()


def export_stream(scan: Scan, requested_schema: object) -> object:
    frame = _promised(scan)
    scan._promise = None
    _plan.warn(frame.query)
    return frame.__arrow_c_stream__(requested_schema)


def _promised(scan: Scan) -> _core.Frame:
    is_read_once = scan._plan["checkpoint"] or _reads_a_pipe(scan)
    if (promise := scan._promise) and (is_read_once or time.monotonic() < promise.until):
        return promise.frame
    return scan._frame()


def to_arrow(scan: Scan, schema: Schema | None) -> pyarrow.Table:
    pyarrow = _extras.load("pyarrow")
    return pyarrow.concat_tables([*map(pyarrow.table, _batches(scan._frame(schema)))])


def to_pandas(scan: Scan, schema: Schema | None) -> pandas.DataFrame:
    _extras.load("pandas")
    return as_pandas(to_arrow(scan, schema))


def as_pandas(table: pyarrow.Table) -> pandas.DataFrame:
    """By default pandas would make floats of integers that have nulls among them, and lose digits."""
    import pandas
    import pyarrow

    nullable = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.bool_(): pandas.BooleanDtype()}
    frame: pandas.DataFrame = table.to_pandas(types_mapper=nullable.get, integer_object_nulls=True)
    return frame


def to_polars(scan: Scan, lazy: bool, schema: Schema | None) -> Any:
    polars = _extras.load("polars")
    if isinstance(schema, dict) and all(map(polars.datatypes.is_polars_dtype, schema.values())):
        schema = polars.Schema(schema)
    if lazy and scan._plan["checkpoint"]:
        raise QueryError("a lazy frame is read any number of times, so it cannot have a checkpoint")
    frame = scan._frame(schema)
    if not lazy:
        return polars.concat([*map(polars.DataFrame, _batches(frame))], rechunk=False)
    types = polars.DataFrame(frame.empty()).schema

    def read(columns: list[str] | None, predicate: Any, limit: int | None, _size: Any) -> Iterator[Any]:
        for batch in _batches(_projected(scan, frame, columns, limit, list(types))):
            rows = polars.DataFrame(batch).slice(0, limit)
            yield rows if predicate is None else rows.filter(predicate)
            if limit is not None and (limit := limit - rows.height) == 0 and rows.height:
                return

    return _extras.load("polars.io.plugins").register_io_source(read, schema=types)


def _projected(
    scan: Scan, frame: _core.Frame, columns: list[str] | None, limit: int | None, every_column: list[str]
) -> _core.Frame:
    """A new reading in the types of `frame`, which asks the engine for no more than this."""
    # Without any column, a batch would not tell Polars how many rows it has.
    wanted = every_column if columns is None else columns or every_column[:1]
    if _reads_a_pipe(scan):
        return frame.narrowed(frame.query, wanted)
    if len(wanted) < len(every_column):
        scan = only(scan, wanted)
    if limit is not None:
        scan = scan.limit(limit)
    return frame.narrowed(scan._query(), wanted)


def only(scan: Scan, columns: list[str]) -> Scan:
    """Selects columns by their names, which need not be valid expressions."""
    return scan.select(**{name: "'" + name.replace("'", "\\'") + "'" for name in columns})


def _batches(frame: _core.Frame) -> Iterator[_core.Batch]:
    """At least one batch, and then the notices."""
    with _plan.Delivery(frame.query):
        batches = iter(frame)
        yield next(batches, None) or frame.empty()
        yield from batches


def _reads_a_pipe(scan: Scan) -> bool:
    return any(map(_sources.is_pipe, scan._plan["sources"]))
