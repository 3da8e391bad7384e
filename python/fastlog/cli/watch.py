"""`fastlog watch`: how are my jobs doing now?"""

from __future__ import annotations

import os
import sys
import time

from fastlog import QueryError, _core, _plan, _signals, _sources
from fastlog.cli import options, terminal
from fastlog.scanning import scan
from fastlog.tracking import Tracker
from fastlog.watching import dags, screen
from fastlog.watching.board import Board

TYPE_CHECKING = False
if TYPE_CHECKING:
    import argparse
    from collections.abc import Callable

    from fastlog.scanning import Scan

EXAMPLES = """\
  fastlog watch logs/
  fastlog watch flow.dag --until-done && ./publish
  fastlog watch EventLog --since today --where 'name == "fit"'

The exit status is 0 if every job succeeded, 1 if not, and 124 at the timeout."""

TIMED_OUT = 124


def make_parser() -> options.Parser:
    parser = options.Parser("watch", "PATH... [options]", EXAMPLES)
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a log, a folder, a glob, or a DAG's file")
    add = parser.add_argument_group("when to end (default: at Ctrl-C)").add_argument
    add("--until-done", action="store_true", help="when every job and DAG has ended")
    add("--timeout", type=float, metavar="SECONDS", help="after this long")
    add = parser.add_argument_group("which jobs").add_argument
    add("--where", action="append", default=[], metavar="EXPR", help="those for which an expression is true")
    add("--since", metavar="WHEN", help="leave out those that ended before a date, a time or an age (7d)")
    options.add_reading(parser, is_query=False)
    return parser


def run(argv: list[str]) -> int:
    args = make_parser().parse(argv)
    if args.timeout is not None and not args.timeout >= 0:
        raise QueryError("the timeout cannot be negative")
    end = time.monotonic() + (float("inf") if args.timeout is None else args.timeout)
    paths = [log for path in args.paths for log in dags.logs_for(_sources.expanded(path))]
    tracker = Tracker(
        paths, type=args.type, tz=args.tz, year=args.year, threads=args.threads, strict=args.strict
    )
    board = Board(tracker, paths, _filters(args))
    is_live = sys.stdout.isatty() and os.environ.get("TERM") != "dumb"
    display = (
        screen.Screen(board, terminal.show) if is_live else screen.Lines(board, terminal.show, terminal.say)
    )
    with _signals.deferred(), display:
        is_done = _watch(board, display, args.until_done, end)
    if not is_done:
        terminal.say(f"timed out after {args.timeout:g} s")
        return TIMED_OUT
    return int(not board.has_succeeded())


def _watch(board: Board, display: screen.Screen | screen.Lines, until_done: bool, end: float) -> bool:
    """Whether all was done by the monotonic time `end`."""
    while True:
        began = time.monotonic()
        troubles = board.update()
        display.show(troubles)
        if until_done and board.is_done():
            # One log may have been written just after it was looked at, and before another showed the end.
            if troubles is None:
                return True
            continue
        if began >= end:
            return False
        # After much work it rests as long, to leave the access point to others.
        wake = min(time.monotonic() + max(board.rest(), min(time.monotonic() - began, 5)), end)
        while (left := wake - time.monotonic()) > _plan.FOLLOW_SECONDS:
            time.sleep(_plan.FOLLOW_SECONDS)
            display.show(None)  # The terminal may have a new size.
        time.sleep(max(left, 0))


def _filters(args: argparse.Namespace) -> Callable[[Scan], Scan] | None:
    if not args.where and args.since is None:
        return None
    since = None if args.since is None else _core.Clock(args.tz).instant(args.since)

    def narrow(jobs: Scan) -> Scan:
        if since is not None:
            jobs = jobs.where("isUndefined(end_time) || end_time >= since", since=since)
        return options.filtered(jobs, args)

    narrow(scan([], view="jobs", tz=args.tz))  # A mistake is told now, and not at the first job.
    return narrow
