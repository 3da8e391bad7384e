"""Slurm's completion log, and dumps of `sacct --parsable2 --duplicates`."""

from __future__ import annotations

from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from simulator import truth
from simulator.lives import Ending

USAGE = {"cpu_time", "memory_used_mb"}
SETBACKS = {Ending.EVICTED: "PREEMPTED", Ending.HOST_LOST: "NODE_FAIL"}
FIELDS = [
    "JobID",
    "JobName",
    "User",
    "State",
    "ExitCode",
    "Submit",
    "Start",
    "End",
    "Elapsed",
    "NodeList",
    "NNodes",
    "AllocCPUS",
    "ReqCPUS",
    "ReqMem",
    "TotalCPU",
    "NTasks",
    "MaxRSS",
    "WorkDir",
]


def job_id(job):
    return f"{job.number}_{job.index}" if job.index else str(job.number)


@dataclass(frozen=True)
class Dump:
    """`hours_ago` are the times of dumps that were appended to one file."""

    delimiter: str
    hours_ago: tuple[int, ...]

    job_id = staticmethod(job_id)

    def write(self, workload):
        lines = []
        for hours in self.hours_ago:
            now = workload.now - hours * 3600
            jobs = (_as_slurm_has_it(job).until(now) for job in workload.jobs if job.submitted <= now)
            rows = (row for job in jobs if not job.on_submit_host for row in self._rows(job, workload))
            lines += [FIELDS, *([row.get(name, "") for name in FIELDS] for row in rows)]
        return "".join(self.delimiter.join(map(str, line)) + "\n" for line in lines)

    def recorded(self, job, workload):
        if job.on_submit_host:
            return None
        job = _as_slurm_has_it(job)
        return job, _unknown(job) | (USAGE if job.status == "running" else set())

    def _rows(self, job, workload):
        for allocation in _allocations(job):
            run, clock = allocation.run, lambda time: _clock(time, workload)
            row = {
                "JobID": job_id(job),
                "JobName": f"fit{self.delimiter}two\nlines" if job.number % 5 == 0 else "fit",
                "User": job.owner,
                "State": allocation.state,
                "ExitCode": allocation.exit_code,
                "Submit": clock(allocation.submitted),
                "Start": clock(run and run.start),
                "End": clock(allocation.end),
                "Elapsed": _duration(run.wall if run else 0),
                "NodeList": _nodes(job, run) if run else "None assigned",
                "NNodes": job.machines,
                "AllocCPUS": run.cores * job.machines if run else 0,
                "ReqCPUS": (job.last_run.cores if job.runs else job.cores_requested) * job.machines,
                "ReqMem": f"{(run or job.last_run or job).memory_requested_mb}Mn",
                "TotalCPU": _duration(run.cpu * job.machines if run and allocation.end else 0),
                "WorkDir": "/home/wren",
            }
            yield row
            for step, tasks, megabytes in (
                [("batch", 1, 1), ("0", job.machines, run.memory_used_mb)] if run else []
            ):
                usage = {"NTasks": tasks, "MaxRSS": f"{megabytes * 1024}K" if allocation.end else ""}
                yield (
                    row
                    | usage
                    | {"JobID": f"{job_id(job)}.{step}", "JobName": step, "User": "", "WorkDir": ""}
                )


class CompletionLog:
    job_id = staticmethod(job_id)

    def write(self, workload):
        jobs = [_as_slurm_has_it(job) for job in workload.jobs if not job.on_submit_host]
        ended = [(job, each) for job in jobs for each in _allocations(job) if each.end]
        ended.sort(key=lambda pair: pair[1].end)
        return "".join(self._line(job, each, workload) for job, each in ended)

    def recorded(self, job, workload):
        job = _as_slurm_has_it(job)
        job = replace(job, runs=tuple(run for run in job.runs if run.ending is not Ending.RUNNING))
        if job.on_submit_host or not (job.runs or job.removed):
            return None
        return job, _unknown(job) | USAGE

    def _line(self, job, allocation, workload):
        run, last = allocation.run, allocation.run or job.last_run
        cores = (last.cores if last else job.cores_requested) * job.machines
        state = "PENDING" if run and run.ending not in (Ending.EXITED, Ending.REMOVED) else allocation.state
        array = f"ArrayJobId={job.number} ArrayTaskId={job.index} " if job.index else ""
        start, end, submitted = (
            _clock(time, workload)
            for time in (run.start if run else allocation.end, allocation.end, allocation.submitted)
        )
        return (
            f"JobId={job.number + 10_000 * job.index} UserId={job.owner}(2001) GroupId=staff(20) Name=my fit "
            f"JobState={state.split()[0]} Partition=short TimeLimit=UNLIMITED StartTime={start} "
            f"EndTime={end} NodeList={_nodes(job, run) if run else '(null)'} "
            f"NodeCnt={job.machines if run else 0} ProcCnt={cores if run else 0} "
            "WorkDir=/home/wren ReservationName= "
            f"Tres=cpu={cores},mem={(last or job).memory_requested_mb * job.machines}M,node={job.machines} "
            f"Account=ocean QOS=normal WcKey= Cluster=alder SubmitTime={submitted} EligibleTime=unknown "
            f"{array}DerivedExitCode=0:0 ExitCode={allocation.exit_code} \n"
        )


DIALECTS = {"sacct": Dump("|", (0,)), "appended-sacct": Dump("^|^", (1, 0, 2)), "jobcomp": CompletionLog()}


@dataclass(frozen=True)
class Allocation:
    """A run, or with no `run` the wait for one."""

    submitted: int
    state: str
    end: int | None
    run: object = None
    exit_code: str = "0:0"


def _allocations(job):
    """Each requeue gives the job a new submission time."""
    submitted = job.submitted
    for run in job.runs:
        state = {
            Ending.EXITED: "COMPLETED" if run.exit_code == 0 else "FAILED",
            Ending.REMOVED: "CANCELLED by 2001",
            Ending.RUNNING: "RUNNING",
            **SETBACKS,
        }.get(run.ending, "REQUEUED")
        end = None if run.ending is Ending.RUNNING else run.end
        yield Allocation(submitted, state, end, run, f"{run.exit_code or 0}:{run.signal or 0}")
        submitted = run.end + 1
    if not job.runs or job.last_run.ending not in (Ending.EXITED, Ending.REMOVED, Ending.RUNNING):
        yield Allocation(submitted, "CANCELLED by 2001" if job.removed else "PENDING", job.removed)


def _as_slurm_has_it(job):
    """It keeps no record of holds, or of an attempt that failed before it began."""
    return replace(job, holds=(), runs=tuple(run for run in job.runs if run.started))


def _unknown(job):
    unknown = set(truth.HOLDS)
    if any(run.saved for run in job.runs if run.ending is not Ending.EXITED):
        unknown |= truth.WASTE
    return unknown


def _clock(time, workload):
    """Epoch seconds on the day that clocks go back, when a local time may mean either of two."""
    zone = ZoneInfo(workload.zone)
    if not time:
        return "Unknown"
    offsets = [datetime.fromtimestamp(workload.now - ago, zone).utcoffset() for ago in (86400, 0)]
    return time if offsets[0] > offsets[1] else f"{datetime.fromtimestamp(time, zone):%Y-%m-%dT%H:%M:%S}"


def _duration(seconds):
    days = f"{seconds // 86400}-" if seconds >= 86400 else ""
    return f"{days}{seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def _nodes(job, run):
    return run.host if job.machines == 1 else f"{run.host},other[1-{job.machines - 1}]"
