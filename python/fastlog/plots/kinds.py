"""What each plot asks of the engine, and the chart that the answers make."""

from __future__ import annotations

import math
from array import array
from bisect import bisect_left
from operator import sub

from fastlog import _core
from fastlog._sections import Section
from fastlog.display.style import BLUE, MIST, OF_STATUS, PALETTE, SKY
from fastlog.display.words import counted, label, number, percent, size
from fastlog.plots import bins
from fastlog.plots.charts import Bars, Columns, Series
from fastlog.plots.periods import Axis

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog._sections import Answers, Row
    from fastlog.plots.charts import Chart

# Where the runs' own times are not recorded, the last run ends with the job and the others begin with it.
_ESTIMATED_RUNS = """(start_time + wall_time =?= undefined ? {}
    : end_time + last_wall_time =?= undefined || last_wall_time >= wall_time
    ? {start_time, start_time + wall_time}
    : {start_time, start_time + wall_time - last_wall_time, end_time - last_wall_time, end_time})"""
_HAS_LEFT = '(status =?= "succeeded" || status =?= "failed" || status =?= "removed")'


class Plot:
    """`lacking` says why there may be no chart."""

    sections: list[Section]
    lacking: str

    def chart(self, answers: Answers, most_columns: int) -> Chart | None:
        raise NotImplementedError


class OverTime(Plot):
    """A plot of `timeline` aggregates. `since` and `until` bound its axis, and drop no jobs."""

    period: str | None = None
    since: float | None = None
    until: float | None = None

    def _axis(self, answers: Answers, timelines: list[Row], most: int) -> Axis | None:
        timelines = [timeline for timeline in timelines if timeline["time"]]
        if not timelines:
            return None
        first = min(line["time"][0] for line in timelines) if self.since is None else int(self.since)
        last = (
            max(line["time"][-1] for line in timelines) if self.until is None else math.ceil(self.until) - 1
        )
        clock = _core.Clock(answers.tz)
        finest = max(timeline["slot"] for timeline in timelines)
        return Axis(clock, first, last, self.period, most, finest) if first <= last else None


def _steps(timeline: Row, edges: list[int], of_area: bool) -> list[float]:
    """How much a timeline's level, or the area under it, grows in each period."""
    times, levels, areas, totals = timeline["time"], timeline["level"], timeline["area"], []
    for edge in edges:
        at = bisect_left(times, edge) - 1
        totals.append(0 if at < 0 else areas[at] + levels[at] * (edge - times[at]) if of_area else levels[at])
    return [max(step, 0) for step in map(sub, totals[1:], totals)]


def _compact(timeline: Row) -> Row:
    """The same timeline in a quarter of the memory."""
    lists = {
        name: array(kind, timeline[name]) for name, kind in (("time", "q"), ("level", "d"), ("area", "d"))
    }
    return {**timeline, **lists}


def _columns(title: str, note: str, axis: Axis, series: list[Series]) -> Columns:
    return Columns(
        title=title, note=f"{note}, {axis.span()}", labels=axis.labels(), series=series, ticks=axis.ticks
    )


class Starts(OverTime):
    lacking = "no job has a start time"

    def __init__(self) -> None:
        self.sections = [Section(of="jobs", where="start_time > 0", starts="timeline({1, {start_time}})")]

    def chart(self, answers: Answers, most_columns: int) -> Chart | None:
        timeline = answers[self.sections[0]].only()["starts"]
        if not (axis := self._axis(answers, [timeline], most_columns)):
            return None
        jobs = Series(name="jobs", colour=BLUE, values=_steps(timeline, axis.edges, of_area=False))
        return _columns(f"Jobs started per {axis.period}", counted(sum(jobs.values), "job"), axis, [jobs])


class States(OverTime):
    lacking = "no job has a time of submission or a start time"

    def __init__(self) -> None:
        entered = "(submit_time ?: start_time)"
        queued = (
            f"{entered} <= end_time =?= true ? {{{entered}, end_time}} : {_HAS_LEFT} ? {{}} : {{{entered}}}"
        )
        is_running = 'status =?= "running" && start_time > 0 =?= true'
        running = f"running_spans ?: ({is_running} ? {{start_time}} : {_ESTIMATED_RUNS})"
        spans = {"queued": queued, "running": running, "held": "held_spans ?: {}"}
        timelines = {state: f"timeline({{1, {times}}})" for state, times in spans.items()}
        self.sections = [Section(of="jobs", where=f"{entered} > 0", **timelines)]

    def chart(self, answers: Answers, most_columns: int) -> Chart | None:
        row = answers[self.sections[0]].only()
        timelines = [row["queued"], row["running"], row["held"]]
        if not (axis := self._axis(answers, timelines, most_columns)):
            return None
        edges = axis.edges
        if any(row["queued"]["level"][-1:]):
            # Jobs are still in the queue, but nothing is known of them after the input's last moment.
            slot = max(timeline["slot"] for timeline in timelines)
            last = max(time for timeline in timelines for time in timeline["time"][-1:])
            edges = [min(edge, last - last % slot + slot) for edge in edges]
        lengths = [length or 1 for length in map(sub, edges[1:], edges)]
        queued, running, held = (
            [area / length for area, length in zip(_steps(timeline, edges, of_area=True), lengths)]
            for timeline in timelines
        )
        idle = [max(round(jobs - busy - stuck, 9), 0) for jobs, busy, stuck in zip(queued, running, held)]
        means = {"running": running, "idle": idle, "held": held}
        series = [Series(name=state, colour=OF_STATUS[state], values=means[state]) for state in means]
        series = [each for each in series if any(each.values)] or series[:1]
        return _columns("Jobs in the queue", f"mean per {axis.period}", axis, series)


