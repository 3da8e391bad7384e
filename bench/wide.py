"""fastlog alone over many shapes of input and query, to find its slow corners."""

from .generate.accounting import FIELDS
from .model import Command, Row
from .targets import BY_ACCOUNT, BY_EXIT_CODE, BY_OWNER, JOB_TOTALS, REGEXP_FILTER, query

HISTORY, ACCOUNTING, EVENTS = "history-100m", "accounting-100m", "events-100m.log"
_MAIN = {
    "history": (HISTORY, BY_OWNER),
    "accounting": (ACCOUNTING, BY_ACCOUNT),
    "events": (EVENTS, BY_EXIT_CODE),
}

_COUNT = "--agg 'n=count()'"
_FIFTY_ATTRIBUTES = """
    ClusterId ProcId Owner User Cmd Args Iwd Out Err UserLog GlobalJobId ProjectName AcctGroup JobBatchName
    JobStatus JobPrio JobUniverse QDate JobStartDate JobCurrentStartDate CompletionDate EnteredCurrentStatus
    ExitCode ExitBySignal RequestCpus RequestMemory RequestDisk RequestGPUs MemoryUsage ResidentSetSize
    DiskUsage ImageSize CpusUsage CpusProvisioned MemoryProvisioned DiskProvisioned RemoteWallClockTime
    RemoteUserCpu RemoteSysCpu CommittedTime CumulativeSlotTime BytesSent BytesRecvd NumJobStarts
    NumShadowStarts NumHolds LastHoldReason LastRemoteHost BlockReads BlockWrites
"""


def _select(names: str) -> str:
    return " ".join(f"--select {name}" for name in names.split())


_FIFTY_COLUMNS = _select(_FIFTY_ATTRIBUTES)

# The same aggregate on each way of writing a file.
_SYNTAXES = {
    BY_OWNER: """queue.ads shuffled-history epoch-history ads.json ads.xml ads.new
        history-100m.gz history-100m.zst history-30m.xz history-30m.bz2""",
    BY_EXIT_CODE: "events.json events.xml events-yearless.log",
    BY_ACCOUNT: "univa.acct ocs.jsonl",
}

_SHAPES = {
    HISTORY: {
        "count": _COUNT,
        "50 columns": _FIFTY_COLUMNS,
        "string filter": f"""--where 'Owner == "<owner>"' {_COUNT}""",
        "regexp filter": f"""--where 'regexp("train.*[.]sh$", Cmd)' {_COUNT}""",
        "string functions": f"""--by 'site=split(LastRemoteHost, ".")[1]' {_COUNT}""",
        "nested attributes": "--by ToE.How --agg 'files=sum(TransferInputStats.CedarFilesCountTotal)'",
        "stored expressions": "--by Owner --agg 'used=mean(1.0 * MemoryUsage / RequestMemory)'",
        "quantiles": "--by Owner --agg 'p50=median(MemoryUsage)' --agg 'p95=quantile(MemoryUsage, 0.95)'",
        "sort": f"{_select('GlobalJobId RemoteWallClockTime')} --sort RemoteWallClockTime",
        "time window": f"--since 2025-12-30 --until 2025-12-31 {_COUNT}",
    },
    ACCOUNTING: {
        "count": _COUNT,
        "every column": _select(" ".join(FIELDS)),
        "regexp filter": f"""--where 'regexp("h_vmem=(8|16)G", category)' {_COUNT}""",
        "a group a row": f"--by job_number --by task_number {_COUNT}",
        "distinct values": "--by owner --agg 'jobs=count_distinct(job_number)'",
        "quantiles": "--by account --agg 'p50=median(cpu)' --agg 'p95=quantile(ru_wallclock, 0.95)'",
        "sort": f"{_select('job_number owner cpu')} --sort cpu",
        "top 10": f"{_select('job_number owner cpu')} --sort cpu --desc --limit 10",
        "hours in a zone": f"--by 'hour(start_time)' --tz Europe/Berlin {_COUNT}",
    },
    EVENTS: {
        "by type": f"--by MyType {_COUNT}",
        "resource tables": "--by Cluster --agg 'mb=max(MemoryUsage)' --agg 'kb=max(DiskUsage)'",
        "regexp filter": f"""--where 'regexp("memory", HoldReason)' {_COUNT}""",
        "by hour": f"--by 'hour(timestamp)' {_COUNT}",
    },
    "wide/slots.ads": {
        "by state": "--by State --agg 'cpus=sum(Cpus)' --agg 'mb=sum(Memory)'",
        "evaluate Requirements": f"--by Requirements {_COUNT}",
        "every field": "",
    },
    "wide/tiny.ads": {
        "by owner": "--by Owner --agg 'wall=sum(RemoteWallClockTime)'",
        "a million groups": f"--by ClusterId --by ProcId {_COUNT}",
        "sort": f"{_select('ClusterId RemoteWallClockTime')} --sort RemoteWallClockTime",
    },
    "wide/epoch-history": {"runs view": f"--view runs --by outcome {_COUNT}"},
    "wide/queue.ads": {"jobs view": JOB_TOTALS},
    "wide/events.json": {"jobs view": JOB_TOTALS},
    "wide/events.xml": {"jobs view": JOB_TOTALS},
    "wide/events-yearless.log": {"jobs view": JOB_TOTALS},
    "wide/univa.acct": {"jobs view": JOB_TOTALS},
    "wide/ocs.jsonl": {"jobs view": JOB_TOTALS},
}

