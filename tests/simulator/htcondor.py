"""What HTCondor's logs and ads have in common."""

from simulator.lives import SUBMIT_HOST, Cause

SCHEDD = SUBMIT_HOST
HOLDS = {
    Cause.USER: (1, 0, "via condor_hold (by user wren)"),
    Cause.MEMORY_LIMIT: (34, 102, "Error from slot1_1: Job has gone over its cgroup limit"),
    Cause.MEMORY_POLICY: (3, 0, "Job exceeded its memory request"),
    Cause.INPUT: (13, 2, "Transfer input files failure: absent.dat: No such file or directory"),
}
REMOVAL = "via condor_rm (by user wren)"
BYTES_SENT, BYTES_RECEIVED = 10, 20


def job_id(job):
    return f"{job.number}.{job.index}"


def is_held_by_policy(job, run):
    hold = job.hold_after(run)
    return hold is not None and hold.cause is Cause.MEMORY_POLICY
