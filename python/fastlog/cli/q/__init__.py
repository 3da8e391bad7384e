"""`fastlog q`: `condor_q`, on files."""

from __future__ import annotations

from contextlib import ExitStack

from fastlog import _core, _plan
from fastlog.cli import terminal
from fastlog.cli.condor import exit_status
from fastlog.cli.q.options import HELP, Options


def run(argv: list[str]) -> int:
    return exit_status(_run, argv)


def _run(argv: list[str]) -> None:
    options = Options()
    options.read(argv)
    if options.help:
        terminal.show(HELP)
        return
    queue = _core.Queue(options)
    with ExitStack() as files:
        jobs = _jobs(options, queue, files)
        if options.analysis.wanted:
            slots = _slots(options, files)
            terminal.deliver(queue.analyze(jobs, slots, options.analysis))
            _plan.warn(slots)
        else:
            terminal.deliver(queue.list(jobs))


def _jobs(options: Options, queue: _core.Queue, files: ExitStack) -> _core.Query:
    steps: list[_plan.Step] = []
    path: str | bytes | None = options.file
    if path is None or options.is_userlog:
        from fastlog.cli.condor import sources

        steps += [("limit", options.limit, {})] if options.limit else []
        if options.file is not None:
            path = files.enter_context(sources.userlog(options.file))
        else:
            arguments = _live_arguments(options, queue.constraint())
            path = files.enter_context(sources.live("condor_q", arguments, "-jobads or -userlog"))
    elif options.limit:
        terminal.say("as in condor_q, -limit does not apply to -jobads")
    return queue.jobs(_plan.plan([path], steps, type="ads"), terminal.progress())


def _live_arguments(options: Options, constraint: bytes | None) -> list[str | bytes]:
    arguments: list[str | bytes] = [*options.pool]
    arguments += ["-name", options.name] if options.name is not None else []
    # condor_q shows only your own jobs unless a job or an owner is named. A constraint does not count.
    arguments += ["-allusers"] if options.all_users or options.request.selectors else []
    arguments += ["-constraint", constraint] if constraint else []
    return arguments + (["-limit", str(options.limit)] if options.limit else [])


def _slots(options: Options, files: ExitStack) -> _core.Query:
    path = options.analysis.slotads
    if path is None:
        from fastlog.cli.condor import sources

        arguments = [*options.pool, *options.analysis.live_arguments()]
        path = files.enter_context(sources.live("condor_status", arguments, "-slotads"))
    return _core.Query(_plan.plan([path], options.analysis.steps(), type="ads"), terminal.progress())
