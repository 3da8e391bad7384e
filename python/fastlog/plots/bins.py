"""Numbers counted into bins with round edges."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left
from itertools import accumulate

from fastlog.display import words
from fastlog.display.style import BLUE
from fastlog.plots.charts import Columns, Series, thinned

_MOST_BINS = 24
# Even bins would put most values in the first when the greatest is this many times the median.
_LONG_TAIL = 25


def histogram(
    title: str, note: str, noun: str, values: list[float], counts: list[int], log: bool | None
) -> Columns:
    """`values` ascend, and `counts` say how often each occurs. A bin includes its lower edge."""
    before = array("q", accumulate(counts, initial=0))
    median = values[bisect_left(before, before[-1] / 2) - 1]
    if log is None:
        log = values[0] >= 0 and values[-1] > _LONG_TAIL * median
    log = log and values[-1] > 0
    edges = _growing(values) if log else _even(values[0], values[-1])
    totals = [before[bisect_left(values, edge)] for edge in edges[:-1]] + [before[-1]]
    names = [f"{edge:,.15g}" for edge in edges]
    return Columns(
        title=title,
        note=f"{note}; the bins grow wider" if log else note,
        labels=[f"{low} to {high}" for low, high in zip(names, names[1:])],
        series=[Series(name=f"{noun}s", colour=BLUE, values=[b - a for a, b in zip(totals, totals[1:])])],
        ticks=lambda most: thinned([*enumerate(names)], most),
    )


def _even(least: float, greatest: float) -> list[float]:
    step = words.round_up(max(greatest / _MOST_BINS - least / _MOST_BINS, abs(greatest) * 1e-12, 1e-300))
    first, last = (math.floor(round(value / step, 9)) for value in (least, greatest))
    edges = [_rounded(step * count) for count in range(first, last + 2)]
    return [_rounded(step * (first - 1)), *edges] if edges[0] > least else edges


def _growing(values: list[float]) -> list[float]:
    """Steps of 1, 2 and 5 over the highest eight powers of ten, after one bin for all that is smaller."""
    least = max(values[bisect_left(values, math.ulp(0))], values[-1] / 1e8, 1e-300)
    powers = range(math.floor(math.log10(least)), math.floor(math.log10(max(values[-1], least))) + 2)
    edges = [float(f"{step}e{power}") for power in powers for step in (1, 2, 5)]
    kept = [edge for edge, after in zip(edges, edges[1:]) if after > least]
    kept = kept[: sum(edge <= values[-1] for edge in kept) + 1]
    return [min(values[0], 0), *kept] if values[0] < kept[0] else kept


def _rounded(edge: float) -> float:
    """Three steps of 0.1 must make the 0.3 that a file holds."""
    return float(f"{edge:.15g}")
