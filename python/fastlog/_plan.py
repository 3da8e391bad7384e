"""The plain data that describes a query to the engine, and what the engine has to say afterwards."""

from __future__ import annotations

import os

from fastlog.errors import DamagedRecordWarning, FastlogWarning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any, Optional

    from fastlog import _core
    from fastlog._sources import Kept

    Plan = dict[str, Any]
    Step = tuple[str, Any, dict[str, Any]]
    Progress = Callable[[int, Optional[int]], object]

#: How often a follower looks for new records.
FOLLOW_SECONDS = 0.25


def plan(sources: Iterable[Kept], steps: Iterable[Step] = (), **options: Any) -> Plan:
    """Sources are paths, `-` for standard input, or the bytes themselves."""
    defaults = dict.fromkeys(["type", "since", "until", "tz", "year", "threads", "checkpoint", "cluster"])
    return {
        **defaults,
        "view": "records",
        "strict": False,
        **options,
        "sources": [*sources],
        "steps": [*steps],
    }


def is_stored(source: Kept) -> bool:
    """Whether it names files, which others can open too, rather than a pipe or bytes."""
    if not isinstance(source, str) or source == "-":
        return False
    return os.path.isfile(source) or os.path.isdir(source) or not os.path.exists(source)


def columns(unnamed: Iterable[str], named: Mapping[str, str]) -> list[tuple[str, str]]:
    return [*map(_column, unnamed), *named.items()]


def _column(text: str) -> tuple[str, str]:
    """Reads `NAME=EXPR`. An expression with no name is called by its text."""
    name, equals, expression = text.partition("=")
    if (
        equals
        and name.strip().replace("-", "_").isidentifier()
        and not expression.startswith(("=", "?=", "!="))
    ):
        return name.strip(), expression
    return text.strip(), text


class Delivery:
    """The block in which a query's rows are handed over. If it ends well, the checkpoint moves past them."""

    def __init__(self, query: _core.Query) -> None:
        self._query = query

    def __enter__(self) -> _core.Query:
        return self._query

    def __exit__(self, failure: type[BaseException] | None, *_details: object) -> None:
        try:
            # An iterator that is left early has still given rows that the notices are about.
            if failure in (None, GeneratorExit):
                warn(self._query, stacklevel=3)
            if failure is None:
                self._query.commit()
        finally:
            self._query.close()


def warn(query: _core.Query, stacklevel: int = 2) -> None:
    """Issues the notices of a query that has run. `stacklevel` counts from the caller."""
    damage, others = query.notices()
    if damage or others:
        import warnings

        if damage:
            warnings.warn(damage, DamagedRecordWarning, stacklevel=stacklevel + 1)
        for notice in others:
            warnings.warn(notice, FastlogWarning, stacklevel=stacklevel + 1)
