"""condor_history's command line."""

from __future__ import annotations

from fastlog import QueryError
from fastlog.cli.condor.arguments import Arguments, leading_integer
from fastlog.cli.condor.request import STANDARD_WIDTH, Request, job_selector, screen_width

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog.cli.condor.request import Tagged

HELP = """\
usage: fastlog history [SOURCE] [SELECTOR]... [OPTIONS]

Takes the options of condor_history, and their abbreviations.

source (default: the history that HTCondor is configured to keep):
  -file FILE              one file, compressed or not; - is standard input
  -search PATH            a file and its rotations
  -directory              with -epochs: -search names a folder with a file for each job
  -userlog FILE           the jobs of an event log
  -name NAME, -pool HOST  a live pool, through its own condor_history
  -local                  the configured files, even if SCHEDD_HOST is set

kind of record:
  -schedd | -startd       jobs that left the queue (default), or a machine
  -epochs                 each run of a job
  -transfer-history[:ioc] input, output and checkpoint transfers
  -daemon                 the schedd's own ads

selectors (any of them) and limits (all of them):
  CLUSTER, CLUSTER.PROC, OWNER, -dagid CLUSTER, -batchid ID, -batchname NAME
  -constraint EXPR        only ads for which EXPR is true
  -backwards | -forwards  newest first (default), or oldest first
  -limit N, -match N      stop after listing N ads
  -scanlimit N            stop after reading N ads
  -since JOB|EXPR         stop at this job, or when EXPR is true
  -completedsince TIME    stop at a job that completed at or before TIME

output:
  -wide[:N]               do not cut lines, or cut them at N
  -long, -xml, -json, -jsonl
  -attributes A,B         with those four, only these attributes
  -format PRINTF EXPR     a value through printf; repeatable
  -af[:FLAGS] EXPR...     values. FLAGS: j job id, l labels, h headings, V quoted, r unevaluated,
                          , comma, t tab, n a line for each value, g a blank line for each ad
  -print-format FILE      a table described in FILE
  -extract FILE           also copy the selected ads to FILE, oldest first
"""

FILE_OPTIONS = "-file, -search or -userlog"
_TRANSFERS = {"I": "INPUT", "O": "OUTPUT", "C": "CHECKPOINT"}
#: Where lines of the default table end when there is no screen to fit.
_UNSEEN_WIDTH = 1024
#: These tune or trace the original's own workings.
_UNHEEDED = {"debug": 3, "diagnostic": 4, "no-librarian": 12, "stream-results": 6}


