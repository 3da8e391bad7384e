"""Counts the jobs of a batch, or the nodes of a DAG, by status."""

from __future__ import annotations

import re
from collections import Counter

from fastlog.tracking import has_ended

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog.tracking import Row

_CLUSTER = re.compile(r"\d*")

#: The columns of the table in which each status counts. An end that the records do not explain is no success.
_COUNTED_AS = {"suspended": "running", "removed": "failed"}


def cluster_of(job: Row) -> str:
    """The number that the jobs of one submission share."""
    match = _CLUSTER.match(job["job_id"] or "")
    return match[0] if match else ""


def status_of(row: Row) -> str:
    """`succeeded`, `failed`, `running`, `idle` or `held`."""
    status: str = row["status"] or ("failed" if has_ended(row) else "idle")
    return _COUNTED_AS.get(status, status)


class Batch:
    """The jobs that have one name or one cluster, or the nodes of one DAG."""

    def __init__(self, name: str, rows: list[Row], is_dag: bool = False) -> None:
        self.name, self.rows, self.is_dag = name, rows, is_dag
        self.counts = Counter(map(status_of, rows))
        self.total = len(rows)
        self.ended = self.counts["succeeded"] + self.counts["failed"]
        #: More will come, and the logs do not say how many.
        self.may_grow = False
        self.is_over = self.ended == self.total
        self.has_succeeded = self.counts["succeeded"] == self.total
        #: DAGMan decides both of those.
        self.has_verdict = False
        times = [row["wall_time"] for row in rows if row["status"] == "succeeded" and row["wall_time"]]
        self._usual_seconds = sum(times) / len(times) if times else None
        self._starts = [row["start_time"] for row in rows if row["status"] == "running" and row["start_time"]]

    @property
    def unsubmitted(self) -> int:
        return self.total - len(self.rows)

    def seconds_left(self, now: float) -> float | None:
        """If each job takes the mean time of those that succeeded, and as many run at once as now."""
        if not (self._usual_seconds and self._starts) or self.may_grow or self.is_over:
            return None
        rests = [max(self._usual_seconds - max(now - start, 0), 0) for start in self._starts]
        waiting = self.counts["idle"] + self.unsubmitted
        work = sum(rests) + waiting * self._usual_seconds
        last_to_end = min(rests) + self._usual_seconds if waiting else max(rests)
        return max(work / len(rests), last_to_end) or None


def of_jobs(jobs: list[Row], open_clusters: list[int]) -> list[Batch]:
    """`open_clusters` have more jobs to make."""
    groups: dict[str, list[Row]] = {}
    unmade = set(map(str, open_clusters))
    growing = set()
    for job in jobs:
        cluster = cluster_of(job)
        name = job["name"] or f"{'cluster' if job['scheduler'] == 'htcondor' else 'job'} {cluster}"
        groups.setdefault(name, []).append(job)
        if cluster in unmade:
            growing.add((name, cluster))
    growing.update(
        (f"cluster {cluster}", cluster) for cluster in unmade - {cluster for _, cluster in growing}
    )
    names = {name for name, _ in growing}
    batches = [Batch(name, groups.get(name, [])) for name in [*groups, *sorted(names - set(groups))]]
    for batch in batches:
        if batch.name in names:
            batch.may_grow, batch.is_over = True, False
    return batches
