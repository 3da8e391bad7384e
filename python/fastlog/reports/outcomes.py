"""How jobs ended and what they used.

The engine adds up the jobs that are alike, and the products are taken here, once for each kind of job.
"""

from __future__ import annotations

import math
from collections import Counter, namedtuple

from fastlog._sections import Section
from fastlog.reports.model import Usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from fastlog._sections import Answer

Tally = namedtuple("Tally", "status exit_code signal cpus gpus unmeasured jobs short wall wasted busy")


def section(by: list[str]) -> Section:
    return Section(
        *by,
        *("status", "exit_code", "signal", "cpus", "gpus", "cpu_efficiency =?= undefined"),
        jobs="count()",
        short="sum(last_wall_time < 60)",
        wall_time="sum(wall_time)",
        wasted_time="sum(wasted_time)",
        busy_time="sum(cpu_efficiency * wall_time)",
    )


def tallies(answer: Answer) -> list[Tally]:
    return [Tally._make(cells[-len(Tally._fields) :]) for cells in answer.tuples()]


def count(tallies: list[Tally], key: str) -> dict[Any, int]:
    """The jobs with each value of one key, commonest first."""
    counts: Counter[Any] = Counter()
    for tally in tallies:
        if (value := getattr(tally, key)) is not None:
            counts[value] += tally.jobs
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))


def usage(tallies: list[Tally]) -> Usage:
    def hours(terms: list[tuple[float | None, float | None]]) -> float | None:
        known = [seconds * units for seconds, units in terms if seconds is not None and units is not None]
        return finite(sum(known) / 3600) if known else None

    # A job that does not say otherwise has one core.
    cores = [(tally, 1 if tally.cpus is None else tally.cpus) for tally in tallies]
    busy = hours([(tally.busy, cpus) for tally, cpus in cores])
    measured = hours([(tally.wall, cpus) for tally, cpus in cores if not tally.unmeasured])
    return Usage(
        core_hours=hours([(tally.wall, cpus) for tally, cpus in cores]),
        wasted_core_hours=hours([(tally.wasted, cpus) for tally, cpus in cores]),
        gpu_hours=hours([(tally.wall, tally.gpus) for tally in tallies]),
        cpu_efficiency=finite(busy / measured) if busy is not None and measured else None,
    )


def finite(value: float | None) -> float | None:
    """JSON has no infinity."""
    return value if value is not None and math.isfinite(value) else None
