"""The jobs that are being watched, kept up to date from a tracker."""

from __future__ import annotations

import os
import time
from contextlib import suppress

from fastlog.tracking import has_ended
from fastlog.watching import batches, dags

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from fastlog.scanning import Scan
    from fastlog.tracking import Row, Tracker

_OF_BOTH = ["job_id", "node", "status", "reason", "submit_time", "start_time", "end_time", "wall_time"]
_OF_JOBS = [*_OF_BOTH, "scheduler", "name", "host", "exit_code", "signal", "holds", "hold_reason"]
_OF_NODES = [*_OF_BOTH, "dag", "source_file"]

#: Without DAGMan's own log, a DAG is over when its jobs have ended and its log has been still this long.
QUIET_SECONDS = 20


class Board:
    """`narrow` applies the user's filters, if there are any."""

    def __init__(self, tracker: Tracker, paths: list[str], narrow: Callable[[Scan], Scan] | None) -> None:
        self._tracker, self._narrow = tracker, narrow
        #: By scheduler and id. An id may have been used again.
        self._jobs: dict[tuple[str, str], list[Row]] = {}
        self._failed_scripts: set[tuple[object, ...]] = set()
        self._dags = dags.Dags()
        self._added: set[str] = set()
        self._unwritten = paths
        self._quiet_from = 0.0
        self.batches: list[batches.Batch] = []

    def update(self) -> list[Row] | None:
        """Reads what is new. Returns the new holds and failures, or `None` if no job has changed."""
        core, has_changed = self._tracker._core, False
        troubles: list[Row] = []
        self._unwritten = [path for path in self._unwritten if _why_unwritten(path)]
        while True:
            self._tracker._read(is_terse=True)
            if (changed := core.changed()) is None:
                return troubles if has_changed else None
            has_changed, logs = True, len(self._added)
            troubles += self._take(self._tracker._scan(changed))
            core.mark_delivered()
            troubles += self._group()
            if len(self._added) == logs:
                return troubles

    def rest(self) -> float:
        return self._tracker._rest()

    def is_done(self) -> bool:
        return all(batch.is_over for batch in self.batches) and not self.waits_for()

    def has_succeeded(self) -> bool:
        return all(batch.has_succeeded for batch in self.batches)

    def waits_for(self) -> str | None:
        """What is awaited that the batches do not show."""
        if self._unwritten:
            others = f", and {len(self._unwritten) - 1} more" if len(self._unwritten) > 1 else ""
            return f"{self._unwritten[0]}, which {_why_unwritten(self._unwritten[0]) or 'is new'}{others}"
        if not self.batches:
            return "a job that matches the filters" if self._jobs else "the first job"
        if time.time() < self._quiet_from and all(batch.is_over for batch in self.batches):
            return f"more DAG nodes, for {QUIET_SECONDS} s: no {dags.DAGMAN_LOG} file shows the DAG's end"
        return None

    def _take(self, changed: Scan) -> list[Row]:
        found: dict[tuple[str, str], list[Row]] = {}
        if self._narrow:
            # A job may have ceased to match.
            found = {(job["scheduler"], job["job_id"]): [] for job in changed.select("scheduler", "job_id")}
            changed = self._narrow(changed)
        for job in changed.select(_OF_JOBS):
            found.setdefault((job["scheduler"], job["job_id"]), []).append(job)
        troubles = []
        for key, jobs in found.items():
            before = {job["submit_time"]: job for job in self._jobs.get(key, [])}
            for job in jobs:
                troubles += _new_troubles(job, before.get(job["submit_time"]))
        self._jobs.update(found)
        return troubles

    def _group(self) -> list[Row]:
        """Makes the batches. Returns the nodes that a POST script has newly failed."""
        core, jobs = self._tracker._core, [job for jobs in self._jobs.values() for job in jobs]
        of_dagman = self._tracker._scan(core.of_files(dags.DAGMAN_LOG))
        dagman_jobs = list(of_dagman.select(_OF_BOTH, "source_file"))
        nodes = []
        if dagman_jobs or any(job["node"] for job in jobs):
            nodes = list(self._tracker._scan(core.all(), "nodes").select(_OF_NODES))
        if self._narrow:
            matching = {job["job_id"] for job in jobs}
            nodes = [node for node in nodes if node["job_id"] in matching]
        managing = {(job["job_id"], job["submit_time"]) for job in dagman_jobs}
        plain = [
            job for job in jobs if not job["node"] and (job["job_id"], job["submit_time"]) not in managing
        ]
        of_nodes = {batches.cluster_of(job) for job in jobs if job["node"]}
        open_clusters = [cluster for cluster in core.open_groups() if str(cluster) not in of_nodes]
        if self._narrow:
            of_plain = set(map(batches.cluster_of, plain))
            open_clusters = [cluster for cluster in open_clusters if str(cluster) in of_plain]
        self.batches = self._dags.batches(nodes, dagman_jobs, not self._narrow)
        self.batches += batches.of_jobs(plain, open_clusters)
        self._follow_dags(dagman_jobs)

        failed = {
            (node["dag"], node["node"], node["end_time"]): node
            for node in nodes
            if node["status"] == "failed" and (node["reason"] or "").startswith("POST")
        }
        new = [node for key, node in failed.items() if key not in self._failed_scripts]
        self._failed_scripts = set(failed)
        return new

    def _follow_dags(self, dagman_jobs: list[Row]) -> None:
        """Either of a DAG's two logs brings in the other."""
        logs = {dags.dag_file(job) + dags.NODES_LOG for job in dagman_jobs}
        self._quiet_from = 0.0
        for node in self._dags.orphans:
            logs.update(dags.dagman_logs_beside(node, self._tracker._plan["tz"]))
            written = time.time()
            with suppress(OSError):
                written = min(written, os.path.getmtime(node["source_file"] or ""))
            self._quiet_from = max(self._quiet_from, written + QUIET_SECONDS)
        if logs := logs - self._added:
            self._tracker.add(sorted(logs))
            self._added |= logs


def _new_troubles(job: Row, before: Row | None) -> list[Row]:
    """A job may have been held and released, or held and removed, between two reads."""
    troubles = []
    is_held_anew = job["status"] == "held" and (before is None or before["status"] != "held")
    if is_held_anew or (before and (job["holds"] or 0) > (before["holds"] or 0)):
        troubles.append({**job, "status": "held", "reason": job["hold_reason"]})
    is_new_end = before is None or (before["status"], before["end_time"]) != (job["status"], job["end_time"])
    if is_new_end and has_ended(job) and job["status"] != "succeeded":
        troubles.append(job)
    return troubles


def _why_unwritten(path: str) -> str | None:
    """A DAG that fails at once never writes the log of its nodes, so that one is not awaited."""
    if path.endswith(dags.NODES_LOG) and os.path.exists(path.removesuffix(dags.NODES_LOG) + dags.DAGMAN_LOG):
        return None
    try:
        is_empty = not (os.path.getsize(path) or os.path.isdir(path))
    except OSError:
        return None if any(wildcard in path for wildcard in "*?[") else "does not exist yet"
    # A shell's wildcard also brings jobs' output files, which may stay empty.
    return "is empty" if is_empty and "log" in os.path.basename(path).lower() else None
