"""The ad that the schedd keeps of a job, from which history, epochs and dumps of the queue are written."""

import math

from simulator import truth
from simulator.htcondor import BYTES_RECEIVED, BYTES_SENT, HOLDS, REMOVAL, SCHEDD, is_held_by_policy, job_id
from simulator.lives import DAG_NUMBER, Ending

STATUS_CODES = {"idle": 1, "running": 2, "removed": 3, "succeeded": 4, "failed": 4, "held": 5}
NOT_VACATED = (Ending.EXITED, Ending.RETRIED, Ending.CRASHED, Ending.RUNNING)


def text(ad):
    return "".join(f"{name} = {value}\n" for name, value in sorted(ad.items()) if value is not None)


def attributes(job):
    ad = _submitted(job)
    for run in job.runs:
        _start_run(ad, job, run)
        if run.ending is not Ending.RUNNING:
            _end_run(ad, job, run)
    for hold in job.holds:
        code, subcode, reason = HOLDS[hold.cause]
        prefix = "" if hold.end is None and not job.removed else "Last"
        ad[f"{prefix}HoldReasonCode"], ad[f"{prefix}HoldReasonSubCode"] = code, subcode
        ad[f"{prefix}HoldReason"] = f'"{reason}"'
    if job.holds:
        # The schedd counts a hold twice if a policy put it on a running job.
        ad["NumHolds"] = len(job.holds) + sum(is_held_by_policy(job, run) for run in job.runs)
    changes = [job.submitted, job.removed, *(time for h in job.holds for time in (h.start, h.end))]
    changes += [run.start - run.transfer if run.ending is Ending.RUNNING else run.end for run in job.runs]
    ad["EnteredCurrentStatus"] = changed = max(filter(None, changes))
    if changed > job.submitted:
        ad["LastJobStatus"] = STATUS_CODES[job.until(changed - 1).status]
    ad["JobStatus"] = STATUS_CODES[job.status]
    if job.removed:
        ad.update(JobStatus=3, RemoveReason=f'"{REMOVAL}"')
    if job.on_submit_host:
        ad.update(CommittedTime=0, RemoteHost=None, LastRemoteHost=None)
    if job.on_submit_host or job.machines > 1:
        ad.update(CpusProvisioned=None, MemoryProvisioned=None)
    if job.on_submit_host:
        ad.update(MachineAttrCpus0=None, ResidentSetSize=None, ResidentSetSize_RAW=None)
    return ad


def unknown(job):
    """The columns that `attributes` cannot tell."""
    names, earlier = set(), job.runs[:-1]
    started = [run for run in job.runs if run.started]
    # Nothing tells when a run ended, if it was not vacated and the job's status has changed since.
    changed_since = job.runs and (job.removed or any(hold.start > job.last_run.end for hold in job.holds))
    if changed_since and job.last_run.ending in (Ending.RETRIED, Ending.CRASHED):
        earlier = job.runs
    if any(run.reconnected for run in earlier):
        names |= {"wall_time", "wasted_time", *truth.CORE_TIMES}
    if len({run.cores for run in job.runs}) > 1:
        names |= truth.CORE_TIMES
    if started and started[-1].memory_used_mb < max(run.memory_used_mb for run in started):
        names.add("memory_used_mb")
    if started and not job.runs[0].started:
        names.add("start_time")
    if any(is_held_by_policy(job, run) for run in job.runs):
        names.add("holds")
    if any(hold.is_for_memory for hold in job.holds) and not job.holds[-1].is_for_memory:
        names.add("held_for_memory")
    if job.machines > 1:
        names |= {"cpu_time", "memory_used_mb"}
    if job.on_submit_host:
        names |= {"host", "memory_used_mb"}
    return names


