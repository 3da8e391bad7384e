import json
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
