"""The pytest plugin that makes a benchmark of each command of each row, and keeps the results."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from itertools import repeat
from pathlib import Path

import pytest

from .answers import agree
from .inputs import size_of
from .model import OURS, Peer, Result, Results, Row
from .runner import RunError, Runner

SLOW_SECONDS = 5
_MOST_ROUNDS = 25


class Clock:
    """pytest-benchmark's timer. It moves only by the time measured around a child, or inside one."""

    now = 0.0

    @classmethod
    def read(cls) -> float:
        return cls.now


@dataclass
class Session:
    rows: list[Row]
    runner: Runner
    budget: float  # Seconds to spend on repeating a command.
    results: Results = field(default_factory=dict)
    _our_answers: dict[str, object] = field(default_factory=dict)

    def run(self, storage: Path, log: Path) -> None:
        """pytest-benchmark keeps every session in `storage`, for `pytest-benchmark compare`."""
        tests = Path(__file__).with_name("test_speed.py")
        options = f"--benchmark-storage={storage}", "--benchmark-autosave", "-s", "--tb=short"
        with log.open("w", encoding="utf-8") as file, redirect_stdout(file):
            pytest.main([str(tests), *options], plugins=[_Plugin(self)])

    def measure(self, benchmark, row: Row, side: Peer) -> Result:
        result = self.results.setdefault(row.key, {})[side.name] = Result()
        if missing := self.runner.tools.missing(side.command):
            result.missing, result.problem = True, f"missing: {', '.join(missing)}"
        else:
            try:
                self._time(benchmark, row, side, result)
            except RunError as error:
                result.problem = f"failed: {error}"
        print(f"{row.key}, {side.name}: {result.problem or f'{result.seconds:.3f} s'}", file=sys.stderr)
        return result

    def _time(self, benchmark, row: Row, side: Peer, result: Result) -> None:
        """The first run gives the answer and warms the caches. A slow command gets no other."""
        first = self.runner.run(row, side.command, check=True)
        if first.seconds > SLOW_SECONDS:
            rounds, runs = 1, iter([first])
        else:
            rounds = min(max(int(self.budget / first.seconds), 3), _MOST_ROUNDS)
            runs = (self.runner.run(row, side.command) for _ in repeat(None))

        def one_round() -> None:
            run = next(runs)
            Clock.now += run.seconds
            result.peak_bytes = max(result.peak_bytes, run.peak_bytes)

        benchmark.group = row.key
        benchmark.pedantic(one_round, rounds=rounds)
        result.seconds, result.runs = benchmark.stats["median"], rounds
        result.input_bytes = size_of(self.runner.inputs.text(row.file))
        result.written_bytes = first.written_bytes
        if side.name == OURS:
            self._our_answers[row.key] = first.answer
        elif first.answer is not None and row.key in self._our_answers:
            result.agrees = agree(self._our_answers[row.key], first.answer)


class _Plugin:
    def __init__(self, session: Session) -> None:
        self._session = session

    @pytest.fixture
    def session(self) -> Session:
        """Not a parameter: those are saved with each result, and this one holds every answer."""
        return self._session

    def pytest_generate_tests(self, metafunc) -> None:
        cases = [
            pytest.param(row, side, id=f"{row.key}, {side.name}")
            for row in self._session.rows
            for side in (Peer(OURS, row.ours), *row.peers)
        ]
        metafunc.parametrize(("row", "side"), cases)
