"""What a summary holds. The JSON form has the same names. Whatever the files do not tell is `None`."""

from __future__ import annotations

from fastlog._record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Spread(Record):
    """Of the `count` jobs that have a value. Past 10,000 jobs, the median and `p95` are within 0.1%."""

    count: int
    min: float
    median: float
    p95: float
    max: float


class Request(Record):
    """The jobs that requested one amount, and whose use is known. `exceeded` of them used more."""

    requested_mb: float
    used_mb: Spread
    exceeded: int
    suggested_mb: float | None


class Resource(Record):
    """Memory or disk. There is a `suggested_mb` only where all the jobs run one owner's one program."""

    used_mb: Spread | None
    requested_mb: Spread | None
    allocated_mb: Spread | None
    suggested_mb: float | None
    requests: list[Request]


class Usage(Record):
    """Totals over all runs. In `cpu_efficiency` each run counts by its core hours."""

    core_hours: float | None
    wasted_core_hours: float | None
    gpu_hours: float | None
    cpu_efficiency: float | None


class FailedNode(Record):
    """A DAG node that DAGMan counts as failed. The job and its ending are those of the last try."""

    dag: str | None
    node: str | None
    tries: int | None
    job_id: str | None
    exit_code: int | None
    signal: int | None
    reason: str | None


class Failure(Record):
    """The jobs that failed in one way.

    `message` is what the scheduler said, with `*` for paths, hosts and numbers unless it said the same of
    all. `example` is its words about the job `job_id`.
    """

    exit_code: int | None
    signal: int | None
    jobs: int
    message: str | None
    example: str | None
    job_id: str | None


class Hold(Record):
    """The jobs whose last hold had one reason, as in `Failure`. `held_now` of them are still on hold."""

    code: int | None
    cause: str
    jobs: int
    held_now: int
    message: str | None
    example: str | None
    job_id: str | None


class ShadowException(Record):
    """The runs that a shadow exception, or another scheduler's like fault, ended for one reason."""

    scheduler: str
    runs: int
    message: str | None
    example: str | None
    job_id: str | None


class Restart(Record):
    """The jobs that started from `starts` to `most_starts` times, and the id of one of them."""

    starts: int
    most_starts: int
    jobs: int
    example: str | None


class Host(Record):
    """A machine on which far more of the `runs` `failed` than elsewhere."""

    name: str
    runs: int
    failed: int
    failure_rate_elsewhere: float


class Group(Record):
    """The jobs with the same values of the `by` columns. A run's usage goes to its own queue and host."""

    key: dict[str, Any]
    jobs: int
    succeeded: int
    failed: int
    removed: int
    usage: Usage
    wait_time: Spread | None
    run_time: Spread | None
    memory_used_mb: Spread | None
    memory_requested_mb: Spread | None


class Finding(Record):
    """The wording of `text` may change. Advice is for one owner's one program, and ends in its `line`."""

    kind: str
    text: str
    owner: str | None
    program: str | None
    line: str | None


class Figures(Record):
    """How a set of jobs did. Times are epoch seconds, durations are seconds, and `_mb` is 2^20 bytes."""

    version: int
    tz: str | None
    nodes: dict[str, int]
    failed_nodes: list[FailedNode]
    jobs: int
    statuses: dict[str, int]
    exit_codes: dict[int, int]
    signals: dict[int, int]
    first_end_time: float | None
    last_end_time: float | None
    memory: Resource | None
    disk: Resource | None
    cpu_efficiency: Spread | None
    wait_time: Spread | None
    run_time: Spread | None
    short_jobs: int
    usage: Usage
    bytes_received: float | None
    bytes_sent: float | None
    failures: list[Failure]
    holds: list[Hold]
    exceptions: list[ShadowException]
    restarts: list[Restart]
    failing_hosts: list[Host]
    by: list[str]
    time_keys: list[str]
    groups: list[Group]
    findings: list[Finding]
