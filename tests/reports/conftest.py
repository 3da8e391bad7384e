import json
from datetime import datetime, timezone
from pathlib import Path

import pytest

MONDAY = 1_767_571_200  # 2026-01-05 00:00 UTC


@pytest.fixture
def examples():
    return Path(__file__).parents[2] / "examples"


@pytest.fixture
def history():
    """Makes a history file's bytes from jobs that differ from an unremarkable one as each dict says."""

    def ad(number, start=MONDAY, wall=3600, **attributes):
        attributes = {
            "ClusterId": number + 1,
            "ProcId": 0,
            "Owner": "ann",
            "Cmd": "/bin/sim",
            "JobStatus": 4,
            "ExitCode": 0,
            "ExitBySignal": False,
            "QDate": start - 60,
            "JobStartDate": start,
            "JobCurrentStartDate": start,
            "CompletionDate": start + wall,
            "EnteredCurrentStatus": start + wall,
            "NumJobStarts": 1,
            "RemoteWallClockTime": wall,
            "LastRemoteWallClockTime": wall,
            "CommittedTime": wall,
            "RemoteUserCpu": wall * 0.9,
            "RemoteSysCpu": 0,
            "RequestCpus": 1,
            "RequestMemory": 1024,
            "MemoryUsage": 700,
            "LastRemoteHost": f"slot1@node{number % 10}",
            **attributes,
        }
        lines = [
            f"{name} = {json.dumps(value, ensure_ascii=False)}\n"
            for name, value in attributes.items()
            if value is not None
        ]
        return (
            "".join(lines).replace("\\u001b", "\x1b")
            + f"*** Offset = 0 ClusterId = {number + 1} ProcId = 0\n"
        )

    return lambda jobs: "".join(ad(number, **job) for number, job in enumerate(jobs)).encode()


@pytest.fixture
def accounting():
    """Makes a Grid Engine accounting file's bytes, with a row for each dict."""

    def row(place, *, number=None, queue="all.q", name="sim", start=MONDAY, wall=3600, **others):
        cells = ["0"] * 45
        cells[:6] = queue, others.get("host", f"node{place % 10}"), "staff", "ann", name, number or place + 1
        cells[8:14] = MONDAY - 60, start, start + wall, others.get("failed", 0), others.get("exit", 0), wall
        slots = others.get("slots", 1)
        cells[31:37] = "NONE", "dept", "smp" if slots > 1 else "NONE", slots, 0, 0.9 * wall * slots
        cells[39], cells[41], cells[42] = others.get("request", "NONE"), "NONE", others.get("mb", 0) * 2**20
        return ":".join(map(str, cells)) + "\n"

    return lambda rows: "".join(row(place, **each) for place, each in enumerate(rows)).encode()


@pytest.fixture
def log():
    """Makes an event log from lives, each a list of steps such as `("run", "e1")` or `("exit", 0)`."""
    usage = "".join(
        f"\n\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  {of} {side} Usage"
        for of in ("Run", "Total")
        for side in ("Remote", "Local")
    )
    events = {
        "submit": (0, "Job submitted from host: <192.0.2.1:9618?alias=ap>"),
        "node": (0, "Job submitted from host: <192.0.2.1:9618?alias=ap>\n    DAG Node: {}"),
        "run": (1, "Job executing on host: <192.0.2.2:9618?alias={0}>\n\tSlotName: slot1@{0}"),
        "evict": (4, "Job was evicted.\n\t(0) CPU times" + usage[: len(usage) // 2 - 2]),
        "exit": (5, "Job terminated.\n\t(1) Normal termination (return value {})" + usage),
        "exception": (7, "Shadow exception!\n\t{}"),
        "hold": (12, "Job was held.\n\t{}\n\tCode {} Subcode 0"),
        "release": (13, "Job was released.\n\tvia condor_release"),
    }

    def write(lives):
        lines, time = [], MONDAY
        for number, life in enumerate(lives, 1):
            for step, *details in life if life[0][0] == "node" else [("submit",), *life]:
                code, text = events[step]
                time += 600
                when = datetime.fromtimestamp(time, timezone.utc).strftime("%Y-%m-%d %H:%M:%S")
                lines.append(f"{code:03} ({number}.000.000) {when} {text.format(*details)}\n...\n")
        return "".join(lines).encode()

    return write
