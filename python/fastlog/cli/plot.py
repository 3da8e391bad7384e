"""`fastlog plot`: charts in the terminal, or as pictures."""

from __future__ import annotations

import argparse
import os

from fastlog import FastlogError, QueryError, _core
from fastlog._sections import Answers
from fastlog.cli import options, terminal
from fastlog.plots import kinds

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog.plots.charts import Chart

KINDS = {
    "starts": "jobs started per hour or day",
    "states": "jobs idle, running and held over time",
    "usage": "core hours by group over time",
    "memory": "memory used against memory requested",
    "hist": "how often each value of EXPR occurs",
}
EXAMPLES = """\
  fastlog plot starts accounting --per hour --tz Asia/Singapore -o starts.png
  fastlog plot states job.log
  fastlog plot usage history* --by project --since 30d
  fastlog plot hist 'wall_time / 60' logs/

In a plot over time, --since and --until set the ends of the axis."""

# The kinds that each option is for.
_OPTIONS = {"per": ("starts", "states", "usage"), "by": ("usage",), "bins": ("hist",), "view": ("hist",)}


def make_parser() -> options.Parser:
    parser = options.Parser("plot", "KIND [EXPR] PATH... [options]", EXAMPLES)
    about = "; ".join(f"{kind}: {purpose}" for kind, purpose in KINDS.items())
    parser.add_argument("kind", choices=KINDS, metavar="KIND", help=about)
    options.add_paths(parser)
    options.add_filters(parser)
    add = parser.add_argument_group("the chart").add_argument
    add(
        "--per", choices=["hour", "day", "week", "month"], help="the period (default: the shortest that fits)"
    )
    add("--by", metavar="[NAME=]EXPR", help="for usage: the groups (default: owner)")
    add("--bins", choices=["even", "log"], help="for hist (default: log if the values have a long tail)")
    add(
        "--view", choices=["records", "jobs", "runs", "nodes"], help="for hist: what to count (default: jobs)"
    )
    add("-o", "--output", metavar="FILE", help="write a .png or .svg file (needs matplotlib)")
    options.add_reading(parser)
    return parser


def run(argv: list[str]) -> int:
    args = make_parser().parse(argv)
    for option, takers in _OPTIONS.items():
        if getattr(args, option) and args.kind not in takers:
            raise QueryError(f"--{option} is only for {', '.join(takers)}")
    args.view = args.view or "jobs"
    plot = _plot(args)
    if args.output:
        _save(plot, args)
    else:
        from fastlog.display.style import Style
        from fastlog.plots import terminal as characters

        style = Style.of_stdout()
        chart, _ = _chart(plot, args, characters.most_columns(style))
        terminal.show(characters.render(chart, style, as_rows=args.kind == "hist") + "\n")
    return 0


def _plot(args: argparse.Namespace) -> kinds.Plot:
    """Takes out of `args` whatever is not for the scan."""
    if args.kind == "memory":
        return kinds.Memory()
    if args.kind == "hist":
        if len(args.paths) < 2 or (os.path.exists(args.paths[0]) and not args.paths[0].isidentifier()):
            raise QueryError(
                "hist needs an expression and then the files: fastlog plot hist wall_time PATH..."
            )
        return kinds.Histogram(args.paths.pop(0), args.view[:-1], args.bins == "log" if args.bins else None)
    plot = {"starts": kinds.Starts(), "states": kinds.States(), "usage": kinds.Usage(args.by or "owner")}[
        args.kind
    ]
    clock = _core.Clock(args.tz)
    plot.period = args.per
    plot.since, plot.until = (when and clock.instant(when) for when in (args.since, args.until))
    if args.since or args.until:
        plot.lacking = "no job falls within --since and --until"
    args.since = args.until = None
    return plot


def _chart(plot: kinds.Plot, args: argparse.Namespace, most_columns: int) -> tuple[Chart, Answers]:
    answers = Answers(options.filtered_scan(args), plot.sections)
    chart = plot.chart(answers, most_columns)
    if chart is None:
        raise FastlogError(f"nothing to plot: {plot.lacking}")
    return chart, answers


def _save(plot: kinds.Plot, args: argparse.Namespace) -> None:
    from fastlog import _extras, _output

    format = os.path.splitext(args.output)[1][1:].lower()
    if format not in ("png", "svg"):
        raise QueryError(f"{args.output}: the name of a picture must end in .png or .svg")
    _extras.load("matplotlib")
    from fastlog.plots import image

    chart, answers = _chart(plot, args, image.MOST_COLUMNS)
    with _output.replacing(args.output, answers.query) as file:
        image.write(chart, file, format)
