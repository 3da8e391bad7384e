"""Grid Engine accounting rows: Son of Grid Engine's, and the same rows in two later dialects."""

from __future__ import annotations

import json
from collections.abc import Iterator
from random import Random

from ..programs.accounting_columns import COLUMNS
from .site import JOBS_PER_DAY, PROGRAMS, PROJECTS, START, in_time_order, pick_owner

HEADER = "# Version: 8.1.9\n# \n# DO NOT MODIFY THIS FILE MANUALLY!\n# \n"
FIELDS = list(COLUMNS)

_ACCOUNTS = ["sge", *(f"grant-{number:04}" for number in range(1, 1224))]
_HOST_NAMES = [f"node{number:03}" for number in range(1, 601)]
_BATCH_SIZES = (1, 1, 1, 1, 2, 4, 5, 10, 10, 20, 30, 50, 100, 200)
_FAILURES = ("0:1", "0:1", "0:1", "0:2", "0:127", "0:139", "100:137", "37:137")  # failed:exit_status
_NO_USAGE = "0:0.000000:0.000000:0.000000:0:0:0:0:0:0:0:0.000000:0:0:0:0:0:0"


def rows(rng: Random) -> Iterator[str]:
    return (row for _, row in in_time_order(_batches(rng)))


def _batches(rng: Random) -> Iterator[tuple[int, list[tuple[int, str]]]]:
    seconds_apart = 86400 / JOBS_PER_DAY * sum(_BATCH_SIZES) / len(_BATCH_SIZES)
    now, job_number = START, 1
    while True:
        now += int(rng.expovariate(1 / seconds_apart))
        size = rng.choice(_BATCH_SIZES)
        if size > 1 and rng.random() < 0.6:
            ids = [(job_number, task) for task in range(1, size + 1)]
        else:
            ids = [(job_number + n, 0) for n in range(size)]
        job_number = ids[-1][0] % 9_999_000 + 1
        yield now, _batch(rng, now, ids)


def _batch(rng: Random, submitted: int, ids: list[tuple[int, int]]) -> list[tuple[int, str]]:
    """The end times and rows of an array job, or of jobs that were submitted together."""
    random = rng.random
    owner = pick_owner(rng)
    project = rng.choice((owner.project, owner.project, owner.project, rng.choice(PROJECTS), "NONE"))
    account = _ACCOUNTS[int(len(_ACCOUNTS) * random() ** 2)]
    queue = rng.choice(("all.q", "all.q", "short.q", "long.q", "highmem.q"))
    pe, slots = rng.choice((("NONE", 1),) * 12 + (("smp", 4), ("smp", 8), ("mpi", 32)))
    memory_gb = rng.choice((1, 2, 4, 8, 16))
    typical_wait = rng.lognormvariate(5, 1.3)
    typical_wall = min(rng.lognormvariate(6.5, 1.5), 110_000)
    typical_rss = memory_gb * 2**20 * rng.uniform(0.02, 0.7)
    busy_slots = slots * rng.uniform(0.3, 0.98)
    failure_rate = rng.choice((0.002, 0.01, 0.02, 0.05, 0.3))
    has_task_rows = pe == "mpi" and random() < 0.3

    who = f"{owner.group}:{owner.name}:{rng.choice(PROGRAMS)}_{rng.randrange(100)}"
    grant = f"{project}:{owner.group}:{pe}:{slots}"
    category = (
        f"-U {owner.group} -q {queue} -l h_rt={3600 * (1 + int(typical_wall / 2400))},h_vmem={memory_gb}G"
        + (f" -pe {pe} {slots}" if slots > 1 else "")
        + (f" -P {project}" if project != "NONE" else "")
    )
    batch = []
    for job, task in ids:
        host = _HOST_NAMES[int(random() * len(_HOST_NAMES))]
        start = submitted + int(typical_wait * 2 * random())
        head = f"{queue}:{host}:{who}:{job}:{account}:0:{submitted}"
        fate = random()
        if fate < failure_rate / 10:
            tail = f"0.000000:0.000000:0.000000:{category}:0.000000:NONE:0.000000:0:0"
            batch.append((start, f"{head}:0:0:26:0:{_NO_USAGE}:{grant}:{task}:{tail}\n"))
            continue
        status = rng.choice(_FAILURES) if fate < failure_rate else "0:0"
        wall = 1 + int(typical_wall * (0.5 + random()))
        end = start + wall
        for pe_task in (f"1.{host}", "NONE") if has_task_rows else ("NONE",):
            noise = random()
            cpu = wall * busy_slots * (0.9 + 0.1 * noise) / (1 + has_task_rows)
            rss = int(typical_rss * (0.6 + 0.8 * noise))
            row = (
                f"{head}:{start}:{end}:{status}:{wall}:{cpu * 0.97:.6f}:{cpu * 0.03:.6f}:{rss}.000000:"
                f"0:0:0:0:{rss // 3}:{rss % 17}:0:{rss % 9000}.000000:{wall * 8}:0:0:0:{wall * 11}:"
                f"{rss % 700}:{grant}:{task}:{cpu:.6f}:{cpu * rss / 2**20:.6f}:{noise * 3:.6f}:{category}:"
                f"0.{rss % 1000:03}000:{pe_task}:{rss * 1280}.000000:0:0\n"
            )
            batch.append((end, row))
    return batch


def univa_rows(rng: Random) -> Iterator[str]:
    """74 fields, times in milliseconds, and the byte 0xFF for a colon in the submit command."""
    for row in rows(rng):
        cells = row[:-1].split(":")
        queue, host, _, owner, name = cells[:5]
        milliseconds = rng.randrange(1000)
        cells[8:11] = [f"{time}{milliseconds:03}" if time != "0" else time for time in cells[8:11]]
        cells[13] += ".000"
        rss = int(float(cells[16])) * 1024
        yield (
            f"{':'.join(cells)}:NONE:NONE:{rss}:{rss * 9 // 10}:login1.example.org:/home/{owner}:"
            f"qsub -l h_rt=8\xff00\xff00 {name}.sh:{cells[13]}:{cells[25]}:NONE:NONE:NONE:NONE:NONE:0:0:"
            f"0.000000:0.000000:0.000000:NONE:0:0:NONE:h_vmem=4G:NONE:{queue}:NONE:NONE:{host}\n"
        )


def ocs_rows(rng: Random) -> Iterator[str]:
    """Open Cluster Scheduler's JSON lines: microseconds, nested usage, and no key for what is unset."""
    for row in rows(rng):
        record = {
            name: cell if COLUMNS[name] is str else float(cell) if "." in cell else int(cell)
            for name, cell in zip(FIELDS[:-2], row.split(":"))
            if cell != "NONE"
        }
        for name in ("submission_time", "start_time", "end_time"):
            record[name] *= 1_000_000
        record["submit_cmd_line"] = f"qsub {record['job_name']}.sh"
        rusage = {name: record.pop(name) for name in FIELDS[13:31]}
        eusage = {name: record.pop(name) for name in ("cpu", "mem", "io", "iow", "maxvmem")}
        record["usage"] = {"rusage": rusage, "eusage": {"wallclock": float(rusage["ru_wallclock"]), **eusage}}
        yield json.dumps(record, separators=(",", ":")) + "\n"
