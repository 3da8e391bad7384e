"""An HTCondor event log of every job, in local time."""

from datetime import datetime
from zoneinfo import ZoneInfo

from simulator.htcondor import BYTES_RECEIVED, BYTES_SENT, HOLDS, REMOVAL, SCHEDD, is_held_by_policy
from simulator.lives import Ending


def write(workload):
    return "".join(events(workload))


def events(workload):
    return texts([event for job in workload.jobs for event in job_events(job)], workload.zone)


def recorded(job, workload):
    unknown = {"owner"}
    if not all(has_cpu_time(job, run) for run in job.runs) and not (job.exited and job.machines == 1):
        unknown.add("cpu_time")
    if not (job.runs and _has_table(job, job.last_run)):
        unknown.add("memory_requested_mb")
    if not job.runs or not job.last_run.started:
        unknown.add("cpus")
    if job.machines > 1:
        unknown.add("memory_used_mb")
    if job.machines > 1 and not (job.runs and job.last_run.started):
        unknown |= {"host", "memory_requested_mb"}
    if job.on_submit_host:
        unknown |= {"cpus", "memory_used_mb"}
    return job, unknown


def has_cpu_time(job, run):
    return run.ending not in (Ending.RUNNING, Ending.CRASHED) and not is_held_by_policy(job, run)


def _has_table(job, run):
    return has_cpu_time(job, run) and run.ending is not Ending.RETRIED and not job.on_submit_host


def texts(events, zone):
    """Events, given as (time, id, code, text), as they are written, in order of time."""
    clock = ZoneInfo(zone or "UTC")
    style = "%Y-%m-%d %H:%M:%S" + ("" if zone else "Z")
    return [
        f"{code:03} ({job:03}.{index:03}.{node:03}) "
        f"{datetime.fromtimestamp(time, clock):{style}} {text}\n...\n"
        for time, (job, index, node), code, text in sorted(events, key=lambda event: event[0])
    ]


def job_events(job):
    note = f"\n    DAG Node: {job.node}" if job.node else ""
    origin = f"submitted from host: {_address(SCHEDD, 'schedd')}{note}"
    found = [(job.created or job.submitted, 0, f"Job {origin}")]
    for count, run in enumerate(job.runs, 1):
        found += _start(job, run)
        found += _progress(job, run)
        found += _end(job, run, job.runs[:count])
    for hold in job.holds:
        code, subcode, reason = HOLDS[hold.cause]
        found.append((hold.start, 12, f"Job was held.\n\t{reason}\n\tCode {code} Subcode {subcode}"))
        if hold.end:
            found.append((hold.end, 13, "Job was released.\n\tvia condor_release (by user wren)"))
    if job.removed:
        found.append((job.removed, 9, f"Job was aborted.\n\t{REMOVAL}"))
    if job.created == job.submitted:
        yield job.submitted, (job.number, -1, 0), 35, f"Cluster {origin}"
    # The events of a parallel job's machines have a fourth item, the machine's number.
    for time, code, text, *node in found:
        yield time, (job.number, job.index, *(node or [0])), code, text


def _address(host, daemon):
    ip = "192.0.2.1" if host == SCHEDD else f"192.0.2.1{host[1]}"
    return f"<{ip}:9618?addrs={ip}-9618&alias={host}&noUDP&sock={daemon}_13_cf39>"


def _start(job, run):
    slot = (
        f"{_address(run.host, 'startd')}\n\tSlotName: slot1_1@{run.host}\n\tCpus = {run.cores}\n"
        f"\tDisk = 11264\n\tGPUs = 0\n\tMemory = {run.memory_requested_mb}"
    )
    if job.on_submit_host:
        daemon = "schedd" if job.manages_dag else "starter"
        yield run.start, 1, f"Job executing on host: {_address(SCHEDD, daemon)}"
    elif job.machines == 1:
        target = f"Transferring to host: {_address(run.host, 'slot1_1')}"
        yield run.start - run.transfer, 40, f"Started transferring input files\n\t{target}"
        yield run.start, 40, "Finished transferring input files"
        if run.started:
            yield run.start, 1, f"Job executing on host: {slot}"
    elif run.started:
        for node in range(job.machines):
            yield run.start, 14, f"Node {node} executing on host: {slot}", node
        yield run.start, 1, "Job executing on host: MPI_job"


