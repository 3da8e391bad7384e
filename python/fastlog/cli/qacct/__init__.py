"""`fastlog qacct`: Grid Engine's qacct, on files."""

from __future__ import annotations

import os
import sys

from fastlog import _core, _plan
from fastlog.cli import terminal
from fastlog.cli.qacct import cell, selection
from fastlog.cli.qacct.options import USAGE, OptionError, Options, parse


def run(argv: list[str]) -> int:
    try:
        options = parse(argv)
        if options.help:
            print(USAGE, end="")
            return 0
        files = options.files or cell.accounting_files()
    except OptionError as error:
        terminal.say(f"{error}\n`fastlog qacct -help` lists the options")
        return 1

    ignore_domains = cell.ignores_domains()
    steps = [("guard", text, values) for text, values in selection.filters(options, ignore_domains)]
    query = _core.Query(_plan.plan(files, steps, type="accounting"), terminal.progress())
    selected = [(field, os.fsencode(str(value))) for field, value in options.selected.items()]
    summary = ([*options.grouped], selected, ignore_domains) if options.job is None else None
    blocks = _core.qacct_report(query, options.list_jobs or summary is None, summary, sys.stdout.isatty())
    first = next(blocks, b"")
    terminal.write([first])
    terminal.deliver(blocks)
    if not first:
        print("error:", _core.printable(_not_found(options), ""), file=sys.stderr)
    return 0 if first else 1


def _not_found(options: Options) -> str:
    """The message for a missing job, worded as qacct's because scripts look for it."""
    is_id = isinstance(options.job, int)
    if not options.tasks:
        return f"job {'id' if is_id else 'name'} {options.job} not found"
    job = options.job if is_id else f'"{options.job}"'
    tasks = ",".join(f"{tasks.start}-{tasks.stop - 1}:{tasks.step}" for tasks in options.tasks)
    return f"Job-array tasks {job}.{tasks} not found"
