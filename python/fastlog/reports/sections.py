"""Several groupings of the jobs, from one pass over the files."""

from __future__ import annotations

from fastlog import _core, _plan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sequence
    from typing import Any

    from fastlog.scanning import Scan

    Row = dict[str, Any]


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
    """A section's groups in key order: tuples of the keys and then the aggregates."""

    def __init__(self, section: Section, is_time: list[bool], tuples: Sequence[tuple[Any, ...]]) -> None:
        self.key_names = [name for name, _ in section.keys]
        self.time_keys = [name for name, flag in zip(self.key_names, is_time) if flag]
        self.tuples = tuples
        self._aggregates = [*section.aggregates]

    def __iter__(self) -> Iterator[Row]:
        """Each group's aggregates by name, and its keys as the tuple `key`."""
        split = len(self.key_names)
        return (dict(zip(self._aggregates, cells[split:]), key=cells[:split]) for cells in self.tuples)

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
        super().__init__((section, Answer(section, *table)) for section, table in zip(wanted, tables))
        _plan.warn(self.query, stacklevel=3)
