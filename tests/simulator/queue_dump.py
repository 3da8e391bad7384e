"""What `condor_q -long` prints."""

from simulator import job_ad


def write(workload):
    ads = (job_ad.attributes(job) | {"ServerTime": workload.now} for job in workload.jobs if job.in_queue)
    return "".join(job_ad.text(ad) + "\n" for ad in ads)


def recorded(job, workload):
    return (job, job_ad.unknown(job)) if job.in_queue else None
