"""The right rows of the views."""

from simulator.lives import Ending

OUTCOMES = {
    Ending.RETRIED: "requeued",
    Ending.EVICTED: "evicted",
    Ending.MIGRATED: "evicted",
    Ending.HOST_LOST: "evicted",
    Ending.CRASHED: "evicted",
    Ending.HELD: "held",
    Ending.NOT_STARTED: "held",
    Ending.REMOVED: "removed",
    Ending.RUNNING: "running",
}
RESULT = {"status", "exit_code", "signal", "end_time"}
CORE_TIMES = {"core_time", "wasted_core_time"}
WASTE = {"wasted_time", "wasted_core_time"}
HOLDS = {"holds", "held_for_memory"}
# A job's value is the sum of its runs'.
TOTALS = ["starts", "wall_time", "wasted_time", "cpu_time", "core_time", "wasted_core_time"]


def run_row(job, run):
    cores = 0 if job.on_submit_host else run.cores * job.machines
    return {
        "outcome": OUTCOMES.get(run.ending, job.status),
        "host": run.host,
        "starts": int(run.started),
        "wall_time": run.wall,
        "wasted_time": run.wasted,
        "cpu_time": run.cpu * job.machines,
        "core_time": run.wall * cores,
        "wasted_core_time": run.wasted * cores,
    }


def job_row(job):
    runs, last = [run_row(job, run) for run in job.runs], job.last_run
    started = [run for run in job.runs if run.started]
    return {
        "owner": job.owner,
        "host": last and last.host,
        "status": job.status,
        "exit_code": last.exit_code if job.exited else None,
        "signal": last.signal if job.exited else None,
        "submit_time": job.submitted,
        "start_time": started[0].start if started else None,
        "end_time": job.end,
        "cpus": 0 if job.on_submit_host else (last.cores if last else job.cores_requested) * job.machines,
        "memory_requested_mb": (last or job).memory_requested_mb * job.machines,
        "memory_used_mb": max(run.memory_used_mb for run in started) * job.machines if started else None,
        "holds": len(job.holds),
        "held_for_memory": any(hold.is_for_memory for hold in job.holds),
        **{name: sum(run[name] for run in runs) for name in TOTALS},
    }


def node_row(node, now):
    """Until DAGMan has decided, the status is `None`."""
    verdict = "succeeded" if not node.tries or node.tries[-1].succeeded else "failed"
    jobs = [job_row(job) for attempt in node.tries for job in attempt.jobs]
    return {
        "status": verdict if node.decided <= now else None,
        "tries": len(node.tries),
        "wall_time": sum(job["wall_time"] for job in jobs),
    }