class Options:
    def __init__(self) -> None:
        self.request = Request()
        self.help = False
        self.file: str | None = None
        self.is_userlog = False
        self.search: str | None = None
        self.directory = False
        self.local = False
        #: `-name` and `-pool` with their values.
        self.pool: list[str] = []
        #: The setting that names the history, and the option that chose it.
        self.setting, self.chosen_by = "HISTORY", ""
        self.record_types: list[str] = []
        #: The types as they were asked for, before `ALL` and the default are worked out.
        self.asked_types: list[str] = []
        self.needs_format = False
        self.default_table = "jobs"
        self.backwards = True
        self.since: Tagged | None = None
        self.since_arguments: list[str] = []
        self.limit: int | None = None
        self.scan_limit: int | None = None
        self.extract: str | None = None

    def read(self, argv: list[str]) -> None:
        args = Arguments(argv)
        takers = self.request.take_output, self.request.take_selection, self._take_source, self._take_kind
        for argument in args:
            if args.matches("help", 1):
                self.help = True
                return
            if not any(take(args) for take in (*takers, self._take_limit, self._take_other)):
                raise QueryError(f"unknown option {argument}; `fastlog history -help` lists them")
        self._check()
        self._choose_defaults()
        self.request.point_out_files("-file reads one file, and -search a file and its rotations")

    def _take_source(self, args: Arguments) -> bool:
        if args.matches("file", 2) or args.matches("userlog", 1):
            if self.file is not None:
                raise QueryError("only one -file or -userlog can be read; -search reads a rotated set")
            self.file, self.is_userlog = args.value("a file"), args.matches("userlog", 1)
        elif args.matches("search", 3):
            self.search = args.value("a path")
        elif args.matches("directory", 3):
            self.directory = True
        elif args.matches("local", 2):
            self.local = True
        elif args.matches("name", 1):
            self.pool += ["-name", args.value("the name of a schedd")]
        elif args.matches("pool", 1):
            self.pool += ["-pool", args.value("the name of a collector")]
        else:
            return False
        return True

    def _take_kind(self, args: Arguments) -> bool:
        suffix = (args.suffix or "").upper()
        if args.matches("schedd", 3):
            self._choose("HISTORY", "-schedd")
        elif args.matches("startd", 3):
            self._choose("STARTD_HISTORY", "-startd")
        elif args.matches("epochs", 2, suffixed=True):
            if "D" in suffix:
                raise QueryError(
                    f"{args.current} would delete the files, and fastlog never changes its input"
                )
            self._choose("JOB_EPOCH_HISTORY", "-epochs")
        elif args.matches("transfer-history", 2, suffixed=True):
            if set(suffix) - set(_TRANSFERS):
                raise QueryError(f"{args.current}: the kinds of transfer are i, o and c")
            self._choose("JOB_EPOCH_HISTORY", "-epochs")
            self.record_types = [_TRANSFERS[letter] for letter in suffix or _TRANSFERS]
            self.needs_format = True
        elif args.matches("daemon", 3, suffixed=True):
            self.record_types, self.default_table = [suffix or "SCHEDD"], "daemons"
            self._choose(f"{self.record_types[0]}_DAEMON_HISTORY", f"-daemon:{self.record_types[0]}")
        elif args.matches("type", 2):
            for name in args.word("a list of types").upper().replace(",", " ").split():
                self.record_types += _TRANSFERS.values() if name == "TRANSFER" else [name]
        else:
            return False
        return True

    def _choose(self, setting: str, option: str) -> None:
        if self.chosen_by and setting != self.setting:
            raise QueryError(f"{self.chosen_by} and {option} are different histories; choose one")
        self.setting, self.chosen_by = setting, option

    def _take_limit(self, args: Arguments) -> bool:
        if args.matches("backwards", 1):
            self.backwards = True
        elif args.matches("forwards", 4) or args.matches("nobackwards", 3):
            self.backwards = False
        elif args.matches("limit", 3) or args.matches("match", 1):
            self.limit = args.count()
        elif args.matches("scanlimit", 4):
            self.scan_limit = args.count()
        elif args.matches("since", 4):
            text = args.value("a job id or an expression")
            self.since, self.since_arguments = job_selector(text) or ("condition", text), ["-since", text]
        elif args.matches("completedsince", 3):
            text = args.value("a time")
            self.since, self.since_arguments = ("completed", text), ["-completedsince", text]
        else:
            return False
        return True

    def _take_other(self, args: Arguments) -> bool:
        if args.matches("dagid", 3):
            dagman = args.value("the id of a DAGMan job")
            if job_selector(dagman) is None:
                raise QueryError(f"{args.current} needs the id of a DAGMan job")
            self.request.selectors.append(("dag", leading_integer(dagman)))
        elif args.matches("batchid", 6):
            self.request.selectors.append(("batch_id", args.value("a batch id")))
        elif args.matches("batchname", 6):
            self.request.selectors.append(("batch_name", args.value("a batch name")))
        elif args.matches("extract", 2):
            self.extract = args.value("a file")
        else:
            return args.is_among(_UNHEEDED)
        return True

    def _check(self) -> None:
        request = self.request
        if len(request.syntaxes - {"long"}) > 1:
            raise QueryError("choose one of -xml, -json and -jsonl")
        if self.needs_format and not (request.syntaxes or request.has_columns):
            raise QueryError("-transfer-history has no table of its own; add -long, -json, -xml or -af")
        if self.since_arguments[:1] == ["-since"] and (self.is_userlog or not self.backwards):
            # -since means "newer than", so it needs a history that is read newest first.
            raise QueryError("-since cannot be combined with -forwards or -userlog; use -constraint")
        if self.pool and (self.local or self.file is not None or self.search is not None):
            raise QueryError(f"-name and -pool cannot be combined with -local, {FILE_OPTIONS}")
        if self.extract is not None and self.pool:
            raise QueryError("-extract works only on files")

    def _choose_defaults(self) -> None:
        request = self.request
        self.asked_types = self.record_types
        # Like the original, -forwards lists every type of record unless one is asked for.
        if not self.record_types and self.backwards:
            self.record_types = ["EPOCH" if self.chosen_by == "-epochs" else "JOB"]
        if "ALL" in self.record_types:
            self.record_types = []
        if request.has_columns:
            return
        if request.width == STANDARD_WIDTH and not request.wide and self.default_table == "jobs":
            self.default_table = "narrow_jobs"
        elif request.width or not request.wide:
            request.cut_lines(request.width or max(screen_width() - 1, 0) or _UNSEEN_WIDTH)
