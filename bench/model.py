"""What a benchmark is, and what comes of running it."""

from __future__ import annotations

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Command:
    """A pipeline, quoted as for a shell but run without one.

    `<file>` is the row's input and `<out>` an empty folder; `Runner` fills in the other `<names>`.
    A program `x.py` is one in `programs/`.
    """

    line: str
    answer: Callable[[Path], object] | None = None  # Reads stdout into a form that can be compared.
    modules: tuple[str, ...] = ()
    self_timed: bool = False  # Its last line on stderr is the seconds that count.
    indexed: bool = False  # It may use the index, which is off for all others.

    @property
    def stages(self) -> list[list[str]]:
        stages: list[list[str]] = [[]]
        for word in shlex.split(self.line):
            if word == "|":
                stages.append([])
            else:
                stages[-1].append(word)
        return stages


@dataclass(frozen=True)
class Peer:
    name: str
    command: Command
    target: float | None = None  # The least that its time, divided by ours, should be.


@dataclass(frozen=True)
class Row:
    key: str
    work: str
    file: str  # A name in `generate.FILES`.
    ours: Command
    peers: tuple[Peer, ...] = ()
    has_rate: bool = True  # Whether bytes a second mean anything.
    cold_cache: bool = False


@dataclass
class Result:
    """One command's figures. With no `seconds`, `problem` says why."""

    seconds: float | None = None
    runs: int = 0
    peak_bytes: int = 0
    written_bytes: int = 0
    input_bytes: int = 0
    agrees: bool | None = None
    missing: bool = False
    problem: str = ""


OURS = "fastlog"
Results = dict[str, dict[str, Result]]  # By row key, then by `OURS` or the peer's name.
