"""How jobs ended, and what their runs used."""

from __future__ import annotations

import math
from collections import Counter

from fastlog._sections import Section
from fastlog.reports.model import Usage

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from fastlog._sections import Answers, Row

_STATUSES = ("succeeded", "failed", "removed", "running", "suspended", "idle", "held")
_MOST_CODES = 256

_KEYS = ("status", "exit_code", "signal")
ENDINGS = Section(*_KEYS, of="jobs", jobs="count()", short="sum(last_wall_time < 60)")
USAGE = {
    name: f"sum({name})"
    for name in ("core_time", "wasted_core_time", "gpu_time", "measured_cpu_time", "measured_core_time")
}


def count(answers: Answers, key: str) -> dict[Any, int]:
    """The jobs with each value of one key, commonest first."""
    *keys, jobs, _ = answers[ENDINGS].columns()
    counts: Counter[Any] = Counter()
    for value, alike in zip(keys[_KEYS.index(key)], jobs):
        if value is not None:
            counts[value] += alike
    return dict(counts.most_common(_MOST_CODES))


def short_jobs(answers: Answers) -> int:
    statuses, *_, short = answers[ENDINGS].columns()
    return sum(jobs or 0 for status, jobs in zip(statuses, short) if status == "succeeded")


def in_order(statuses: dict[str, int]) -> dict[str, int]:
    return {status: statuses[status] for status in (*_STATUSES, *statuses) if status in statuses}


def usage(totals: Row) -> Usage:
    def hours(name: str) -> float | None:
        return None if totals[name] is None else finite(totals[name] / 3600)

    busy, measured = hours("measured_cpu_time"), hours("measured_core_time")
    return Usage(
        core_hours=hours("core_time"),
        wasted_core_hours=hours("wasted_core_time"),
        gpu_hours=hours("gpu_time"),
        cpu_efficiency=finite(busy / measured) if busy is not None and measured else None,
    )


def finite(value: float | None) -> float | None:
    """JSON has no infinity."""
    return value if value is not None and math.isfinite(value) else None
