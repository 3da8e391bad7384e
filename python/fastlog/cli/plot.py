"""`fastlog plot`: charts in the terminal, or as pictures."""

from __future__ import annotations

import argparse
import os

from fastlog import QueryError
from fastlog.cli import options, terminal
from fastlog.plots import plotting
from fastlog.plots.plotting import CHOICES, KINDS, TAKERS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog._sections import Answers
    from fastlog.plots.charts import Chart

EXAMPLES = """\
  fastlog plot starts accounting --per hour --tz Asia/Singapore -o starts.png
  fastlog plot states job.log
  fastlog plot usage history* --by project --since 30d
  fastlog plot hist 'wall_time / 60' logs/

In a plot over time, --since and --until set the ends of the axis."""


def make_parser() -> options.Parser:
    parser = options.Parser("plot", "KIND [EXPR] PATH... [options]", EXAMPLES)
    about = "; ".join(f"{kind}: {purpose}" for kind, purpose in KINDS.items())
    parser.add_argument("kind", choices=KINDS, metavar="KIND", help=about)
    options.add_paths(parser)
    options.add_filters(parser)
    add = parser.add_argument_group("the chart").add_argument
    add("--per", choices=CHOICES["per"], help="the period (default: the shortest that fits)")
    add("--by", metavar="[NAME=]EXPR", help="for usage: the groups (default: owner)")
    add("--bins", choices=CHOICES["bins"], help="for hist (default: log if the values have a long tail)")
    add(
        "--view", choices=["records", "jobs", "runs", "nodes"], help="for hist: what to count (default: jobs)"
    )
    add("-o", "--output", metavar="FILE", help="write a .png or .svg file (needs matplotlib)")
    options.add_reading(parser)
    return parser


def run(argv: list[str]) -> int:
    args = make_parser().parse(argv)
    args.of = _take_expression(args.paths) if args.kind == "hist" else None
    for option, takers in {**TAKERS, "view": ("hist",)}.items():
        if getattr(args, option) and args.kind not in takers:
            raise QueryError(f"--{option} is only for {', '.join(takers)}")
    args.view = args.view or "jobs"
    if args.output:
        _save(args)
    else:
        from fastlog.display.style import Style
        from fastlog.plots import terminal as characters

        style = Style.of_stdout()
        chart, _ = _chart(args, characters.most_columns(style))
        terminal.show(characters.render(chart, style, as_rows=args.kind == "hist") + "\n")
    return 0


def _chart(args: argparse.Namespace, most_columns: int) -> tuple[Chart, Answers]:
    options_of_kind = {name: getattr(args, name) for name in TAKERS}
    return plotting.chart(args.kind, options.filtered_scan(args), most_columns, **options_of_kind)


def _take_expression(paths: list[str]) -> str:
    if len(paths) < 2 or (os.path.exists(paths[0]) and not paths[0].isidentifier()):
        raise QueryError("hist needs an expression and then the files: fastlog plot hist wall_time PATH...")
    return paths.pop(0)


def _save(args: argparse.Namespace) -> None:
    from fastlog import _extras, _output

    format = os.path.splitext(args.output)[1][1:].lower()
    if format not in ("png", "svg"):
        raise QueryError(f"{args.output}: the name of a picture must end in .png or .svg")
    _extras.load("matplotlib")
    from fastlog.plots import image

    chart, answers = _chart(args, image.MOST_COLUMNS)
    with _output.replacing(args.output, answers.query) as file:
        image.write(chart, file, format)
