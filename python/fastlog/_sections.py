"""Several groupings of the jobs, from one pass over the files."""

from __future__ import annotations

from fastlog import _core, _plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from fastlog.scanning import Scan

    Row = dict[str, Any]

# A group's timeline may be megabytes of Python objects.
_GROUPS_AT_A_TIME = 16


# The engine's `report` view has a row for each run, with the columns of its job, and then one for each DAG
# node. These conditions pick one kind of row; a job's is that of its last run.
_ROWS = {"jobs": "is_job", "runs": "is_node =!= true", "nodes": "is_node"}
# A sort or a limit is about whole jobs, so a scan with one keeps the `jobs` view, and each job is one run.
_AS_ONE_RUN = {
    "is_job": "true",
    "is_node": "false",
    "span_start": "(start_time ?: end_time)",
    "span_end": "(end_time ?: start_time + wall_time)",
    "host_failed": '(status =?= "failed" ? true : status =?= "succeeded" ? false : undefined)',
    **dict.fromkeys(("exception", "dag", "node", "tries"), "undefined"),
}
# Those steps pass on a column that the view does not list only if a later step names it.
_KEEP_UNLISTED = """isList({core_time, wasted_core_time, gpu_time, measured_cpu_time, measured_core_time,
    in_pool, held_for_memory, memory_resource, memory_caveat, request_multiplier, running_spans,
    held_spans})"""


class Section:
    """The rows for which `where` is true, grouped `by` expressions. Other keywords name the aggregates.

    The rows are the scan's own, unless `of` asks for the `jobs`, `runs` or `nodes` of a scan of jobs.
    """

    def __init__(self, *by: str, of: str | None = None, where: str | None = None, **aggregates: str) -> None:
        self.keys = _plan.columns(by, {})
        self.of = of
        # The first test is the one that leaves out most rows.
        self.where = " && ".join(f"({test})" for test in (where, of and _ROWS[of]) if test) or None
        self.aggregates = aggregates

    def spec(self, has_runs: bool) -> tuple[str | None, list[tuple[str, str]], list[tuple[str, str]]]:
        rewrite = _as_one_run if self.of and not has_runs else str
        # Numbered, so that a user's key can have the name of an aggregate.
        keys = [(f"key {number}", text) for number, (_, text) in enumerate(self.keys)]
        aggregates = [(name, rewrite(text)) for name, text in self.aggregates.items()]
        return self.where and rewrite(self.where), keys, aggregates


def keeps_runs(plan: _plan.Plan) -> bool:
    """Whether the steps of a scan of jobs mean the same on a row for each run."""
    return all(kind in ("where", "with_columns") for kind, _, _ in plan["steps"])


def _as_one_run(expression: str) -> str:
    import re

    return re.sub(r"\w+", lambda name: _AS_ONE_RUN.get(name[0], name[0]), expression)


class Answer:
    """A section's groups in key order, each as its keys and then its aggregates."""

    def __init__(self, section: Section, groups: _core.Groups) -> None:
        self.key_names = [name for name, _ in section.keys]
        self.time_keys = [name for name, is_time in zip(self.key_names, groups.is_time) if is_time]
        self._groups = groups
        self._aggregates = [*section.aggregates]

    def columns(self) -> list[list[Any]]:
        return self._groups.columns(0, len(self._groups))

    def tuples(self) -> Iterator[tuple[Any, ...]]:
        for start in range(0, len(self._groups), _GROUPS_AT_A_TIME):
            yield from zip(*self._groups.columns(start, start + _GROUPS_AT_A_TIME))

    def __iter__(self) -> Iterator[Row]:
        """Each group's aggregates by name, and its keys as the tuple `key`."""
        split = len(self.key_names)
        return (dict(zip(self._aggregates, cells[split:]), key=cells[:split]) for cells in self.tuples())

    def only(self) -> Row:
        """The one group of a section without keys."""
        return next(iter(self))


class Answers(dict[Section, Answer]):
    """Reads a scan once, and issues its notices."""

    def __init__(self, rows: Scan, sections: Iterable[Section]) -> None:
        wanted = [*dict.fromkeys(sections)]
        plan = rows._plan
        has_runs = keeps_runs(plan)
        if any(section.of for section in wanted):
            plan = {**plan, "view": "report"} if has_runs else rows.where(_KEEP_UNLISTED)._plan
        specs = [section.spec(has_runs) for section in wanted]
        self.query, tables = _core.sections(plan, specs, rows._progress)
        self.tz: str | None = rows._plan["tz"]
        super().__init__((section, Answer(section, table)) for section, table in zip(wanted, tables))
        _plan.warn(self.query)
