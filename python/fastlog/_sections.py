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


class Section:
    """The rows for which `where` is true, grouped `by` expressions. Keywords name the aggregates."""

    def __init__(self, *by: str, where: str | None = None, **aggregates: str) -> None:
        self.keys = _plan.columns(by, {})
        self.where = where
        self.aggregates = aggregates

    def spec(self) -> tuple[str | None, list[tuple[str, str]], list[tuple[str, str]]]:
        # Numbered, so that a user's key can have the name of an aggregate.
        keys = [(f"key {number}", text) for number, (_, text) in enumerate(self.keys)]
        return self.where, keys, [*self.aggregates.items()]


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
        self.query, tables = _core.sections(
            rows._plan, [section.spec() for section in wanted], rows._progress
        )
        self.tz: str | None = rows._plan["tz"]
        super().__init__((section, Answer(section, table)) for section, table in zip(wanted, tables))
        _plan.warn(self.query)
