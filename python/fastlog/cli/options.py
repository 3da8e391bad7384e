"""The options that every command which reads files shares."""

from __future__ import annotations

import argparse
import os

from fastlog import _core
from fastlog.cli import COMMANDS, did_you_mean, terminal
from fastlog.scanning import scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from fastlog.scanning import Scan


class _Formatter(argparse.RawDescriptionHelpFormatter):
    """Without a width, argparse imports shutil to find one, which takes longer than a small query."""

    def __init__(self, prog: str) -> None:
        width = os.get_terminal_size().columns if os.isatty(1) else 100
        super().__init__(prog, max_help_position=28, width=min(max(width, 62) - 2, 110))


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, usage: str, examples: str = "") -> None:
        # fastlog speaks only English, and looking for translations takes as long as a small query.
        vars(argparse)["_"] = lambda message: message
        super().__init__(
            prog=f"fastlog {command}",
            usage=f"%(prog)s {usage}",
            description=f"{COMMANDS[command]}.",
            epilog=examples and f"examples:\n{examples}",
            formatter_class=_Formatter,
        )

    def parse(self, argv: list[str]) -> argparse.Namespace:
        """Paths may stand between the options."""
        args, unknown = self.parse_known_intermixed_args(argv)
        if unknown:
            word = unknown[0].partition("=")[0]
            if not word.startswith("-"):
                self.error(f"unexpected argument {word}")
            hint = did_you_mean(word, self._option_string_actions) or "; --help lists them"
            self.error(f"there is no option {word}{hint}")
        return args


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a file, a folder, a glob, or - for standard input"
    )


def add_expressions(group: argparse._ArgumentGroup, option: str, metavar: str, help: str) -> None:
    """An option that can be repeated."""
    group.add_argument(option, action="extend", type=_expressions, default=[], metavar=metavar, help=help)


def _expressions(text: str) -> list[str]:
    """One expression, or several plain names with commas between them."""
    names = [name.strip() for name in text.split(",")]
    return names if all(part.isidentifier() for name in names for part in name.split(".")) else [text]


def add_view(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--view",
        choices=["records", "jobs", "runs", "nodes"],
        default="records",
        help="the records as they are (the default), or a row for each job, run or DAG node",
    )


def add_filters(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("which rows").add_argument
    add(
        "--where",
        action="append",
        default=[],
        metavar="EXPR",
        help="those for which a ClassAd expression is true",
    )
    add(
        "--since",
        metavar="WHEN",
        help="those that ended or happened from a date, a date and time, or an age (7d)",
    )
    add("--until", metavar="WHEN", help="those that ended or happened before then")


def add_reading(parser: argparse.ArgumentParser, is_query: bool = True) -> None:
    add = parser.add_argument_group("reading").add_argument
    add("--type", choices=_core.record_types(), help="the format (default: told from the content)")
    add(
        "--tz",
        metavar="ZONE",
        help="the time zone of the logs, and of days and hours (default: this machine's)",
    )
    add("--year", type=int, metavar="YYYY", help="the year in which a log without years begins")
    add("--threads", type=int, metavar="N", help="how many cores to use (default: all)")
    add("--strict", action="store_true", help="fail at the first damaged record or value past a limit")
    if is_query:
        add(
            "--gpu-requests",
            choices=["per-job", "per-slot"],
            help="how a Grid Engine site counts a request such as gpu=1 (default: per-job)",
        )
        add("--cluster", dest="client", metavar="ADDRESS", help="read on the workers of this Dask scheduler")


def scan_options(args: argparse.Namespace) -> dict[str, Any]:
    """The keywords of `fastlog.scan` that the parser has options for."""
    names = ["view", "since", "until", "type", "tz", "year", "gpu_requests", "threads", "strict"]
    names += ["checkpoint", "client"]
    return {name: getattr(args, name) for name in names if name in args} | {"progress": terminal.progress()}


def filtered_scan(args: argparse.Namespace, **more: Any) -> Scan:
    if "-" in args.paths:
        from fastlog.cli import _pipe

        _pipe.widen_input()
    return filtered(scan(args.paths, **scan_options(args) | more), args)


def filtered(rows: Scan, args: argparse.Namespace) -> Scan:
    for condition in args.where:
        rows = rows.where(condition)
    return rows
