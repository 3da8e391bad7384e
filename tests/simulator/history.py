"""The schedd's history file: the ad of each job that has left the queue."""

from simulator import job_ad


def write(workload):
    jobs = sorted((job for job in workload.jobs if not job.in_queue), key=lambda job: job.removed or job.end)
    return "".join(map(_record, jobs))


def recorded(job, workload):
    return None if job.in_queue else (job, job_ad.unknown(job))


def _record(job):
    ad = job_ad.attributes(job)
    names = f'ClusterId = {job.number} ProcId = {job.index} Owner = "{job.owner}"'
    return f"{job_ad.text(ad)}*** Offset = 0 {names} CompletionDate = {ad.get('CompletionDate', -1)}\n"
