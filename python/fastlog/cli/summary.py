"""`fastlog summary`: how did my jobs do?"""

from __future__ import annotations

import argparse

from fastlog.cli import options, terminal
from fastlog.reports.gather import summary

EXAMPLES = """\
  fastlog summary logs/
  fastlog summary history* --since 7d --by owner
  fastlog summary accounting --where 'project == "film"' --html film.html

`fastlog fields PATH --view jobs` lists the columns that --by and --where can use."""


def make_parser() -> argparse.ArgumentParser:
    parser = options.new_parser("summary", "PATH... [options]", EXAMPLES)
    options.add_paths(parser)
    options.add_filters(parser)
    add = parser.add_argument_group("output").add_argument
    add(
        "--by",
        action="append",
        default=[],
        metavar="[NAME=]EXPR",
        help="a row for each owner, project, day(end_time) or any other value; repeatable",
    )
    add("--format", choices=["text", "json"], default="text", help="default: text")
    add("--html", metavar="FILE", help="also write one self-contained page, with charts")
    options.add_reading(parser)
    return parser


def run(argv: list[str]) -> int:
    args = make_parser().parse_intermixed_args(argv)
    result = summary(options.filtered_scan(args, view="jobs"), by=args.by, html=args.html)
    if args.format == "json":
        import json

        text = json.dumps(result.to_dict(), indent=2)
    else:
        from fastlog.reports import screen, style

        text = screen.render(result, style.Style.of_stdout())
    terminal.show(text + "\n")
    return 0