def _submitted(job):
    request = job.memory_requested_mb
    if job.request_follows_usage:
        request = f"ifThenElse(MemoryUsage =!= undefined,max({{ {request},MemoryUsage * 3 / 2 }}),{request})"
    universe = 7 if job.manages_dag else 12 if job.on_submit_host else 11 if job.machines > 1 else 5
    counters = "CommittedTime RemoteWallClockTime RemoteUserCpu RemoteSysCpu CumulativeRemoteUserCpu"
    return {
        **dict.fromkeys(f"{counters} CumulativeRemoteSysCpu NumJobStarts NumJobCompletions".split(), 0),
        "MyType": '"Job"',
        "ClusterId": job.number,
        "ProcId": job.index,
        "GlobalJobId": f'"{SCHEDD}#{job_id(job)}#{job.submitted}"',
        "Owner": f'"{job.owner}"',
        "Cmd": '"/usr/bin/condor_dagman"' if job.manages_dag else '"/home/fit"',
        "QDate": job.submitted,
        "JobUniverse": universe,
        "MinHosts": job.machines,
        "MaxHosts": job.machines,
        "RequestCpus": job.cores_requested,
        "RequestMemory": request,
        "ExitBySignal": "false",
        "DAGNodeName": job.node and f'"{job.node}"',
        "DAGManJobId": job.node and DAG_NUMBER,
    }


def _start_run(ad, job, run):
    matched = run.start - run.transfer
    ad.setdefault("JobStartDate", matched)
    ad["JobLastStartDate"] = ad.get("JobCurrentStartDate")
    ad["JobCurrentStartDate"] = matched
    ad["ShadowBday"] = run.reconnected or matched
    ad["NumShadowStarts"] = ad["JobRunCount"] = ad.get("JobRunCount", 0) + (2 if run.reconnected else 1)
    if run.reconnected:
        ad["NumJobReconnects"] = ad.get("NumJobReconnects", 0) + 1
    ad["RemoteHost"] = f'"slot1_1@{run.host}"'
    ad["CpusProvisioned"] = ad["MachineAttrCpus0"] = run.cores
    ad["MemoryProvisioned"] = run.memory_requested_mb
    # A parallel job's CPU time is that of one machine.
    ad["RemoteUserCpu"] = float(run.cpu)
    ad["CumulativeRemoteUserCpu"] += float(run.cpu)
    if run.started:
        ad["NumJobStarts"] += 1
        ad["JobCurrentStartExecutingDate"] = run.start
        ad["MemoryUsage"] = "((ResidentSetSize + 1023) / 1024)"
        ad["ResidentSetSize_RAW"] = run.memory_used_mb * 1024
        ad["ResidentSetSize"] = _rounded_up(run.memory_used_mb * 1024)
    if run.checkpoints:
        ad.update(ExitCode=85, SuccessCheckpointExitCode=85, TransferOutFinished=run.checkpoints[-1])
    if run.ending is not Ending.EXITED:
        ad["CommittedTime"] += run.saved


def _end_run(ad, job, run):
    # The time before a restart of the schedd is left out, except from `CommittedTime`.
    ad["LastRemoteWallClockTime"] = float(run.end - ad.pop("ShadowBday"))
    ad["RemoteWallClockTime"] += ad["LastRemoteWallClockTime"]
    ad["LastRemoteHost"] = ad.pop("RemoteHost")
    ad["BytesSent"] = ad.get("BytesSent", 0.0) + BYTES_SENT
    ad["BytesRecvd"] = ad.get("BytesRecvd", 0.0) + BYTES_RECEIVED
    if run.ending not in NOT_VACATED:
        ad["LastVacateTime"] = run.end
    if run.ending in (Ending.EXITED, Ending.RETRIED):
        ad["NumJobCompletions"] += 1
        ad["TransferOutFinished"] = run.end
        # The other of the two stays as an earlier run left it.
        ad |= {"ExitSignal": run.signal} if run.signal else {"ExitCode": run.exit_code}
        ad["ExitBySignal"] = "true" if run.signal else "false"
    elif run.ending is Ending.CRASHED:
        ad["NumShadowExceptions"] = ad.get("NumShadowExceptions", 0) + 1
    elif run.ending not in (Ending.HOST_LOST, Ending.NOT_STARTED):
        ad.update(ExitBySignal="true", ExitSignal=15)
    if run.ending is Ending.EXITED:
        ad["CommittedTime"] += run.wall + run.transfer
        ad["CompletionDate"] = run.end


def _rounded_up(size):
    step = 10 ** (int(math.log10(size / 5)) + 1) // 4
    return -(-size // step) * step