class Usage(OverTime):
    lacking = "no job has run on a core of the pool"

    def __init__(self, by: str) -> None:
        cores = "timeline({span_start, span_end, core_time})"
        self.sections = [Section(by, of="runs", where="core_time > 0", cores=cores)]

    def chart(self, answers: Answers, most_columns: int) -> Chart | None:
        groups = answers[self.sections[0]]
        timelines = [(key, _compact(timeline)) for key, timeline in groups.tuples()]
        if not (axis := self._axis(answers, [timeline for _, timeline in timelines], most_columns)):
            return None
        hours = [
            (label(key), [seconds / 3600 for seconds in _steps(timeline, axis.edges, of_area=True)])
            for key, timeline in timelines
        ]
        return stacked_core_hours(hours, groups.key_names[0], axis)


def stacked_core_hours(hours: list[tuple[str, list[float]]], key_name: str, axis: Axis) -> Columns:
    """From each group's name and its hours in each period. The smallest groups are shown as one."""
    hours = sorted((group for group in hours if any(group[1])), key=lambda group: -sum(group[1])) or hours[:1]
    if len(hours) > len(PALETTE):
        others = [values for _, values in hours[len(PALETTE) - 1 :]]
        hours[len(PALETTE) - 1 :] = [(counted(len(others), "other"), [*map(sum, zip(*others))])]
    series = [
        Series(name=name, colour=colour, values=values) for (name, values), colour in zip(hours, PALETTE)
    ]
    by = f", by {label(key_name)}" if len(series) > 1 else ""
    total = counted(sum(sum(each.values) for each in series), "core hour")
    return _columns(f"Core hours per {axis.period}{by}", total, axis, series)


class Memory(Plot):
    lacking = "no job has both its use of memory and its request"
    # A bar stops here, in percent, so that one runaway job does not flatten the others.
    LONGEST = 200

    def __init__(self) -> None:
        self.sections = [Section(of="jobs", requests="by_request({memory_requested_mb, memory_used_mb})")]

    def chart(self, answers: Answers, most_columns: int) -> Chart | None:
        requests = answers[self.sections[0]].only()["requests"]
        jobs, commonest = requests["jobs"], [(row["requested"], row["used"]) for row in requests["sizes"]]
        # Requests that follow use, as they may after a hold, make many rare sizes.
        common = [request for request in commonest if request[1]["count"] >= jobs / 200] or commonest
        shown = sorted(common, key=lambda request: request[0])
        if not shown:
            return None
        series = [
            Series(
                name=name,
                colour=colour,
                values=[min(100 * used[figure] / amount, self.LONGEST) for amount, used in shown],
            )
            for name, figure, colour in (
                ("median", "median", BLUE),
                ("95% of jobs", "p95", SKY),
                ("max", "max", MIST),
            )
        ]
        note = "by size of request"
        if others := jobs - sum(used["count"] for _, used in shown):
            note += f"; {percent(others / jobs)} of jobs have other sizes"
        return Bars(
            title="Memory used, as a share of the request",
            note=note,
            labels=[size(amount) for amount, _ in shown],
            series=series,
            captions=[f"{counted(used['count'], 'job')}, max {size(used['max'])}" for _, used in shown],
            mark=100,
            unit="%",
        )


class Histogram(Plot):
    MOST_CATEGORIES = 20

    def __init__(self, expression: str, noun: str, log: bool | None) -> None:
        self.sections = [Section(expression, rows="count()")]
        self.lacking = f"no {noun} has a value for {label(expression)}"
        self._noun, self._log = noun, log

    def chart(self, answers: Answers, most_columns: int) -> Chart | None:
        groups = answers[self.sections[0]]
        values, occurrences = groups.columns()
        # Undefined and error come last.
        unknown = 0
        while values and values[-1] is None:
            values.pop()
            unknown += occurrences.pop()
        if not values:
            return None
        title = f"{self._noun.capitalize()}s by {label(groups.key_names[0])}"
        note = counted(sum(occurrences), self._noun)
        if unknown:
            note += f", and {number(unknown)} with no value"
        is_numeric = {*map(type, values)} <= {int, float} and all(map(math.isfinite, values))
        if is_numeric and (len(values) > self.MOST_CATEGORIES or self._log):
            return bins.histogram(title, note, self._noun, values, occurrences, self._log)
        known = [*zip(values, occurrences)]
        if not is_numeric:
            known.sort(key=lambda group: -group[1])
        counts = [
            (label(round(value, 6) if isinstance(value, float) else value), rows) for value, rows in known
        ]
        if len(counts) > self.MOST_CATEGORIES:
            others = counts[self.MOST_CATEGORIES - 1 :]
            counts[self.MOST_CATEGORIES - 1 :] = [
                (counted(len(others), "other"), sum(rows for _, rows in others))
            ]
        return Bars(
            title=title,
            note=note,
            labels=[name for name, _ in counts],
            series=[Series(name=f"{self._noun}s", colour=BLUE, values=[rows for _, rows in counts])],
            captions=[number(rows) for _, rows in counts],
            mark=None,
            unit="",
        )
