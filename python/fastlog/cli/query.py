"""`fastlog query`: filter, select, group and export."""

from __future__ import annotations

import argparse
import os
import sys

from fastlog import FastlogError, QueryError, _plan
from fastlog.cli import options, terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from fastlog.scanning import Scan

EXAMPLES = """\
  fastlog query history* --by Owner --agg 'jobs=count()' --agg 'hours=sum(RemoteWallClockTime / 3600)'
  fastlog query logs/ --where 'EventTypeNumber == 5' --by ReturnValue
  fastlog query accounting --view jobs --since 7d --select job_id --select wall_time -o week.csv
  fastlog query EventLog --checkpoint seen.json --format jsonl

`fastlog fields PATH` lists the names that expressions can use."""

FORMATS = ["table", "csv", "jsonl", "json", "long", "parquet", "raw", "markdown"]
# A name that ends in one of these promises something other than a table in plain text.
_FOREIGN_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".zip", ".tsv", ".xls", ".xlsx", ".xml", ".html", ".png")


def make_parser() -> options.Parser:
    parser = options.Parser("query", "PATH... [options]", EXAMPLES)
    options.add_paths(parser)
    options.add_view(parser)
    options.add_filters(parser)
    group = parser.add_argument_group("which columns (each option can be repeated)")
    options.add_expressions(
        group, "--select", "[NAME=]EXPR", "a column, or names such as A,B (default: every field)"
    )
    options.add_expressions(
        group, "--by", "[NAME=]EXPR", "group by a value, or by hour(t), day(t), week(t), month(t), year(t)"
    )
    group.add_argument(
        "--agg",
        action="append",
        default=[],
        metavar="[NAME=]EXPR",
        help="count, count_if, sum, mean, min, max, stddev, median, quantile(x, q), count_distinct, first, "
        "last, or an expression over them (default with --by: count())",
    )
    group.add_argument(
        "--having",
        action="append",
        default=[],
        metavar="EXPR",
        help="keep the groups for which it is true; it may use columns and aggregates",
    )
    group = parser.add_argument_group("output")
    options.add_expressions(group, "--sort", "COLUMN", "sort by a column or an expression; repeatable")
    add = group.add_argument
    add("--desc", action="store_true", help="sort from largest to smallest")
    add("--limit", type=int, metavar="N", help="only the first N rows")
    add(
        "--format",
        choices=FORMATS,
        help="default: by the suffix of -o, else table, or long for whole records",
    )
    add("-o", "--output", metavar="FILE", help="write to a file, whole or not at all")
    add = parser.add_argument_group("logs that grow").add_argument
    add(
        "--checkpoint",
        metavar="FILE",
        help="only the records that are new since the last run with this FILE, through rotation",
    )
    add("--follow", action="store_true", help="go on with new records as they are written, until Ctrl-C")
    options.add_reading(parser)
    return parser


def run(argv: list[str]) -> int:
    args = make_parser().parse(argv)
    _check_paths(args)
    rows, format = _shaped(options.filtered_scan(args), args), _format(args)
    if args.follow:
        _follow(rows, format, args)
    elif args.output in (None, "-"):
        blocks = rows._blocks(format, sys.stdout.isatty())
        with _plan.Delivery(blocks.query):
            _write(blocks, args)
    else:
        rows.write(args.output, format)
    return 0


def _check_paths(args: argparse.Namespace) -> None:
    """`--select A B` has made a path of B."""
    for path in args.paths[1:]:
        if (args.select or args.by) and path.isidentifier() and not os.path.exists(path):
            raise FastlogError(f"{path}: No such file or directory; if it is a column, put a comma before it")


def _write(blocks: Iterable[bytes], args: argparse.Namespace) -> None:
    terminal.write(blocks)
    if args.checkpoint:
        from fastlog.cli import _pipe

        _pipe.wait_until_read()


def _follow(rows: Scan, format: str, args: argparse.Namespace) -> None:
    from fastlog.cli import _pipe
    from fastlog.following import polls

    if args.output not in (None, "-"):
        raise QueryError("--follow never ends, so it cannot write a whole file; use >> in place of -o")
    if format in ("json", "parquet"):
        raise QueryError(f"--follow never ends, so it cannot finish a {format} document; use --format jsonl")
    if format in ("csv", "table", "raw", "markdown") and not (args.select or args.by or args.agg):
        raise QueryError(
            f"--follow with --format {format} needs --select: later records may have other fields"
        )
    for query in polls(rows._plan, _plan.FOLLOW_SECONDS, _pipe.sleep):
        _write(query.text(format, sys.stdout.isatty()), args)


def _shaped(rows: Scan, args: argparse.Namespace) -> Scan:
    if args.select and (args.by or args.agg):
        raise QueryError("--select cannot be used with --by or --agg, which choose the columns themselves")
    if args.having and not (args.by or args.agg):
        raise QueryError("--having filters groups, so it needs --by or --agg; --where filters rows")
    if args.desc and not args.sort:
        raise QueryError("--desc needs --sort")
    if args.select:
        rows = rows.select(*args.select)
    if args.by or args.agg:
        rows = rows.group_by(*args.by).agg(*args.agg or ["count=count()"])
    for condition in args.having:
        rows = rows.where(condition)
    if args.sort:
        rows = rows.sort(*args.sort, descending=args.desc)
    return rows if args.limit is None else rows.limit(args.limit)


def chosen_format(args: argparse.Namespace) -> str | None:
    """That of `--format`, or else of the name after `-o`."""
    format: str | None = args.format
    if format is None and args.output:
        from fastlog._output import format_of

        format = format_of(args.output)
        if args.output.lower().endswith(_FOREIGN_SUFFIXES):
            raise QueryError(
                f"{args.output}: cannot write that kind of file; use .csv, .jsonl, .json or .parquet"
            )
    return format


def _format(args: argparse.Namespace) -> str:
    # A table of whole records would be hundreds of columns wide.
    return chosen_format(args) or (
        "table" if args.select or args.by or args.agg or args.view != "records" else "long"
    )
