"""What happened to jobs. Times are epoch seconds."""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import Enum, auto

SUBMIT_HOST = "ap1.example.org"
DAG_NUMBER = 1  # Of the job that manages the DAG.


class Ending(Enum):
    EXITED = auto()
    RETRIED = auto()  # It exited with an error, and was queued again.
    EVICTED = auto()
    MIGRATED = auto()  # It saved its work as it was evicted.
    HOST_LOST = auto()
    CRASHED = auto()  # The scheduler's own process for the run failed.
    HELD = auto()
    NOT_STARTED = auto()  # Its input was missing, so it was held.
    REMOVED = auto()
    RUNNING = auto()


class Cause(Enum):
    """Why a job was held."""

    USER = auto()
    MEMORY_LIMIT = auto()  # By its host.
    MEMORY_POLICY = auto()  # By a rule of its own.
    INPUT = auto()


@dataclass(frozen=True)
class Hold:
    start: int
    end: int | None
    cause: Cause

    @property
    def is_for_memory(self):
        return self.cause in (Cause.MEMORY_LIMIT, Cause.MEMORY_POLICY)


@dataclass(frozen=True)
class Run:
    """`cores`, `cpu` and memory are for each machine of a parallel job."""

    host: str
    start: int
    end: int
    ending: Ending
    cores: int
    cpu: int
    memory_requested_mb: int
    memory_used_mb: int
    transfer: int = 0  # Seconds spent on sending the input, before `start`.
    checkpoints: tuple[int, ...] = ()
    reconnected: int | None = None  # When the scheduler came back from a restart.
    exit_code: int | None = None
    signal: int | None = None

    @property
    def started(self):
        return self.ending is not Ending.NOT_STARTED

    @property
    def wall(self):
        return self.end - self.start

    @property
    def saved(self):
        """The seconds of work that a later run would not have to repeat."""
        if self.ending in (Ending.EXITED, Ending.MIGRATED):
            return self.wall
        return max(self.checkpoints, default=self.start) - self.start

    @property
    def wasted(self):
        return 0 if self.ending is Ending.RUNNING else self.wall - self.saved

    def until(self, now):
        if self.end <= now:
            return self
        return replace(
            self,
            end=now,
            ending=Ending.RUNNING,
            cpu=self.cpu * (now - self.start) // self.wall,
            checkpoints=tuple(time for time in self.checkpoints if time < now),
            reconnected=_if_past(self.reconnected, now),
            exit_code=None,
            signal=None,
        )


@dataclass(frozen=True)
class Job:
    number: int
    index: int  # Among the jobs that were submitted together.
    owner: str
    submitted: int
    cores_requested: int
    memory_requested_mb: int
    created: int | None = None  # If the scheduler made the job only some time after its submission.
    request_follows_usage: bool = False
    machines: int = 1
    on_submit_host: bool = False
    manages_dag: bool = False
    node: str | None = None
    runs: tuple[Run, ...] = ()
    holds: tuple[Hold, ...] = ()
    stays_in_queue: bool = False  # After it exits, until it is removed.
    removed: int | None = None

    @property
    def last_run(self):
        return self.runs[-1] if self.runs else None

    @property
    def exited(self):
        return bool(self.runs) and self.last_run.ending is Ending.EXITED

    @property
    def end(self):
        return self.last_run.end if self.exited else self.removed

    @property
    def status(self):
        if self.exited:
            return "succeeded" if self.last_run.exit_code == 0 else "failed"
        if self.removed:
            return "removed"
        if self.runs and self.last_run.ending is Ending.RUNNING:
            return "running"
        return "held" if self.holds and self.holds[-1].end is None else "idle"

    @property
    def in_queue(self):
        return not self.removed and (self.stays_in_queue or not self.exited)

    def hold_after(self, run):
        return next((hold for hold in self.holds if hold.start == run.end), None)

    def until(self, now):
        """The job as it was at a time."""
        return replace(
            self,
            runs=tuple(run.until(now) for run in self.runs if run.start <= now),
            holds=tuple(replace(h, end=_if_past(h.end, now)) for h in self.holds if h.start <= now),
            removed=_if_past(self.removed, now),
        )

    def removed_at(self, time):
        job = self.until(time)
        if not job.in_queue:
            return self
        runs = (replace(r, ending=Ending.REMOVED) if r.ending is Ending.RUNNING else r for r in job.runs)
        return replace(job, runs=tuple(runs), removed=time)


@dataclass(frozen=True)
class Try:
    """One submission of a DAG node. `decided` is when its POST script, if any, ended."""

    jobs: tuple[Job, ...]
    decided: int
    post_exit_code: int | None = None

    @property
    def succeeded(self):
        if self.post_exit_code is not None:
            return self.post_exit_code == 0
        return all(job.status == "succeeded" for job in self.jobs)


@dataclass(frozen=True)
class Node:
    """A node with no tries was skipped by its PRE script."""

    name: str
    ready: int
    tries: tuple[Try, ...]
    decided: int

    def until(self, now):
        tries = (replace(t, jobs=tuple(job.until(now) for job in t.jobs)) for t in self.tries)
        return replace(self, tries=tuple(t for t in tries if t.jobs[0].submitted <= now))


@dataclass(frozen=True)
class Workload:
    """The jobs, and the nodes of one DAG, as they are `now`. Local times are in `zone`."""

    jobs: tuple[Job, ...]
    nodes: tuple[Node, ...]
    now: int
    zone: str


def _if_past(time, now):
    return time if time is not None and time <= now else None
