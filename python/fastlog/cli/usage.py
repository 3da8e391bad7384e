"""`fastlog usage`: who used what, and what it cost."""

from __future__ import annotations

import argparse
import sys

from fastlog import QueryError, _plan
from fastlog.cli import options, query, terminal
from fastlog.reports.billing import usage

EXAMPLES = """\
  fastlog usage 'history*' --by owner --per month
  fastlog usage accounting --by project --since 2026-01 --until 2026-02 --rate core_hours=0.03 -o january.csv
  fastlog usage archive/ --by group --per week --capacity 2000 --html usage.html

A run is split over the periods that it spans, and cut at --since and --until."""


def make_parser() -> options.Parser:
    parser = options.Parser("usage", "PATH... [options]", EXAMPLES)
    options.add_paths(parser)
    add = parser.add_argument_group("which usage").add_argument
    add("--where", action="append", default=[], metavar="EXPR", help="that of the jobs for which it is true")
    add("--since", metavar="WHEN", help="from a date, a date and time, or an age (7d)")
    add("--until", metavar="WHEN", help="up to then: for January, --since 2026-01 --until 2026-02")
    group = parser.add_argument_group("output")
    about = "a row for each owner, project, queue or any other value; repeatable"
    options.add_expressions(group, "--by", "[NAME=]EXPR", about)
    add = group.add_argument
    add("--per", choices=["day", "week", "month"], help="a row for each period (default: one period)")
    about = "the price of one of the hours, such as core_hours=0.03, for a cost column; repeatable"
    add("--rate", action="append", type=_rate, default=[], metavar="COLUMN=PRICE", help=about)
    add("--capacity", type=float, metavar="CORES", help="the cores that there are, for a utilisation column")
    add("--format", choices=query.FORMATS, help="default: by the suffix of -o, else table")
    add("-o", "--output", metavar="FILE", help="write to a file, whole or not at all")
    add("--html", metavar="FILE", help="also write one self-contained page, with a chart")
    options.add_reading(parser)
    return parser


def _rate(text: str) -> tuple[str, float]:
    name, _, price = text.partition("=")
    try:
        return name.strip(), float(price)
    except ValueError:
        raise argparse.ArgumentTypeError(f"write a rate as core_hours=0.03, not {text!r}") from None


def run(argv: list[str]) -> int:
    args = make_parser().parse(argv)
    if len(rates := dict(args.rate)) < len(args.rate):
        raise QueryError("a column has two rates; give each one")
    format, to_file = query.chosen_format(args) or "table", args.output not in (None, "-")
    jobs = options.filtered_scan(args, view="jobs")
    # A bill that lacks a file must not replace a whole one.
    jobs._plan["keep_going"] &= not (to_file or args.html)
    rows = usage(jobs, by=args.by, per=args.per, rates=rates, capacity=args.capacity)
    blocks = rows._blocks(format, sys.stdout.isatty() and not to_file)
    with _plan.Delivery(blocks.query) as reading:
        content = [*blocks]
        if args.html:
            from fastlog.reports import billing_page

            billing_page.write(args.html, reading, rows._plan)
        if to_file:
            from fastlog import _output

            with _output.replacing(args.output, reading) as file:
                file.writelines(content)
        else:
            terminal.write(content)
    return 0
