"""The files that rows read, generated or the user's own, and the values that their commands filter on."""

from __future__ import annotations

import re
from collections import Counter
from pathlib import Path

from .generate import FILES, Compressed, DataSet

# The generated files that each kind of user's file stands in for.
REPLACES = {
    "history": ("history", "history-100m"),
    "accounting": ("accounting", "accounting-100m"),
    "events": ("events-1g.log", "events-0.4g.log", "events-100m.log"),
}
_SAMPLE_BYTES = 50_000_000
_OWNER = re.compile(rb'^Owner = "([\w.@-]+)"', re.MULTILINE)
_PROJECT = re.compile(rb'^(?:[^:\n]*:){31}([\w.-]+):|"project":"([\w.-]+)"', re.MULTILINE)
_JOB = re.compile(rb"^\*\*\* .*ClusterId = (\d+) ProcId = (\d+)|^000 \(0*(\d+)\.0*(\d+)\.", re.MULTILINE)
_COMPLETION = re.compile(rb"^CompletionDate = ([1-9]\d+)", re.MULTILINE)


class InputError(Exception):
    pass


class Inputs:
    def __init__(self, data: DataSet, own: dict[str, Path], scratch: Path) -> None:
        self._data = data
        self._own = {name: path for kind, path in own.items() for name in REPLACES[kind]}
        self._scratch = scratch
        self._picked: dict[tuple[Path, re.Pattern], str] = {}

    def is_own(self, name: str) -> bool:
        return _uncompressed(name) in self._own

    def path(self, name: str) -> Path:
        if not self.is_own(name):
            return self._data.path(name)
        if name in self._own:
            return self._own[name]
        copy = self._scratch / Path(name).name
        if not copy.exists():
            FILES[name].compress(self.text(name), copy)
        return copy

    def text(self, name: str) -> Path:
        return self.path(_uncompressed(name))

    def owner(self, name: str) -> str:
        return self._typical(self.text(name), _OWNER, "owner")

    def project(self, name: str) -> str:
        return self._typical(self.text(name), _PROJECT, "project")

    def job_at(self, name: str, share: float) -> str:
        """The id of the first job that leaves the queue, or is submitted, after this share of the file."""
        return ".".join(self._first_after(name, share, _JOB, "job"))

    def time_at(self, name: str, share: float) -> str:
        return self._first_after(name, share, _COMPLETION, "completed job")[0]

    def _first_after(self, name: str, share: float, pattern: re.Pattern, what: str) -> list[str]:
        path = self.text(name)
        with path.open("rb") as file:
            file.seek(int(size_of(path) * share))
            match = pattern.search(file.read(4 << 20))
        if match is None:
            raise InputError(f"found no {what} to search for in {path}")
        return [group.decode() for group in match.groups() if group]

    def _typical(self, path: Path, pattern: re.Pattern, what: str) -> str:
        """The value whose share of the records is nearest the average."""
        if (path, pattern) not in self._picked:
            with path.open("rb") as file:
                counts = Counter(
                    match[match.lastindex] for match in pattern.finditer(file.read(_SAMPLE_BYTES))
                )
            if not counts:
                raise InputError(f"found no {what} to filter on in {path}")
            average = sum(counts.values()) / len(counts)
            self._picked[path, pattern] = min(counts, key=lambda value: abs(counts[value] - average)).decode()
        return self._picked[path, pattern]


def size_of(path: Path) -> int:
    files = path.rglob("*") if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file())


def _uncompressed(name: str) -> str:
    recipe = FILES[name]
    return recipe.source if isinstance(recipe, Compressed) else name
