"""Charts as PNG or SVG files, through matplotlib."""

from __future__ import annotations

import io
import warnings
from operator import add

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from fastlog.display.words import cut
from fastlog.plots.charts import Bars, scale

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, BinaryIO

    from matplotlib.axes import Axes

    from fastlog.plots.charts import Chart, Columns

MOST_COLUMNS = 170

_INK, _FAINT, _RULE = "#1c2430", "#5f6b7a", "#e2e6eb"
_SETTINGS: dict[Any, Any] = {
    # Labels come from users' files, in which a `$` is a dollar sign.
    "text.parse_math": False,
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "fastlog",
    "font.size": 10,
    "text.color": _INK,
    "xtick.color": _FAINT,
    "ytick.color": _FAINT,
    "grid.color": _RULE,
    "axes.edgecolor": _FAINT,
    "axes.axisbelow": True,
    **{f"axes.spines.{side}": False for side in ("left", "right", "top")},
}


class Picture(Figure):
    """A figure that a notebook shows even if pyplot has not been imported."""

    def _repr_png_(self) -> bytes:
        _save(self, file := io.BytesIO(), "png")
        return file.getvalue()


def write(chart: Chart, file: BinaryIO, format: str) -> None:
    _save(figure(chart), file, format)


def _save(picture: Figure, file: BinaryIO, format: str) -> None:
    with rc_context(_SETTINGS), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        picture.savefig(file, format=format, metadata={"Date": None} if format == "svg" else None)


def figure(chart: Chart) -> Figure:
    with rc_context(_SETTINGS):
        height = 2 + 0.32 * len(chart.labels) if isinstance(chart, Bars) else 4.5
        picture = Picture(figsize=(9, height), dpi=150, layout=ConstrainedLayoutEngine(h_pad=0.12, w_pad=0.2))
        axes = picture.add_subplot()
        shapes = _bars(chart, axes) if isinstance(chart, Bars) else _columns(chart, axes)
        axes.set_title(cut(chart.title, 70), loc="left", fontsize=13, fontweight="bold", pad=26)
        axes.annotate(chart.note, (0, 1), (0, 10), "axes fraction", "offset points", color=_FAINT)
        axes.tick_params(axis="y", length=0)
        if len(chart.series) > 1:
            names = [cut(series.name, 24) for series in chart.series]
            across = len(names) if sum(map(len, names)) < 70 else 3
            # Before 3.10, matplotlib leaves out a label that begins with an underscore.
            blanks = [" "] * len(names)
            legend = picture.legend(
                shapes, blanks, loc="outside lower center", ncols=across, frameon=False, handlelength=1
            )
            for label, name in zip(legend.get_texts(), names):
                label.set_text(name)
    return picture


def _columns(chart: Columns, axes: Axes) -> list[Any]:
    shapes: list[Any] = []
    count, floor = len(chart.labels), [0.0] * len(chart.labels)
    for series in chart.series:
        top, colour = [*map(add, floor, series.values)], series.colour[1]
        if count <= MOST_COLUMNS:
            middles = [column + 0.5 for column in range(count)]
            shapes.append(axes.bar(middles, series.values, 0.88, floor, color=colour, linewidth=0))
        else:
            shapes.append(axes.stairs(top, range(count + 1), baseline=floor, fill=True, color=colour))
        floor = top
    levels, ticks = scale(max(floor)), chart.ticks(12)
    axes.set_yticks([value for value, _ in levels], [name for _, name in levels])
    axes.set_xticks([place for place, _ in ticks], [name for _, name in ticks])
    axes.set(xlim=(0, count), ylim=(0, levels[-1][0]))
    axes.grid(axis="y")
    return shapes


def _bars(chart: Bars, axes: Axes) -> list[Any]:
    rows, levels = range(len(chart.labels)), scale(chart.reach())
    shapes = [
        axes.barh(rows, series.values, 0.7, color=series.colour[1]) for series in reversed(chart.series)
    ]
    axes.set_yticks(rows, [cut(name, 40) for name in chart.labels], color=_INK)
    axes.set_xticks([value for value, _ in levels], [name + chart.unit for _, name in levels])
    axes.set(xlim=(0, (chart.reach() or 1) * 1.01), ylim=(len(rows) - 0.4, -0.6))
    for row, caption in zip(rows, chart.captions):
        axes.annotate(
            caption, (1, row), (8, 0), axes.get_yaxis_transform(), "offset points", va="center", color=_FAINT
        )
    if chart.mark is not None:
        axes.axvline(chart.mark, color=_INK, linestyle="--", linewidth=1)
    axes.grid(axis="x")
    return shapes[::-1]
