"""The speed targets, then figures that put them in context."""

from __future__ import annotations

from .answers import (
    exact_bytes,
    exit_code_counts,
    groups,
    json_groups,
    json_job_count,
    json_jobs_of_all_groups,
    numbers,
    qacct_groups,
)
from .model import Command, Peer, Row
from .programs.accounting_columns import SUMMED
from .searches import SEARCHES

BY_OWNER = "--by Owner --agg 'jobs=count()' --agg 'wall=sum(RemoteWallClockTime)' --agg 'mb=max(MemoryUsage)'"
BY_ACCOUNT = """--where 'project == "<project>"' --by account """ + " ".join(
    f"--agg '{field}=sum({field})'" for field in SUMMED
)
BY_EXIT_CODE = "--where 'EventTypeNumber == 5' --by ReturnValue --agg 'jobs=count()'"
JOB_TOTALS = (
    "--view jobs --agg 'jobs=count()' --agg 'wall=sum(wall_time)' --agg 'cpu=sum(cpu_time)' "
    "--agg 'mb=max(memory_used_mb)'"
)
EXITED_BY_PROJECT = (
    "--view jobs --where 'exit_code >= 0' --by project --agg 'jobs=count()' --agg 'core=sum(core_time)' "
    "--agg 'cpu=sum(cpu_time)'"
)
USAGE_BY_PROJECT = (
    "--view jobs --by project --agg 'jobs=count()' --agg 'core=sum(wall_time * cpus)' "
    "--agg 'cpu=sum(cpu_time)'"
)
REGEXP_FILTER = """-constraint 'regexp("^slot1_[0-9]@", LastRemoteHost) && RemoteWallClockTime > 600'"""

_PRINT_OWNERS = r'END { for (o in n) printf "%s %d %.3f %.0f\n", o, n[o], wall[o], mb[o] }'
_AWK_COLUMNS = f"awk '{{ n[$1]++; wall[$1] += $2; if ($3 + 0 > mb[$1]) mb[$1] = $3 + 0 }} {_PRINT_OWNERS}'"
# awk cannot evaluate MemoryUsage, so it is given the expression that pools normally store.
_AWK_LINES = rf"""awk '
    $1 == "RemoteWallClockTime" {{ w = $3; next }}
    $1 == "ResidentSetSize" {{ m = int(($3 + 1023) / 1024); next }}
    $1 == "***" {{ split($0, quoted, "\""); o = quoted[2]
                  n[o]++; wall[o] += w; if (m > mb[o]) mb[o] = m; w = m = 0 }}
    {_PRINT_OWNERS}'"""
_AWK_ACCOUNTS = r"""awk -F: '
    $32 == "<project>" { k = $7; a[k] += $14; b[k] += $15; c[k] += $16
                         d[k] += $37; e[k] += $38; f[k] += $39; g[k] += $41 }
    END { OFS = "\t"; OFMT = "%f"; for (k in a) print k, a[k], b[k], c[k], d[k], e[k], f[k], g[k] }' <file>"""


def query(options: str, path: str = "<file>", answer=json_groups) -> Command:
    return Command(f"fastlog query {path} {options} --format jsonl", answer)


def history(options: str) -> Command:
    return Command(f"fastlog history -file <file> {options}", exact_bytes)


def condor_history(options: str, target: float | None) -> Peer:
    return Peer("condor_history", Command(f"condor_history -file <file> {options}", exact_bytes), target)


def count_exit_codes(search: str) -> Command:
    return Command(f"{search} -F 'Normal termination' <file> | sort | uniq -c", exit_code_counts)


def htcondor(task: str, answer) -> Command:
    return Command(f"with_htcondor.py {task} <file>", answer, ("htcondor",))


def drop_in(key: str, work: str, options: str, target: float) -> Row:
    return Row(key, work, "history", history(options), (condor_history(options, target),))


def summary(kind: str, file: str, row: int, options: str, job_count=None) -> Row:
    ours = Command("fastlog summary <file> --format json", json_job_count)
    peer = Peer(f"row {row}", query(options, answer=job_count), 1 / 3)
    return Row(f"16-{kind}", f"summary of {kind}", file, ours, (peer,))


def computed_sum(way: str, place: str) -> Row:
    def timed(way: str) -> Command:
        return Command(f"with_fastlog.py timed_sum <{place}> {way}", numbers, self_timed=True)

    work = f"Accounting {'text' if place == 'file' else place}: a sum of {way}, in process"
    key = f"18-{way}-{'text' if place == 'file' else place}"
    return Row(key, work, "accounting", timed(way), (Peer("the plain sum", timed("plain"), 1 / 1.15),))


