"""What to do about one job, where its record leaves little doubt."""

from __future__ import annotations

from fastlog.display.words import duration, label, number
from fastlog.reports.model import Finding

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fastlog._sections import Row
    from fastlog.reports.model import Figures

_BOUNCING_STARTS = 5
# By scheduler: the command that releases a job, and the one that says why it has not started.
_COMMANDS = {
    "htcondor": ("condor_release {}", "condor_q -better-analyze {}"),
    "gridengine": ("qrls {}", "qstat -j {}"),
    "slurm": ("scontrol release {}", "scontrol show job {}"),
    "pbs": ("qrls '{}'", "qstat -f '{}'"),
}
# By HTCondor's HoldReasonCode.
_BEFORE_RELEASE = {
    4: "Renew its credentials",
    6: "Check that its executable is there and can run on that host",
    7: "Make the folder of its output and error files",
    8: "Put its input file in place",
    12: "Check that it writes each output file that it names, and that their folder exists",
    13: "Check that each input file that it names exists and can be read",
    14: "Make its initial folder",
    22: "Make the folder of its log",
    35: "Check the name of its image",
}
# The request is what has to change, and then the job is submitted again.
_OVER_A_LIMIT = (21, 34, 46, 47)
_BY_EXIT_CODE = {
    126: "Exit code 126 is a shell's for a file that it cannot execute. Check the file's permissions.",
    127: "Exit code 127 is a shell's for a command or library that it cannot find. "
    "Check the job's PATH, and what {host} has installed.",
}
_BY_SIGNAL = {
    4: "It used an instruction that {host} lacks. Build it for older processors, or ask for newer ones.",
    11: "It crashed on a bad memory access. Run it on the same input under a debugger.",
}


def of(job: Row, advice: list[Finding]) -> list[Finding]:
    """The steps that `advice` does not already give."""
    has_time_advice = any(finding.kind == "time_exceeded" for finding in advice)
    return [
        Finding(
            kind="next_step", text=f"{text} {line}" if line else text, owner=None, program=None, line=line
        )
        for text, line in _steps(job, has_time_advice)
    ]


def requests(summary: Figures) -> list[Finding]:
    """The summary's advice on requests that were too small."""
    return [finding for finding in summary.findings if finding.kind.endswith("_exceeded")]


def _was_removed_on_hold(job: Row) -> bool:
    return any(hold["end_time"] == job["end_time"] for hold in job["hold_list"])


def _steps(job: Row, has_time_advice: bool) -> Iterator[tuple[str, str | None]]:
    release, analyse = (command.format(label(job["job_id"])) for command in _COMMANDS[job["scheduler"]])
    status, code = job["status"], job["hold_code"]
    wall, limit = job["last_wall_time"], job["time_limit"]
    if status in ("failed", "removed", "held") and wall and limit and wall >= limit:
        if not has_time_advice:
            reached = f"It reached its time limit of {duration(limit)}."
            yield f"{reached} Ask for more time, or give it less work.", None
    elif status == "held" and code in _BEFORE_RELEASE:
        yield f"{_BEFORE_RELEASE[code]}. Then:", release
    elif status == "held" and code in (1, 15):
        yield "It was held on purpose. To let it run:", release
    elif status == "held" and code in _OVER_A_LIMIT:
        yield "If it is released as it is, it is likely to be held again.", None
    elif status == "held":
        yield "Deal with the reason for the hold. Then:", release
    elif status == "removed" and code in _BEFORE_RELEASE and _was_removed_on_hold(job):
        yield f"{_BEFORE_RELEASE[code]}. Then submit it again.", None
    elif status == "idle" and not job["runs"]:
        yield "It has not started. If it is still waiting, this says why:", analyse
    elif status == "failed":
        text = _BY_SIGNAL.get(job["signal"]) or _BY_EXIT_CODE.get(job["exit_code"])
        if text:
            yield text.format(host=label(job["host"] or "its host")), None
        elif job["exit_code"] and not job["reason"]:
            yield "The program itself gave this exit code. Look at its error output.", None
    if (
        status != "succeeded"
        and (job["starts"] or 0) >= _BOUNCING_STARTS
        and (job["wasted_time"] or 0) > 0.5 * (job["wall_time"] or 0)
    ):
        yield (
            f"It has started {number(job['starts'])} times, and lost most of its work. "
            "Make it shorter, or have it save checkpoints.",
            None,
        )
