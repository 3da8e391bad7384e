"""Charts in characters. Without colour, the series differ in texture."""

from __future__ import annotations

from itertools import accumulate, groupby

from fastlog.display.style import bar
from fastlog.display.words import cut, number, pad, width
from fastlog.plots.charts import Bars, Columns, scale

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from fastlog.display.style import Style
    from fastlog.plots.charts import Chart, Series, Ticks

    # A character, and the place of the series that it belongs to.
    Cell = tuple[str, "int | None"]

_TEXTURES = "█▒░#+:"
_EIGHTHS = "".join(bar(eighths / 8) for eighths in range(1, 8))
_HEIGHT = 12
_AXIS_ROOM = 10
_WIDEST = 140


def most_columns(style: Style) -> int:
    return min(style.width, _WIDEST) - _AXIS_ROOM


def render(chart: Chart, style: Style, as_rows: bool = False) -> str:
    """Columns become rows, each with its number, if asked or if there are too many."""
    canvas = _Canvas(chart.series, style)
    if isinstance(chart, Bars):
        body = _bars(chart, canvas)
    elif as_rows or len(chart.labels) > most_columns(style):
        body = _rows(chart, canvas)
    else:
        body = _columns(chart, canvas)
    lines = [style.bold(chart.title), style.dim(chart.note), "", *body]
    if len(chart.series) > 1:
        lines += ["", *canvas.legend()]
    return "\n".join(line.rstrip() for line in lines)


class _Canvas:
    def __init__(self, series: list[Series], style: Style) -> None:
        self.series, self.style, self.width = series, style, min(style.width, _WIDEST)
        # Parts of cells exist only as solid blocks.
        self.is_solid = style.colour or len(series) == 1

    def block(self, place: int) -> Cell:
        return "█" if self.is_solid else _TEXTURES[place], place

    def text(self, cells: Iterable[Cell]) -> str:
        runs = (
            (place, "".join(char for char, _ in run)) for place, run in groupby(cells, lambda cell: cell[1])
        )
        return "".join(
            text if place is None else self.style.paint(text, self.series[place].colour)
            for place, text in runs
        )

    def stack(self, ends: list[float], parts: str) -> list[Cell]:
        """Each cell goes to the series that covers most of it. `parts` are 1 to 7 eighths of a cell."""
        cells, spans = [], [*zip([0.0, *ends], ends)]
        eighths = max(round(ends[-1] * 8), 1) if ends[-1] > 0 else 0
        for cell in range((eighths + 7) // 8):
            cover = [min(end, cell + 1) - max(start, cell) for start, end in spans]
            place, filled = cover.index(max(cover)), eighths - 8 * cell
            if filled >= 8 or (filled >= 4 and place and not self.is_solid):
                cells.append(self.block(place))
            elif self.is_solid or place == 0 or cell == 0:
                cells.append((parts[filled - 1], place))
        return cells

    def legend(self) -> Iterator[str]:
        names = [cut(series.name, 30) for series in self.series]
        line, used = "", 0
        for place, name in enumerate(names):
            if used and used + width(name) + 3 > self.width:
                yield line
                line, used = "", 0
            line, used = f"{line}{self.text([self.block(place)] * 2)} {name}   ", used + width(name) + 6
        yield line


def _columns(chart: Columns, canvas: _Canvas) -> Iterator[str]:
    levels = scale(max(chart.totals()))
    rows_per_level = max(round(_HEIGHT / (len(levels) - 1)), 1)
    height, margin = rows_per_level * (len(levels) - 1), max(len(name) for _, name in levels)
    pitch = min(max((canvas.width - margin - 2) // len(chart.labels), 1), 8)
    thickness = pitch - 1 if pitch > 2 else pitch
    stacks = [
        canvas.stack([total * height / levels[-1][0] for total in accumulate(values)], "▁▂▃▄▅▆▇")
        for values in zip(*(series.values for series in chart.series))
    ]
    for row in reversed(range(height)):
        level, between = divmod(row + 1, rows_per_level)
        cells: list[Cell] = []
        for stack in stacks:
            cells += [stack[row] if row < len(stack) else (" ", None)] * thickness + [(" ", None)] * (
                pitch - thickness
            )
        axis = f"{'':>{margin}} │" if between else f"{levels[level][1]:>{margin}} ┤"
        yield canvas.style.dim(axis) + canvas.text(cells)
    length = pitch * len(stacks)
    ticks = [(place * pitch, name) for place, name in chart.ticks(max(length // 9, 1))]
    rule, names = _axis(ticks, length, canvas.width - margin - 2)
    yield canvas.style.dim(f"{'0':>{margin}} └{rule}")
    yield canvas.style.dim(" " * (margin + 2) + names)


def _axis(ticks: Ticks, length: int, room: int) -> tuple[str, str]:
    """A rule, and under it the labels that fit, each beginning at its tick."""
    rule, names = ["─"] * length, ""
    for place, name in ticks:
        at = min(int(place), length - 1)
        if (not names or at > len(names)) and at + len(name) <= room:
            rule[at], names = "┬", names.ljust(at) + name
    return "".join(rule), names


def _rows(chart: Columns, canvas: _Canvas) -> Iterator[str]:
    totals = chart.totals()
    numbers = [*map(number, totals)]
    margins = max(map(len, chart.labels)), max(map(len, numbers))
    per_unit = max(canvas.width - sum(margins) - 4, 10) / (max(totals) or 1)
    for name, total, *values in zip(chart.labels, numbers, *(series.values for series in chart.series)):
        cells = canvas.stack([end * per_unit for end in accumulate(values)], _EIGHTHS)
        yield f"{name:>{margins[0]}}  {total:>{margins[1]}}  {canvas.text(cells)}"


def _bars(chart: Bars, canvas: _Canvas) -> Iterator[str]:
    names = [cut(name, canvas.width // 3) for name in chart.labels]
    margin, beside = max(map(width, names)), max(map(len, chart.captions))
    length = max(canvas.width - margin - beside - 5, 10)
    per_unit = length / (chart.reach() or 1)
    for name, caption, *values in zip(names, chart.captions, *(series.values for series in chart.series)):
        cells = canvas.stack([value * per_unit for value in values], _EIGHTHS)
        if chart.mark is None:
            yield f"{pad(name, margin, '>')}  {caption:>{beside}}  {canvas.text(cells)}"
            continue
        cells += [(" ", None)] * (length + 1 - len(cells))
        cells[int(chart.mark * per_unit)] = "│", None
        yield f"{pad(name, margin, '>')}  {canvas.text(cells)}  {caption}"
    if chart.mark is not None:
        ticks = [(value * per_unit, name + chart.unit) for value, name in scale(chart.reach(), 4)]
        ticks = [tick for tick in ticks if tick[0] < length + 1]
        yield from (
            " " * (margin + 2) + canvas.style.dim(line) for line in _axis(ticks, length + 1, canvas.width)
        )
