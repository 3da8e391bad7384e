"""HTCondor's epoch history: the shadow's copy of a job's ad, as each run ends."""

from simulator import job_ad, truth
from simulator.htcondor import HOLDS, is_held_by_policy
from simulator.lives import Ending

# The schedd changes these only when the shadow has gone.
FROM_BEFORE = """RemoteWallClockTime LastRemoteWallClockTime LastRemoteHost RemoteHost ShadowBday JobStatus
    LastJobStatus CompletionDate RemoveReason NumHolds HoldReason HoldReasonCode
    HoldReasonSubCode NumShadowExceptions"""
VACATE_CODES = {Ending.EVICTED: 1005, Ending.MIGRATED: 1005, Ending.HOST_LOST: 1008, Ending.NOT_STARTED: 13}


def write(workload):
    ended = [(job, run) for job in workload.jobs for run in _runs(job)]
    return "".join(_record(job, run) for job, run in sorted(ended, key=lambda pair: pair[1].end))


def recorded(job, workload):
    if not _runs(job):
        return None
    job = job.until(_runs(job)[-1].end)
    unknown = job_ad.unknown(job) & {"cpu_time", *truth.HOLDS}
    if job.machines > 1:
        unknown.add("memory_used_mb")
    if not job.exited:
        unknown |= truth.RESULT | truth.HOLDS
    if job.last_run.ending in (Ending.RETRIED, Ending.CRASHED):
        unknown |= truth.WASTE  # It looks like the job's end.
    return job, unknown


def _runs(job):
    return [] if job.on_submit_host else [run for run in job.runs if run.ending is not Ending.RUNNING]


def _record(job, run):
    ad, earlier = job_ad.attributes(job.until(run.end)), job_ad.attributes(job.until(run.start - 1))
    during = job_ad.attributes(job.until(run.end - 1)) if run.started else earlier
    ad |= {name: during.get(name) for name in FROM_BEFORE.split()}
    ad |= {
        "EpochWriteDate": run.end,
        "EnteredCurrentStatus": run.start - run.transfer,
        "JobStatus": 2 if job.machines == 1 else 1,
        "RemoteHost": f'"slot1_1@{run.host}"',
        "CpusProvisioned": run.cores,
        "MemoryProvisioned": run.memory_requested_mb,
        "ResidentSetSize_RAW": earlier.get("ResidentSetSize_RAW"),
        "JobLastCheckpointTime": max(
            (time for each in job.runs for time in each.checkpoints if time < run.end), default=None
        ),
    }
    if run.started:
        ad["ResidentSetSize"] = run.memory_used_mb * 1024
    else:
        ad["ExitCode"] = 255
    if run.ending is Ending.EXITED:
        ad["CommittedTime"] = during["CommittedTime"]
    if run.ending not in job_ad.NOT_VACATED:
        ad["VacateReasonCode"] = VACATE_CODES.get(run.ending, 0)
    if is_held_by_policy(job, run):
        code, _, reason = HOLDS[job.hold_after(run).cause]
        ad |= {"HoldReasonCode": code, "HoldReason": f'"{reason}"'}
    names = f"ClusterId={job.number} ProcId={job.index} RunInstanceId={ad['NumShadowStarts'] - 1}"
    return f'{job_ad.text(ad)}*** EPOCH {names} Owner="{job.owner}" CurrentTime={run.end}\n'
