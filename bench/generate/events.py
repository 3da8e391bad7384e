"""Job event logs: classic text, and the same events as ads for JSON and XML."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from random import Random
from typing import NamedTuple, Optional

from .site import ACCESS_POINT, in_time_order
from .syntax import Ad
from .workload import Job, Run, submissions

_SCHEDD = f"<10.9.0.1:9618?addrs=10.9.0.1-9618&alias={ACCESS_POINT}&noUDP&sock=schedd_2211_b1a8>"
_LOST = "Can no longer talk to condor_starter"
_RELEASED = "via condor_release (by user condor)"
_NO_CPU = "Usr 0 00:00:00, Sys 0 00:00:00"


class Kind(NamedTuple):
    """A kind of event, and how each syntax writes it."""

    code: str
    name: str
    text: Callable[[Job, Run], str]
    fields: Callable[[Job, Run], Ad]


Event = tuple[int, Kind, Job, Optional[Run]]


def log(rng: Random, date_format: str = "%Y-%m-%d") -> Iterator[str]:
    return _classic(_interleaved(rng), date_format)


def one_job_logs(rng: Random) -> Iterator[str]:
    for _, jobs in submissions(rng):
        for job in jobs:
            yield "".join(_classic(_life(job), "%Y-%m-%d"))


def event_ads(rng: Random) -> Iterator[Ad]:
    for when, kind, job, run in _interleaved(rng):
        yield {
            "Proc": job.proc,
            "MyType": f'"{kind.name}"',
            "Cluster": job.cluster.id,
            "Subproc": 0,
            "EventTime": f'"{_iso_time(when)}"',
            **kind.fields(job, run),
            "EventTypeNumber": int(kind.code),
        }


def _interleaved(rng: Random) -> Iterator[Event]:
    return in_time_order(
        (cluster.submitted, [event for job in jobs for event in _life(job)])
        for cluster, jobs in submissions(rng)
    )


def _life(job: Job) -> list[Event]:
    events: list[Event] = [(job.cluster.submitted, SUBMIT, job, None)]
    for run in job.runs:
        start, end = run.start, run.end
        events += (
            (start, INPUT_STARTED, job, run),
            (start, INPUT_FINISHED, job, run),
            (start, EXECUTE, job, run),
            (start + 4, EARLY_IMAGE_SIZE, job, run),
        )
        if end - start > 900:
            events.append((start + 300, IMAGE_SIZE, job, run))
        if run.outcome == "exited":
            events += (end - 1, OUTPUT_STARTED, job, run), (end, OUTPUT_FINISHED, job, run)
            events.append((end, TERMINATED, job, run))
        else:
            events.append((end, SHADOW_EXCEPTION if run.outcome == "lost" else EVICTED, job, run))
        if run.hold:
            events += (end, HELD, job, run), (end + 600, RELEASED, job, run)
    if job.removed:
        events.append((job.end, ABORTED, job, None))
    return events


def _classic(events: Iterable[Event], date_format: str) -> Iterator[str]:
    clock = _clock()
    for when, kind, job, run in events:
        stamp = f"{_date(when // 86400, date_format)} {clock[when % 86400]}"
        yield f"{kind.code} ({job.cluster.id}.{job.proc:03}.000) {stamp} {kind.text(job, run)}\n...\n"


@cache
def _clock() -> list[str]:
    return [f"{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}" for second in range(86400)]


@cache
def _date(day: int, date_format: str) -> str:
    return time.strftime(date_format, time.gmtime(day * 86400))


def _iso_time(when: int) -> str:
    return f"{_date(when // 86400, '%Y-%m-%d')}T{_clock()[when % 86400]}"


def _cpu(user: int, system: int) -> str:
    clock = _clock()
    return f"Usr {user // 86400} {clock[user % 86400]}, Sys {system // 86400} {clock[system % 86400]}"


def _total_cpu(job: Job) -> str:
    return _cpu(sum([run.user_cpu for run in job.runs]), sum([run.system_cpu for run in job.runs]))


def _megabytes(kilobytes: int) -> int:
    return (kilobytes + 1023) // 1024


def _submit_text(job: Job, _: Run) -> str:
    cluster = job.cluster
    node = f"\n    DAG Node: {cluster.program}_{cluster.id % 1000}" if cluster.is_dag_node else ""
    return f"Job submitted from host: {_SCHEDD}{node}"


def _execute_text(job: Job, run: Run) -> str:
    cluster = job.cluster
    return (
        f"Job executing on host: {run.host.address}\n\tSlotName: {run.slot}\n"
        f'\tCondorScratchDir = "/var/lib/condor/execute/dir_{run.start % 99991}"\n\tCpus = {cluster.cpus}\n'
        f"\tDisk = {cluster.disk_kb + 1024}\n\tGPUs = {cluster.gpus}\n\tMemory = {cluster.memory_mb}"
    )


def _run_cpu_text(run: Run) -> str:
    return (
        f"\t\t{_cpu(run.user_cpu, run.system_cpu)}  -  Run Remote Usage\n\t\t{_NO_CPU}  -  Run Local Usage\n"
    )


def _resource_table(job: Job, run: Run) -> str:
    cluster, wall = job.cluster, run.end - run.start
    cpus, gpus, memory = cluster.cpus, cluster.gpus, cluster.memory_mb
    return (
        f"\tPartitionable Resources :    Usage  Request Allocated {'Assigned' if gpus else ''}\n"
        f"\t   Cpus                 : {(run.user_cpu + run.system_cpu) / wall:8.2f} {cpus:8} {cpus:9} \n"
        f"\t   Disk (KB)            : {run.disk_kb:8} {cluster.disk_kb:8} {cluster.disk_kb + 1024:9} \n"
        + (
            f'\t   GPUs                 :          {gpus:8} {gpus:9} "GPU-{run.start:x}"\n'
            if gpus
            else "\t   GPUs                 :                           0 \n"
        )
        + f"\t   Memory (MB)          : {_megabytes(run.rss_kb):8} {memory:8} {memory:9} \n"
        f"\t   TimeExecute (s)      : {wall - 1:8}                    \n"
        f"\t   TimeSlotBusy (s)     : {wall:8}                    "
    )


def _evicted_text(job: Job, run: Run) -> str:
    return (
        f"Job was evicted.\n\t(0) CPU times\n{_run_cpu_text(run)}\t0  -  Run Bytes Sent By Job\n"
        f"\t{job.cluster.input_bytes}  -  Run Bytes Received By Job\n{_resource_table(job, run)}"
    )


def _terminated_text(job: Job, run: Run) -> str:
    if job.signal:
        status, ending = (
            f"(0) Abnormal termination (signal {job.signal})\n\t(0) No core file",
            f"signal {job.signal}",
        )
    else:
        status, ending = (
            f"(1) Normal termination (return value {job.exit_code})",
            f"exit-code {job.exit_code}",
        )
    sent, received = job.output_bytes, job.cluster.input_bytes
    return (
        f"Job terminated.\n\t{status}\n{_run_cpu_text(run)}"
        f"\t\t{_total_cpu(job)}  -  Total Remote Usage\n\t\t{_NO_CPU}  -  Total Local Usage\n"
        f"\t{sent}  -  Run Bytes Sent By Job\n\t{received}  -  Run Bytes Received By Job\n"
        f"\t{sent}  -  Total Bytes Sent By Job\n"
        f"\t{received * len(job.runs)}  -  Total Bytes Received By Job\n{_resource_table(job, run)}\n\n"
        f"\tJob terminated of its own accord at {_iso_time(run.end)}Z with {ending}."
    )


def _usage_fields(job: Job, run: Run) -> Ad:
    cluster = job.cluster
    return {
        "Cpus": cluster.cpus,
        "CpusUsage": round((run.user_cpu + run.system_cpu) / (run.end - run.start), 2),
        "Disk": cluster.disk_kb + 1024,
        "DiskUsage": run.disk_kb,
        "Memory": cluster.memory_mb,
        "MemoryUsage": _megabytes(run.rss_kb),
        "ReceivedBytes": float(cluster.input_bytes),
        "RequestCpus": cluster.cpus,
        "RequestDisk": cluster.disk_kb,
        "RequestMemory": cluster.memory_mb,
        "RunLocalUsage": f'"{_NO_CPU}"',
        "RunRemoteUsage": f'"{_cpu(run.user_cpu, run.system_cpu)}"',
        "SentBytes": float(job.output_bytes if run.outcome == "exited" else 0),
    }


def _terminated_fields(job: Job, run: Run) -> Ad:
    return {
        **_usage_fields(job, run),
        **({"TerminatedBySignal": job.signal} if job.signal else {"ReturnValue": job.exit_code}),
        "TerminatedNormally": "false" if job.signal else "true",
        "TotalLocalUsage": f'"{_NO_CPU}"',
        "TotalReceivedBytes": float(job.cluster.input_bytes * len(job.runs)),
        "TotalRemoteUsage": f'"{_total_cpu(job)}"',
        "TotalSentBytes": float(job.output_bytes),
    }


def _image_size(fraction: float) -> Kind:
    def text(_: Job, run: Run) -> str:
        rss = int(run.rss_kb * fraction)
        return (
            f"Image size of job updated: {rss + 20480}\n\t{_megabytes(rss)}  -  MemoryUsage of job (MB)\n"
            f"\t{rss}  -  ResidentSetSize of job (KB)"
        )

    def fields(_: Job, run: Run) -> Ad:
        rss = int(run.rss_kb * fraction)
        return {"Size": rss + 20480, "MemoryUsage": _megabytes(rss), "ResidentSetSize": rss}

    return Kind("006", "JobImageSizeEvent", text, fields)


def _transfer(stage: int, text: str) -> Kind:
    return Kind("040", "FileTransferEvent", lambda *_: text, lambda *_: {"Type": stage})


SUBMIT = Kind("000", "SubmitEvent", _submit_text, lambda *_: {"SubmitHost": f'"{_SCHEDD}"'})
EXECUTE = Kind(
    "001",
    "ExecuteEvent",
    _execute_text,
    lambda _, run: {"ExecuteHost": f'"{run.host.address}"', "SlotName": f'"{run.slot}"'},
)
EVICTED = Kind(
    "004",
    "JobEvictedEvent",
    _evicted_text,
    lambda job, run: {**_usage_fields(job, run), "Checkpointed": "false", "TerminatedAndRequeued": "false"},
)
TERMINATED = Kind("005", "JobTerminatedEvent", _terminated_text, _terminated_fields)
EARLY_IMAGE_SIZE = _image_size(0.25)
IMAGE_SIZE = _image_size(1)
SHADOW_EXCEPTION = Kind(
    "007",
    "ShadowExceptionEvent",
    lambda job, _: (
        f"Shadow exception!\n\t{_LOST}\n\t0  -  Run Bytes Sent By Job\n"
        f"\t{job.cluster.input_bytes}  -  Run Bytes Received By Job"
    ),
    lambda job, _: {
        "Message": f'"{_LOST}"',
        "SentBytes": 0.0,
        "ReceivedBytes": float(job.cluster.input_bytes),
    },
)
ABORTED = Kind(
    "009",
    "JobAbortedEvent",
    lambda job, _: f"Job was aborted.\n\tvia condor_rm (by user {job.cluster.owner.name})",
    lambda job, _: {"Reason": f'"via condor_rm (by user {job.cluster.owner.name})"'},
)
HELD = Kind(
    "012",
    "JobHeldEvent",
    lambda _, run: f"Job was held.\n\t{run.hold.reason}\n\tCode {run.hold.code} Subcode {run.hold.subcode}",
    lambda _, run: {
        "HoldReason": f'"{run.hold.reason}"',
        "HoldReasonCode": run.hold.code,
        "HoldReasonSubCode": run.hold.subcode,
    },
)
RELEASED = Kind(
    "013",
    "JobReleaseEvent",
    lambda *_: f"Job was released.\n\t{_RELEASED}",
    lambda *_: {"Reason": f'"{_RELEASED}"'},
)
INPUT_STARTED = Kind(
    "040",
    "FileTransferEvent",
    lambda _, run: f"Started transferring input files\n\tTransferring to host: {run.host.address}",
    lambda _, run: {"Type": 2, "Host": f'"{run.host.address}"'},
)
INPUT_FINISHED = _transfer(3, "Finished transferring input files")
OUTPUT_STARTED = _transfer(5, "Started transferring output files")
OUTPUT_FINISHED = _transfer(6, "Finished transferring output files")
