"""condor_q's command line."""

from __future__ import annotations

import sys

from fastlog import QueryError
from fastlog.cli.condor.arguments import Arguments, leading_integer
from fastlog.cli.condor.request import STANDARD_WIDTH, Request, screen_width
from fastlog.cli.q.analysis import Analysis

HELP = """\
usage: fastlog q [SOURCE] [SELECTOR]... [OUTPUT | ANALYSIS]

Takes the options of condor_q, and their abbreviations.

source (default: the local queue, through its own condor_q):
  -jobads FILE            what condor_q -long, -json or -xml printed; - is standard input
  -userlog FILE           the jobs of an event log
  -name NAME, -pool HOST  another live queue

selectors (any of them) and limits (all of them):
  CLUSTER, CLUSTER.PROC, OWNER
  -allusers               in a live queue, everyone's jobs
  -constraint EXPR        only jobs for which EXPR is true
  -hold[:CODE[/SUB],...] | -run | -idle
                          only jobs in that state, with columns to suit
  -limit N                at most N jobs of an event log or a live queue

output:
  -batch | -nobatch       a line for each batch (default), or for each job
  -dag                    nodes under their DAGMan job
  -totals                 only the totals
  -currentrun | -cumulative-time | -cputime
                          the time of the last run (default), of all runs, or on the CPU
  -wide[:N]               do not cut lines, or cut them at N
  -long[:FORM], -xml, -json
                          whole ads. FORM: long, xml, json, jsonl or new
  -attributes A,B         with those three, only these attributes
  -format PRINTF EXPR     a value through printf; repeatable
  -af[:FLAGS] EXPR...     values. FLAGS: j job id, l labels, h headings, V quoted, r unevaluated,
                          , comma, t tab, n a line for each value, g a blank line for each ad
  -print-format FILE      a table described in FILE

analysis:
  -analyze[:HOW], -better-analyze[:HOW]
                          why a job is not running. HOW: summary, reverse, or both with a comma
  -reverse-analyze        the same as -analyze:reverse
  -slotads FILE           what condor_status -long printed (default: ask condor_status)
  -machine NAME           only this machine or slot
  -mconstraint EXPR       only slots for which EXPR is true
  -verbose                name the slots
"""

_STATES = {
    "held": "JobStatus == 5",
    "running": "JobStatus == 2 || JobStatus == 6 || JobStatus == 7",
    "idle": "JobStatus == 1",
}
#: The original's other options, each with its shortest abbreviation.
_UNSUPPORTED = {
    "global": 1, "schedd-constraint": 5, "submitter": 1, "address": 1, "factory": 4, "jobset": 5,
    "autocluster": 2, "group-by": 2, "hold-codes": 6, "holdcodes": 5, "goodput": 2, "grid": 2, "io": 2,
    "unmatchable": 5, "userprios": 5, "dry-run": 3, "capture-raw-results": 7, "direct": 3, "version": 1,
}  # fmt: skip
#: These tune or trace the original's own workings.
_UNHEEDED = {"debug": 3, "expert": 1, "profile": 4, "stream-results": 2, "nouserprios": 7}


