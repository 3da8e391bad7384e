"""`fastlog.summary`: what is asked of the engine, and the summary that its answers make."""

from __future__ import annotations

from fastlog import _sources
from fastlog._record import plain
from fastlog._sections import Answers, Section
from fastlog.errors import QueryError
from fastlog.reports import findings, outcomes, resources, troubles
from fastlog.reports.model import Figures, Group
from fastlog.reports.resources import spread
from fastlog.scanning import Scan, scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

    from fastlog._sections import Answer
    from fastlog.scanning import Source

# Of the JSON form. It goes up only if a name goes away or changes its meaning.
VERSION = 1
STATUSES = ("succeeded", "failed", "removed", "running", "suspended", "idle", "held")

# Every expression here is evaluated for every job, so each is as near to a bare column as it can be.
_TIMES = {
    "wait_time": "distribution(wait_time)",
    # A job that never started has no run time, rather than one of 0.
    "run_time": "distribution(start_time || last_wall_time ? last_wall_time : undefined)",
}
_TOTALS = Section(
    where=None,
    end_time="distribution(end_time)",
    cpu_efficiency="distribution(cpu_efficiency)",
    bytes_received="sum(bytes_received)",
    bytes_sent="sum(bytes_sent)",
    **_TIMES,
    **resources.SPREADS,
)
_SECTIONS = [_TOTALS, *resources.BY_REQUEST.values(), troubles.HOLDS, troubles.RESTARTS, troubles.HOSTS]
_OF_A_GROUP = {
    "jobs": "count()",
    **{name: resources.SPREADS[name] for name in ("memory_used", "memory_requested")},
    **_TIMES,
}


class Summary(Figures):
    """How a set of jobs did. It prints as `fastlog summary` does, and its attributes are the JSON's names."""

    def to_dict(self) -> dict[str, Any]:
        """Plain dicts and lists, as `--format json` prints them."""
        return {name: plain(getattr(self, name)) for name in Figures.__annotations__}

    def __repr__(self) -> str:
        from fastlog.reports import screen

        return screen.render(self)


def summary(
    paths: Source | Iterable[Source] | Scan,
    *,
    by: str | Iterable[str] | None = None,
    where: str | Iterable[str] | None = None,
    html: _sources.Path | None = None,
    **reading: Any,
) -> Summary:
    """How the jobs in event logs, history, queue dumps or accounting files did. Reads the files once.

    Args:
        paths: What `fastlog.scan` takes, or a scan of `view="jobs"`.
        by: Columns or expressions. `groups` then has an item for each combination of their values.
        where: Conditions on the columns of the `jobs` view.
        html: A file to write the summary to, as one page with charts.
        reading: The options of `fastlog.scan`, such as `since`, `until` and `tz`.
    """
    if isinstance(paths, Scan) and reading:
        raise QueryError(f"give {', '.join(reading)} to the scan, and not to its summary")
    reading.setdefault("view", "jobs")
    jobs = paths if isinstance(paths, Scan) else scan(paths, **reading)
    if jobs._plan["view"] != "jobs":
        raise QueryError('a summary is of a scan with view="jobs"')
    for condition in _listed(where):
        jobs = jobs.where(condition)
    by = _listed(by)
    grouped, tallied = Section(*by, where=None, **_OF_A_GROUP), outcomes.section(by)
    sections = [*_SECTIONS, tallied, *([grouped] if by else [])]
    if html is None:
        return _summary(Answers(jobs, sections), grouped, tallied)

    from fastlog import _output
    from fastlog.reports import page

    plots = page.plots(by)
    answers = Answers(jobs, [*sections, *(section for plot in plots for section in plot.sections)])
    result = _summary(answers, grouped, tallied)
    with _output.replacing(_sources.expanded(html), answers.query) as file:
        file.write(page.render(result, plots, answers, jobs._plan).encode())
    return result


def _listed(texts: str | Iterable[str] | None) -> list[str]:
    return [] if texts is None else [texts] if isinstance(texts, str) else [*texts]


def _summary(answers: Answers, grouped: Section, tallied: Section) -> Summary:
    totals, groups, tallies = (
        answers[_TOTALS].only(),
        answers.get(grouped),
        outcomes.tallies(answers[tallied]),
    )
    statuses, ends = outcomes.count(tallies, "status"), spread(totals["end_time"])
    result = Summary(
        version=VERSION,
        tz=answers.tz,
        jobs=sum(tally.jobs for tally in tallies),
        statuses={status: statuses[status] for status in STATUSES if status in statuses},
        exit_codes=outcomes.count(tallies, "exit_code"),
        signals=outcomes.count(tallies, "signal"),
        first_end_time=ends.min if ends else None,
        last_end_time=ends.max if ends else None,
        memory=resources.resource(answers, totals, "memory", "succeeded" in statuses),
        disk=resources.resource(answers, totals, "disk", "succeeded" in statuses),
        cpu_efficiency=spread(totals["cpu_efficiency"]),
        wait_time=spread(totals["wait_time"]),
        run_time=spread(totals["run_time"]),
        short_jobs=sum(tally.short or 0 for tally in tallies if tally.status == "succeeded"),
        usage=outcomes.usage(tallies),
        bytes_received=outcomes.finite(totals["bytes_received"]),
        bytes_sent=outcomes.finite(totals["bytes_sent"]),
        holds=troubles.holds(answers),
        restarts=troubles.restarts(answers),
        failing_hosts=troubles.failing_hosts(answers),
        by=groups.key_names if groups else [],
        time_keys=groups.time_keys if groups else [],
        groups=[*_groups(groups, tallies)] if groups else [],
        findings=[],
    )
    result.findings = findings.of(result)
    return result


def _groups(groups: Answer, tallies: list[outcomes.Tally]) -> Iterator[Group]:
    """Both are in key order, so a group's tallies are the next ones that add up to its jobs."""
    remaining = iter(tallies)
    for row in groups:
        own, missing = [], row["jobs"]
        while missing:
            own.append(next(remaining))
            missing -= own[-1].jobs
        statuses = outcomes.count(own, "status")
        yield Group(
            key={
                name: outcomes.finite(key) if isinstance(key, float) else key
                for name, key in zip(groups.key_names, row["key"])
            },
            jobs=row["jobs"],
            succeeded=statuses.get("succeeded", 0),
            failed=statuses.get("failed", 0),
            removed=statuses.get("removed", 0),
            usage=outcomes.usage(own),
            wait_time=spread(row["wait_time"]),
            run_time=spread(row["run_time"]),
            memory_used_mb=spread(row["memory_used"]),
            memory_requested_mb=spread(row["memory_requested"]),
        )
