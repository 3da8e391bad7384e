"""Usage as one HTML page that needs nothing else."""

from __future__ import annotations

import math
from html import escape

from fastlog import _core, _output, _plan
from fastlog.display.style import BLUE
from fastlog.display.words import counted, cut, label, number
from fastlog.plots import kinds, svg
from fastlog.plots.charts import Bars, Series, thinned
from fastlog.plots.periods import Axis
from fastlog.reports import page
from fastlog.reports.layout import Block

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from fastlog._sections import Row
    from fastlog.plots.charts import Chart

_MOST_BARS = 12
_WIDE_CHART = 1100
# Each figure's heading, and how it is written.
_FIGURES = {
    "jobs": ("jobs", ",d"),
    "core_hours": ("core hours", ",.1f"),
    "cpu_hours": ("CPU hours", ",.1f"),
    "gpu_hours": ("GPU hours", ",.1f"),
    "memory_gb_hours": ("memory GB hours", ",.1f"),
    "wasted_core_hours": ("wasted core hours", ",.1f"),
    "cost": ("cost", ",.2f"),
    "utilisation": ("utilisation", ".1%"),
}
# A job may be in several rows, and shares of different periods do not add up.
_NOT_ADDED = ("jobs", "utilisation")


def write(path: str, query: _core.Query, plan: _plan.Plan) -> None:
    """`query` is that of `plan`, whose last step is the usage. Once it has run, it reads no file again."""
    rows = [row for batch in query.rows() for row in batch]
    damage, notices = query.notices()
    notices = [*filter(None, [damage]), *notices, *map(_plan.describe, query.failures())]
    text = _render(
        rows, plan, notices, query.time_columns([name for name, _ in plan["steps"][-1][1]["keys"]])
    )
    with _output.replacing(path, query) as file:
        file.write(text.encode(errors="replace"))


def _render(rows: list[Row], plan: _plan.Plan, notices: list[str], time_keys: list[str]) -> str:
    step, clock = plan["steps"][-1][1], _core.Clock(plan["tz"])
    keys = [name for name, _ in step["keys"]]
    for row in rows:
        row.update(
            {key: clock.format(row[key], "%F %T") for key in time_keys if isinstance(row[key], (int, float))}
        )
    cards = [page.card(_totals(rows, step) if rows else "<p>No job ran in this time.</p>", wide=True)]
    if notices:
        items = "".join(f"<li>{escape(label(notice))}.</li>" for notice in notices)
        cards.append(page.card(f"<h2>Notes</h2><ul>{items}</ul>", wide=True))
    if chart := _over_time(rows, keys, step["per"], clock) if step["per"] else _by_key(rows, keys):
        cards.append(page.card(svg.figure(chart, _WIDE_CHART), wide=True))
    if rows:
        names = keys if keys and not step["per"] else ["period", *keys]
        cards.append(page.card(page.of_block(_table(rows, names), "ledger"), wide=True))
    periods = [row["period"] for row in rows if row["period"]]
    title = "Usage"
    if periods:
        weeks = "weeks from " if step["per"] == "week" else ""
        title += f", {weeks}{' to '.join(dict.fromkeys([periods[0], periods[-1]]))}"
    bounds = {name: step[name] and clock.format(step[name], "%F %H:%M %Z") for name in ("since", "until")}
    zone = f"; periods in {label(plan['tz'])} time" if plan["tz"] else ""
    return page.document(title, page.provenance({**plan, **bounds}) + zone, "\n".join(cards))


def _total(rows: list[Row], name: str) -> float | None:
    known = [row[name] for row in rows if row.get(name) is not None]
    return math.fsum(known) if known else None


def _totals(rows: list[Row], step: dict[str, Any]) -> str:
    totals = {name: _total(rows, name) for name in _FIGURES if name not in _NOT_ADDED}
    tiles = "".join(
        f'<span class="total"><b>{escape(_written(name, total))}</b>{_FIGURES[name][0]}</span>'
        for name, total in totals.items()
        if total or (total is not None and name in ("core_hours", "cost"))
    )
    terms = [f"{rate:,.10g} per {_FIGURES[name][0].removesuffix('s')}" for name, rate in step["rates"]]
    terms += [f"a capacity of {step['capacity']:,.10g} cores"] if step["capacity"] else []
    return tiles + (f'<p class="note">At {", ".join(terms)}.</p>' if terms else "")


def _written(name: str, value: float | None) -> str:
    """Some use is never rounded down to none."""
    if value is None:
        return "-"
    text = f"{value:{_FIGURES[name][1]}}"
    return "<0.1" if value and text == "0.0" else text


def _table(rows: list[Row], names: list[str]) -> Block:
    figures = [name for name in _FIGURES if any(row.get(name) is not None for row in rows)]

    def cells(row: Row) -> list[str]:
        return [_written(name, row[name]) for name in figures]

    body = [[*(label(row[name]) for name in names), *cells(row)] for row in rows]
    totals = cells({name: None if name in _NOT_ADDED else _total(rows, name) for name in figures})
    body.append(["Total", *[""] * (len(names) - 1), *("" if cell == "-" else cell for cell in totals)])
    header = [*map(label, names), *(_FIGURES[name][0] for name in figures)]
    return Block(f"By {', '.join(header[: len(names)])}", body, "<" * len(names) + ">" * len(figures), header)


def _over_time(rows: list[Row], keys: list[str], per: str, clock: _core.Clock) -> Chart | None:
    rows = [row for row in rows if row["period"] and row["core_hours"]]
    if not rows:
        return None
    first, last = (int(clock.instant(row["period"])) for row in (rows[0], rows[-1]))
    axis = Axis(clock, first, last, per, svg.MOST_COLUMNS, 1)
    places = {period: place for place, period in enumerate(axis.labels())}
    hours: dict[str, list[float]] = {}
    for row in rows:
        name = label(row[keys[0]]) if keys else "core hours"
        if name not in hours:
            hours[name] = [0.0] * len(places)
        hours[name][places[row["period"]]] += row["core_hours"]
    chart = kinds.stacked_core_hours([*hours.items()], keys[0] if keys else "", axis)
    # Each bar has its period under its middle, as the table names it.
    chart.ticks = lambda most: thinned([(place + 0.5, period) for period, place in places.items()], most - 2)
    return chart


def _by_key(rows: list[Row], keys: list[str]) -> Chart | None:
    hours = [
        (cut(", ".join(label(row[key]) for key in keys or ["period"]), 40), row["core_hours"])
        for row in rows
        if row["core_hours"]
    ]
    if not hours:
        return None
    hours.sort(key=lambda bar: -bar[1])
    if len(hours) > _MOST_BARS:
        others = hours[_MOST_BARS - 1 :]
        hours[_MOST_BARS - 1 :] = [(counted(len(others), "other"), sum(value for _, value in others))]
    return Bars(
        title=f"Core hours by {', '.join(map(label, keys))}" if keys else "Core hours",
        note=counted(sum(value for _, value in hours), "core hour"),
        labels=[name for name, _ in hours],
        series=[Series(name="core hours", colour=BLUE, values=[value for _, value in hours])],
        captions=[number(value) for _, value in hours],
        mark=None,
        unit="",
    )
