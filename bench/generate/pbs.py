"""An OpenPBS accounting log of the same lives that the HTCondor files tell of."""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from itertools import count
from random import Random

from .site import in_time_order
from .workload import OUT_OF_MEMORY, Cluster, Job, Run, submissions

_LEAST_ARRAY = 20


def log(rng: Random) -> Iterator[str]:
    return lines(submissions(rng))


def lines(clusters: Iterable[tuple[Cluster, list[Job]]]) -> Iterator[str]:
    numbers = count(1_200_000)
    entries = ((cluster.submitted, _submission(cluster, jobs, numbers)) for cluster, jobs in clusters)
    for when, rest in in_time_order(entries):
        yield f"{time.strftime('%m/%d/%Y %H:%M:%S', time.gmtime(when))};{rest}\n"


def _submission(cluster: Cluster, jobs: list[Job], numbers: Iterator[int]) -> Iterator[tuple[int, str]]:
    """A large cluster is an array, whose parent alone is queued."""
    owner, created = cluster.owner, cluster.submitted
    who = (
        f'user={owner.name} group={owner.group} account="{owner.project}" project=_pbs_project_default '
        f"jobname={cluster.program} queue={'gpu' if cluster.gpus else 'workq'} "
        f"ctime={created} qtime={created} etime={created}"
    )
    hours = 1 + max((run.end - run.start for job in jobs for run in job.runs), default=0) // 2400
    gpus = f":ngpus={cluster.gpus}" if cluster.gpus else ""
    request = (
        f"Resource_List.mem={cluster.memory_mb}mb Resource_List.ncpus={cluster.cpus} "
        f"Resource_List.ngpus={cluster.gpus} Resource_List.nodect=1 Resource_List.place=pack "
        f"Resource_List.select=1:ncpus={cluster.cpus}:mem={cluster.memory_mb}mb{gpus} "
        f"Resource_List.walltime={hours:02}:00:00"
    )
    array = next(numbers) if len(jobs) >= _LEAST_ARRAY else None
    if array:
        yield created, f"Q;{array}[].pbs01;{who} array_indices=0-{cluster.size - 1} {request} "
    for job in jobs:
        job_id = f"{array}[{job.proc}].pbs01" if array else f"{next(numbers)}.pbs01"
        if not array:
            yield created, f"Q;{job_id};{who} {request} "
        yield from _life(job, job_id, who, request)


def _life(job: Job, job_id: str, who: str, request: str) -> Iterator[tuple[int, str]]:
    cpus, kilobytes = job.cluster.cpus, job.cluster.memory_mb * 1024
    deletion = job.end, f"D;{job_id};requestor={job.cluster.owner.name}@login1.example.org"
    for number, run in enumerate(job.runs, 1):
        host = run.host.name.partition(".")[0]
        started = (
            f"{job_id};{who} start={run.start} exec_host={host}/0*{cpus} "
            f"exec_vnode=({host}:ncpus={cpus}:mem={kilobytes}kb) {request}"
        )
        yield run.start, f"S;{started} resource_assigned.mem={kilobytes}kb resource_assigned.ncpus={cpus} "
        code, status = _ending(job, run)
        if run.outcome == "removed":
            yield deletion
        wall, cpu = run.end - run.start, run.user_cpu + run.system_cpu
        usage = (
            f"session={run.rss_kb % 60000} end={run.end} Exit_status={status} "
            f"resources_used.cpupercent={100 * cpu // wall} resources_used.cput={_duration(cpu)} "
            f"resources_used.mem={run.rss_kb}kb resources_used.ncpus={cpus} "
            f"resources_used.vmem={run.rss_kb * 2}kb resources_used.walltime={_duration(wall)}"
        )
        yield run.end, f"{code};{started} {usage} run_count={number}"
        if code == "E":
            return
    yield deletion


def _ending(job: Job, run: Run) -> tuple[str, int]:
    """The record's code, and its `Exit_status`."""
    if run.outcome == "exited":
        return "E", 256 + job.signal if job.signal else job.exit_code or 0
    if run.outcome == "removed":
        return "E", 271
    return ("E", -27) if run.hold is OUT_OF_MEMORY else ("R", -11)


def _duration(seconds: int) -> str:
    return f"{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
