"""What is worth changing, most pressing first. Each rule speaks only when there is enough evidence."""

from __future__ import annotations

from fastlog.display.words import counted, label, number, percent, size
from fastlog.reports import resources
from fastlog.reports.model import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog.reports.model import Figures, Request, Resource

MOST = 6
ENOUGH_JOBS = 5


def of(summary: Figures) -> list[Finding]:
    texts = {
        "held": _held(summary),
        "often_held": _often_held(summary),
        "failures": _failures(summary),
        "failing_host": _failing_host(summary),
        "memory_exceeded": _exceeded(summary.memory, "memory"),
        "memory_unused": _unused(summary.memory, "memory", least_saving_mb=512),
        "wasted_time": _wasted_time(summary),
        "bouncing": _bouncing(summary),
        "idle_cores": _idle_cores(summary),
        "disk_exceeded": _exceeded(summary.disk, "disk"),
        "disk_unused": _unused(summary.disk, "disk", least_saving_mb=2048),
        "short_jobs": _short_jobs(summary),
    }
    return [Finding(kind=kind, text=text) for kind, text in texts.items() if text][:MOST]


def _held(summary: Figures) -> str | None:
    if not (held := summary.statuses.get("held")):
        return None
    text = f"{counted(held, 'job')} {'is' if held == 1 else 'are'} on hold"
    commonest = max(summary.holds, key=lambda hold: hold.held_now, default=None)
    if commonest and commonest.code and commonest.held_now:
        share = "" if commonest.held_now == held else f", {number(commonest.held_now)} of them"
        text += f"{share} with code {commonest.code} ({commonest.cause})"
    return text + "."


def _often_held(summary: Figures) -> str | None:
    for hold in summary.holds:
        if hold.code and (released := hold.jobs - hold.held_now) >= max(ENOUGH_JOBS, 0.1 * summary.jobs):
            return f"{number(released)} jobs were held at some point with code {hold.code} ({hold.cause})."
    return None


def _failures(summary: Figures) -> str | None:
    failed = summary.statuses.get("failed", 0)
    finished = failed + summary.statuses.get("succeeded", 0)
    if failed < 3 or failed < 0.1 * finished:
        return None
    text = f"{number(failed)} of {number(finished)} finished jobs failed"
    causes = {f"exit code {code}": jobs for code, jobs in summary.exit_codes.items() if code}
    causes |= {f"signal {signal}": jobs for signal, jobs in summary.signals.items()}
    cause = max(causes, key=causes.__getitem__, default="")
    if cause and failed / 2 <= causes[cause] <= failed:
        text += f", {'all' if causes[cause] == failed else number(causes[cause])} with {cause}"
    return text + "."


def _failing_host(summary: Figures) -> str | None:
    if not summary.failing_hosts:
        return None
    worst, *others = summary.failing_hosts
    return (
        f"{percent(worst.failed / worst.jobs)} of the jobs on {label(worst.name)} failed, against "
        f"{percent(worst.failure_rate_elsewhere)} elsewhere. "
        f"Check that machine{' and ' + counted(len(others), 'other') if others else ''}."
    )


def _measured(resource: Resource | None) -> list[Request]:
    """The requests that a fair part of the jobs made, and for which some use was seen."""
    requests = resource.requests if resource else []
    enough = max(ENOUGH_JOBS, 0.05 * sum(request.used_mb.count for request in requests))
    return [request for request in requests if request.used_mb.count >= enough and request.used_mb.median > 0]


def _suggested(request: Request) -> float:
    return request.suggested_mb or request.requested_mb


def _exceeded(resource: Resource | None, name: str) -> str | None:
    tight = [
        request
        for request in _measured(resource)
        if request.exceeded >= max(2, 0.1 * request.used_mb.count)
        and _suggested(request) > request.requested_mb
        and request.used_mb.max >= resources.LEAST_SUGGESTED_MB
    ]
    if not tight:
        return None
    worst = max(tight, key=lambda request: request.exceeded)
    return (
        f"{number(worst.exceeded)} of the {number(worst.used_mb.count)} jobs that request "
        f"{size(worst.requested_mb)} of {name} used more, up to {size(worst.used_mb.max)}. "
        f"Request {size(_suggested(worst))}."
    )


def _unused(resource: Resource | None, name: str, least_saving_mb: int) -> str | None:
    def saving(request: Request) -> float:
        return request.requested_mb - _suggested(request)

    roomy = [
        request
        for request in _measured(resource)
        if saving(request) >= max(least_saving_mb, request.requested_mb / 2)
    ]
    if not roomy:
        return None
    worst = max(roomy, key=lambda request: saving(request) * request.used_mb.count)
    used = worst.used_mb
    return (
        f"{number(used.count)} jobs request {size(worst.requested_mb)} of {name}, and "
        f"{'95%' if used.count >= resources.ENOUGH_FOR_P95 else 'all'} of them use at most "
        f"{size(resources.need(used))}. Request {size(_suggested(worst))}."
    )


def _wasted_time(summary: Figures) -> str | None:
    wasted, hours = summary.usage.wasted_core_hours, summary.usage.core_hours
    if not wasted or not hours or wasted < max(1, 0.1 * hours):
        return None
    return f"{percent(wasted / hours)} of the core hours went to runs that were stopped before they finished."


def _bouncing(summary: Figures) -> str | None:
    bouncing = [restart for restart in summary.restarts if restart.starts >= 5]
    jobs = sum(restart.jobs for restart in bouncing)
    # In a large pool a few jobs are always unlucky.
    if not jobs or (jobs < 0.001 * summary.jobs and bouncing[0].starts < 20):
        return None
    worst = f"{label(bouncing[0].example)} started {number(bouncing[0].starts)} times"
    if jobs == 1:
        return f"Job {worst}, bouncing between idle and running."
    return f"{number(jobs)} jobs bounced between idle and running 5 times or more; {worst}."


def _idle_cores(summary: Figures) -> str | None:
    busy, each = summary.usage.cpu_efficiency, summary.cpu_efficiency
    if busy is None or each is None or each.count < ENOUGH_JOBS or (summary.usage.core_hours or 0) < 1:
        return None
    # No CPU time at all means that it was not measured, as in a container that the scheduler cannot see into.
    if not 0 < busy < 0.5:
        return None
    return (
        f"The jobs kept their cores only {percent(busy)} busy. They wait for something, or need fewer cores."
    )


def _short_jobs(summary: Figures) -> str | None:
    succeeded = summary.statuses.get("succeeded", 0)
    if summary.short_jobs < max(20, 0.25 * succeeded):
        return None
    return (
        f"{percent(summary.short_jobs / succeeded)} of the jobs that succeeded ran for under a minute. "
        "Give each job more work, and less time will go to scheduling."
    )
