"""`fastlog history`: `condor_history`, on files."""

from __future__ import annotations

import os
import sys

from fastlog import FastlogError, QueryError, _core, _plan
from fastlog.cli import terminal
from fastlog.cli.condor import exit_status
from fastlog.cli.history.options import FILE_OPTIONS, HELP, Options

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence


def run(argv: list[str]) -> int:
    return exit_status(_run, argv)


def _run(argv: list[str]) -> None:
    options = Options()
    options.read(argv)
    if options.help:
        terminal.show(HELP)
    elif options.is_userlog:
        _list_userlog(options)
    elif options.file is not None:
        _list(options, [options.file])
    elif _is_live(options):
        _list_live(options)
    else:
        _list(options, _find(options))


def _list(options: Options, paths: Sequence[str | bytes]) -> None:
    history, path = _core.History(options), options.extract
    if path is not None and history.selects_all():
        raise QueryError("-extract needs a selector or a -constraint")
    blocks = history.list(_plan.plan(paths), sys.stdout.isatty(), path is not None, terminal.progress())
    if path is None:
        terminal.deliver(blocks)
        return
    from fastlog.cli.history.extract import extract

    inputs = [source for source in (*paths, options.file) if isinstance(source, str)]
    count = extract(history, blocks, path, inputs, options.backwards)
    if options.request.syntaxes - {"long"}:
        terminal.say(f"wrote {count} ads to {path}")
    elif options.backwards:
        terminal.show(f"\nWriting {count} matched ads to {_core.printable(path, '')}...\n")


def _list_userlog(options: Options) -> None:
    from fastlog.cli.condor import sources

    options.backwards = False
    # An extract takes its permissions from its input, and the temporary file is private.
    needs_file = options.extract is not None
    with sources.userlog(options.file or "", _core.History(options), needs_file) as ads:
        _list(options, [ads])


def _is_live(options: Options) -> bool:
    if options.pool or options.local or options.search is not None or options.extract is not None:
        return bool(options.pool)
    from fastlog.cli.condor import sources

    return sources.setting("SCHEDD_HOST") is not None


def _list_live(options: Options) -> None:
    """Lists a live pool's history. The pool applies the filters and limits, and sets the order."""
    from fastlog.cli.condor import sources

    constraint = _core.History(options).constraint()
    arguments: list[str | bytes] = [*options.pool, *filter(None, [options.chosen_by])]
    if options.asked_types:
        arguments += ["-type", ",".join(options.asked_types)]
    arguments += ["-directory"] if options.directory else []
    arguments += options.since_arguments if options.backwards else ["-forwards"]
    arguments += ["-constraint", constraint] if constraint else []
    arguments += ["-limit", str(options.limit)] if options.limit else []
    arguments += ["-scanlimit", str(options.scan_limit)] if options.scan_limit else []
    options.backwards, options.since, options.scan_limit = False, None, None
    with sources.live("condor_history", arguments, FILE_OPTIONS) as ads:
        _list(options, [ads])


def _find(options: Options) -> list[str]:
    from fastlog.cli.history import files

    if options.directory and options.chosen_by != "-epochs":
        raise QueryError("-directory needs -epochs or -transfer-history")
    path = options.search
    if path is None:
        from fastlog.cli.condor import sources

        setting = options.setting + "_DIR" * options.directory
        path = sources.setting(setting)
        if path is None:
            raise FastlogError(f"no HTCondor configuration here sets {setting}; use {FILE_OPTIONS}")
    if options.directory:
        return files.of_jobs(path, options.request.selectors)
    paths = files.rotated(path)
    if not paths:
        advice = f"; for a folder, name the file in it, such as {os.path.join(path, 'history')}"
        terminal.say(f"there is no history at {path}{advice * os.path.isdir(path)}")
    return paths
