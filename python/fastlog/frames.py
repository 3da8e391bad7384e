"""A plan's rows as Arrow, pandas and Polars. Each library is imported when it is used."""

from __future__ import annotations

import sys

from fastlog import _core, _extras, _plan, _sources
from fastlog.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, Protocol, Union

    import pandas
    import pyarrow

    from fastlog._plan import Plan, Progress

    class ArrowSchema(Protocol):
        def __arrow_c_schema__(self) -> object: ...

    Schema = Union[dict[str, Union[type, str]], ArrowSchema]

# Before this, Polars may neither pass a filter to a source written in Python nor apply it itself.
_LAZY_POLARS = (1, 22)


def read(plan: Plan, progress: Progress | None, schema: Schema | None = None) -> _core.Frame:
    """One reading of the input. Iterating over it gives Arrow batches."""
    polars = sys.modules.get("polars")
    if polars and isinstance(schema, dict) and all(map(polars.datatypes.is_polars_dtype, schema.values())):
        schema = polars.DataFrame(schema=schema)
    # Each piece becomes an array for every column, so larger ones than usual are quicker.
    query = _core.Query({**plan, "chunk_bytes": plan.get("chunk_bytes") or 1 << 20}, progress)
    return _core.Frame(query, schema)


class Snapshot:
    """The reading whose schema was given out, kept until a stream is taken. It is not pickled.

    DuckDB asks for the schema and then for the stream, and does not check that the two agree.
    """

    def __init__(self, plan: Plan, progress: Progress | None) -> None:
        self._plan, self._progress = plan, progress
        self._is_read_once = bool(plan["checkpoint"]) or _reads_a_pipe(plan)
        self._files = _sources.sizes_and_times(plan["sources"])
        self.frame = read(plan, progress)

    def is_current(self) -> bool:
        if self._is_read_once:
            return True
        # An age such as `since="1h"` moves with the clock.
        has_window = self._plan["since"] or self._plan["until"]
        return not has_window and self._files == _sources.sizes_and_times(self._plan["sources"])

    def refreshed(self) -> _core.Frame:
        """The records that are there now, if they can be had under the schema that was given out."""
        if self.is_current():
            return self.frame
        fresh = read(self._plan, self._progress)
        promised, found = dict(self.frame.types()), dict(fresh.types())
        if changed := [name for name, type in promised.items() if found.get(name) != type]:
            left_out, frame = f"its new records, because they change the type of {changed[0]}", self.frame
        else:
            frame = fresh.narrowed(fresh.query, [*promised])
            if not (new := [name for name in found if name not in promised]):
                return frame
            left_out = f"its new columns, such as {new[0]}"
        notice = f"the input changed after its schema was asked for, so this read leaves out {left_out}"
        _plan.issue(None, [f"{notice}; read it again for all of it"])
        return frame

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()


def export_stream(frame: _core.Frame, requested_schema: object) -> object:
    _plan.warn(frame.query)
    return frame.__arrow_c_stream__(requested_schema)


def to_arrow(plan: Plan, progress: Progress | None, schema: Schema | None) -> pyarrow.Table:
    pyarrow = _extras.load("pyarrow")
    return pyarrow.concat_tables([*map(pyarrow.table, _batches(read(plan, progress, schema)))])


def to_pandas(plan: Plan, progress: Progress | None, schema: Schema | None) -> pandas.DataFrame:
    _extras.load("pandas")
    return as_pandas(to_arrow(plan, progress, schema))


def as_pandas(table: pyarrow.Table) -> pandas.DataFrame:
    """By default pandas would make floats of integers that have nulls among them, and lose digits."""
    import pandas
    import pyarrow

    nullable = {pyarrow.int64(): pandas.Int64Dtype(), pyarrow.bool_(): pandas.BooleanDtype()}
    frame: pandas.DataFrame = table.to_pandas(types_mapper=nullable.get, integer_object_nulls=True)
    return frame


def to_polars(plan: Plan, progress: Progress | None, lazy: bool, schema: Schema | None) -> Any:
    polars = _extras.load("polars")
    if lazy and plan["checkpoint"]:
        raise QueryError("a lazy frame is read any number of times, so it cannot have a checkpoint")
    if lazy and tuple(map(int, polars.__version__.split(".")[:2])) < _LAZY_POLARS:
        message = f"Polars {polars.__version__} can drop a lazy frame's filters: pip install 'polars>=1.22'"
        raise _extras.MissingLibraryError(message, name="polars")
    frame = read(plan, progress, schema)
    if not lazy:
        return polars.concat([*map(polars.DataFrame, _batches(frame))], rechunk=False)
    types = polars.DataFrame(frame.empty()).schema

    def source(columns: list[str] | None, predicate: Any, limit: int | None, _size: Any) -> Iterator[Any]:
        for batch in _batches(_projected(plan, progress, frame, columns, limit, list(types))):
            rows = polars.DataFrame(batch).slice(0, limit)
            yield rows if predicate is None else rows.filter(predicate)
            if limit is not None and (limit := limit - rows.height) == 0 and rows.height:
                return

    return _extras.load("polars.io.plugins").register_io_source(source, schema=types)


def _projected(
    plan: Plan,
    progress: Progress | None,
    frame: _core.Frame,
    columns: list[str] | None,
    limit: int | None,
    every_column: list[str],
) -> _core.Frame:
    """A new reading in the types of `frame`, which asks the engine for no more than this."""
    # Without any column, a batch would not tell Polars how many rows it has.
    wanted = every_column if columns is None else columns or every_column[:1]
    if _reads_a_pipe(plan):
        return frame.narrowed(frame.query, wanted)
    if len(wanted) < len(every_column):
        plan = only(plan, wanted)
    if limit is not None:
        plan = {**plan, "steps": [*plan["steps"], ("limit", limit, {})]}
    return frame.narrowed(_core.Query(plan, progress), wanted)


def only(plan: Plan, columns: list[str]) -> Plan:
    """Selects columns by their names, which need not be valid expressions."""
    quoted = [(name, "'" + name.replace("'", "\\'") + "'") for name in columns]
    return {**plan, "steps": [*plan["steps"], ("select", quoted, {})]}


def _batches(frame: _core.Frame) -> Iterator[_core.Batch]:
    """At least one batch, and then the notices."""
    with _plan.Delivery(frame.query):
        batches = iter(frame)
        yield next(batches, None) or frame.empty()
        yield from batches


def _reads_a_pipe(plan: Plan) -> bool:
    return any(map(_sources.is_pipe, plan["sources"]))
