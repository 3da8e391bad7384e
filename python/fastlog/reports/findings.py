"""What is worth acting on, most pressing first. Each rule speaks only when there is enough evidence."""

from __future__ import annotations

from fastlog.display.words import counted, cut, label, number, percent
from fastlog.reports import troubles
from fastlog.reports.advice import ENOUGH_JOBS
from fastlog.reports.model import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog.reports.model import Figures, Hold

MOST = 10
_MOST_NAMES = 3
_KINDS = (
    "missing_fields",
    *("failed_nodes", "held", "often_held", "failures", "failing_host", "memory_exceeded", "disk_exceeded"),
    *("time_exceeded", "memory_unused", "wasted_time", "bouncing", "idle_cores", "disk_unused"),
    *("time_unused", "short_jobs"),
)


def of(summary: Figures, advice: dict[str, list[Finding]], node_tries: int) -> list[Finding]:
    """`advice` has the findings that are made elsewhere, by kind."""
    texts = {
        "failed_nodes": _failed_nodes(summary),
        "held": _held(summary),
        "often_held": _often_held(summary),
        # In a DAG a failed job may have been retried or forgiven, and only its node's verdict counts.
        "failures": None if node_tries >= summary.jobs / 2 else _failures(summary),
        "failing_host": _failing_host(summary),
        "wasted_time": _wasted_time(summary),
        "bouncing": _bouncing(summary),
    }
    by_kind = advice | {
        kind: [Finding(kind=kind, text=text, owner=None, program=None, line=None)]
        for kind, text in texts.items()
        if text
    }
    return [finding for kind in _KINDS for finding in by_kind.get(kind, [])][:MOST]


def _failed_nodes(summary: Figures) -> str | None:
    if not (failed := summary.nodes.get("failed")):
        return None
    names = [cut(label(node.node), 60) for node in summary.failed_nodes[:_MOST_NAMES]]
    others = f" and {counted(failed - len(names), 'other')}" if failed > len(names) else ""
    nodes = counted(sum(summary.nodes.values()), "DAG node")
    text = f"{number(failed)} of {nodes} failed: {', '.join(names)}{others}."
    # A DAG is known by its job's id when ads were read, and they may be all that was.
    if any(node.exit_code and str(node.dag).replace(".", "").isdecimal() for node in summary.failed_nodes):
        text += " A POST script can overrule an exit code, and only the DAG's .nodes.log records that."
    return text


def _cause(hold: Hold) -> str:
    return f"{hold.cause} (code {hold.code})"


def _held(summary: Figures) -> str | None:
    if not (held := summary.statuses.get("held")):
        return None
    text = f"{counted(held, 'job')} {'is' if held == 1 else 'are'} on hold"
    commonest = max(summary.holds, key=lambda hold: hold.held_now, default=None)
    if commonest and commonest.code and commonest.held_now == held:
        text += f": {_cause(commonest)}"
    elif commonest and commonest.code and commonest.held_now > 1:
        text += f", {number(commonest.held_now)} of them for one reason: {_cause(commonest)}"
    return text + "."


def _often_held(summary: Figures) -> str | None:
    for hold in summary.holds:
        if hold.code and (released := hold.jobs - hold.held_now) >= max(ENOUGH_JOBS, 0.1 * summary.jobs):
            return f"{number(released)} jobs were held earlier for one reason: {_cause(hold)}."
    return None


def _failures(summary: Figures) -> str | None:
    failed = summary.statuses.get("failed", 0)
    finished = failed + summary.statuses.get("succeeded", 0)
    if failed < 3 or failed < 0.1 * finished:
        return None
    text = f"{number(failed)} of {number(finished)} finished jobs failed"
    commonest = summary.failures[0]
    if commonest.jobs >= failed / 2 and (ending := troubles.ending(commonest.exit_code, commonest.signal)):
        share = "all" if commonest.jobs == failed else f"{number(commonest.jobs)} in the same way,"
        text += f", {share} with {ending}"
    return text + "."


def _failing_host(summary: Figures) -> str | None:
    if not summary.failing_hosts:
        return None
    worst, *others = summary.failing_hosts
    return (
        f"{percent(worst.failed / worst.runs)} of the runs on {cut(label(worst.name), 255)} failed, against "
        f"{percent(worst.failure_rate_elsewhere)} elsewhere. "
        f"Check that machine{' and the other bad hosts' if others else ''}."
    )


def _wasted_time(summary: Figures) -> str | None:
    wasted, hours = summary.usage.wasted_core_hours, summary.usage.core_hours
    if not wasted or not hours or wasted < max(1, 0.1 * hours):
        return None
    return f"{percent(wasted / hours)} of the core hours went to runs whose work was lost."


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
