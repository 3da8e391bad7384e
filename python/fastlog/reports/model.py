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
    """Memory or disk."""

    used_mb: Spread | None
    requested_mb: Spread | None
    allocated_mb: Spread | None
    suggested_mb: float | None
    requests: list[Request]


class Usage(Record):
    """Totals over all runs. In `cpu_efficiency` each job counts by its core hours."""

    core_hours: float | None
    wasted_core_hours: float | None
    gpu_hours: float | None
    cpu_efficiency: float | None


class Hold(Record):
    """The jobs whose last hold had one cause. `held_now` of them are still on hold."""

    code: int | None
    cause: str
    jobs: int
    held_now: int
    example: str | None


class Restart(Record):
    """The jobs that started `starts` times, and the id of one of them."""

    starts: int
    jobs: int
    example: str | None


class Host(Record):
    """A machine on which far more of the `jobs` that finished there `failed` than elsewhere."""

    name: str
    jobs: int
    failed: int
    failure_rate_elsewhere: float


class Group(Record):
    """The jobs that have the same values of the `by` columns."""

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
    """`kind` is for programs. The wording of `text` may change."""

    kind: str
    text: str


class Figures(Record):
    """How a set of jobs did. Times are epoch seconds, durations are seconds, and `_mb` is 2^20 bytes."""

    version: int
    tz: str | None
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
    holds: list[Hold]
    restarts: list[Restart]
    failing_hosts: list[Host]
    by: list[str]
    time_keys: list[str]
    groups: list[Group]
    findings: list[Finding]
