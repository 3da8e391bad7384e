"""How each scheduler's users write a request."""

from __future__ import annotations

import math

from fastlog._record import Record


class Wording(Record):
    """`memory`, `disk`, `cores` and `time` are lines to type, where there is one that is safe to give."""

    #: Where the line goes.
    place: str
    #: What a request is for, when a job has several of them.
    part: str
    #: The requests that are for each core instead.
    per_core: tuple[str, ...]
    #: What it is called when the scheduler loses a run on its host.
    fault: str
    #: What befalls a job that runs out of memory.
    stopped: str
    #: The suffixes for 2^20 and 2^30 bytes.
    units: tuple[str, str]
    memory: str | None
    disk: str | None
    cores: str | None
    time: str | None

    def size(self, megabytes: float) -> str:
        whole = math.ceil(megabytes)
        return f"{whole}{self.units[0]}" if whole % 1024 else f"{whole // 1024}{self.units[1]}"


BY_SCHEDULER = {
    "htcondor": Wording(
        place="In the submit file",
        part="node",
        per_core=(),
        fault="shadow exception",
        stopped="held for lack of memory",
        units=("MB", "GB"),
        memory="request_memory = {amount}",
        disk="request_disk = {amount}",
        cores="request_cpus = {amount}",
        time=None,
    ),
    "gridengine": Wording(
        place="After qsub",
        part="slot",
        per_core=(),
        fault="lost on its host",
        stopped="killed at the memory limit",
        units=("M", "G"),
        memory="-l {resource}={amount}",
        disk=None,
        # Memory is per slot, so a line that only cut the slots would starve the job.
        cores=None,
        time=None,
    ),
    "pbs": Wording(
        place="After qsub",
        part="chunk",
        per_core=("pmem",),
        fault="could not start",
        stopped="killed at the memory limit",
        units=("mb", "gb"),
        memory="-l {resource}={amount}",
        disk=None,
        # Cores are part of a `select` or `nodes` list, which a line of its own would replace.
        cores=None,
        time="-l walltime={amount}",
    ),
    "slurm": Wording(
        place="In the job script",
        part="node",
        per_core=(),
        fault="node failure",
        stopped="killed for lack of memory",
        units=("M", "G"),
        memory="#SBATCH --mem={amount}",
        disk=None,
        # The records do not say whether the cores were asked for as tasks or for each task.
        cores=None,
        time="#SBATCH --time={amount}",
    ),
}
#: For a program that ran under several schedulers.
NEUTRAL = Wording(
    place="",
    part="slot or node",
    per_core=(),
    fault="lost on its host",
    stopped="stopped for lack of memory",
    units=("", ""),
    memory=None,
    disk=None,
    cores=None,
    time=None,
)
