"""The arguments that the reports and plots of the Python API share."""

from __future__ import annotations

from fastlog._sections import keeps_runs
from fastlog.errors import QueryError
from fastlog.scanning import Scan, scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any, Optional, Union

    from fastlog.scanning import Source

    Input = Union[Source, Iterable[Source], Scan]
    Expressions = Optional[Union[str, Iterable[str]]]


def rows_of(paths: Input, where: Expressions, reading: dict[str, Any], noun: str) -> Scan:
    """The jobs, unless the scan or `reading` has another view."""
    if isinstance(paths, Scan) and reading:
        raise QueryError(f"give {', '.join(reading)} to the scan, and not to its {noun}")
    rows = paths if isinstance(paths, Scan) else scan(paths, **{"view": "jobs", **reading})
    for condition in listed(where):
        rows = rows.where(condition)
    return rows


def jobs_of(paths: Input, where: Expressions, reading: dict[str, Any], noun: str) -> Scan:
    jobs = rows_of(paths, where, reading, noun)
    if jobs._plan["view"] != "jobs":
        raise QueryError(f'a {noun} is of a scan with view="jobs"')
    return jobs


def runs_of(jobs: Scan, noun: str) -> Scan:
    """The same scan with a row for each run, which has the columns of its job."""
    if not keeps_runs(jobs._plan):
        raise QueryError(
            f"a {noun} needs whole jobs, so its scan can have no step but where and with_columns"
        )
    return Scan({**jobs._plan, "view": "report"}, jobs._progress)


def listed(texts: Expressions) -> list[str]:
    return [] if texts is None else [texts] if isinstance(texts, str) else [*texts]
