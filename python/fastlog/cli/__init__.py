"""The `fastlog` command. Each subcommand is a module with `run(argv) -> int`, imported only when chosen."""

from __future__ import annotations

import gc
import os
import sys

from fastlog import FastlogError, QueryError, __version__
from fastlog.cli import terminal

COMMANDS = {
    "summary": "How did my jobs do? One screen, no options needed",
    "query": "Filter, select, group and export",
    "fields": "Which fields are there: type, how often set, an example",
    "plot": "Chart job starts, states, usage or memory",
    "diff": "What changed between two ads",
    "archive": "Add what is new to a folder of Parquet files",
    "history": "condor_history, on files",
    "q": "condor_q, on files",
    "qacct": "Grid Engine's qacct, on files",
    "completion": "Print a completion script for bash, zsh or tcsh",
}


def main(argv: list[str] | None = None) -> int:
    if argv is None:
        argv = sys.argv[1:]
        # The process is ours, and collections over what Python has loaded would take longer than a query.
        gc.freeze()
        gc.set_threshold(50_000)
    try:
        with terminal.Notices():
            status = _dispatch(argv)
            sys.stdout.flush()
            return status
    except BrokenPipeError:
        return _give_up(0)
    except KeyboardInterrupt:
        return _give_up(130)
    except OSError as error:
        terminal.say(
            f"{error.filename}: {error.strerror}" if error.filename else error.strerror or str(error)
        )
        return _give_up(1)
    except FastlogError as error:
        terminal.say(str(error))
        return 2 if isinstance(error, QueryError) else 1


def _dispatch(argv: list[str]) -> int:
    first = argv[0] if argv else None
    if first in COMMANDS:
        status: int = __import__(f"fastlog.cli.{first}", fromlist=["run"]).run(argv[1:])
        return status
    if first in ("--version", "-V"):
        print(f"fastlog {__version__}")
        return 0
    if first in ("--help", "-h", "help"):
        print(_help())
        return 0
    print(_help(), file=sys.stderr)
    if first is not None:
        hint = "; try `fastlog summary` or `fastlog query` on it" if os.path.exists(first) else ""
        raise QueryError(f"{first} is not a command{hint}")
    return 2


def _help() -> str:
    commands = "".join(f"  {name:<12}{purpose}\n" for name, purpose in COMMANDS.items())
    return (
        "usage: fastlog COMMAND [ARGUMENTS]\n\n"
        "Answers questions about HTCondor's logs, history and ClassAds, and Grid Engine's accounting.\n\n"
        f"commands:\n{commands}\n`fastlog COMMAND --help` tells more."
    )


def _give_up(status: int) -> int:
    """Drops output that is still buffered, which Python would fail to write again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status
