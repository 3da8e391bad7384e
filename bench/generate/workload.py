"""What happens to HTCondor jobs. Job ads and event logs are two accounts of these same lives."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import count
from random import Random
from typing import NamedTuple

from .site import HOSTS, JOBS_PER_DAY, PROGRAMS, START, Host, Owner, pick_owner


class Hold(NamedTuple):
    code: int
    subcode: int
    name: str
    reason: str


OUT_OF_MEMORY = Hold(34, 102, "JobOutOfResources", "Job has gone over cgroup memory limit")
_OTHER_HOLDS = (
    Hold(12, 2, "TransferOutputError", "Transfer output files failure: (errno 2) No such file or directory"),
    Hold(13, 2, "TransferInputError", "Transfer input files failure: (errno 2) No such file or directory"),
    Hold(26, 0, "SystemPolicy", "Job failed to complete in 72 hrs"),
    Hold(1, 0, "UserRequest", "via condor_hold (by user condor)"),
)
_CLUSTER_SIZES = (1, 1, 1, 1, 1, 1, 2, 3, 5, 8, 10, 10, 20, 25, 50, 100, 250)
_EXIT_CODES = (1, 1, 1, 1, 2, 2, 42, 127, 134, 255)


class Cluster(NamedTuple):
    id: int
    owner: Owner
    program: str
    submitted: int
    size: int
    cpus: int
    gpus: int
    memory_mb: int
    disk_kb: int
    input_bytes: int
    is_dag_node: bool


class Run(NamedTuple):
    host: Host
    slot: str
    start: int
    end: int
    user_cpu: int
    system_cpu: int
    rss_kb: int
    disk_kb: int
    outcome: str  # exited, evicted, lost, held or removed
    hold: Hold | None


class Job(NamedTuple):
    cluster: Cluster
    proc: int
    runs: list[Run]
    end: int
    removed: bool
    exit_code: int | None
    signal: int | None
    output_bytes: int


def submissions(rng: Random) -> Iterator[tuple[Cluster, list[Job]]]:
    """Clusters in order of submission, without end."""
    seconds_apart = 86400 / JOBS_PER_DAY * sum(_CLUSTER_SIZES) / len(_CLUSTER_SIZES)
    now = START
    for cluster_id in count(4_100_000):
        now += int(rng.expovariate(1 / seconds_apart))
        cluster = Cluster(
            id=cluster_id,
            owner=pick_owner(rng),
            program=rng.choice(PROGRAMS),
            submitted=now,
            size=rng.choice(_CLUSTER_SIZES),
            cpus=rng.choice((1, 1, 1, 1, 1, 2, 4, 8)),
            gpus=int(rng.random() < 0.08),
            memory_mb=rng.choice((512, 1024, 2048, 2048, 4096, 8192, 16384)),
            disk_kb=rng.choice((1, 2, 4, 10, 20)) << 20,
            input_bytes=int(rng.lognormvariate(15, 2)),
            is_dag_node=rng.random() < 0.2,
        )
        yield cluster, _jobs(rng, cluster)


def _jobs(rng: Random, cluster: Cluster) -> list[Job]:
    random = rng.random
    typical_wait = rng.lognormvariate(5, 1.2)
    typical_wall = min(rng.lognormvariate(7, 1.4), 100_000)
    typical_rss = cluster.memory_mb * 1024 * rng.uniform(0.03, 0.7)
    busy_cpus = cluster.cpus * rng.uniform(0.2, 0.95)
    failure_rate = rng.choice((0, 0, 0.01, 0.02, 0.05, 0.4))

    def run(after: int, outcome: str) -> Run:
        host = HOSTS[int(random() * len(HOSTS))]
        start = after + 1 + int(typical_wait * 2 * random())
        wall = 6 + int(typical_wall * (0.5 + random() if outcome == "exited" else random()))
        cpu = wall * busy_cpus * (0.9 + 0.1 * random())
        rss = int(typical_rss * (0.6 + 0.8 * random()))
        hold = None
        if outcome == "held":
            hold = OUT_OF_MEMORY if random() < 0.5 else rng.choice(_OTHER_HOLDS)
            if hold is OUT_OF_MEMORY:
                rss = int(cluster.memory_mb * 1024 * (1 + 0.1 * random()))
        slot = f"slot1_{1 + int(random() * 48)}@{host.name}"
        disk = int(cluster.disk_kb * 0.4 * random())
        return Run(
            host, slot, start, start + wall, int(cpu * 0.97), int(cpu * 0.03), rss, disk, outcome, hold
        )

    def job(proc: int) -> Job:
        runs = []
        now = cluster.submitted
        while random() < 0.12:
            runs.append(run(now, rng.choice(("evicted", "evicted", "evicted", "held", "held", "lost"))))
            now = runs[-1].end + (600 if runs[-1].hold else 0)
        fate = random()
        if fate < 0.02:
            return Job(cluster, proc, runs, now + 1 + int(3600 * random()), True, None, None, 0)
        runs.append(run(now, "removed" if fate < 0.04 else "exited"))
        end = runs[-1].end
        if fate < 0.04:
            return Job(cluster, proc, runs, end, True, None, None, 0)
        if fate < 0.045:
            return Job(cluster, proc, runs, end, False, None, rng.choice((6, 9, 11)), 0)
        exit_code = rng.choice(_EXIT_CODES) if random() < failure_rate else 0
        return Job(cluster, proc, runs, end, False, exit_code, None, int(cluster.input_bytes * random()))

    return [job(proc) for proc in range(cluster.size)]
