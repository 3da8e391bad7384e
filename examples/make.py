"""Writes the example files with the benchmarks' generators: `python -m examples.make`."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, takewhile
from pathlib import Path
from random import Random

from bench.generate import accounting, events, job_ads, pbs, sacct, slots
from bench.generate.site import HOSTS, OWNERS, START
from bench.generate.syntax import Ad, long_form
from bench.generate.workload import OUT_OF_MEMORY, Cluster, Hold, Job, Run, submissions

HOUR = 3600
MONDAY = START + 7 * 24 * HOUR
POOL = HOSTS[:9]
BROKEN_HOST = POOL[6]
NO_OUTPUT = Hold(
    12, 2, "TransferOutputError", "Transfer output files failure: (errno 2) No such file or directory"
)


def sweep(rng: Random) -> Iterator[Job]:
    """One user's day: two clusters ask for too much memory, one for too little, and one host is broken."""
    common = {
        "owner": OWNERS[0],
        "gpus": 0,
        "disk_kb": 4 << 20,
        "input_bytes": 48 << 20,
        "is_dag_node": False,
    }
    for cluster_id, hour, size, cpus, memory_mb, typical_mb, typical_wall in (
        (4101, 8, 70, 1, 8192, 820, 1.6 * HOUR),
        (4102, 13, 30, 4, 2048, 1480, 2.5 * HOUR),
        (4103, 17, 50, 1, 8192, 870, 1.1 * HOUR),
    ):
        submitted = MONDAY + hour * HOUR + rng.randrange(600)
        cluster = Cluster(
            cluster_id,
            program="sweep",
            submitted=submitted,
            size=size,
            cpus=cpus,
            memory_mb=memory_mb,
            **common,
        )
        yield from (sweep_job(rng, cluster, proc, typical_mb, typical_wall) for proc in range(size))


def sweep_job(rng: Random, cluster: Cluster, proc: int, typical_mb: int, typical_wall: float) -> Job:
    runs: list[Run] = []

    def run(outcome: str, share: float, hold: Hold | None = None) -> Run:
        after = runs[-1].end + 700 if runs else cluster.submitted + 20 + proc * 110
        start, host = after + int(rng.expovariate(1 / 500)), rng.choice(POOL)
        wall = 10 + int(typical_wall * share * rng.lognormvariate(0, 0.35))
        megabytes = cluster.memory_mb * 1.04 if hold is OUT_OF_MEMORY else typical_mb * rng.uniform(0.7, 1.3)
        cpu = wall * cluster.cpus * rng.uniform(0.72, 0.98)
        usage = int(cpu * 0.97), int(cpu * 0.03), int(megabytes * 1024), int(rng.uniform(1.5, 2.9) * 2**20)
        runs.append(
            Run(host, f"slot1_{rng.randint(1, 16)}@{host.name}", start, start + wall, *usage, outcome, hold)
        )
        return runs[-1]

    for _ in range(6 if (cluster.id, proc) == (4101, 17) else rng.random() < 0.07):
        run("evicted", 0.3)
    if rng.random() < (0.25 if cluster.cpus > 1 else 0.025):
        last = run("held", 0.6, OUT_OF_MEMORY if cluster.cpus > 1 else NO_OUTPUT)
        if rng.random() < 0.5:
            return Job(cluster, proc, runs, last.end + 900, True, None, None, 0)
    last = run("exited", 1)
    if last.host is BROKEN_HOST and rng.random() < 0.8:
        runs[-1] = last._replace(end=last.start + 12, user_cpu=1, system_cpu=0, rss_kb=21_000)
        return Job(cluster, proc, runs, runs[-1].end, False, 127, None, 0)
    exit_code, signal = (None, 11) if proc == 41 else (int(rng.random() < 0.03), None)
    return Job(cluster, proc, runs, last.end, False, exit_code, signal, rng.randrange(5 << 20, 9 << 20))


def event_log(rng: Random) -> Iterator[str]:
    lives = (event for job in sweep(rng) for event in events._life(job))
    return events._classic(sorted(lives, key=lambda event: event[0]), "%Y-%m-%d")


def pool_jobs(rng: Random) -> list[tuple[Job, Ad]]:
    """A few jobs from each of some clusters over three days, each with its ad as it was submitted."""
    chosen = [
        (job, {**shared, **job_ads.idle_attributes(job)})
        for cluster, jobs in islice(submissions(rng), 0, 1000, 45)
        for shared in [job_ads.cluster_attributes(rng, cluster)]
        for job in jobs[:5]
    ]
    return sorted(chosen, key=lambda pair: pair[0].end)


def finished(job: Job, submitted: Ad) -> Ad:
    return {**submitted, **job_ads.run_attributes(job, job.runs), **job_ads.final_attributes(job)}


def history(jobs: list[tuple[Job, Ad]]) -> Iterator[str]:
    written = last_banner = 0
    for ad in (finished(*pair) for pair in jobs):
        body = long_form(ad, sorted(ad))
        banner = (
            f"*** Offset = {last_banner} ClusterId = {ad['ClusterId']} ProcId = {ad['ProcId']} "
            f"Owner = {ad['Owner']} CompletionDate = {ad.get('CompletionDate', -1)}\n"
        )
        last_banner, written = written + len(body), written + len(body) + len(banner)
        yield body + banner


def pbs_log(rng: Random) -> Iterator[str]:
    """A few jobs from each of some submissions, up to the end of the third day."""
    chosen = ((cluster, jobs[:3]) for cluster, jobs in islice(submissions(rng), 0, None, 50))
    return takewhile(lambda line: not line.startswith("01/01/"), pbs.lines(chosen))


def sacct_dump(rng: Random) -> Iterator[str]:
    """A few jobs from each of some submissions, of those that ended by the end of the third day."""
    last = START + 3 * 24 * HOUR
    clusters = takewhile(lambda pair: pair[0].submitted < last, islice(submissions(rng), 0, None, 60))
    yield sacct.HEADER
    yield from sacct.jobs_text(
        (cluster, [job for job in jobs[:7] if job.end < last]) for cluster, jobs in clusters
    )


def main() -> None:
    jobs = pool_jobs(Random(3))
    first_ad = jobs[0][1]
    # Leaving out the parallel jobs keeps the sample from parting a job's rows.
    rows = (row for row in accounting.rows(Random(1)) if ":mpi:" not in row)
    files = {
        "jobs.log": event_log(Random(5)),
        "history": history(jobs),
        "accounting": [accounting.HEADER, *islice(rows, 0, 27_000, 60)],
        "pbs": pbs_log(Random(2)),
        "sacct.txt": sacct_dump(Random(4)),
        "slots.ads": islice(slots.slots(Random(1)), 3),
        "before.ad": [long_form(first_ad)],
        "after.ad": [
            long_form(
                edited := {**first_ad, "RequestMemory": 3072, "JobPrio": 5, "NiceUser": "true"},
                sorted(edited),
            )
        ],
    }
    for name, records in files.items():
        (Path(__file__).parent / name).write_bytes("".join(records).encode("latin-1"))


if __name__ == "__main__":
    main()
