"""Holds, restarts, and hosts on which jobs fail."""

from __future__ import annotations

import math
from collections import Counter
from itertools import groupby

from fastlog._sections import Section
from fastlog.reports.model import Hold, Host, Restart

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog._sections import Answers

HOLDS = Section(
    "hold_code",
    "memory_requested_mb",
    "disk_requested_mb",
    where="holds",
    jobs="count()",
    held_now='sum(status =?= "held")',
    example="min(hold_reason)",
)
RESTARTS = Section("starts", where="starts > 1", jobs="count()", example="min(job_id)")
HOSTS = Section("host", "status", jobs="count()")

_OVER_REQUEST = 34
# By HTCondor's HoldReasonCode.
_CAUSES = {
    1: "held by a user",
    3: "the job's policy",
    4: "bad credentials",
    5: "undefined job policy",
    6: "could not start",
    7: "cannot open stdout",
    8: "cannot open stdin",
    12: "output transfer",
    13: "input transfer",
    14: "no initial folder",
    15: "submitted on hold",
    16: "spooling input",
    21: "held by the host",
    22: "cannot write the log",
    26: "the site's policy",
    27: "undefined site policy",
    32: "input too large",
    33: "output too large",
    _OVER_REQUEST: "over memory or disk",
    35: "bad Docker image",
    46: "over job duration",
    47: "over run duration",
}

_LEAST_FAILURES = 5
_TIMES_THE_OTHERS = 3
# How often luck alone may put any host of a pool on the list.
_FALSE_ALARMS = 0.01


def holds(answers: Answers) -> list[Hold]:
    found = []
    for code, alike in groupby(answers[HOLDS], lambda row: row["key"][0]):
        rows = [*alike]
        found.append(
            Hold(
                code=code,
                cause=_CAUSES.get(code, "other" if code else "not given"),
                jobs=sum(row["jobs"] for row in rows),
                held_now=sum(row["held_now"] for row in rows),
                example=max(rows, key=lambda row: (row["example"] is not None, row["jobs"]))["example"],
            )
        )
    return sorted(found, key=lambda hold: -hold.jobs)


def stopped_by_request(answers: Answers, resource: str) -> Counter[float | None]:
    """The jobs held for outgrowing their request, by its size. The code does not say of which resource."""
    stopped: Counter[float | None] = Counter()
    for row in answers[HOLDS]:
        code, memory, disk = row["key"]
        stopped[memory if resource == "memory" else disk] += row["jobs"] if code == _OVER_REQUEST else 0
    return stopped


def restarts(answers: Answers) -> list[Restart]:
    rows = reversed([*answers[RESTARTS].tuples()])
    return [Restart(starts=starts, jobs=jobs, example=example) for starts, jobs, example in rows]


def failing_hosts(answers: Answers) -> list[Host]:
    # A job that its owner removed says nothing about the machine.
    hosts: Counter[str] = Counter()
    failures: Counter[str] = Counter()
    for name, status, jobs in answers[HOSTS].tuples():
        if name is not None and status in ("succeeded", "failed"):
            hosts[name] += jobs
            failures[name] += jobs if status == "failed" else 0
    all_jobs, all_failed, found = sum(hosts.values()), sum(failures.values()), []
    for name, jobs in hosts.items():
        failed = failures[name]
        if failed < _LEAST_FAILURES or jobs == all_jobs:
            continue
        elsewhere = (all_failed - failed) / (all_jobs - jobs)
        if failed / jobs > _TIMES_THE_OTHERS * elsewhere and (
            _chance(failed, jobs, all_failed, all_jobs) * len(hosts) < _FALSE_ALARMS
        ):
            found.append(Host(name=name, jobs=jobs, failed=failed, failure_rate_elsewhere=elsewhere))
    return sorted(found, key=lambda host: -host.failed)


def _chance(failed: int, jobs: int, all_failed: int, all_jobs: int) -> float:
    """That so many or more of `jobs` drawn at random from all jobs had failed: Fisher's exact test."""

    def log_ways(of: int, chosen: int) -> float:
        return math.lgamma(of + 1) - math.lgamma(chosen + 1) - math.lgamma(of - chosen + 1)

    draws = log_ways(all_jobs, jobs)
    return sum(
        math.exp(log_ways(all_failed, bad) + log_ways(all_jobs - all_failed, jobs - bad) - draws)
        for bad in range(failed, min(jobs, all_failed) + 1)
    )
