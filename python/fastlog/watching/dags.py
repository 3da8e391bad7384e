"""Joins DAG nodes to the DAGMan job that runs them.

The log of the nodes cannot show that a DAG is over: between two nodes, every job in it has ended. DAGMan's
own job, in `NAME.dagman.log`, ends when the DAG does, and its exit code is the verdict.
"""

from __future__ import annotations

import glob
import os
import re
from contextlib import suppress

from fastlog.errors import FastlogError
from fastlog.scanning import scan
from fastlog.tracking import has_ended
from fastlog.watching.batches import Batch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog.tracking import Row

DAGMAN_LOG, NODES_LOG = ".dagman.log", ".nodes.log"

_NODE_COUNTS = re.compile(
    rb"Dag contains (\d+) total|Number of pre-completed nodes: (\d+)|Of \d+ nodes total"
)


def logs_for(path: str) -> list[str]:
    """A DAG's file stands for its DAGMan log, and the log of its nodes brings that in."""
    if not os.path.isdir(path) and (path.endswith(".dag") or os.path.exists(path + DAGMAN_LOG)):
        return [path + DAGMAN_LOG]
    beside = path.removesuffix(NODES_LOG) + DAGMAN_LOG
    return [path, beside] if path.endswith(NODES_LOG) and os.path.exists(beside) else [path]


def dag_file(dagman: Row) -> str:
    path: str = dagman["source_file"]
    return path.removesuffix(DAGMAN_LOG)


def dagman_logs_beside(node: Row, tz: str | None) -> list[str]:
    """Those in the folder of the node's log that may be of its DAG."""
    log = node["source_file"] or ""
    if log.endswith(NODES_LOG):
        return [*filter(os.path.exists, [log.removesuffix(NODES_LOG) + DAGMAN_LOG])]
    found = []
    for path in glob.glob(os.path.join(glob.escape(os.path.dirname(log)), f"*{DAGMAN_LOG}")):
        with suppress(OSError, FastlogError):
            if any(_was_running_at(job, node) for job in scan(path, view="jobs", tz=tz)):
                found.append(path)
    return found


def _was_running_at(dagman: Row, node: Row) -> bool:
    submitted = node["submit_time"] or node["end_time"] or 0
    return bool((dagman["submit_time"] or 0) <= submitted <= (dagman["end_time"] or submitted))


class Dags:
    def __init__(self) -> None:
        #: By DAG file and DAGMan job, how many nodes that job has to run.
        self._totals: dict[tuple[str, str], int] = {}
        #: A node of each DAG whose DAGMan job is unknown.
        self.orphans: list[Row] = []

    def batches(self, nodes: list[Row], dagman_jobs: list[Row], has_all_nodes: bool) -> list[Batch]:
        """One for each DAG. If a DAG was run again, as from a rescue file, its latest DAGMan job decides."""
        latest = {dag_file(job): job for job in sorted(dagman_jobs, key=lambda job: job["submit_time"] or 0)}
        by_dag: dict[tuple[str, str], list[Row]] = {}
        logs = {node["dag"]: node["source_file"] for node in nodes if node["source_file"]}
        for node in nodes:
            # A node that could not be submitted has only the event of its POST script, and so no file.
            node["source_file"] = node["source_file"] or logs.get(node["dag"])
            by_dag.setdefault((node["dag"] or "", node["source_file"] or ""), []).append(node)
        managed: dict[str, list[Row]] = {file: [] for file in latest}
        others: dict[tuple[str, str], list[Row]] = {}
        for (dag, log), rows in by_dag.items():
            file = _file_of(rows[-1], dagman_jobs)
            (managed[file] if file else others.setdefault((dag, os.path.dirname(log)), [])).extend(rows)
        self.orphans = [rows[-1] for rows in others.values()]
        batches = [
            self._managed(latest[file], rows, has_all_nodes)
            for file, rows in managed.items()
            if rows or has_all_nodes
        ]
        names = (re.sub(r"^(\d+\.\d+)$", r"DAG \1", dag.removesuffix(NODES_LOG)) for dag, _ in others)
        return batches + [Batch(name, rows, is_dag=True) for name, rows in zip(names, others.values())]

    def _managed(self, dagman: Row, nodes: list[Row], has_all_nodes: bool) -> Batch:
        # A node of an earlier run of the DAG is in the logs too.
        began = dagman["submit_time"] or 0
        nodes = [node for node in nodes if (node["end_time"] or began) >= began]
        batch = Batch(os.path.basename(dag_file(dagman)), nodes, is_dag=True)
        total = self._total(dagman) if has_all_nodes else None
        batch.total = max(batch.total, total or 0)
        batch.is_over, batch.has_succeeded = has_ended(dagman), dagman["status"] == "succeeded"
        batch.may_grow = total is None and not batch.is_over
        batch.has_verdict = batch.is_over
        return batch

    def _total(self, dagman: Row) -> int | None:
        """The event logs know only the nodes that were submitted. DAGMan writes the total as it starts."""
        key = (dag_file(dagman), dagman["job_id"])
        if key not in self._totals:
            start, total, is_ours = f"condor_scheduniv_exec.{dagman['job_id']} ".encode(), None, False
            with suppress(OSError), open(f"{key[0]}.dagman.out", "rb") as lines:
                for line in lines:
                    is_ours = is_ours or start in line
                    if not (is_ours and (match := _NODE_COUNTS.search(line))):
                        continue
                    if match[1]:
                        total = int(match[1])
                    elif total is not None:
                        self._totals[key] = total - int(match[2] or 0)
                        break
        return self._totals.get(key)


def _file_of(node: Row, dagman_jobs: list[Row]) -> str | None:
    """A node's DAG, by the DAGMan job that it names, by its log, or else by when it was submitted."""
    log, dag = node["source_file"] or "", node["dag"] or ""
    is_named = dag.endswith(NODES_LOG) or dag.replace(".", "").isdigit()

    def likelihood(job: Row) -> tuple[bool, ...]:
        file = dag_file(job)
        is_beside = os.path.dirname(file) == os.path.dirname(log)
        return (
            dag == job["job_id"],
            log == file + NODES_LOG,
            dag == os.path.basename(file) + NODES_LOG and not log.endswith(NODES_LOG),
            not is_named and is_beside and _was_running_at(job, node),
        )

    best = max(reversed(dagman_jobs), key=likelihood, default=None)
    return dag_file(best) if best and any(likelihood(best)) else None
