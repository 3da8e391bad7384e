"""How many times as fast as each peer fastlog is, beside the target."""

from __future__ import annotations

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from .report import Comparison, times

_MET, _MISSED, _INK = "#3b7dbf", "#e08a3c", "#333333"


def draw(comparisons: list[Comparison], caption: str, path: Path) -> None:
    figure = Figure(figsize=(10, 1.5 + 0.3 * len(comparisons)), layout="constrained")
    axes = figure.subplots()
    for met, colour, label in ((True, _MET, "target met"), (False, _MISSED, "target missed")):
        if bars := {line: each.ratio - 1 for line, each in enumerate(comparisons) if each.met == met}:
            axes.barh(list(bars), list(bars.values()), left=1, height=0.62, color=colour, label=label)
    lines = range(len(comparisons))
    targets = [each.peer.target for each in comparisons]
    axes.scatter(targets, lines, marker="|", s=220, color=_INK, label="target", zorder=3)
    for line, each in enumerate(comparisons):
        end = max(each.ratio, each.peer.target, 1)
        axes.annotate(times(each.ratio), (end, line), (6, 0), textcoords="offset points", va="center", size=9)

    ends = [1, *targets, *(each.ratio for each in comparisons)]
    axes.set(xscale="log", xlim=(min(ends) / 1.3, max(ends) * 2), ylim=(len(comparisons) - 0.4, -0.6))
    axes.axvline(1, color=_INK, linewidth=0.8)
    axes.xaxis.set_major_formatter(lambda ratio, _: times(ratio))
    axes.set_yticks(lines, [f"{each.row.work}  vs  {each.peer.name}" for each in comparisons], size=9)
    axes.tick_params(axis="y", length=0)
    axes.tick_params(axis="x", which="minor", labelbottom=False)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.suptitle("The peer's time divided by fastlog's")
    figure.legend(loc="outside lower center", ncols=3, frameon=False, title=caption, title_fontsize=9)
    with rc_context({"svg.hashsalt": "fastlog"}):
        figure.savefig(path, metadata={"Date": None})
