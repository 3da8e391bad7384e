"""What a `sacct` dump was not asked for, and the command that gets all that a report can use."""

from __future__ import annotations

from fastlog._sections import Section
from fastlog.reports.model import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog._sections import Answers

COMMAND = (
    "sacct --parsable2 --duplicates --format=JobID,Cluster,User,Group,Account,Partition,JobName,State,"
    "ExitCode,Reason,Submit,Start,End,Elapsed,Timelimit,NodeList,NNodes,AllocCPUS,AllocTRES,ReqTRES,ReqMem,"
    "TotalCPU,NTasks,MaxRSS,TRESUsageInTot"
)
# Every job that has run to its end has these, if they were asked for.
_FIGURES = {
    "owner": "owners",
    "status": "results",
    "wait_time": "waits",
    "end_time": "end times",
    "wall_time": "run times",
    "cpus": "cores",
    "cpu_time": "CPU time",
    "memory_requested_mb": "memory requests",
    "memory_used_mb": "memory use",
}
SECTION = Section(
    of="jobs",
    where='scheduler == "slurm" && starts > 0 && ((status ?: "failed") == "failed" || status == "succeeded")',
    jobs="count()",
    of_one_task='count_if(memory_caveat =?= "largest task")',
    **{f"with_{column}": f"count({column})" for column in _FIGURES},
)


def findings(answers: Answers) -> list[Finding]:
    counts = answers[SECTION].only()
    missing = [words for column, words in _FIGURES.items() if counts["jobs"] and not counts[f"with_{column}"]]
    if counts["of_one_task"]:
        missing.append("the memory of more than a job's largest task")
    if not missing:
        return []
    listed = f"{', '.join(missing[:-1])} or {missing[-1]}" if missing[1:] else missing[0]
    text = (
        f"The Slurm records do not show {listed}. "
        f"Keep your options that choose jobs, leave out -X, and run: {COMMAND}"
    )
    return [Finding(kind="missing_fields", text=text, owner=None, program=None, line=COMMAND)]
