"""What to request, for each owner's each program.

A suggestion covers the greatest use that was seen, so following it would have stopped none of the jobs.
"""

from __future__ import annotations

import math

from fastlog._sections import Section
from fastlog.display.words import counted, cut, duration, label, number, percent, round_up, size
from fastlog.reports import wording
from fastlog.reports.model import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fastlog._sections import Row

    #: A finding, after a number that says how much it matters among those of its kind.
    Weighted = tuple[float, Finding]

ENOUGH_JOBS = 5
_HEADROOM = 1.2
# A job that was stopped never showed what it needs.
_RAISE = 1.5
_LEAST_SUGGESTED_MB = 128
_LEAST_SAVING_MB = {"memory": 512, "disk": 2048}
_LEAST_SUGGESTED_SECONDS = 600
_LEAST_SAVING_SECONDS = 3600
_MOST_OF_A_KIND = 2
_LONGEST_NAME = 60

# In the order in which the aggregate takes them, after the job's id.
_COLUMNS = """in_pool, owner, command, name, scheduler, status, last_wall_time,
    cpus, measured_cpu_time, measured_core_time, disk_requested_mb, disk_used_mb, hold_reason,
    memory_requested_mb, memory_used_mb, memory_allocated_mb, request_multiplier, memory_resource,
    held_for_memory, memory_caveat, time_limit"""
PROGRAMS = f"by_program({{undefined, {_COLUMNS}}})"
# An event log may name no owner and no program, and then only the jobs of one cluster are known to belong
# together. They have their own section because an id takes time to write.
CLUSTERS = Section(
    of="jobs",
    where="owner =?= undefined && command =?= undefined && name =?= undefined",
    programs=f"by_program({{job_id, {_COLUMNS}}})",
)


def programs(*results: Row) -> tuple[list[Row], bool]:
    """The programs that `PROGRAMS` and `CLUSTERS` found, and whether all the jobs ran just one."""
    found = [program for result in results for program in result["programs"]]
    return found, len(found) == 1 and all(result["is_all"] for result in results)


def findings(programs: list[Row]) -> dict[str, list[Finding]]:
    """By kind, for the programs that have the most to gain."""
    found = [each for program in programs for each in _advise(program)]
    by_kind: dict[str, list[Finding]] = {}
    for _, finding in sorted(found, key=lambda each: -each[0]):
        by_kind.setdefault(finding.kind, []).append(finding)
    return {kind: own[:_MOST_OF_A_KIND] for kind, own in by_kind.items()}


def suggested_total(program: Row, resource: str) -> float | None:
    """One request for all of its jobs, if they have as many slots or nodes."""
    (least, most), typed = program["multiplier"], _suggestion(program[resource])
    return typed * most if typed and least == most else None


def _advise(program: Row) -> Iterator[Weighted]:
    for resource in ("memory", "disk"):
        yield from _exceeded(program, resource)
        yield from _unused(program, resource)
    yield from _time_limit(program)
    yield from _idle_cores(program)
    yield from _short_jobs(program)


def _covering(used: float, least: float = 0) -> float:
    """A round request for this much use, or `least` if that has room for it."""
    enough = used * _HEADROOM
    return least if enough <= least else round_up(max(enough, _LEAST_SUGGESTED_MB), (1, 1.25, 1.5), base=2)


def _was_raised(figures: Row) -> bool:
    """Whether the jobs that succeeded after a hold may have had more by then, rather than better luck.

    A job's row has only its last request, so this is told from the requests of the program's other jobs.
    """
    has_others = figures["measured"] > figures["outgrown"]
    return bool(figures["enough"]) and not (has_others and figures["requested"][0] >= figures["enough"])


def _raised(figures: Row) -> float | None:
    """A request for the jobs that outgrew theirs."""
    too_little = figures["too_little"]
    if figures["enough"] and not _was_raised(figures):
        too_little = max(too_little, figures["enough"])
    if math.isinf(too_little):
        if not figures["requested"]:
            return None
        too_little = max(figures["requested"][1], figures["most_used"])
    return (
        _covering(max(figures["outgrown_used"], too_little * _RAISE / _HEADROOM), figures["enough"]) or None
    )


def _suggestion(figures: Row) -> float | None:
    """A request for all of a program's jobs."""
    used = figures["most_used"]
    if figures["outgrown"]:
        raised = _raised(figures)
        return raised and _covering(used, raised)
    if not used:
        return None
    requested = figures["requested"][1] if figures["requested"] else 0
    if used * _HEADROOM > requested > 0:
        return _covering(used)
    if figures["understated"]:
        return None
    # Jobs that failed, or are still running, may need more than they have used so far.
    if figures["stopped"] or not figures["succeeded"] or figures["succeeded"] < figures["measured"] / 2:
        return None
    return min(_covering(used), requested)


def _exceeded(program: Row, resource: str) -> Iterator[Weighted]:
    figures = program[resource]
    outgrown, used = figures["outgrown"], figures["outgrown_used"]
    stopped = figures["stopped"] if resource == "memory" else 0
    if outgrown < max(1 if stopped else 2, 0.02 * program["jobs"]):
        return
    if not stopped and used < _LEAST_SUGGESTED_MB:
        return
    were = f"{'was' if outgrown == 1 else 'were'} {_wording(program).stopped}"
    exceeded = f"used more {resource} than requested"
    what = were if stopped == outgrown else f"{exceeded}, or {were}" if stopped else exceeded
    jobs = f"{number(outgrown)} of {number(program['jobs'])} jobs" if program["jobs"] > 1 else "1 job"
    text, suggested = f"{jobs} {what}.", _raised(figures)
    if suggested == figures["enough"]:
        text += f" {size(figures['enough'])}{_each(program)} was enough in the end."
    elif requested := figures["outgrown_requested"]:
        text += f" {'Its' if outgrown == 1 else 'Their'} request is {_sizes(requested)}{_each(program)}"
        text += f", and use reached {size(used)}." if used > requested[0] else "."
    yield outgrown, _request(program, resource, "exceeded", text, suggested)


