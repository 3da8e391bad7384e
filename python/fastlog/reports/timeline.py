"""What befell one job, in order of time."""

from __future__ import annotations

import math

from fastlog._record import Record
from fastlog.display.words import counted, duration, label, number
from fastlog.reports import troubles

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fastlog._sections import Row

# A longer timeline loses its middle.
_MOST_EVENTS = 30
_FIRST_EVENTS = 8
_ENDS = ("succeeded", "failed", "removed")


class Event(Record):
    """`message` goes on a line of its own."""

    time: float | None
    what: str
    detail: str
    message: str


def events(job: Row) -> list[Event]:
    held = holds(job)
    # A job that exited was not held after its last run began.
    last_start = (
        job["runs"][-1]["start_time"]
        if job["runs"] and job["status"] in ("succeeded", "failed", "running")
        else None
    )
    undated = (last_start, -1) if last_start else (math.inf, 1)
    # A hold comes after the run that it stopped, even if both are in one second.
    placed = [
        ((hold["start_time"], 1) if hold["start_time"] else undated, _hold(hold, job, hold is held[-1]))
        for hold in held
    ]
    before = job["submit_time"] or 0
    for run in job["runs"]:
        before = run["start_time"] or run["end_time"] or before
        is_after_release = any(hold["end_time"] == before for hold in held) and run["outcome"] != "held"
        placed.append(((before, 2 if is_after_release else 0), _run(run, job, held)))
    if (more := (job["holds"] or 0) - len(held)) > 0:
        detail = f"{counted(more, 'time')}{' more' * bool(held)}; an event log has each reason"
        placed.append((undated, Event(time=None, what="held", detail=detail, message="")))
    found = [event for _, event in sorted(placed, key=lambda each: each[0])]
    if len(found) > _MOST_EVENTS:
        skipped = len(found) - _MOST_EVENTS + 1
        detail = f"{number(skipped)} more; --format json has them all"
        found[_FIRST_EVENTS : _FIRST_EVENTS + skipped] = [
            Event(time=None, what="…", detail=detail, message="")
        ]
    return [*_submission(job), *found, *_end(job)]


def holds(job: Row) -> list[Row]:
    """An event log has every hold. Ads have those that stopped a listed run, and the last."""
    found: list[Row] = job["hold_list"] or [
        {
            "start_time": run["end_time"],
            "end_time": None,
            "code": run["hold_code"],
            "reason": run["hold_reason"] or run["reason"],
        }
        for run in job["runs"]
        if run["outcome"] == "held"
    ]
    last = {"start_time": None, "end_time": None, "code": job["hold_code"], "reason": job["hold_reason"]}
    is_listed = found and (len(found) >= (job["holds"] or 0) or found[-1]["code"] == last["code"])
    return [*found, last] if (last["code"] or last["reason"]) and not is_listed else found


def _submission(job: Row) -> Iterator[Event]:
    if job["submit_time"] is None:
        yield Event(time=None, what="submitted", detail="at a time that these files do not show", message="")
    else:
        waited = "" if job["wait_time"] is None else f"and waited {duration(job['wait_time'])}"
        yield Event(time=job["submit_time"], what="submitted", detail=waited, message="")


def _run(run: Row, job: Row, held: list[Row]) -> Event:
    wall = run["wall_time"]
    if run["run"] is None:
        starts = counted(run["starts"], "run") if run["starts"] else "runs"
        detail = f"{starts}{f', {duration(wall)} in all' if wall else ''}"
        return Event(
            time=run["start_time"],
            what="earlier",
            detail=detail,
            message="these files do not list them one by one",
        )
    if run["outcome"] == "running":
        ending = "still running" + (f" after {duration(wall)}" if wall is not None else "")
    elif run["outcome"] is None:
        ending = "these files do not say how it ended"
    else:
        ending = run["outcome"] + (
            " before it could start"
            if run["starts"] == 0
            else f" after {duration(wall)}"
            if wall is not None
            else ""
        )
    if how := troubles.ending(run["exit_code"], run["signal"]):
        ending += f", with {how}"
    # A hold, and the end of the job, have lines of their own for the reason.
    is_told = any(hold["reason"] == run["reason"] for hold in held) or (
        job["status"] in _ENDS and run["reason"] == job["reason"] and run is job["runs"][-1]
    )
    if run["reason"] and not is_told:
        ending += f": {label(run['reason'])}"
    host = f"on {label(run['host'])}" if run["host"] else "on an unknown host"
    return Event(
        time=run["start_time"] or run["end_time"], what=f"run {run['run']}", detail=host, message=ending
    )


def _hold(hold: Row, job: Row, is_last: bool) -> Event:
    start, end, code = hold["start_time"], hold["end_time"], hold["code"]
    length = (
        "still on hold"
        if is_last and job["status"] == "held"
        else f"for {duration(end - start)}"
        if start and end and end >= start
        else None
    )
    cause = f"{troubles.hold_cause(code)} (code {code})" if code else None
    detail = ": ".join(filter(None, [length, cause]))
    return Event(
        time=start, what="held", detail=detail, message=label(hold["reason"]) if hold["reason"] else ""
    )


def _end(job: Row) -> Iterator[Event]:
    if job["status"] in _ENDS:
        how = troubles.ending(job["exit_code"], job["signal"])
        message = label(job["reason"]) if job["reason"] else ""
        yield Event(
            time=job["end_time"], what=job["status"], detail=f"with {how}" if how else "", message=message
        )
