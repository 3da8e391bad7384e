"""`fastlog.job`: finds the jobs that have an id, with their runs and holds."""

from __future__ import annotations

import re

from fastlog._sections import Answers, Section
from fastlog.display.words import label
from fastlog.errors import FastlogError, QueryError
from fastlog.reports import gather, inputs
from fastlog.scanning import Scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from fastlog._sections import Row
    from fastlog.display.style import Style
    from fastlog.reports.layout import Chapter

# A number; a job of that cluster or array; and a PBS server or a Slurm step, which no job's id has.
_ID = r"(\d{1,10})(?:[._+](\d{1,10})|\[(\d{1,10})?\])?(?:\.(?:[A-Za-z][\w.@-]*)?)?"
_WHOLE_JOBS = Section(of="jobs", jobs="collect(whole_job)")


class Story:
    """What happened to the jobs with one id. It prints as `fastlog job` does.

    Attributes:
        jobs: Each job's columns in the `jobs` view, its `runs` and its `hold_list`, in order of id.
        summary: Their totals.
    """

    def __init__(self, jobs: list[Row], summary: gather.Summary) -> None:
        self.jobs, self.summary = jobs, summary

    def to_dict(self) -> dict[str, Any]:
        """Plain dicts and lists, as `--format json` prints them."""
        return {"jobs": self.jobs}

    def __repr__(self) -> str:
        return self._text()

    def _repr_html_(self) -> str:
        from fastlog import notebook

        return notebook.of_report(self._chapters())

    def _text(self, style: Style | None = None) -> str:
        from fastlog.reports import screen

        return "\n\n\n".join(screen.of_chapter(chapter, style) for chapter in self._chapters())

    def _chapters(self) -> list[Chapter]:
        from fastlog.reports import story_layout

        return story_layout.chapters(self.jobs, self.summary)


def job(id: str | int, paths: inputs.Input, *, where: inputs.Expressions = None, **reading: Any) -> Story:
    """One job's story, or that of a cluster or an array. Reads the files once.

    Args:
        id: As its scheduler writes it: `41`, `"41.0"`, `"41_7"`, `"41+1"`, `"41[7]"` or `"41.server"`.
        paths: What `fastlog.scan` takes, or a scan of `view="jobs"`.
        where: Conditions on the columns of the `jobs` view, to choose among jobs that had the same id.
        reading: The options of `fastlog.scan`, such as `since`, `until` and `tz`.

    Raises:
        FastlogError: No job has the id.
    """
    if isinstance(id, float):
        raise TypeError("give the id as text: as numbers, 41.1 and 41.10 are the same")
    condition = _condition(str(id).strip())
    runs = inputs.runs_of(inputs.jobs_of(paths, where, reading, "job's story"), "job's story")
    # As the first step, it lets the index skip the other jobs' records.
    plan = {**runs._plan, "steps": [("where", condition, {}), *runs._plan["steps"]]}
    answers = Answers(Scan(plan, runs._progress), [*gather.SECTIONS, _WHOLE_JOBS])
    if not (jobs := answers[_WHOLE_JOBS].only()["jobs"]):
        is_filtered = runs._plan["steps"] or plan["since"] or plan["until"]
        hint = ", or the filters left it out" if is_filtered else ""
        raise FastlogError(f"there is no job {label(id)} in these files{hint}")
    jobs.sort(key=lambda job: ([*map(int, re.findall(r"\d+", job["job_id"]))], job["submit_time"] or 0))
    return Story(jobs, gather.of_answers(answers, []))


def _condition(id: str) -> str:
    if not (parts := re.fullmatch(_ID, id, re.ASCII)):
        raise QueryError(
            f"{label(id)} is not a job's id, such as 41, 41.0, 41_7 or 41[7]; the id comes before the files"
        )
    number, part = int(parts[1]), parts[2] or parts[3]
    condition = f"job_number == {number} && !is_node"
    if part is None:
        return condition
    spellings = (form.format(number, int(part)) for form in ('"{}.{}"', '"{}_{}"', '"{}+{}"', '"{}[{}]"'))
    return f"{condition} && member(job_id, {{{', '.join(spellings)}}})"
