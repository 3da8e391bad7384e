"""The two shapes of chart that every way of drawing knows."""

from __future__ import annotations

import math

from fastlog._record import Record
from fastlog.display import words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Union

    Chart = Union["Columns", "Bars"]
    Ticks = list[tuple[float, str]]


class Series(Record):
    name: str
    colour: tuple[int, str]
    values: list[float]


class Columns(Record):
    """Periods or bins side by side, with the series stacked in each.

    `ticks` gives no more than so many labels for the axis, each at a distance in columns from the left.
    """

    title: str
    note: str
    labels: list[str]
    series: list[Series]
    ticks: Callable[[int], Ticks]

    def totals(self) -> list[float]:
        return [*map(sum, zip(*(series.values for series in self.series)))]


class Bars(Record):
    """A row for each label, in which each series is drawn over the longer ones that follow it.

    `mark` is a value at which to draw a line, `unit` follows the numbers on the axis, and each of the
    `captions` stands beside its row.
    """

    title: str
    note: str
    labels: list[str]
    series: list[Series]
    captions: list[str]
    mark: float | None
    unit: str

    def reach(self) -> float:
        return max(self.mark or 0, *self.series[-1].values)


def scale(greatest: float, most: int = 6) -> Ticks:
    """Round values from 0 up to `greatest` or just beyond, in no more than so many steps."""
    step = words.round_up((greatest or 1) / most)
    if greatest >= 1 and greatest == int(greatest):
        step = max(step, 1)
    steps = max(math.ceil(greatest / step - 1e-9), 1)
    return [(step * count, words.number(step * count)) for count in range(steps + 1)]


def thinned(ticks: Ticks, most: int) -> Ticks:
    return ticks[:: max(math.ceil(len(ticks) / most), 1)]
