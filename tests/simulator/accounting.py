"""Grid Engine's accounting file, in each dialect, and its `reporting` file."""

import json
from dataclasses import dataclass

from simulator import truth
from simulator.lives import Ending

# `failed` and `exit_status`.
CODES = {
    Ending.RETRIED: (25, 99),
    Ending.EVICTED: (25, 137),
    Ending.MIGRATED: (24, 0),
    Ending.HOST_LOST: (19, 0),
    Ending.CRASHED: (18, 0),
    Ending.HELD: (30, 100),
    Ending.NOT_STARTED: (26, 0),
    Ending.REMOVED: (100, 137),
}
REQUEUED = (Ending.RETRIED, Ending.EVICTED, Ending.MIGRATED)
FIELDS = f"""qname hostname group owner job_name job_number account priority submission_time start_time
    end_time failed exit_status ru_wallclock ru_utime ru_stime ru_maxrss {"counter " * 14} project department
    granted_pe slots task_number cpu mem io category iow pe_taskid maxvmem arid ar_submission_time job_class
    qdel_info maxrss maxpss submit_host cwd submit_cmd wallclock ioops bound_cores""".split()
TIMES = ("submission_time", "start_time", "end_time")
DAY = 86400


@dataclass(frozen=True)
class Dialect:
    fields: int = 0  # JSON has no count.
    ticks: int = 1  # In a second.
    is_reporting: bool = False

    @staticmethod
    def job_id(job):
        return f"{job.number}.{job.index + 1}"

    def write(self, workload):
        rows = [row for job in workload.jobs for row in _rows(job, self.is_reporting)]
        return "".join(self._line(time, row) for time, row in sorted(rows, key=lambda pair: pair[0]))

    def recorded(self, job, workload):
        if not _runs(job):
            return None
        job = job.until(_runs(job)[-1].end)
        unknown, names_who_deleted = set(truth.HOLDS), self.fields == 0 or self.fields > 46
        if job.last_run.ending is Ending.REMOVED:
            unknown |= {"signal"} if names_who_deleted else {"signal", "status"}
        elif job.last_run.ending not in (Ending.EXITED, *REQUEUED):
            unknown |= truth.RESULT  # Nothing says that it will run again.
        # A signal may be the scheduler's, and a checkpoint shows only in a migration.
        if any(run.signal or (run.checkpoints and run.wasted) for run in job.runs):
            unknown |= truth.WASTE
        return job, unknown

    def _line(self, time, row):
        row = row | {name: row[name] * self.ticks for name in TIMES}
        if not self.fields:
            rusage = {name: row.pop(name) for name in list(row) if name.startswith("ru_")}
            eusage = {name: row.pop(name) for name in ("cpu", "mem", "io", "iow", "maxvmem", "maxrss")}
            row["deleted_by"] = row.pop("qdel_info")
            given = {name: value for name, value in row.items() if value != "NONE"}
            return json.dumps(given | {"usage": {"rusage": rusage, "eusage": eusage}}) + "\n"
        values = (row.get(name, 0) for name in FIELDS[: self.fields])
        line = ":".join(f"{value:f}" if isinstance(value, float) else str(value) for value in values)
        return f"{time}:acct:{line}\n" if self.is_reporting else f"{line}\n"


DIALECTS = {
    "sge-6.1": Dialect(43),
    "son-of-grid-engine": Dialect(45),
    "univa-8.1": Dialect(46),
    "univa-8.2": Dialect(52, 1000),
    "univa-8.6": Dialect(55, 1000),
    "open-cluster-scheduler": Dialect(ticks=1_000_000),
    "reporting": Dialect(45, is_reporting=True),
}


def _runs(job):
    return [] if job.on_submit_host else [run for run in job.runs if run.ending is not Ending.RUNNING]


def _rows(job, has_interim_rows):
    """Each row, with the time at which it is written."""
    submitted = job.submitted
    for run in _runs(job):
        row = _row(job, run, submitted)
        for machine in range(1, job.machines if run.started else 0):
            yield run.end, row | {"pe_taskid": f"{machine}.n{machine}", "failed": 0, "exit_status": 0}
        midnight = run.end // DAY * DAY
        if has_interim_rows and run.start < midnight < run.end:
            part = {"end_time": midnight, "failed": 0, "exit_status": -1, "ru_wallclock": 0}
            yield midnight, row | part | {"cpu": float(run.cpu // 2)}
            row |= {"start_time": midnight, "cpu": float(run.cpu - run.cpu // 2)}
        yield run.end, row
        if run.ending in (Ending.RETRIED, Ending.EVICTED):
            submitted = run.end


def _row(job, run, submitted):
    exit_codes = (100, 128 + run.signal) if run.signal else (0, run.exit_code)
    failed, exit_status = CODES.get(run.ending, exit_codes)
    slots, memory = run.cores * job.machines, run.memory_used_mb * 2.0**20
    request = f"-l h_vmem={run.memory_requested_mb * 2**20 // run.cores}"
    return {
        **dict.fromkeys(["project", "pe_taskid", "job_class", "cwd", "bound_cores"], "NONE"),
        **dict.fromkeys(["ru_stime", "mem", "io", "iow"], 0.0),
        "qname": "all.q",
        "hostname": run.host,
        "group": "staff",
        "owner": job.owner,
        "job_name": job.node or "fit",
        "job_number": job.number,
        "task_number": job.index + 1,
        "account": "sge",
        "department": "defaultdepartment",
        "submission_time": submitted,
        "start_time": run.start if run.started else 0,
        "end_time": run.end if run.started else 0,
        "failed": failed,
        "exit_status": exit_status,
        "ru_wallclock": run.wall,
        "ru_utime": float(run.cpu),
        "ru_maxrss": memory / 1024,
        "granted_pe": "mpi" if slots > 1 else "NONE",
        "slots": slots,
        "cpu": float(run.cpu),
        "category": f"{request} -pe mpi 2-64" if slots > 1 else request,
        "maxvmem": memory,
        "maxrss": memory,
        "qdel_info": f"{job.owner}@login1" if run.ending is Ending.REMOVED else "NONE",
        "submit_host": "login1",
        "submit_cmd": "qsub fit",
    }
