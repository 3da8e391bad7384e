"""A time axis in local time, where a day may have 23 or 25 hours."""

from __future__ import annotations

from bisect import bisect_right

from fastlog.display.words import number
from fastlog.errors import LimitError
from fastlog.plots.charts import thinned

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog._core import Clock
    from fastlog.plots.charts import Ticks

HOUR, DAY = 3600, 86400
# With their usual lengths.
PERIODS = {
    "second": 1,
    "5 seconds": 5,
    "15 seconds": 15,
    "minute": 60,
    "5 minutes": 300,
    "15 minutes": 900,
    "hour": HOUR,
    "3 hours": 3 * HOUR,
    "6 hours": 6 * HOUR,
    "day": DAY,
    "week": 7 * DAY,
    "month": 30 * DAY,
}
MOST_PERIODS = 100_000


class Axis:
    """The periods from the one that holds `first` to the one that holds `last`, empty or not.

    Unless `period` is given, they are the shortest, down to `finest` seconds, of which `most` are enough.
    """

    def __init__(
        self, clock: Clock, first: int, last: int, period: str | None, most: int, finest: int
    ) -> None:
        fitting = (
            name for name, length in PERIODS.items() if length >= max(finest, (last - first) / (most - 2))
        )
        self.period = period or next(fitting, "month")
        self._clock, self._length = clock, PERIODS[self.period]
        if (last - first) / self._length > MOST_PERIODS:
            raise LimitError(
                f"the plot would have more than {number(MOST_PERIODS)} {self.period}s; "
                "choose a longer --per, or narrow it with --since and --until"
            )
        self.edges = self._edges(self.period, first, last)

    def _edges(self, period: str, first: int, last: int) -> list[int]:
        length = PERIODS[period]
        if length < HOUR:
            return [*range(first - first % length, last + length + 1, length)]
        if period.endswith("hours"):
            hours = self._edges("hour", first - 2 * length, last + 2 * length)
            edges = [edge for edge in hours if int(self._clock.format(edge, "%H")) * HOUR % length == 0]
            return edges[bisect_right(edges, first) - 1 : bisect_right(edges, last) + 1]
        edges = [self._clock.start(period, first)]
        while edges[-1] <= last:
            probe = edges[-1] + length
            while (start := self._clock.start(period, probe)) <= edges[-1]:
                probe += length // 4
            edges.append(start)
        return edges

    def labels(self) -> list[str]:
        """Hours carry their zone, which tells apart the two that a night in autumn has of one name."""
        clock = " %H:%M:%S" if self._length < 60 else " %H:%M %Z" if self._length < DAY else ""
        pattern = "%Y-%m" if self.period == "month" else f"%Y-%m-%d{clock}"
        return [self._clock.format(edge, pattern) for edge in self.edges[:-1]]

    def span(self) -> str:
        first, last = (self._clock.format(time, "%Y-%m-%d") for time in (self.edges[0], self.edges[-1] - 1))
        zones = dict.fromkeys(self._clock.format(time, "%Z") for time in (self.edges[0], self.edges[-1] - 1))
        return f"{first if first == last else f'{first} to {last}'}, {'/'.join(zones)}"

    def ticks(self, most: int) -> Ticks:
        """At the starts of the longest period of which there are a few."""
        first, last = self.edges[0], self.edges[-1]
        longer = [name for name, length in PERIODS.items() if self._length <= length <= (last - first) / 3]
        period = next((name for name in longer if (last - first) / PERIODS[name] <= most), None)
        period = period or (longer[-1] if longer else self.period)
        times = [time for time in self._edges(period, first, last) if first <= time < last]
        return thinned([(self._place(time), self._tick(time, period)) for time in times], most)

    def _place(self, time: int) -> float:
        column = bisect_right(self.edges, time) - 1
        return column + (time - self.edges[column]) / (self.edges[column + 1] - self.edges[column])

    def _tick(self, time: int, period: str) -> str:
        if period == "month":
            return self._clock.format(time, "%b %Y")
        if self._clock.start("day", time) == time:
            return self._clock.format(time, "%b %-d")
        return self._clock.format(time, "%H:%M:%S" if PERIODS[period] < 60 else "%H:%M")