_DROP_INS = {
    HISTORY: {
        "history": "history -file <file>",
        "history -forwards": "history -file <file> -forwards",
        "history USER": "history -file <file> <owner>",
        "history -constraint": f"history -file <file> {REGEXP_FILTER}",
        "history -af": "history -file <file> -af Owner MemoryUsage RequestMemory",
        **{
            f"history {form}": f"history -file <file> {form}" for form in ("-long", "-json", "-jsonl", "-xml")
        },
    },
    EVENTS: {"history -userlog": "history -userlog <file>"},
    "wide/epoch-history": {"history -epochs": "history -epochs -file <file>"},
    "wide/queue.ads": {
        "q": "q -jobads <file> -allusers",
        "q -nobatch": "q -jobads <file> -allusers -nobatch",
    },
    ACCOUNTING: {f"qacct {flags}": f"qacct -f <file> {flags}" for flags in ("-o", "-o -P -h -q", "-j")},
}

# The tasks of programs/with_fastlog.py, and the modules that each needs.
_PYTHON = {
    "iterate": (),
    "to_arrow": ("pyarrow",),
    "to_polars": ("polars",),
    "to_lazy_polars": ("polars",),
    "to_pandas": ("pandas", "pyarrow"),
    "to_duckdb": ("duckdb", "pyarrow"),
    "to_dask": ("dask",),
    "summary": (),
}


def _cell(file: str, work: str, command: Command, **options: bool) -> Row:
    return Row(f"{file.removeprefix('wide/')}: {work}", work, file, command, **options)


def _cells():
    for kind, (file, aggregate) in _MAIN.items():
        yield _cell(file, "aggregate", query(aggregate))
        yield _cell(file, "aggregate, cold cache", query(aggregate), cold_cache=True)
        yield _cell(file, "aggregate from a pipe", Command(f"cat <file> | {query(aggregate, '-').line}"))
        yield _cell(file, "jobs view", query(JOB_TOTALS))
        yield _cell(file, "jobs view, every column", query("--view jobs"))
        yield _cell(file, "runs view", query(f"--view runs --by outcome {_COUNT}"))
        for form in ("table", "csv", "jsonl", "json", "long"):
            yield _cell(file, f"every field as {form}", Command(f"fastlog query <file> --format {form}"))
        yield _cell(
            file, "every field as parquet", Command("fastlog query <file> --format parquet -o <out>/all")
        )
        yield _cell(file, "fields", Command("fastlog fields <file>"))
        yield _cell(file, "summary", Command("fastlog summary <file>"))
        yield _cell(file, "summary --html", Command("fastlog summary <file> --html <out>/summary.html"))
        yield _cell(file, "archive", Command("fastlog archive <file> --to <out>"))
        yield _cell(file, "aggregate the archive", query(aggregate, "<archive>"))
        for task, modules in _PYTHON.items():
            yield _cell(file, f"Python {task}", Command(f"with_fastlog.py {task} <file>", modules=modules))
        small = f"wide/{kind}-10k" + (".log" if kind == "events" else "")
        yield _cell(small, "aggregate", query(aggregate), has_rate=False)
        for command in ("summary", "fields"):
            yield _cell(small, command, Command(f"fastlog {command} <file>"), has_rate=False)
    yield _cell(HISTORY, "Python ads", Command("with_fastlog.py ads <file>"))
    for aggregate, files in _SYNTAXES.items():
        for file in files.split():
            yield _cell(f"wide/{file}", "aggregate", query(aggregate))
    for file, shapes in _SHAPES.items():
        for work, options in shapes.items():
            yield _cell(file, work, query(options))
    for file, commands in _DROP_INS.items():
        for work, line in commands.items():
            yield _cell(file, work, Command(f"fastlog {line}"))


CELLS = list(_cells())
