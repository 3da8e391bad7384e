"""`fastlog.plot`, and the choice of a plot that it shares with the command."""

from __future__ import annotations

from fastlog import _core, _extras
from fastlog._sections import Answers
from fastlog.errors import FastlogError, QueryError
from fastlog.plots import kinds
from fastlog.reports import inputs
from fastlog.scanning import Scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    from matplotlib.figure import Figure

    from fastlog.plots.charts import Chart

KINDS = {
    "starts": "jobs started per hour or day",
    "states": "jobs idle, running and held over time",
    "usage": "core hours by group over time",
    "memory": "memory used against memory requested",
    "hist": "how often each value of EXPR occurs",
}
#: The kinds that each option is for.
TAKERS = {"per": ("starts", "states", "usage"), "by": ("usage",), "bins": ("hist",), "of": ("hist",)}
CHOICES = {"per": ("hour", "day", "week", "month"), "bins": ("even", "log")}


def plot(
    kind: Literal["starts", "states", "usage", "memory", "hist"],
    paths: inputs.Input,
    *,
    of: str | None = None,
    per: Literal["hour", "day", "week", "month"] | None = None,
    by: str | None = None,
    bins: Literal["even", "log"] | None = None,
    where: inputs.Expressions = None,
    **reading: Any,
) -> Figure:
    """The picture that `fastlog plot` draws, as a matplotlib figure. Reads the files once.

    Args:
        kind: Which plot.
        paths: What `fastlog.scan` takes, or a scan. Only `hist` takes a view other than `jobs`.
        of: For `hist`, the column or expression to count.
        per: The period of a plot over time. The default is the shortest that fits.
        by: For `usage`, the groups. The default is `owner`.
        bins: For `hist`. The default is `log` if the values have a long tail.
        where: Conditions on the rows.
        reading: The options of `fastlog.scan`. In a plot over time, `since` and `until` bound the axis.
    """
    if not isinstance(kind, str) or kind not in KINDS:
        raise QueryError(f"the kind of plot comes first, and is one of {', '.join(KINDS)}")
    options: dict[str, str | None] = {"of": of, "per": per, "by": by, "bins": bins}
    for name, value in options.items():
        if value is not None and kind not in TAKERS[name]:
            raise QueryError(f"{name} is only for {', '.join(TAKERS[name])}")
        if value is not None and value not in CHOICES.get(name, [value]):
            raise QueryError(f"{name} is one of {', '.join(CHOICES[name])}")
    if kind == "hist" and of is None:
        raise QueryError('hist needs an expression: plot("hist", paths, of="wall_time")')
    rows = (inputs.rows_of if kind == "hist" else inputs.jobs_of)(paths, where, reading, "plot")
    _extras.load("matplotlib")
    from fastlog.plots import image

    return image.figure(chart(kind, rows, image.MOST_COLUMNS, **options)[0])


def chart(
    kind: str,
    rows: Scan,
    most_columns: int,
    *,
    of: str | None,
    per: str | None,
    by: str | None,
    bins: str | None,
) -> tuple[Chart, Answers]:
    plan, plot = rows._plan, kinds.Plot()
    if of is not None:
        plot = kinds.Histogram(of, plan["view"][:-1], bins == "log" if bins else None)
    elif kind == "memory":
        plot = kinds.Memory()
    else:
        plot = {"starts": kinds.Starts(), "states": kinds.States(), "usage": kinds.Usage(by or "owner")}[kind]
        clock, plot.period = _core.Clock(plan["tz"]), per
        plot.since, plot.until = (when and clock.instant(when) for when in (plan["since"], plan["until"]))
        if plan["since"] or plan["until"]:
            plot.lacking = "no job falls within --since and --until"
        rows = Scan({**plan, "since": None, "until": None}, rows._progress)
    answers = Answers(rows, plot.sections)
    found = plot.chart(answers, most_columns)
    if found is None:
        raise FastlogError(f"nothing to plot: {plot.lacking}")
    return found, answers
