"""A job's story as blocks of text. Those of a cluster or an array are its totals and the odd ones out."""

from __future__ import annotations

from itertools import groupby

from fastlog import _core
from fastlog.display.words import counted, cut, duration, label, number, percent, size
from fastlog.reports import layout, next_steps, odd_jobs, timeline
from fastlog.reports.layout import Block, Chapter

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from fastlog._sections import Row
    from fastlog.reports.model import Figures, Finding

_MOST_ROWS = 4
_MOST_SUBMISSIONS = 10
_LONGEST_TEXT = 200
# The jobs of one cluster or array follow each other within this many seconds.
_LONGEST_SUBMISSION = 86_400
# The odd ones out say the same, with the ids of the jobs.
_TOLD_BY_JOB = ("Exit codes", "Signals", "Transfer", "Failures", "Holds", "Restarts")


def chapters(jobs: list[Row], summary: Figures) -> list[Chapter]:
    submissions = _submissions(jobs)
    if len(submissions) < len(jobs):
        return [_of_many(jobs, summary, submissions)]
    clock = _core.Clock(summary.tz)
    advice = next_steps.requests(summary)
    found = [
        _of_one(job, clock, f" ({place} of {len(jobs)} with this id)" * (len(jobs) > 1), advice)
        for place, job in enumerate(jobs, 1)
    ]
    # Advice names its owner and program, so it can follow several jobs.
    found[-1].findings += advice
    return found


def _of_one(job: Row, clock: _core.Clock, which: str, advice: list[Finding]) -> Chapter:
    status = {"held": "is on hold", "removed": "was removed", None: "has an unknown status"}.get(
        job["status"], job["status"] if job["status"] in ("succeeded", "failed") else f"is {job['status']}"
    )
    events = timeline.events(job)
    known = [event.time for event in events if event.time is not None]
    zones = "/".join(dict.fromkeys(clock.format(time, "%Z") for time in known))
    headline = f"Job {label(job['job_id'])} {status}{which}"
    paragraphs = [[*_description(job, zones)], [*_days(events, clock)], [*_use(job)]]
    return Chapter(headline, paragraphs, "Next step", next_steps.of(job, advice))


def _description(job: Row, zones: str) -> Iterator[Block]:
    names = ("owner", "group", "project", "queue", "name")
    about = [f"{name} {cut(label(job[name]), _LONGEST_TEXT)}" for name in names if job[name] is not None]
    yield Block("About", phrases=[[*about, *[f"times in {zones}"] * bool(zones)]])
    command = " ".join(label(job[name]) for name in ("command", "arguments") if job[name])
    yield Block("Command", phrases=[[cut(command, _LONGEST_TEXT)] * bool(command)])


def _days(events: list[timeline.Event], clock: _core.Clock) -> Iterator[Block]:
    """A block for each day. An event whose time is not known stays with the one before it."""
    day, dated = "Timeline", []
    for event in events:
        day = day if event.time is None else clock.format(event.time, "%Y-%m-%d")
        dated.append((day, event))
    for day, pairs in groupby(dated, key=lambda pair: pair[0]):
        own = [event for _, event in pairs]
        rows = [
            ("" if each.time is None else clock.format(each.time, "%H:%M:%S"), each.what, each.detail)
            for each in own
        ]
        yield Block(day, rows, layout.TROUBLE_ALIGN, messages=[each.message for each in own])


def _use(job: Row) -> Iterator[Block]:
    def against(
        used: float | None, limit: float | None, show: Callable[[float], str], noun: str
    ) -> list[str]:
        if used is not None and limit:
            return [f"used {show(used)} of the {show(limit)} {noun} ({percent(used / limit)})"]
        return [f"used {show(used)}"] if used is not None else [f"{show(limit)} {noun}"] if limit else []

    for title, name in (("Memory", "memory"), ("Disk", "disk")):
        used, requested, allocated = (
            job[f"{name}_{amount}_mb"] for amount in ("used", "requested", "allocated")
        )
        more = (
            [f"{size(allocated)} allocated"] if allocated and size(allocated) != size(requested or 0) else []
        )
        yield Block(title, phrases=[against(used, requested, size, "requested") + more])
    busy = "" if job["cpu_efficiency"] is None else f", {percent(job['cpu_efficiency'])} busy"
    held = [counted(job["cpus"], "core") + busy] if job["cpus"] else []
    yield Block("CPU", phrases=[held + ([counted(job["gpus"], "GPU")] if job["gpus"] else [])])
    runs = job["runs"]
    times = (
        against(job["last_wall_time"], job["time_limit"], duration, "allowed") if job["time_limit"] else []
    )
    if len(runs) > 1 and job["wall_time"] is not None:
        which = (
            "all runs"
            if all(run["wall_time"] is not None or run["starts"] == 0 for run in runs)
            else "the runs of known length"
        )
        times.append(f"{duration(job['wall_time'])} over {which}")
    elif job["wall_time"] and not times:
        times.append(f"ran for {duration(job['wall_time'])}")
    lost = [f"{duration(job['wasted_time'])} of work lost"] if job["wasted_time"] else []
    yield Block("Time", phrases=[times + lost])


def _of_many(jobs: list[Row], summary: Figures, submissions: list[list[Row]]) -> Chapter:
    first = jobs[0]["job_id"]
    paragraphs = [
        [block for block in blocks if block.title not in _TOLD_BY_JOB]
        for blocks in layout.paragraphs(summary, _MOST_ROWS)
    ]
    paragraphs.insert(1, [odd_jobs.block(jobs, summary)])
    if len(submissions) > 1:
        paragraphs.insert(0, [_reuse(submissions, _core.Clock(summary.tz))])
    headline = f"{label(first)} to {label(jobs[-1]['job_id'])}: {layout.headline(summary)}"
    return Chapter(headline, paragraphs, "Findings", summary.findings)


def _submissions(jobs: list[Row]) -> list[list[Row]]:
    """The jobs, clusters and arrays that have had the same number, in order of time for each scheduler."""
    found: list[list[Row]] = []
    ids: set[str] = set()
    for job in sorted(jobs, key=lambda job: (job["scheduler"], job["submit_time"] or 0)):
        if not found or job["job_id"] in ids or _are_strangers(found[-1][-1], job):
            found.append([])
            ids.clear()
        found[-1].append(job)
        ids.add(job["job_id"])
    return found


def _are_strangers(earlier: Row, later: Row) -> bool:
    """A fact that one of them lacks proves nothing."""
    if any(earlier[name] and later[name] and earlier[name] != later[name] for name in ("scheduler", "owner")):
        return True
    return (
        bool(earlier["submit_time"]) and later["submit_time"] - earlier["submit_time"] > _LONGEST_SUBMISSION
    )


def _reuse(submissions: list[list[Row]], clock: _core.Clock) -> Block:
    rows = []
    for jobs in submissions[:_MOST_SUBMISSIONS]:
        time, owner = jobs[0]["submit_time"], jobs[0]["owner"]
        when = clock.format(time, "%Y-%m-%d %H:%M") if time else "at an unknown time"
        rows.append((counted(len(jobs), "job"), f"submitted {when}", f"by {label(owner)}" if owner else ""))
    others = [f"and {number(len(submissions) - len(rows))} more"] if len(submissions) > len(rows) else []
    note = "The totals are of all of these. Choose one with --since, --until or --where."
    return Block("Reused id", rows, layout.TROUBLE_ALIGN, phrases=[others, [note]])