# fmt: off
TARGETS = [
    Row("1", "History: count, sum and max by owner", "history", query(BY_OWNER), (
        Peer("condor_history | awk", Command(
            "condor_history -forwards -file <file> -af Owner RemoteWallClockTime MemoryUsage"
            f" | {_AWK_COLUMNS}", groups), 130),
        Peer("rg (regexp) | awk", Command(
            rf"rg -N '^(RemoteWallClockTime = |ResidentSetSize = |\*\*\* )' <file> | {_AWK_LINES}",
            groups), 20),
        Peer("rg (literals) | awk", Command(
            f"rg -NF -e 'RemoteWallClockTime = ' -e 'ResidentSetSize = ' -e '*** ' <file> | {_AWK_LINES}",
            groups)),
    )),
    Row("2", "Accounting: one project, 7 sums by account", "accounting", query(BY_ACCOUNT), (
        Peer("Polars", Command("with_polars.py by_account <file> <project>", groups, ("polars",)), 10),
        Peer("DuckDB", Command("with_duckdb.py <file> <project>", groups, ("duckdb",)), 10),
        Peer("awk", Command(_AWK_ACCOUNTS, groups), 18),
    )),
    Row("3", "Events: exit-code counts", "events-1g.log", query(BY_EXIT_CODE), (
        Peer("rg | sort | uniq", count_exit_codes("rg -N"), 2.2),
        Peer("grep | sort | uniq", count_exit_codes("grep"), 6),
    )),
    drop_in("4", "history -file F USER", "<owner>", 25),
    drop_in("5", "history -constraint REGEXP -af", f"{REGEXP_FILTER} -af ClusterId ProcId Owner", 100),
    drop_in("6", "history -jsonl, into a pipe", "-jsonl | cat", 40),
    Row("7", "qacct -o", "accounting", Command("fastlog qacct -f <file> -o", qacct_groups), (
        Peer("qacct", Command("qacct -f <file> -o", qacct_groups), 30),
    )),
    Row("8", "Events: totals over the jobs view", "events-0.4g.log",
        query(JOB_TOTALS, answer=json_job_count), (
        Peer("JobEventLog, only iterating", htcondor("count_jobs", numbers), 100),
    )),
    Row("9", "One-job logs: exit-code counts", "small-logs", query(BY_EXIT_CODE), (
        Peer("rg | sort | uniq", count_exit_codes("rg -NI --no-ignore"), 1.5),
        Peer("JobEventLog", htcondor("exit_codes", groups), 50),
    )),
    Row("10", "Accounting into a Polars frame", "accounting",
        Command("with_fastlog.py accounting_frame <file>", numbers, ("polars",)), (
        Peer("polars.read_csv", Command("with_polars.py frame <file>", numbers, ("polars",)), 2),
    )),
    Row("11", "Every ad as a Python dict", "history", Command("with_fastlog.py dicts <file>", numbers), (
        Peer("classad2.parseOne", htcondor("parse_ads", numbers), 60),
    )),
    Row("12", "Row 1 on a gzip file", "history.gz", query(BY_OWNER), (
        Peer("zcat alone", Command("gzip -dc <file>"), 6),
        Peer("fastlog on the text", query(BY_OWNER, "<text>")),
    )),
    Row("14", "history -file F -limit 10", "history", history("-limit 10"), (
        Peer("python -c pass", Command("python -c pass"), 1 / 1.5),
        condor_history("-limit 10", None),
    ), has_rate=False),
    summary("history", "history", 1, BY_OWNER, json_jobs_of_all_groups),
    summary("accounting", "accounting", 2, BY_ACCOUNT),
    summary("events", "events-0.4g.log", 8, JOB_TOTALS, json_job_count),
    *(computed_sum(way, place) for place in ("file", "archive") for way in ("selected", "real", "negated")),
    *SEARCHES,
    Row("21", "A poll of 5,000 unchanged logs, in process", "small-logs",
        Command("idle_poll.py fastlog <file>", numbers, self_timed=True), (
        Peer("JobEventLog objects kept open",
             Command("idle_poll.py htcondor <file>", numbers, ("htcondor",), self_timed=True), 2),
    ), has_rate=False),
    Row("22", "Slurm sacct: totals by account over jobs", "sacct-0.5g", query(USAGE_BY_PROJECT), (
        Peer("Polars", Command("with_polars.py sacct_by_account <file>", groups, ("polars",)), 3),
    )),
    Row("23", "PBS accounting: totals by account over jobs", "pbs-0.5g", query(EXITED_BY_PROJECT), (
        Peer("pbsparse", Command("with_pbsparse.py processed <file>", groups, ("pbsparse",)), 40),
        Peer("pbsparse, unprocessed", Command("with_pbsparse.py raw <file>", groups, ("pbsparse",))),
    )),
]
# fmt: on


def _context(kind: str, file: str, options: str, read_target: float | None = None) -> list[Row]:
    only_reading = Peer("only reading the file", Command("read.py <file>", self_timed=True), read_target)
    one_thread = Peer("1 thread", query(f"{options} --threads 1"), 1.8)
    return [
        Row(f"read-{kind}", f"Aggregate {kind}, against the limit", file, query(options), (only_reading,)),
        Row(
            f"threads-{kind}",
            f"Aggregate {kind}, 2 threads",
            file,
            query(f"{options} --threads 2"),
            (one_thread,),
        ),
    ]


CONTEXT = [
    *_context("history", "history", BY_OWNER, read_target=1 / 2.5),
    *_context("accounting", "accounting", BY_ACCOUNT),
    *_context("events", "events-1g.log", BY_EXIT_CODE),
]
