"""The jobs of a cluster or an array that went wrong, or differ from the rest."""

from __future__ import annotations

from fastlog.display.words import counted, cut, duration, label, number, size
from fastlog.reports import layout, troubles
from fastlog.reports.layout import Block

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fastlog._sections import Row
    from fastlog.reports.model import Figures

_MOST_ROWS = 10
_MOST_IDS = 5
# A figure is odd if it is this many times the median or that small a part of it, and not close to it.
_TIMES_THE_MEDIAN = 3
_LEAST_SECONDS = 300
_LEAST_MB = 256
# Jobs that have not ended are odd once this share of the others has.
_MOSTLY_DONE = 0.8


def block(jobs: list[Row], summary: Figures) -> Block:
    ended = sum(summary.statuses.get(status, 0) for status in ("succeeded", "failed", "removed"))
    alike: dict[tuple[int, str], list[Row]] = {}
    for job in jobs:
        for oddity in _oddities(job, summary, ended >= _MOSTLY_DONE * len(jobs)):
            alike.setdefault(oddity, []).append(job)
    if not alike:
        return Block("Odd ones", phrases=[["none"]])
    ranked = sorted(alike.items(), key=lambda each: (each[0][0], -len(each[1])))
    rows = [(counted(len(own), "job"), what, "") for (_, what), own in ranked[:_MOST_ROWS]]
    messages = [_ids(own) for _, own in ranked[:_MOST_ROWS]]
    others = [f"and {counted(len(ranked) - _MOST_ROWS, 'other kind')}"] if len(ranked) > _MOST_ROWS else []
    return Block("Odd ones", rows, layout.TROUBLE_ALIGN, phrases=[others], messages=messages)


def _ids(jobs: list[Row]) -> str:
    more = f" and {number(len(jobs) - _MOST_IDS)} more" if len(jobs) > _MOST_IDS else ""
    return " ".join(label(job["job_id"]) for job in jobs[:_MOST_IDS]) + more


def _oddities(job: Row, summary: Figures, is_mostly_done: bool) -> Iterator[tuple[int, str]]:
    """Each comes after its rank: the lower, the more it matters."""
    status, cause = job["status"], troubles.hold_cause(job["hold_code"])
    if status == "failed":
        how = troubles.ending(job["exit_code"], job["signal"]) or (
            job["reason"] and cut(label(job["reason"]), 40)
        )
        yield 0, f"failed: {how}" if how else "failed"
    elif status == "held":
        yield 1, f"on hold: {cause}"
    elif status == "removed":
        yield 2, "removed"
    elif status in ("idle", "running", "suspended") and is_mostly_done:
        yield 2, f"still {status}"
    if job["holds"] and status != "held":
        yield 3, f"held earlier: {cause}"
    elif (job["starts"] or 0) > 1 and not job["holds"]:
        yield 4, "started more than once"
    wall, used = job["last_wall_time"], job["memory_used_mb"]
    if (
        wall is not None
        and summary.run_time
        and abs(wall - (median := summary.run_time.median)) >= _LEAST_SECONDS
    ):
        if wall > median * _TIMES_THE_MEDIAN:
            yield 5, f"ran over {_TIMES_THE_MEDIAN} times the median of {duration(median)}"
        elif status == "succeeded" and wall < median / _TIMES_THE_MEDIAN:
            yield 5, f"succeeded in under 1/{_TIMES_THE_MEDIAN} of the median of {duration(median)}"
    spread = summary.memory and summary.memory.used_mb
    if used and spread and used > max(spread.median * _TIMES_THE_MEDIAN, spread.median + _LEAST_MB):
        yield 6, f"used over {_TIMES_THE_MEDIAN} times the median of {size(spread.median)}"
