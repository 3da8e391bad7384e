"""The plain data that describes a query to the engine, and what the engine has to say afterwards."""

from __future__ import annotations

import sys

from fastlog.errors import DamagedRecordWarning, FastlogWarning, UnreadFileWarning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping, Sequence
    from typing import Any, Optional, Union

    from fastlog import _core
    from fastlog._sources import Kept

    Plan = dict[str, Any]
    Step = tuple[str, Any, dict[str, Any]]
    Texts = Union[str, list[str], tuple[str, ...]]
    Progress = Callable[[int, Optional[int]], object]

#: How often a follower looks for new records.
FOLLOW_SECONDS = 0.25

#: Whether a file that cannot be read is a warning and not an exception. A command sets this, since it can
#: both print a result and exit with 1.
keep_going = False


def plan(sources: Iterable[Kept], steps: Iterable[Step] = (), **options: Any) -> Plan:
    """Sources are paths, `-` for standard input, or the bytes themselves."""
    defaults = dict.fromkeys(
        ["type", "since", "until", "tz", "year", "gpu_requests", "threads", "checkpoint", "cluster"]
    )
    return {
        **defaults,
        "view": "records",
        "strict": False,
        "keep_going": keep_going,
        **options,
        "sources": [*sources],
        "steps": [*steps],
    }


def columns(unnamed: Iterable[Texts], named: Mapping[str, str]) -> list[tuple[str, str]]:
    return [*map(_column, texts(unnamed)), *zip(named, map(text, named.values()))]


def texts(arguments: Iterable[Texts]) -> list[str]:
    """Each argument is an expression, or a list of them."""
    lists = (each if isinstance(each, (list, tuple)) else [each] for each in arguments)
    return [text(expression) for expressions in lists for expression in expressions]


def text(expression: object) -> str:
    if not isinstance(expression, str):
        raise TypeError(f"an expression is text, such as 'RequestCpus > 1', not {type(expression).__name__}")
    return expression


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
                warn(self._query)
            if failure is None:
                self._query.commit()
        finally:
            self._query.close()


def warn(query: _core.Query) -> None:
    """Issues the notices of a query that has run."""
    issue(*query.notices(), failures=query.failures())


def issue(damage: str | None, others: list[str], failures: Sequence[Exception] = ()) -> None:
    """As warnings about the line that called fastlog."""
    if not (damage or others or failures):
        return
    import warnings

    frame, level = sys._getframe(), 1
    while frame.f_back and str(frame.f_globals.get("__name__")).startswith("fastlog."):
        frame, level = frame.f_back, level + 1
    if damage:
        warnings.warn(damage, DamagedRecordWarning, stacklevel=level)
    for notice in others:
        warnings.warn(notice, FastlogWarning, stacklevel=level)
    for failure in failures:
        warnings.warn(describe(failure), UnreadFileWarning, stacklevel=level)


def describe(error: Exception) -> str:
    """One line, without the number that Python puts before a system error."""
    if not isinstance(error, OSError) or not error.strerror:
        return str(error)
    return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
