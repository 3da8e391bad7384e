"""Failures, holds, shadow exceptions, restarts, and hosts on which runs fail."""

from __future__ import annotations

import math

from fastlog._sections import Section
from fastlog.reports.model import Failure, Hold, Host, Restart, ShadowException

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from fastlog._sections import Answer, Answers, Row

_FAILURES = Section(
    "exit_code", "signal", of="jobs", where='status =?= "failed"', causes="by_cause({reason, job_id, false})"
)
_HOLDS = Section(
    "hold_code", of="jobs", where="holds > 0", causes='by_cause({hold_reason, job_id, status =?= "held"})'
)
_EXCEPTIONS = Section(
    "scheduler", of="runs", where="exception =!= undefined", causes="by_cause({exception, job_id, false})"
)
_RESTARTS = Section("starts", of="jobs", where="starts > 1", jobs="count()", example="min(job_id)")
_HOSTS = Section("host", of="runs", runs="count(host_failed)", failed="sum(host_failed)")
SECTIONS = [_FAILURES, _HOLDS, _EXCEPTIONS, _RESTARTS, _HOSTS]

#: The length of each list.
MOST = 20
SIGNALS = {
    1: "HUP",
    2: "INT",
    3: "QUIT",
    4: "ILL",
    6: "ABRT",
    8: "FPE",
    9: "KILL",
    11: "SEGV",
    15: "TERM",
    24: "XCPU",
}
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
    34: "over memory or disk",
    35: "bad Docker image",
    46: "over job duration",
    47: "over run duration",
}

_LEAST_FAILURES = 5
_TIMES_THE_OTHERS = 3
# How often luck alone may put any host of a pool on the list.
_FALSE_ALARMS = 0.01


def ending(exit_code: int | None, signal: int | None) -> str | None:
    """How a process ended, unless that was well: a job can also fail before or after its process."""
    if signal:
        return f"signal {signal}" + (f" ({SIGNALS[signal]})" if signal in SIGNALS else "")
    return f"exit code {exit_code}" if exit_code else None


def hold_cause(hold_code: int | None) -> str:
    return _CAUSES.get(hold_code, "other") if hold_code else "not given"


def _commonest(answer: Answer) -> list[tuple[tuple[Any, ...], Row]]:
    """Causes, each after the keys of its group."""
    causes = [(row["key"], cause) for row in answer for cause in row["causes"]]
    return sorted(causes, key=lambda each: -each[1]["rows"])[:MOST]


def _words(cause: Row) -> Row:
    return {name: cause[name] for name in ("message", "example", "job_id")}


def failures(answers: Answers) -> list[Failure]:
    return [
        Failure(exit_code=exit_code, signal=signal, jobs=cause["rows"], **_words(cause))
        for (exit_code, signal), cause in _commonest(answers[_FAILURES])
    ]


def holds(answers: Answers) -> list[Hold]:
    return [
        Hold(
            code=code,
            cause=hold_cause(code),
            jobs=cause["rows"],
            held_now=cause["current"],
            **_words(cause),
        )
        for (code,), cause in _commonest(answers[_HOLDS])
    ]


def exceptions(answers: Answers) -> list[ShadowException]:
    return [
        ShadowException(scheduler=scheduler, runs=cause["rows"], **_words(cause))
        for (scheduler,), cause in _commonest(answers[_EXCEPTIONS])
    ]


def restarts(answers: Answers) -> list[Restart]:
    """Most starts first. If there are too many counts, those in the middle share an item."""
    found = [
        Restart(starts=starts, most_starts=starts, jobs=jobs, example=example)
        for starts, jobs, example in answers[_RESTARTS].tuples()
    ]
    if len(found) > MOST:
        first, *middle = found[MOST // 2 : 1 - MOST // 2]
        first.most_starts, first.jobs = middle[-1].starts, first.jobs + sum(each.jobs for each in middle)
        del found[MOST // 2 + 1 : 1 - MOST // 2]
    return found[::-1]


def failing_hosts(answers: Answers) -> list[Host]:
    hosts = [host for host in zip(*answers[_HOSTS].columns()) if host[0] is not None and host[1]]
    all_runs, all_failed, found = sum(host[1] for host in hosts), sum(host[2] for host in hosts), []
    for name, runs, failed in hosts:
        if failed < _LEAST_FAILURES or runs == all_runs:
            continue
        elsewhere = (all_failed - failed) / (all_runs - runs)
        if failed / runs > _TIMES_THE_OTHERS * elsewhere and (
            _chance(failed, runs, all_failed, all_runs) * len(hosts) < _FALSE_ALARMS
        ):
            found.append(Host(name=name, runs=runs, failed=failed, failure_rate_elsewhere=elsewhere))
    return sorted(found, key=lambda host: -host.failed)[:MOST]


def _chance(failed: int, runs: int, all_failed: int, all_runs: int) -> float:
    """That so many or more of `runs` drawn at random from all runs had failed: Fisher's exact test."""

    def log_ways(of: int, chosen: int) -> float:
        return math.lgamma(of + 1) - math.lgamma(chosen + 1) - math.lgamma(of - chosen + 1)

    draws = log_ways(all_runs, runs)
    # At three times the others' rate, each term is under a third of the one before.
    return sum(
        math.exp(log_ways(all_failed, bad) + log_ways(all_runs - all_failed, runs - bad) - draws)
        for bad in range(failed, min(runs, all_failed, failed + 30) + 1)
    )