def _unused(program: Row, resource: str) -> Iterator[Weighted]:
    figures = program[resource]
    if figures["outgrown"] or figures["succeeded"] < ENOUGH_JOBS or not (suggested := _suggestion(figures)):
        return
    mean = figures["total_requested"] / figures["measured"]
    saving = (mean - suggested) * program["multiplier"][0]
    if suggested <= mean / 2 and saving >= _LEAST_SAVING_MB[resource]:
        text = (
            f"{number(figures['measured'])} jobs request {_sizes(figures['requested'])} of {resource}"
            f"{_each(program)}, and the most that one used is {size(figures['most_used'])}{_each(program)}."
        )
        yield saving * figures["measured"], _request(program, resource, "unused", text, suggested)


def _time_limit(program: Row) -> Iterator[Weighted]:
    figures, template = program["time"], _wording(program).time
    stopped, measured, longest = figures["stopped"], figures["measured"], figures["longest"]
    if not template or not measured:
        return
    # Run times vary more than memory does, from one host to the next.
    minutes = max(longest * (_RAISE if stopped else 2), _LEAST_SUGGESTED_SECONDS) / 60
    step = 60 if minutes > 60 else 10
    suggested = math.ceil(minutes / step) * step
    line = template.format(amount=f"{suggested // 60:02}:{suggested % 60:02}:00")
    if stopped >= max(1, 0.02 * program["jobs"]):
        jobs = f"{number(stopped)} of {number(program['jobs'])} jobs" if program["jobs"] > 1 else "1 job"
        text = f"{jobs} reached the time limit of {_durations(figures['stopped_limits'])}."
        yield stopped, _finding(program, "time_exceeded", text, line)
    elif not stopped and figures["succeeded"] >= max(ENOUGH_JOBS, measured / 2):
        saving = figures["limits"][0] - suggested * 60
        if saving >= max(_LEAST_SAVING_SECONDS, 3 * suggested * 60):
            text = (
                f"{number(measured)} jobs have a time limit of {_durations(figures['limits'])}, and the "
                f"longest ran for {duration(longest)}. Jobs with shorter limits start sooner."
            )
            yield saving * measured, _finding(program, "time_unused", text, line)


def _idle_cores(program: Row) -> Iterator[Weighted]:
    cpu_time, core_time = program["cpu_time"], program["core_time"]
    if program["timed"] < ENOUGH_JOBS or core_time < 3600 or cpu_time >= core_time / 2:
        return
    text = f"{number(program['timed'])} jobs kept their cores only {percent(cpu_time / core_time)} busy."
    # A job that fills two cores may show a shade over 2.
    needed, line = max(math.ceil(program["most_busy_cores"] - 0.05), 1), None
    if needed >= program["cpus"][1]:
        text += " Look for what they wait on."
    elif needed < program["cpus"][0]:
        text += f" The busiest used {counted(round(program['most_busy_cores'], 2), 'core')} on average."
        if (template := _wording(program).cores) and not _each(program):
            line = template.format(amount=needed)
        elif program["memory"]["requested"] and _each(program):
            text += f" If you request fewer, remember that memory is{_each(program)}."
    yield core_time - cpu_time, _finding(program, "idle_cores", text, line)


def _short_jobs(program: Row) -> Iterator[Weighted]:
    short, succeeded = program["short"], program["succeeded"]
    if short >= max(20, 0.25 * succeeded):
        text = (
            f"{number(short)} of the {number(succeeded)} jobs that succeeded ran for under a minute. "
            "Give each job more work, and less time will go to scheduling."
        )
        yield short, _finding(program, "short_jobs", text, None)


def _wording(program: Row) -> wording.Wording:
    return wording.BY_SCHEDULER.get(program["scheduler"], wording.NEUTRAL)


def _each(program: Row) -> str:
    words = _wording(program)
    part = "core" if program["memory_resource"] in words.per_core else words.part
    return f" per {part}" if program["multiplier"][1] > 1 else ""


def _sizes(bounds: list[float]) -> str:
    return " to ".join(dict.fromkeys(map(size, bounds)))


def _durations(bounds: list[float]) -> str:
    return " to ".join(dict.fromkeys(map(duration, bounds)))


def _request(program: Row, resource: str, problem: str, text: str, suggested: float | None) -> Finding:
    words, name, line = _wording(program), program["memory_resource"], None
    template = words.memory if resource == "memory" else words.disk
    if suggested is None:
        text += " Request more."
    elif template and (name or "{resource}" not in template):
        line = template.format(resource=name, amount=words.size(suggested))
    else:
        text += f" Request {size(suggested)}{_each(program) or ' in all'}."
    return _finding(program, f"{resource}_{problem}", text, line)


def _finding(program: Row, kind: str, text: str, line: str | None) -> Finding:
    owner, title = program["owner"], program["title"]
    title = f"cluster {title}" if program["is_cluster"] else title
    # The end of a path says the most.
    name = cut(label(title)[::-1], _LONGEST_NAME)[::-1] if title else "jobs"
    if owner:
        text = f"{cut(label(owner), _LONGEST_NAME)}'s {name}: {text}"
    elif title:
        text = f"{name.capitalize() if program['is_cluster'] else name}: {text}"
    if line:
        text += f" {_wording(program).place}: {line}"
    return Finding(kind=kind, text=text, owner=owner, program=title, line=line)
