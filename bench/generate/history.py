"""Files of job ads: history, epoch history and queue dumps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from random import Random

from .job_ads import cluster_attributes, final_attributes, idle_attributes, run_attributes
from .site import START, in_time_order
from .syntax import Ad, long_form
from .workload import Job, submissions

_TINY_AD = ("ClusterId", "ProcId", "Owner", "JobStatus", "RemoteWallClockTime")


def finished_ads(rng: Random) -> Iterator[Ad]:
    """Job ads in order of leaving the queue."""
    for _, job, shared in in_time_order(_submitted(rng, lambda job: [job.end])):
        yield {**shared, **idle_attributes(job), **run_attributes(job, job.runs), **final_attributes(job)}


def history(rng: Random) -> Iterator[str]:
    """Some writers sort attributes and others use hash order, so here the order depends on the cluster."""
    sort_keys = [defaultdict(rng.random).__getitem__ if n % 2 else None for n in range(32)]
    return _with_banners(rng, lambda ad: sorted(ad, key=sort_keys[ad["ClusterId"] % len(sort_keys)]))


def shuffled_history(rng: Random) -> Iterator[str]:
    return _with_banners(rng, lambda ad: sorted(ad, key=lambda _: rng.random()))


def tiny_ads(rng: Random) -> Iterator[str]:
    for _, jobs in submissions(rng):
        for job in jobs:
            wall = float(sum(run.end - run.start for run in job.runs))
            values = job.cluster.id, job.proc, f'"{job.cluster.owner.name}"', 3 if job.removed else 4, wall
            yield long_form(dict(zip(_TINY_AD, values))) + "\n"


def epochs(rng: Random) -> Iterator[str]:
    for now, job, shared in in_time_order(_submitted(rng, lambda job: [run.end for run in job.runs])):
        runs = [run for run in job.runs if run.end <= now]
        ad = {**shared, **idle_attributes(job), **run_attributes(job, runs), "JobStatus": 2}
        if now == job.end:
            ad.update(final_attributes(job))
        yield (
            f"{long_form(ad, sorted(ad))}*** EPOCH ClusterId={job.cluster.id} ProcId={job.proc} "
            f"RunInstanceId={len(runs) - 1} Owner={ad['Owner']} CurrentTime={now}\n"
        )


def queue(rng: Random) -> Iterator[str]:
    """`condor_q -l`: each job is caught idle, running or held."""
    for cluster, jobs in submissions(rng):
        shared = {**cluster_attributes(rng, cluster), "ServerTime": START + 365 * 86400}
        for job in jobs:
            runs = job.runs[: rng.randrange(3)]
            ad = {**shared, **idle_attributes(job), **run_attributes(job, runs)}
            if runs and (hold := runs[-1].hold):
                ad.update(JobStatus=5, HoldReason=f'"{hold.reason}"', HoldReasonCode=hold.code)
            elif runs:
                ad.update(JobStatus=2, RemoteHost=ad.pop("LastRemoteHost"), ShadowBday=runs[-1].start)
            yield long_form(ad, sorted(ad, key=str.lower)) + "\n"


def _submitted(rng: Random, written_at: Callable[[Job], list[int]]) -> Iterator[tuple[int, list]]:
    for cluster, jobs in submissions(rng):
        shared = cluster_attributes(rng, cluster)
        yield cluster.submitted, [(time, job, shared) for job in jobs for time in written_at(job)]


def _with_banners(rng: Random, order: Callable[[Ad], list[str]]) -> Iterator[str]:
    written = last_banner = 0
    for ad in finished_ads(rng):
        body = long_form(ad, order(ad))
        banner = (
            f"*** Offset = {last_banner % 2**31} ClusterId = {ad['ClusterId']} ProcId = {ad['ProcId']} "
            f"Owner = {ad['Owner']} CompletionDate = {ad.get('CompletionDate', -1)}\n"
        )
        last_banner = written + len(body)
        written = last_banner + len(banner)
        yield body + banner