class Options:
    def __init__(self) -> None:
        self.request, self.analysis = Request(), Analysis()
        self.help = self.all_users = self.dag = self.totals = self.wide = self.partial = False
        self.file: str | None = None
        self.is_userlog = False
        self.name: str | None = None
        self.pool: list[str] = []
        self.limit: int | None = None
        self.state: str | None = None
        self.batch: bool | None = None
        self.view, self.clock, self.title = "batches", "last_run", ""
        self.terminal = sys.stdout.isatty()
        #: Where lines end, if anywhere.
        self.width = screen_width() or None

    def read(self, argv: list[str]) -> None:
        args = Arguments(argv)
        takers = self._take_source, self._take_view, self._take_output, self.analysis.take
        for argument in args:
            if args.matches("help", 1):
                self.help = True
                return
            if any(take(args) for take in (*takers, self.request.take_output, self.request.take_selection)):
                continue
            if args.is_among(_UNSUPPORTED):
                raise QueryError(f"{argument} is not supported; `fastlog q -help` lists what is")
            if not args.is_among(_UNHEEDED):
                raise QueryError(f"unknown option {argument}; `fastlog q -help` lists them")
        self._settle()
        self.request.point_out_files("-jobads reads a file of ads, and -userlog an event log")

    def _take_source(self, args: Arguments) -> bool:
        is_log = args.matches("userlog", 1)
        if is_log or (args.matches("jobads", 1, suffixed=True) and not args.matches("json", 2)):
            if self.file is not None:
                raise QueryError("only one -jobads or -userlog can be read")
            self.file, self.is_userlog = args.value("a file"), is_log
        elif args.matches("name", 1):
            if self.name is not None:
                raise QueryError("only one -name can be read at a time")
            self.name = args.value("the name of a schedd")
        elif args.matches("pool", 1):
            self.pool = ["-pool", args.value("the name of a collector")]
        elif args.matches("allusers", 2) or args.matches("all-users", 2):
            self.all_users = True
        elif args.matches("limit", 3):
            text = args.value("a number")
            self.limit = leading_integer(text)
            if self.limit <= 0 or not text.strip().removeprefix("+").isdecimal():
                raise QueryError(f"-limit needs a number above 0, not {text}")
        else:
            return False
        return True

    def _take_view(self, args: Arguments) -> bool:
        if args.matches("run", 1):
            self._choose_state("running")
        elif args.matches("idle", 3):
            self._choose_state("idle")
        elif args.matches("hold", 2, suffixed=True) or args.matches("held", 2, suffixed=True):
            self._choose_state("held")
            if codes := [_hold_condition(code) for code in (args.suffix or "").split(",") if code]:
                self.request.constraints.append(" || ".join(codes))
        elif args.matches("batch", 2) or args.matches("progress", 3):
            self.batch, self.totals = True, False
        elif args.matches("nobatch", 3):
            self.batch = False
        elif args.matches("dag", 2):
            self.dag = True
        elif args.matches("totals", 3):
            self.totals = True
        elif args.matches("cputime", 2):
            self.clock = "cpu"
        elif args.matches("cumulative-time", 3) or args.matches("currentrun", 3):
            if self.clock != "cpu":
                self.clock = "last_run" if args.matches("currentrun", 3) else "all_runs"
        else:
            return False
        return True

    def _choose_state(self, state: str) -> None:
        if self.state not in (None, state):
            raise QueryError("choose one of -hold, -run and -idle")
        self.state = state
        self.request.constraints.append(_STATES[state])

    def _take_output(self, args: Arguments) -> bool:
        """Options that `condor_history` lacks, or reads differently."""
        if args.matches("wide", 1, suffixed=True):
            given = None if args.suffix is None else max(leading_integer(args.suffix), 0)
            self.width = None if given is None else given or screen_width() or STANDARD_WIDTH
            self.wide = given is None
        elif args.matches("long", 1, suffixed=True):
            forms = (args.suffix or "").split(",")
            self.request.use_syntax(
                next((form for form in forms if form in ("xml", "json", "jsonl", "new")), "long")
            )
        elif args.matches("json", 2):
            self.request.use_syntax("json")
        else:
            return args.current == "-"  # It ends the values of -af.
        return True

    def _settle(self) -> None:
        request, analysis = self.request, self.analysis
        if {"xml", "json"} <= request.syntaxes:
            raise QueryError("choose one of -xml and -json")
        if self.file == analysis.slotads == "-":
            raise QueryError("only one of the jobs and the slots can come from standard input")
        self.partial = bool(request.constraints) or any(kind == "job" for kind, _ in request.selectors)
        has_own_output = self.totals or analysis.wanted or request.has_columns or request.syntaxes
        if self.batch or (self.batch is None and not (self.state or has_own_output)):
            self.view = "batches"
        else:
            self.view = "dag" if self.dag and self.state != "held" else self.state or "jobs"

        if self.file is None:
            self.title = f"Schedd: {self.name or 'local'}"
        else:
            self.title = f"{'Userlog' if self.is_userlog else 'Jobads'}: {self.file}"

        analysis.settle()
        if not analysis.reverse or self.wide:
            analysis.width = self.width or screen_width() or STANDARD_WIDTH


def _hold_condition(text: str) -> str:
    numbers = text.split("/")
    if len(numbers) > 2 or not all(number.isascii() and number.isdigit() for number in numbers):
        raise QueryError(f"{text} is not a hold CODE or CODE/SUBCODE")
    names = "HoldReasonCode", "HoldReasonSubCode"
    return " && ".join(f"{name} == {leading_integer(number)}" for name, number in zip(names, numbers))
