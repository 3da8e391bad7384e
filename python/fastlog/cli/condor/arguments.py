"""Reads a command line as HTCondor's tools do: in order, with options that may be abbreviated."""

from __future__ import annotations

from fastlog.errors import QueryError


class Arguments:
    """Iterating makes each argument `current` in turn, except those taken as an option's values."""

    def __init__(self, argv: list[str]) -> None:
        self._rest = argv[::-1]
        self.current = ""
        self._name = ""
        #: What follows the colon of the current option, if it has one.
        self.suffix: str | None = None

    def __iter__(self) -> Arguments:
        return self

    def __next__(self) -> str:
        if not self._rest:
            raise StopIteration
        self.current = self._rest.pop()
        name, colon, suffix = self.current.partition(":")
        self._name = name[1:] if name.startswith("-") else ""
        self.suffix = suffix if colon else None
        return self.current

    def matches(self, name: str, shortest: int, *, suffixed: bool = False) -> bool:
        """Whether the current argument is `--name`, `-name` or at least its `shortest` first letters."""
        is_named = self._name == f"-{name}" or (len(self._name) >= shortest and name.startswith(self._name))
        return is_named and (suffixed or self.suffix is None)

    def is_among(self, options: dict[str, int]) -> bool:
        """Whether it matches any of these names, each with its shortest abbreviation."""
        return any(self.matches(name, shortest, suffixed=True) for name, shortest in options.items())

    def value(self, what: str) -> str:
        if not self._rest:
            raise QueryError(f"{self.current} needs {what}")
        return self._rest.pop()

    def word(self, what: str) -> str:
        """A value that does not look like an option."""
        if self._rest and self._rest[-1].startswith("-"):
            raise QueryError(f"{self.current} needs {what}")
        return self.value(what)

    def words(self, what: str) -> list[str]:
        """At least one value, and all others up to the next option."""
        words = [self.word(what)]
        while self._rest and not self._rest[-1].startswith("-"):
            words.append(self._rest.pop())
        return words

    def count(self) -> int | None:
        """A limit. Zero or less means no limit."""
        return max(leading_integer(self.value("a number")), 0) or None


def leading_integer(text: str) -> int:
    """The integer that starts `text`, or 0, as C's `atoi` reads it."""
    text = text.lstrip()
    unsigned = text[1:] if text.startswith(("+", "-")) else text
    digits = unsigned[: len(unsigned) - len(unsigned.lstrip("0123456789"))].lstrip("0")
    number = min(int(digits[:20] or 0), 2**63 - 1)
    return -number if text.startswith("-") else number
