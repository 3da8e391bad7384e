"""A dump of `sacct --parsable2`, with steps, of the same lives that the HTCondor files tell of."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from itertools import count
from random import Random

from .workload import OUT_OF_MEMORY, Cluster, Job, Run, submissions

HEADER = (
    "JobID|JobName|User|Group|Account|Partition|State|ExitCode|Submit|Start|End|Elapsed|Timelimit|AllocCPUS|"
    "NNodes|NodeList|ReqMem|AllocTRES|TotalCPU|NTasks|MaxRSS|TRESUsageInTot\n"
)
_LEAST_ARRAY = 20
_SETBACKS = {"evicted": "PREEMPTED", "lost": "NODE_FAIL", "held": "REQUEUED", "removed": "CANCELLED by 2001"}


def dump(rng: Random) -> Iterator[str]:
    return jobs_text(submissions(rng))


def jobs_text(clusters: Iterable[tuple[Cluster, list[Job]]]) -> Iterator[str]:
    """The rows of each job. As without `--duplicates`, they are those of its last run."""
    numbers = count(8_300_000)
    for _, jobs in clusters:
        array = next(numbers) if len(jobs) >= _LEAST_ARRAY else None
        hours = 1 + max((run.end - run.start for job in jobs for run in job.runs), default=0) // 2400
        for job in jobs:
            job_id = f"{array}_{job.proc}" if array else str(next(numbers))
            yield "".join(_rows(job, job_id, _duration(hours * 3600)))


def _rows(job: Job, job_id: str, limit: str) -> Iterator[str]:
    cluster, owner = job.cluster, job.cluster.owner
    partition = "gpu" if cluster.gpus else "main"
    who = f"{job_id}|{cluster.program}|{owner.name}|{owner.group}|{owner.project}|{partition}"
    if not job.runs:
        times = f"{_clock(cluster.submitted)}|None|{_clock(job.end)}|00:00:00"
        yield (
            f"{who}|CANCELLED by 2001|0:0|{times}|{limit}|{cluster.cpus}|1|None assigned|"
            f"{cluster.memory_mb}M||00:00:00|||\n"
        )
        return
    run, submitted = job.runs[-1], job.runs[-2].end if job.runs[1:] else cluster.submitted
    ending, start = _ending(job, run), _clock(run.start)
    times = f"{start}|{_clock(run.end)}|{_duration(run.end - run.start)}"
    place = f"{cluster.cpus}|1|{run.host.name.partition('.')[0]}"
    held = f"cpu={cluster.cpus},{'gres/gpu=1,' if cluster.gpus else ''}mem={cluster.memory_mb}M,node=1"
    cpu = run.user_cpu + run.system_cpu
    total = _duration(cpu) if cpu >= 3600 else f"{cpu // 60:02}:{cpu % 60:02}.{run.rss_kb % 1000:03}"
    yield (
        f"{who}|{ending}|{_clock(submitted)}|{times}|{limit}|{place}|{cluster.memory_mb}M|"
        f"billing={cluster.cpus},{held}|{total}|||\n"
    )
    for step, result, seconds, kilobytes in (
        ("batch", ending, total, run.rss_kb),
        ("extern", "COMPLETED|0:0", "00:00.001", 1600 + run.rss_kb % 200),
    ):
        memory = f"mem={kilobytes}K,pages=0,vmem={2 * kilobytes}K"
        usage = f"cpu={_duration(cpu)},energy=0,fs/disk={run.disk_kb},{memory}"
        yield (
            f"{job_id}.{step}|{step}|||{owner.project}||{result}|{start}|{times}||{place}||{held}|"
            f"{seconds}|1|{kilobytes}K|{usage}\n"
        )


def _ending(job: Job, run: Run) -> str:
    """`State` and `ExitCode`."""
    if run.outcome == "exited":
        state = "FAILED" if job.signal or job.exit_code else "COMPLETED"
        return f"{state}|{job.exit_code or 0}:{job.signal or 0}"
    return "OUT_OF_MEMORY|0:125" if run.hold is OUT_OF_MEMORY else f"{_SETBACKS[run.outcome]}|0:0"


def _clock(seconds: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(seconds))


def _duration(seconds: int) -> str:
    days = f"{seconds // 86400}-" if seconds >= 86400 else ""
    return f"{days}{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
