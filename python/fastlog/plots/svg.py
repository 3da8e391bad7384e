"""Charts for the page, which styles them. They need no matplotlib."""

from __future__ import annotations

from html import escape

from fastlog.display.words import cut, number
from fastlog.plots.charts import Bars, scale

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fastlog.plots.charts import Chart, Columns, Series

MOST_COLUMNS = 100

_HEIGHT, _ROW = 230, 26
_TOP, _BOTTOM = 8, 22
_CHARACTER = 7


def figure(chart: Chart, width: int = 540) -> str:
    """A heading, the picture and its legend."""
    height = _TOP + _ROW * len(chart.labels) + _BOTTOM if isinstance(chart, Bars) else _HEIGHT
    shapes = "".join(_bars(chart, width, height) if isinstance(chart, Bars) else _columns(chart, width))
    keys = "".join(
        f'<span class="key"><i style="background:{series.colour[1]}"></i>'
        f"{escape(cut(series.name, 40))}</span>"
        for series in chart.series
    )
    return (
        f'<h2>{escape(chart.title)}</h2><p class="note">{escape(chart.note)}</p>'
        f'<svg viewBox="0 0 {width} {height}" role="img" aria-label="{escape(chart.title)}">{shapes}</svg>'
    ) + (f'<p class="note">{keys}</p>' if len(chart.series) > 1 else "")


def _columns(chart: Columns, width: int) -> Iterator[str]:
    levels = scale(max(chart.totals()))
    left, floor = 8 + _CHARACTER * max(len(name) for _, name in levels), _HEIGHT - _BOTTOM
    per_unit, pitch = (floor - _TOP) / levels[-1][0], (width - left - 16) / len(chart.labels)
    for value, name in levels:
        y = floor - value * per_unit
        yield _line(left, y, width - 16, y) + _text(left - 6, y + 4, name, "end")
    for place, name in chart.ticks(width // 75):
        x = left + place * pitch
        yield _line(x, floor, x, floor + 5) + _text(x, floor + 18, name, "middle")
    for column, name in enumerate(chart.labels):
        y = float(floor)
        for series in chart.series:
            if value := series.values[column]:
                y -= value * per_unit
                tip = f"{name}\n{series.name}: {number(value)}"
                yield _box(left + (column + 0.06) * pitch, y, pitch * 0.88, value * per_unit, series, tip)


def _bars(chart: Bars, width: int, height: int) -> Iterator[str]:
    left = 8 + _CHARACTER * max(map(len, chart.labels))
    right, floor = width - 8 - _CHARACTER * max(map(len, chart.captions)), height - _BOTTOM
    per_unit = (right - left) / (chart.reach() or 1)
    for value, name in scale(chart.reach(), 4):
        if value <= chart.reach():
            x = left + value * per_unit
            yield _line(x, _TOP, x, floor) + _text(x, floor + 16, name + chart.unit, "middle")
    for row, (name, caption) in enumerate(zip(chart.labels, chart.captions)):
        y = _TOP + row * _ROW
        yield _text(left - 6, y + 17, name, "end") + _text(right + 8, y + 17, caption, "start")
        for series in reversed(chart.series):
            tip = f"{series.name}: {number(series.values[row])}{chart.unit}"
            yield _box(left, y + 4, max(series.values[row], 0) * per_unit, _ROW - 8, series, tip)
    if chart.mark is not None:
        x = left + chart.mark * per_unit
        yield _line(x, _TOP, x, floor, ' class="mark"')


def _line(x1: float, y1: float, x2: float, y2: float, kind: str = "") -> str:
    return f'<line x1="{x1:.1f}" y1="{y1:.1f}" x2="{x2:.1f}" y2="{y2:.1f}"{kind}/>'


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _box(x: float, y: float, width: float, height: float, series: Series, tip: str) -> str:
    return (
        f'<rect x="{x:.1f}" y="{y:.2f}" width="{width:.1f}" height="{height:.2f}" fill="{series.colour[1]}">'
        f"<title>{escape(cut(tip, 200))}</title></rect>"
    )
