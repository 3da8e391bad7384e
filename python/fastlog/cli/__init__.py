"""The `fastlog` command. Each subcommand is a module with `run(argv) -> int`, imported only when chosen."""

from __future__ import annotations

import gc
import os
import sys

from fastlog import FastlogError, QueryError, __version__, _plan
from fastlog.cli import terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

COMMANDS = {
    "summary": "How did my jobs do? One screen, no options needed",
    "job": "What happened to my job? Its runs, holds and use, and what to do next",
    "usage": "Who used what, by day, week or month, and what it cost",
    "watch": "How are they doing now? A live table, or wait for the end",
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
    """Without `argv` the process is ours, to run as is quickest."""
    if argv is not None:
        return _run(argv)
    # Collections over what Python has loaded would take longer than a small query.
    gc.freeze()
    gc.set_threshold(50_000)
    status = _run(sys.argv[1:])
    gc.freeze()  # So would the one at exit.
    return status


def did_you_mean(word: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    return "".join(f"; did you mean {match}?" for match in get_close_matches(word, [*known], 1, 0.55))


def _run(argv: list[str]) -> int:
    # Python has `None` for a stream that the shell closed.
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: SIM115
    if sys.stdout is None:
        terminal.say("standard output is closed")
        return 1
    try:
        notices = terminal.Notices()
        with notices:
            try:
                status = _dispatch(argv)
            except SystemExit:
                sys.stdout.flush()  # What argparse has printed.
                raise
            sys.stdout.flush()
            return status or int(notices.has_failure)
    except BrokenPipeError:
        return _give_up(0)
    except KeyboardInterrupt:
        return _give_up(130)
    except OSError as error:
        terminal.say(_plan.describe(error))
        return _give_up(1)
    except FastlogError as error:
        terminal.say(str(error))
        return 2 if isinstance(error, QueryError) else 1


def _dispatch(argv: list[str]) -> int:
    if not argv:
        print(_help(), file=sys.stderr)
        return 2
    command, *arguments = argv
    if command == "help" and arguments:
        command, arguments = arguments[0], ["--help"]
    if command in COMMANDS:
        status: int = __import__(f"fastlog.cli.{command}", fromlist=["run"]).run(arguments)
        return status
    if command in ("--version", "-V"):
        print(f"fastlog {__version__}")
    elif command in ("--help", "-h", "help"):
        print(_help())
    elif os.path.exists(command):
        raise QueryError(f"{command} is not a command; try `fastlog summary` or `fastlog query` on it")
    else:
        hint = did_you_mean(command, COMMANDS) or "; `fastlog --help` lists them"
        raise QueryError(f"{command} is not a command{hint}")
    return 0


def _help() -> str:
    commands = "".join(f"  {name:<12}{purpose}\n" for name, purpose in COMMANDS.items())
    return (
        "usage: fastlog COMMAND [ARGUMENTS]\n\n"
        "Answers questions about the logs and accounting of HTCondor, Grid Engine, Slurm and PBS.\n\n"
        f"commands:\n{commands}\n`fastlog COMMAND --help` tells more."
    )


def _give_up(status: int) -> int:
    """Drops output that is still buffered, which Python would fail to write again as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return status