def _progress(job, run):
    if job.on_submit_host or job.machines > 1 or not run.started:
        return
    memory = run.memory_used_mb
    sizes = f"\t{memory}  -  MemoryUsage of job (MB)\n\t{memory * 1024}  -  ResidentSetSize of job (KB)"
    yield run.start + 2, 6, f"Image size of job updated: {memory * 1100}\n{sizes}"
    for time in run.checkpoints:
        yield time, 40, "Started transferring output files"
        yield time, 40, "Finished transferring output files"
    if run.reconnected:
        startd, starter = _address(run.host, "startd"), _address(run.host, "slot1_1")
        addresses = f"    startd address: {startd}\n    starter address: {starter}"
        yield _disconnection(
            run.reconnected, run, "Local schedd and job shadow died, schedd now running again"
        )
        yield run.reconnected, 23, f"Job reconnected to slot1_1@{run.host}\n{addresses}"
    if run.ending in (Ending.EXITED, Ending.RETRIED):
        yield run.end, 40, "Finished transferring output files"


def _disconnection(time, run, reason):
    attempt = f"Trying to reconnect to slot1_1@{run.host} {_address(run.host, 'startd')}"
    return time, 22, f"Job disconnected, attempting to reconnect\n    {reason}\n    {attempt}"


def _end(job, run, runs_so_far):
    slot, cpu, sent = f"slot1_1@{run.host}", _cpu(run.cpu * job.machines, "Run"), _bytes(1, "Run")
    table = _table(job, run) if _has_table(job, run) else ""
    if run.ending is Ending.HOST_LOST:
        yield _disconnection(run.end, run, "Socket between submit and execute hosts closed unexpectedly")
        reason = f"Job not found at execution machine\n    Can not reconnect to {slot}, rescheduling job"
        yield run.end, 24, f"Job reconnection failed\n    {reason}"
    elif run.ending is Ending.NOT_STARTED:
        yield run.end, 21, f"Error from starter on {slot}:\n\tFailed to transfer files\n\tCode 13 Subcode 2"

    if run.ending is Ending.CRASHED:
        yield run.end, 7, f"Shadow exception!\n\tError from {slot}: the starter failed{sent}"
    elif run.ending is Ending.RETRIED:
        policy = "The job attribute OnExitRemove expression 'ExitCode =?= 0' evaluated to FALSE"
        how = f"(0) Job terminated and was requeued{cpu}{sent}\n\t{_exit(run)}\n\t{policy}"
        yield run.end, 4, f"Job was evicted.\n\t{how}"
    elif run.ending is Ending.EXITED:
        for node in range(job.machines if job.machines > 1 else 0):
            usage = _cpu(run.cpu, "Run") + _cpu(run.cpu, "Total") + sent + _bytes(1, "Total")
            usage = usage.replace("By Job", "By Node")
            yield run.end, 15, f"Node {node} terminated.\n\t{_exit(run)}{usage}", node
        # The total of a parallel job is that of one machine.
        total = _cpu(sum(each.cpu for each in runs_so_far), "Total")
        usage = cpu + total + sent + _bytes(len(runs_so_far), "Total") + table
        yield run.end, 5, f"Job terminated.\n\t{_exit(run)}{usage}"
    elif has_cpu_time(job, run):
        how = "(1) Job was checkpointed." if run.ending is Ending.MIGRATED else "(0) CPU times"
        yield run.end, 4, f"Job was evicted.\n\t{how}{cpu}{sent}{table}"


def _exit(run):
    if run.signal:
        return f"(0) Abnormal termination (signal {run.signal})\n\t(0) No core file"
    return f"(1) Normal termination (return value {run.exit_code})"


def _cpu(seconds, scope):
    user = f"{seconds // 86400} {seconds // 3600 % 24:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return (
        f"\n\t\tUsr {user}, Sys 0 00:00:00  -  {scope} Remote Usage"
        f"\n\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  {scope} Local Usage"
    )


def _bytes(runs, scope):
    return (
        f"\n\t{BYTES_SENT * runs}  -  {scope} Bytes Sent By Job"
        f"\n\t{BYTES_RECEIVED * runs}  -  {scope} Bytes Received By Job"
    )


def _table(job, run):
    memory = run.memory_requested_mb
    return (
        "\n\tPartitionable Resources :    Usage  Request Allocated "
        f"\n\t   Cpus                 : {'':8} {job.cores_requested:8} {run.cores:9} "
        f"\n\t   Memory (MB)          : {run.memory_used_mb or '':8} {memory:8} {memory:9} "
    )
