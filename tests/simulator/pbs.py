"""The accounting logs of OpenPBS and Torque."""

from dataclasses import dataclass, replace
from datetime import datetime
from zoneinfo import ZoneInfo

from simulator import truth
from simulator.lives import Ending

REQUEST = {"owner", "cpus", "memory_requested_mb"}
USAGE = {"cpu_time", "memory_used_mb"}


@dataclass(frozen=True)
class Dialect:
    is_torque: bool

    @staticmethod
    def job_id(job):
        return f"{job.number}[{job.index}]" if job.index else str(job.number)

    def write(self, workload):
        jobs = [_as_pbs_has_it(job) for job in workload.jobs if not job.on_submit_host]
        records = [(*record, job) for job in jobs for record in self._records(job)]
        zone = ZoneInfo(workload.zone)
        return "".join(
            f"{datetime.fromtimestamp(time, zone):%m/%d/%Y %H:%M:%S};"
            f"{code};{self.job_id(job)}.pbs01;{message}\n"
            for time, code, message, job in sorted(records, key=lambda record: record[0])
        )

    def recorded(self, job, workload):
        job = _as_pbs_has_it(job)
        codes = {code for _, code, _ in self._records(job)}
        if job.on_submit_host or not codes:
            return None
        unknown, endings = set(truth.HOLDS), {run.ending for run in job.runs}
        if codes <= ({"Q"} if self.is_torque else {"D"}):
            unknown |= REQUEST if self.is_torque else REQUEST | {"submit_time"}
        if Ending.RUNNING in endings or (self.is_torque and "R" in codes):
            unknown |= USAGE
        if Ending.REMOVED in endings:
            unknown.add("signal")
        if any(run.saved for run in job.runs if run.ending is not Ending.EXITED):
            unknown |= truth.WASTE
        return job, unknown

    def _records(self, job):
        """The time, code and message of each."""
        if self.is_torque:
            yield job.submitted, "Q", "queue=batch"
        elif not job.index:
            yield job.submitted, "Q", self._request(job, None)
        for run in job.runs:
            started = f"{self._request(job, run)} start={run.start} {self._placement(job, run)}"
            yield run.start, "S", f"{started} "
            if run.ending is Ending.REMOVED:
                yield run.end, "D", f"requestor={job.owner}@login1"
            if run.ending in (Ending.EXITED, Ending.REMOVED):
                yield run.end, "E", f"{started} {self._usage(job, run)}"
            elif run.ending is not Ending.RUNNING:
                yield run.end, "R", "" if self.is_torque else f"{started} {self._usage(job, run)}"
        if job.removed and not (job.runs and job.last_run.ending is Ending.REMOVED):
            yield job.removed, "D", f"requestor={job.owner}@login1"
            if self.is_torque and not job.exited:
                ended = f"start=0 session=0 end={job.removed} Exit_status=0"
                yield job.removed, "E", f"{self._request(job, job.last_run)} {ended}"

    def _request(self, job, run):
        cores, memory = (run.cores if run else job.cores_requested), (run or job).memory_requested_mb
        described = f"user={job.owner} group=staff jobname=fit queue=batch ctime={job.submitted}"
        described += f" qtime={job.submitted} Resource_List.mem={memory * job.machines}mb"
        if self.is_torque:
            return f"account=ocean model {described} Resource_List.nodes={job.machines}:ppn={cores}"
        return (
            f'account="ocean model" {described} Resource_List.ncpus={cores * job.machines}'
            f" Resource_List.select={job.machines}:ncpus={cores}:mem={memory}mb"
        )

    def _placement(self, job, run):
        hosts = [run.host, *(f"other{number}" for number in range(1, job.machines))]
        if self.is_torque:
            return "exec_host=" + "+".join(f"{host}/0-{run.cores - 1}" for host in hosts)
        vnodes = "+".join(f"({host}:ncpus={run.cores})" for host in hosts)
        return "exec_host=" + "+".join(f"{host}/0*{run.cores}" for host in hosts) + f" exec_vnode={vnodes}"

    def _usage(self, job, run):
        def duration(time):
            return time if self.is_torque else f"{time // 3600:02}:{time // 60 % 60:02}:{time % 60:02}"

        exited = 256 + run.signal if run.signal else run.exit_code
        status = {Ending.EXITED: exited, Ending.REMOVED: 271}.get(run.ending, -11)
        return (
            f"end={run.end} Exit_status={status} resources_used.cput={duration(run.cpu * job.machines)}"
            f" resources_used.mem={run.memory_used_mb * job.machines * 1024}kb"
            f" resources_used.walltime={duration(run.wall)}"
        )


DIALECTS = {"openpbs": Dialect(is_torque=False), "torque": Dialect(is_torque=True)}


def _as_pbs_has_it(job):
    """The log shows no holds, and no attempt that failed before it began."""
    return replace(job, holds=(), runs=tuple(run for run in job.runs if run.started))
