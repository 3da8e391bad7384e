"""`fastlog.summary`: what is asked of the engine, and the summary that its answers make."""

from __future__ import annotations

from fastlog import _sources
from fastlog._record import plain
from fastlog._sections import Answers, Section
from fastlog.reports import advice, findings, inputs, missing_fields, nodes, outcomes, resources, troubles
from fastlog.reports.model import Figures, Group
from fastlog.reports.resources import spread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from fastlog._sections import Answer, Row

# Of the JSON form. It goes up only if a name goes away or changes its meaning.
VERSION = 2

# Every expression here is evaluated for every job, so each is as near to a bare column as it can be.
_TIMES = {
    "wait_time": "distribution(wait_time)",
    # A job that never started has no run time, rather than one of 0.
    "run_time": "distribution((start_time ?: last_wall_time) > 0 ? last_wall_time : undefined)",
}
_TOTALS = Section(
    of="jobs",
    where=None,
    jobs="count()",
    end_time="distribution(end_time)",
    cpu_efficiency="distribution(cpu_efficiency)",
    bytes_received="sum(bytes_received)",
    bytes_sent="sum(bytes_sent)",
    programs=advice.PROGRAMS,
    **_TIMES,
    **resources.SPREADS,
    **resources.BY_REQUEST,
)
_USAGE = Section(of="runs", where=None, **outcomes.USAGE)
SECTIONS = [
    _TOTALS,
    _USAGE,
    outcomes.ENDINGS,
    nodes.SECTION,
    advice.CLUSTERS,
    missing_fields.SECTION,
    *troubles.SECTIONS,
]
_OF_A_GROUP = {
    "jobs": "count()",
    **{status: f'sum(status =?= "{status}")' for status in ("succeeded", "failed", "removed")},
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

    def _repr_html_(self) -> str:
        from fastlog import notebook
        from fastlog.reports import layout

        return notebook.of_report([layout.chapter(self, notebook.MOST_CAUSES)])


def summary(
    paths: inputs.Input,
    *,
    by: inputs.Expressions = None,
    where: inputs.Expressions = None,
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
    jobs, by = inputs.jobs_of(paths, where, reading, "summary"), inputs.listed(by)
    grouped = [
        Section(*by, of=rows, where=None, **aggregates)
        for rows, aggregates in (("runs", outcomes.USAGE), ("jobs", _OF_A_GROUP))
        if by
    ]
    sections = [*SECTIONS, *grouped]
    if html is None:
        return of_answers(Answers(jobs, sections), grouped)

    from fastlog import _output
    from fastlog.reports import page

    plots = page.plots(by)
    answers = Answers(jobs, [*sections, *(section for plot in plots for section in plot.sections)])
    result = of_answers(answers, grouped)
    with _output.replacing(_sources.expanded(html), answers.query) as file:
        file.write(page.render(result, plots, answers, jobs._plan).encode())
    return result


def of_answers(answers: Answers, grouped: list[Section]) -> Summary:
    """From the answers to `SECTIONS`, and to those of `by` if there are any."""
    totals, groups = answers[_TOTALS].only(), [answers[section] for section in grouped]
    ends = spread(totals["end_time"])
    programs, is_one_program = advice.programs(
        totals["programs"], answers[advice.CLUSTERS].only()["programs"]
    )
    memory, disk = (
        resources.resource(
            totals, name, advice.suggested_total(programs[0], name) if is_one_program else None
        )
        for name in ("memory", "disk")
    )
    result = Summary(
        version=VERSION,
        tz=answers.tz,
        nodes=nodes.statuses(answers),
        failed_nodes=nodes.failed(answers),
        jobs=totals["jobs"],
        statuses=outcomes.in_order(outcomes.count(answers, "status")),
        exit_codes=outcomes.count(answers, "exit_code"),
        signals=outcomes.count(answers, "signal"),
        first_end_time=ends.min if ends else None,
        last_end_time=ends.max if ends else None,
        memory=memory,
        disk=disk,
        cpu_efficiency=spread(totals["cpu_efficiency"]),
        wait_time=spread(totals["wait_time"]),
        run_time=spread(totals["run_time"]),
        short_jobs=outcomes.short_jobs(answers),
        usage=outcomes.usage(answers[_USAGE].only()),
        bytes_received=outcomes.finite(totals["bytes_received"]),
        bytes_sent=outcomes.finite(totals["bytes_sent"]),
        failures=troubles.failures(answers),
        holds=troubles.holds(answers),
        exceptions=troubles.exceptions(answers),
        restarts=troubles.restarts(answers),
        failing_hosts=troubles.failing_hosts(answers),
        by=groups[0].key_names if groups else [],
        time_keys=groups[0].time_keys if groups else [],
        groups=[*_groups(*groups)] if groups else [],
        findings=[],
    )
    others = advice.findings(programs) | {"missing_fields": missing_fields.findings(answers)}
    result.findings = findings.of(result, others, nodes.tries(answers))
    return result


def _groups(of_runs: Answer, of_jobs: Answer) -> Iterator[Group]:
    """Both are in key order. A queue or host that had only a job's earlier runs has usage, and no jobs."""
    remaining = iter(of_jobs)
    next_jobs = next(remaining, None)
    for runs in of_runs:
        jobs: Row = {}
        # As text, because NaN is not equal to itself.
        if next_jobs and repr(next_jobs["key"]) == repr(runs["key"]):
            jobs, next_jobs = next_jobs, next(remaining, None)
        yield Group(
            key={
                name: outcomes.finite(key) if isinstance(key, float) else key
                for name, key in zip(of_runs.key_names, runs["key"])
            },
            jobs=jobs.get("jobs", 0),
            succeeded=jobs.get("succeeded", 0),
            failed=jobs.get("failed", 0),
            removed=jobs.get("removed", 0),
            usage=outcomes.usage(runs),
            wait_time=spread(jobs.get("wait_time")),
            run_time=spread(jobs.get("run_time")),
            memory_used_mb=spread(jobs.get("memory_used")),
            memory_requested_mb=spread(jobs.get("memory_requested")),
        )
