"""Writes small event logs, history files and accounting files, and reads their views."""

import warnings
from datetime import datetime, timezone

import fastlog

T0 = 1_700_000_000
TITLES = {
    6: "Image size of job updated: 1000",
    7: "Shadow exception!\n\tCan no longer talk to condor_starter",
    9: "Job was aborted.\n\tvia condor_rm (by user wren)",
    10: "Job was suspended.\n\tNumber of processes actually suspended: 1",
    11: "Job was unsuspended.",
    13: "Job was released.\n\tvia condor_release (by user wren)",
    16: "POST Script terminated.\n\t(1) Normal termination (return value 1)",
    24: "Job reconnection failed\n    Job not found\n    Can not reconnect to slot1@n1, rescheduling job",
    40: "Finished transferring input files",
}


def view(name, *sources, columns=(), chunk_bytes=None, **options):
    scan = fastlog.scan(list(sources), view=name, **{"tz": "UTC", **options})
    scan._plan["chunk_bytes"] = chunk_bytes
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return list(scan.select(*columns) if columns else scan)


def jobs(*sources, **options):
    return view("jobs", *sources, **options)


def runs(*sources, **options):
    return view("runs", *sources, **options)


def cells(rows, names):
    return [tuple(row[name] for name in names.split()) for row in rows]


def write(path, *records):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(records))
    return path


def event(code, time, text=None, job=1):
    date = datetime.fromtimestamp(T0 + time, timezone.utc)
    return f"{code:03} ({job:03}.000.000) {date:%Y-%m-%d %H:%M:%S} {text or TITLES[code]}\n...\n"


def submit(time, job=1, ap="ap1"):
    return event(0, time, f"Job submitted from host: <192.0.2.1:9618?alias={ap}.example.org&noUDP>", job)


def execute(time, job=1, host="n1"):
    return event(1, time, f"Job executing on host: <192.0.2.2:9618>\n\tSlotName: slot1_2@{host}", job)


def _usage(cpu, memory):
    return (
        f"\t\tUsr 0 {cpu // 3600:02}:{cpu // 60 % 60:02}:{cpu % 60:02}, Sys 0 00:00:00  -  Run Remote Usage\n"
        "\t10  -  Run Bytes Sent By Job\n"
        "\t20  -  Run Bytes Received By Job\n"
        "\tPartitionable Resources :    Usage  Request Allocated\n"
        "\t   Cpus                 :                 2         2\n"
        f"\t   Memory (MB)          : {memory:8}     1024      2048"
    )


def evict(time, job=1, cpu=0, memory=1, how="(0) CPU times"):
    return event(4, time, f"Job was evicted.\n\t{how}\n{_usage(cpu, memory)}", job)


def terminate(time, job=1, cpu=0, memory=1, code=0):
    exited = f"(1) Normal termination (return value {code})"
    return event(5, time, f"Job terminated.\n\t{exited}\n{_usage(cpu, memory)}", job)


def hold(time, job=1, code=34):
    return event(12, time, f"Job was held.\n\treason {code}\n\tCode {code} Subcode 0", job)


def ad(submitted=0, ended=100, ap="ap1", banner="*** Offset = 0", **attributes):
    """The history ad of job 1.0. An attribute given as `None` is left out."""
    attributes = {
        "ClusterId": 1,
        "ProcId": 0,
        "MyType": '"Job"',
        "Owner": '"wren"',
        "GlobalJobId": f'"{ap}.example.org#1.0#{T0 + submitted}"',
        "QDate": T0 + submitted,
        "JobStatus": 4,
        "ExitCode": 0,
        "CompletionDate": None if ended is None else T0 + ended,
        **attributes,
    }
    lines = [f"{name} = {value}\n" for name, value in attributes.items() if value is not None]
    return "".join(lines) + banner + "\n"


def row(
    submitted=0, start=10, end=70, *, job=9, owner="wren", failed=0, status=0, cpu=1, task="NONE", **more
):
    """An accounting row. A time of `None` is written as 0."""
    times = ":".join("0" if time is None else str(T0 + time) for time in (submitted, start, end))
    wall = more.get("wall", 0 if start is None else end - start)
    return (
        f"all.q:n1:staff:{owner}:render:{job}:sge:0:{times}:{failed}:{status}:{wall}:0.0:0.0:1024{':0' * 14}:"
        f"NONE:art:NONE:{more.get('slots', 1)}:0:{cpu}.0:0.0:0.0:{more.get('category', 'NONE')}:"
        f"0.000000:{task}:2097152.000000:0:0\n"
    )
