"""The log that DAGMan keeps of its nodes, in UTC."""

from simulator import event_log, truth

# DAGMan asks for no transfers, sizes, reconnections or machines of a parallel job.
CODES = {0, 1, 2, 4, 5, 7, 8, 9, 10, 11, 12, 13, 16, 17, 24, 27, 35, 36}
NO_JOB = 2**31 - 1


def write(workload):
    return "".join(event_log.texts(_events(workload), None))


def recorded(job, workload):
    if not job.node:
        return None
    _, unknown = event_log.recorded(job, workload)
    unknown |= {"memory_used_mb"}
    if job.status == "running":
        unknown |= {"wall_time", "core_time"}  # This log may have stopped before the others.
    if any(run.checkpoints for run in job.runs):
        unknown |= truth.WASTE
    if job.runs and not job.last_run.started:
        unknown.add("host")
    if job.machines > 1:
        unknown |= {"host", "cpus", "memory_requested_mb", *truth.CORE_TIMES}
    return job, unknown


def _events(workload):
    for count, node in enumerate(workload.nodes, 1):
        note = f"\n    DAG Node: {node.name}"
        if not node.tries and node.decided <= workload.now:
            yield node.ready, (0, NO_JOB, count), 34, f"PRE script return value is PRE_SKIP value{note}"
        for attempt in node.tries:
            for job in attempt.jobs:
                yield from (event for event in event_log.job_events(job) if event[2] in CODES)
            if attempt.post_exit_code is not None and attempt.decided <= workload.now:
                result = f"(1) Normal termination (return value {attempt.post_exit_code})"
                last = attempt.jobs[-1]
                text = f"POST Script terminated.\n\t{result}{note}"
                yield attempt.decided, (last.number, last.index, 0), 16, text
