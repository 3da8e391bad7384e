"""A plan's rows as a Dask frame, whose partitions are ranges of the files."""

from __future__ import annotations

from fastlog import _core, _extras, _plan, _sources, cluster, frames
from fastlog.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    import pandas
    import pyarrow


def to_dask(plan: _plan.Plan, progress: _plan.Progress | None, schema: frames.Schema | None) -> Any:
    dask, dataframe = _extras.load("dask"), _extras.load("dask.dataframe")
    if plan["checkpoint"]:
        raise QueryError("a Dask frame is computed any number of times, so it cannot have a checkpoint")
    is_row_wise = plan["view"] == "records" and {kind for kind, _, _ in plan["steps"]} <= {"where", "select"}
    portable = cluster.portable(plan)
    here = {**portable, "sources": plan["sources"], "threads": plan["threads"]}
    can_divide = is_row_wise and all(map(_sources.is_stored, plan["sources"]))
    tasks = _core.divide(here, plan.get("share_bytes") or cluster.MOST_SHARE_BYTES) if can_divide else []
    # By default Dask would make text of lists and nested ads.
    with dask.config.set({"dataframe.convert-string": False}):
        if not tasks:
            return dataframe.from_pandas(frames.to_pandas(plan, progress, schema), npartitions=1)
        whole = frames.read(here, progress, schema)
        _plan.warn(whole.query)
        empty = _extras.load("pyarrow").table(whole.empty())
        partitions = _Partitions(portable, empty.schema)
        return dataframe.from_map(partitions.read, tasks, meta=frames.as_pandas(empty))


class _Partitions:
    def __init__(self, plan: _plan.Plan, schema: pyarrow.Schema) -> None:
        self.plan, self.schema = plan, schema

    def read(self, task: bytes, columns: list[str] | str | None = None) -> pandas.DataFrame:
        import pyarrow

        plan, schema = {**self.plan, "task": task}, self.schema
        if columns is not None:
            # Without any column, a frame would not tell how many rows it has.
            names = ([columns] if isinstance(columns, str) else list(columns)) or schema.names[:1]
            plan, schema = frames.only(plan, names), pyarrow.schema(map(schema.field, names))
        frame = frames.read(plan, None, schema)
        table = frames.as_pandas(pyarrow.concat_tables(map(pyarrow.table, [frame.empty(), *frame])))
        # The other notices are about the whole input: that one range lacks a field means nothing.
        _plan.issue(frame.query.notices()[0], [])
        return table if columns is None else table[columns]
