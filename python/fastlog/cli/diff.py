"""`fastlog diff`: what changed between two ads."""

from __future__ import annotations

import argparse
import sys
from collections import Counter

from fastlog import FormatError, QueryError, scan
from fastlog._record import plain
from fastlog.cli import options, terminal
from fastlog.display.style import GREEN, ORANGE, RED, Style
from fastlog.display.words import label, width
from fastlog.reports.diff import Change, changes

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fastlog import ClassAd

EXAMPLES = """\
  condor_q -l 41.0 > before.ad; condor_q -l 41.0 | fastlog diff before.ad -
  fastlog diff before.ad history --where 'ClusterId == 41 && ProcId == 0'"""


def make_parser() -> options.Parser:
    parser = options.Parser("diff", "A B [options]", EXAMPLES)
    parser.add_argument("before", metavar="A", help="a file with the earlier ad, or - for standard input")
    parser.add_argument("after", metavar="B", help="a file with the later ad")
    parser.add_argument(
        "--where", action="append", default=[], metavar="EXPR", help="picks one ad from a file of several"
    )
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")
    options.add_reading(parser, is_query=False)
    return parser


def run(argv: list[str]) -> int:
    args = make_parser().parse(argv)
    if args.before == args.after == "-":
        raise QueryError("only one of the two ads can come from standard input")
    found = [*changes(_only_ad(args.before, args), _only_ad(args.after, args))]
    if args.format == "json":
        terminal.show_json(plain(found))
    else:
        terminal.show("".join(f"{line}\n" for line in _lines(found, Style.of_stdout())))
    return 0


def _only_ad(path: str, args: argparse.Namespace) -> ClassAd:
    rows = scan(sys.stdin.buffer if path == "-" else path, **options.scan_options(args))
    chosen = options.filtered(rows, args)
    ads = [*rows.limit(2).ads()]
    if is_choosing := len(ads) > 1 and args.where:
        ads = [*chosen.limit(2).ads()]
    if len(ads) == 1:
        return ads[0]
    which = " for which --where is true" if is_choosing else ""
    if ads:
        raise FormatError(
            f"{path} holds several ads{which}; pick one with --where 'ClusterId == 1 && ProcId == 0'"
        )
    raise FormatError(f"{path} holds no ad{which}")


def _lines(found: list[Change], style: Style) -> Iterator[str]:
    counts: Counter[str] = Counter()
    for change in found:
        name, before, after = label(change.name), change.before, change.after
        if before is None:
            counts["added"] += 1
            yield style.paint(f"+ {name}", GREEN) + f" = {label(after)}"
        elif after is None:
            counts["removed"] += 1
            yield style.paint(f"- {name}", RED) + f" = {label(before)}"
        else:
            counts["changed"] += 1
            before, after = label(before), label(after)
            # Long values go one above the other, where the eye can find the difference.
            gap = " " if width(name + before + after) + 8 <= style.width else "\n" + " " * (width(name) + 3)
            yield style.paint(f"~ {name}", ORANGE) + f" = {before}{gap}→ {after}"
    total = ", ".join(f"{counts[kind]} {kind}" for kind in ("added", "removed", "changed"))
    yield style.bold(f"\n{total}") if found else "The ads are the same."
