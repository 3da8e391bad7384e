"""Keeps every record in a folder of Parquet files."""

from __future__ import annotations

from fastlog import _core, _plan, _signals, _sources
from fastlog.scanning import scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from fastlog._sources import Path


def archive(
    paths: Path | Iterable[Path],
    to: Path,
    *,
    type: str | None = None,
    tz: str | None = None,
    year: int | None = None,
    threads: int | None = None,
    strict: bool = False,
    progress: _plan.Progress | None = None,
) -> int:
    """Adds the records of `paths` that are not yet in the folder `to`, and tells how many there were.

    It waits for any other run on the same folder. The options are those of `fastlog.scan`. If a file
    cannot be read, the records of the others are added, and then its error is raised.
    """
    records = scan(paths, type=type, tz=tz, year=year, threads=threads, strict=strict)
    with _signals.deferred():
        added, query, notices = _core.archive(records._plan, _sources.expanded(to), progress)
    (damage, others), failures = query.notices(), query.failures()
    _plan.issue(damage, others + notices, failures[1:])
    if failures:
        raise failures[0]
    return added
