"""Each simulated source, each mix of them and their archive give the truth wherever they record it."""

import itertools
import random
from collections import defaultdict

import pytest
from simulator import (
    accounting,
    epochs,
    event_log,
    history,
    htcondor,
    nodes_log,
    pbs,
    queue_dump,
    slurm,
    truth,
)
from simulator.generate import simulate
from simulator.lives import Ending
from views.builders import view, write

import fastlog

HTCONDOR = {"log": event_log, "nodes": nodes_log, "history": history, "epochs": epochs, "queue": queue_dump}
SOURCES = HTCONDOR | accounting.DIALECTS | pbs.DIALECTS | slurm.DIALECTS
MIXES = [
    *(mix for size in range(1, 6) for mix in itertools.combinations(HTCONDOR, size)),
    *((dialect,) for dialect in SOURCES if dialect not in HTCONDOR),
    ("son-of-grid-engine", "reporting"),
    ("sacct", "jobcomp"),
    tuple(slurm.DIALECTS),
]
NODE_MIXES = [("nodes",), ("history", "queue"), ("nodes", "history"), ("nodes", "log"), tuple(HTCONDOR)]
# An ad's run begins with the transfer of its input, and a log's after it.
WITH_TRANSFER = {"start_time", "wall_time", "wasted_time", *truth.CORE_TIMES}


class Files:
    """A workload, written as each source."""

    def __init__(self, seed, folder):
        self.workload, self.random = simulate(seed), random.Random(seed)
        self.paths = {name: folder / name for name in SOURCES} | {"nodes": folder / "flow.dag.nodes.log"}
        for name, path in self.paths.items():
            write(path, SOURCES[name].write(self.workload))
        self.job_columns = ["job_id", *truth.job_row(self.workload.jobs[0])]

    def read(self, name, mix, columns=()):
        paths = self.random.sample([self.paths[source] for source in mix], len(mix))
        return view(name, *paths, columns=columns, tz=self.workload.zone, strict=True)

    def recorded(self, mix):
        """By id, each job as far as the sources follow it, and the columns that none of them can tell."""
        job_id = htcondor.job_id if mix[0] in HTCONDOR else SOURCES[mix[0]].job_id
        found = {}
        for job in self.workload.jobs:
            known = [pair for source in mix if (pair := SOURCES[source].recorded(job, self.workload))]
            if known:
                latest = job if any(seen == job for seen, _ in known) else known[0][0]
                unknown = set.intersection(*(names for seen, names in known if seen == latest))
                found[job_id(job)] = latest, unknown
        return found


@pytest.fixture(scope="module", params=range(4))
def files(request, tmp_path_factory):
    return Files(request.param, tmp_path_factory.mktemp("sources"))


def differences(row, expected, jobs, mix):
    """The cells of a row that are not the expected ones. A sum of nothing may be null."""
    has_ads = not {"history", "epochs", "queue"}.isdisjoint(mix)
    transfer = sum(run.transfer for job in jobs for run in job.runs if has_ads)
    cores = max((run.cores * job.machines for job in jobs for run in job.runs), default=0)
    found = {}
    for name, right in expected.items():
        value = row[name] or 0 if name in truth.TOTALS else row[name]
        if name in WITH_TRANSFER and value is not None and right is not None:
            slack = transfer * (cores if name in truth.CORE_TIMES else 1)
            value = right if abs(value - right) <= slack else value
        if value != right:
            found[name] = f"{row[name]}, not {right}"
    return found


def by_job(rows):
    found = defaultdict(list)
    for row in rows:
        found[row["job_id"]].append(row)
    return found


def test_the_workloads_hold_every_kind_of_life(files):
    jobs = files.workload.jobs
    assert {run.ending for job in jobs for run in job.runs} == set(Ending)
    assert {job.status for job in jobs} >= {"succeeded", "failed", "removed", "running", "idle"}


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
def test_jobs_are_true(files, mix):
    rows, recorded = files.read("jobs", mix, files.job_columns), files.recorded(mix)
    assert sorted(row["job_id"] for row in rows) == sorted(recorded)
    for row in rows:
        job, unknown = recorded[row["job_id"]]
        expected = {name: value for name, value in truth.job_row(job).items() if name not in unknown}
        assert not differences(row, expected, [job], mix), job


@pytest.mark.parametrize("mix", MIXES, ids="+".join)
def test_runs_add_up_to_jobs(files, mix):
    columns = ["job_id", *truth.TOTALS]
    runs = by_job(files.read("runs", mix, columns))
    for job in files.read("jobs", mix, columns):
        sums = {name: sum(run[name] or 0 for run in runs[job["job_id"]]) for name in truth.TOTALS}
        assert sums == pytest.approx({name: job[name] or 0 for name in truth.TOTALS}), job


@pytest.mark.parametrize(
    "mix", [m for m in MIXES if not {"nodes", "history", "queue"} >= set(m)], ids="+".join
)
def test_sources_that_list_every_run_give_each_truly(files, mix):
    columns = ["host", "starts", "wall_time", "core_time", *(["outcome"] if "log" in mix else [])]
    runs = by_job(files.read("runs", mix, ["job_id", *columns]))
    for job_id, (job, unknown) in files.recorded(mix).items():
        assert len(runs[job_id]) == len(job.runs), job
        for row, run in zip(runs[job_id], job.runs):
            # Nothing says where a parallel job failed to start.
            skipped = unknown | ({"host"} if job.machines > 1 and not run.started else set())
            expected = {name: truth.run_row(job, run)[name] for name in columns if name not in skipped}
            assert not differences(row, expected, [job], mix), job


@pytest.mark.parametrize("mix", NODE_MIXES, ids="+".join)
def test_nodes_have_the_verdicts_of_dagman(files, mix):
    workload, recorded = files.workload, files.recorded(mix)
    nodes = {n.name: n for n in workload.nodes if n.tries or ("nodes" in mix and n.decided <= workload.now)}
    rows = files.read("nodes", mix)
    assert sorted(row["node"] for row in rows) == sorted(nodes)
    for row in rows:
        node = nodes[row["node"]]
        expected, jobs = truth.node_row(node, workload.now), [job for t in node.tries for job in t.jobs]
        if expected["status"] is None:
            last = {job.status for job in node.tries[-1].jobs}
            assert last & {"failed", "removed"} or last == {"succeeded"} or row["status"] in last, node
        if expected["status"] is None or ("nodes" not in mix and node.tries[-1].post_exit_code is not None):
            del expected["status"]
        if any("wall_time" in recorded[htcondor.job_id(job)][1] for job in jobs):
            del expected["wall_time"]
        assert not differences(row, expected, jobs, mix), node


@pytest.mark.parametrize(
    "mix",
    [tuple(HTCONDOR), ("univa-8.6",), ("reporting",), ("openpbs",), ("torque",), tuple(slurm.DIALECTS)],
    ids="+".join,
)
def test_an_archive_gives_what_its_files_give(files, mix, tmp_path):
    paths, zone = [files.paths[source] for source in mix], files.workload.zone
    fastlog.archive(paths, tmp_path / "archive", tz=zone)
    for name in ("jobs", "runs", "nodes"):
        archived, direct = view(name, tmp_path / "archive", tz=zone), view(name, *paths, tz=zone)
        assert sorted(archived, key=repr) == sorted(direct, key=repr)
