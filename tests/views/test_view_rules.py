"""Each rule for making jobs and runs, on the smallest input that shows it."""

import pytest
from views.builders import (
    T0,
    ad,
    cells,
    event,
    evict,
    execute,
    hold,
    jobs,
    row,
    runs,
    submit,
    terminate,
    write,
)

BUMPY = [
    submit(0),
    execute(10),
    event(6, 15, "Image size of job updated: 9\n\t900  -  MemoryUsage of job (MB)"),
    evict(110, cpu=50),
    execute(200, host="n2"),
    evict(240, cpu=10),
    hold(240),
    event(13, 300),
    execute(400, host="n3"),
    terminate(460, cpu=40, memory=300, code=3),
]


def log(*records):
    return "".join(records).encode()


def test_every_column_of_a_logged_job():
    assert jobs(log(*BUMPY), columns=["job_id", "submit_time - 1700000000"]) == [
        {"job_id": "1.0", "submit_time - 1700000000": 0}
    ]
    [job] = jobs(log(*BUMPY))
    assert {name: value for name, value in job.items() if value is not None} == {
        "job_id": "1.0",
        "scheduler": "htcondor",
        "queue": "ap1.example.org",
        "host": "n3",
        "status": "failed",
        "exit_code": 3,
        "submit_time": T0,
        "start_time": T0 + 10,
        "end_time": T0 + 460,
        "wait_time": 10,
        "wall_time": 200,
        "last_wall_time": 60,
        "wasted_time": 140,
        "cpu_time": 100,
        "cpu_efficiency": 0.25,
        "cpus": 2,
        "gpus": 0,
        "bytes_sent": 30,
        "bytes_received": 60,
        "memory_used_mb": 900,
        "memory_requested_mb": 1024,
        "memory_allocated_mb": 2048,
        "starts": 3,
        "evictions": 2,
        "holds": 1,
        "hold_code": 34,
        "hold_reason": "reason 34",
    }


def test_the_runs_of_a_logged_job():
    assert cells(runs(log(*BUMPY)), "run outcome host wait_time wall_time memory_used_mb hold_code") == [
        (1, "evicted", "n1", 10, 100, 900, None),
        (2, "held", "n2", 90, 40, 1, 34),
        (3, "failed", "n3", 160, 60, 300, None),
    ]


def test_spans():
    [job] = jobs(log(*BUMPY[:-1]), columns=["running_spans", "held_spans"])
    assert [time - T0 for time in job["running_spans"]] == [10, 110, 200, 240, 400]
    assert [time - T0 for time in job["held_spans"]] == [240, 300]


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([], ("idle", 0, 0, 0, [])),
        ([event(9, 5)], ("removed", 0, 0, 0, [])),
        ([execute(10)], ("running", 1, 0, 0, ["running"])),
        ([execute(10), event(10, 20)], ("suspended", 1, 10, 0, ["running"])),
        ([execute(10), event(9, 30)], ("removed", 1, 20, 20, ["removed"])),
        ([execute(10), hold(30)], ("held", 1, 20, 20, ["held"])),
        ([execute(10), evict(30), hold(90)], ("held", 1, 20, 20, ["evicted"])),
        ([execute(10), event(24, 30), evict(31)], ("idle", 1, 20, 20, ["evicted"])),
        ([execute(10), evict(30, how="(1) Job was checkpointed.")], ("idle", 1, 20, 0, ["evicted"])),
        ([event(7, 10), event(7, 50)], ("idle", 0, 0, 0, ["evicted", "evicted"])),
        ([execute(10), execute(50), terminate(60)], ("succeeded", 2, 10, 0, [None, "succeeded"])),
        ([execute(10), terminate(30), event(9, 9000)], ("succeeded", 1, 20, 0, ["succeeded"])),
        ([execute(10), terminate(30), execute(90)], ("running", 2, 20, 0, ["succeeded", "running"])),
        ([execute(50), terminate(20)], ("succeeded", 1, None, None, ["succeeded"])),
    ],
)
def test_states(events, expected):
    text = log(submit(0), *events)
    [job] = cells(jobs(text), "status starts wall_time wasted_time")
    assert (*job, [run["outcome"] for run in runs(text)]) == expected


def test_events_that_are_not_of_a_job():
    cluster = event(35, 0, "Cluster submitted from host: <192.0.2.1:9618>").replace(".000.", ".-01.")
    assert jobs(log(cluster, submit(0, job=0), event(16, 5, job=7))) == []
    assert cells(jobs(log(event(40, 5))), "status starts") == [("running", 0)]


def test_a_records_own_fields(tmp_path):
    path = write(tmp_path / "a.log", *BUMPY)
    columns = ["ReturnValue", "HoldReasonSubCode", "SlotName", "source_file", "Absent"]
    assert list(jobs(path, columns=columns)[0].values()) == [3, 0, "slot1_2@n3", str(path), None]
    assert cells(runs(path, columns=["SlotName"]), "SlotName") == [(f"slot1_2@n{n}",) for n in (1, 2, 3)]
    assert jobs(log(ad(Site="{ 1 + 1 }")), columns=["Site"]) == [{"Site": [2]}]
    assert jobs(log(row()), columns=["department"]) == [{"department": "art"}]


def test_since_and_until_go_by_the_end_of_a_job():
    text = log(*BUMPY, submit(0, 2), execute(10, 2), terminate(100, 2), submit(0, 3), execute(470, 3))
    assert cells(jobs(text, since=T0 + 100), "job_id") == [("1.0",), ("2.0",)]
    assert cells(jobs(text, since=T0 + 101), "job_id") == [("1.0",)]
    assert cells(jobs(text, until=T0 + 460), "job_id") == [("2.0",)]
    assert cells(runs(text, since=T0 + 200), "job_id run") == [("1.0", 2), ("1.0", 3)]


def life(at=0, ap="ap1"):
    return submit(at, ap=ap) + execute(at + 10) + terminate(at + 100)


@pytest.mark.parametrize(
    ("first", "second", "count"),
    [
        (life(), life(), 1),
        (life(), life(ap="ap2"), 2),
        (life(), life(1000), 2),
        (life(), life(20), 2),
        pytest.param(life(), life(7200), 1, id="logs in two time zones"),
        (life(), submit(7200) + execute(7210) + terminate(7500), 2),
        (life(), ad(), 1),
        pytest.param(life(50), ad(0, 150), 1, id="materialized late"),
        pytest.param(life(3600), ad(), 1, id="log in another time zone"),
        pytest.param(life(), ad(ap="schedd"), 1, id="schedd with a name of its own"),
        (life(), ad(0, 500, ap="ap2"), 2),
        (life(), ad(1000, 1100), 2),
        (ad(), ad(), 1),
        (ad(), ad(ap="ap2"), 2),
        (ad(), ad(1, 100), 2),
        (ad(QDate=None, GlobalJobId=None), ad(0, 900, QDate=None, GlobalJobId=None), 2),
        (ad(), ad(ended=None, JobStatus=2), 1),
        (submit(0) + execute(10), terminate(100), 1),
        (submit(0) + execute(10), submit(0, job=2, ap="ap2") + terminate(100), 3),
        (life(), execute(90_000) + terminate(90_100), 2),
        (ad(), terminate(100), 1),
    ],
    ids=lambda value: "" if isinstance(value, str) else None,
)
def test_which_records_are_one_job(tmp_path, first, second, count):
    paths = write(tmp_path / "a", first), write(tmp_path / "b", second)
    assert len(jobs(*paths)) == len(jobs(*reversed(paths))) == count


def test_an_id_that_comes_round_again_in_one_file():
    assert cells(jobs(log(life(), life(7200), submit(9000), life(9900))), "status wall_time") == [
        ("succeeded", 90),
        ("succeeded", 90),
        ("idle", 0),
        ("succeeded", 90),
    ]


def test_a_job_that_never_gets_to_execute():
    attempts = [
        event(7, 10 * n).replace("starter", "starter\n\t5  -  Run Bytes Received By Job") for n in range(999)
    ]
    text = log(submit(0), *attempts)
    assert cells(jobs(text), "status starts wall_time bytes_received") == [("idle", 0, 0, 5 * 999)]
    assert len(runs(text)) == 999


def test_an_end_in_another_folder_proves_nothing(tmp_path):
    paths = write(tmp_path / "a/log", submit(0), execute(10)), write(tmp_path / "b/log", terminate(100))
    assert cells(jobs(*paths), "status wall_time") == [("running", 0), ("succeeded", None)]


def test_history_outranks_an_old_dump_and_a_log_fills_its_gaps(tmp_path):
    write(tmp_path / "dump", ad(ended=None, JobStatus=2, ServerTime=T0 + 50, banner=""))
    write(tmp_path / "history", ad(RemoteWallClockTime=95))
    write(tmp_path / "log", life())
    assert cells(jobs(tmp_path), "status owner wall_time host") == [("succeeded", "wren", 95, "n1")]


def test_a_running_job_in_a_dump():
    times = {"ServerTime": T0 + 500, "JobCurrentStartDate": T0 + 200, "RemoteWallClockTime": 60}
    text = log(ad(ended=None, JobStatus=2, NumJobStarts=2, CommittedTime=0, **times))
    assert cells(jobs(text), "status wall_time wasted_time end_time") == [("running", 360, 60, None)]
    assert cells(runs(text), "run outcome wall_time") == [(None, None, 60), (2, "running", 300)]


def test_cumulative_cpu_goes_with_all_wall_time():
    walls = {"RemoteWallClockTime": 100, "LastRemoteWallClockTime": 10, "RequestCpus": 2, "RemoteUserCpu": 20}
    assert cells(jobs(log(ad(**walls))), "cpu_time cpu_efficiency") == [(20, 1)]
    assert cells(jobs(log(ad(CumulativeRemoteUserCpu=50, **walls))), "cpu_time cpu_efficiency") == [
        (50, 0.25)
    ]


def test_what_an_ad_lacks_is_null():
    [job] = jobs(log(ad(ExitCode=None, RemoteWallClockTime='"long"')))
    known = {name for name, value in job.items() if value is not None}
    assert known == {"job_id", "scheduler", "owner", "queue", "submit_time", "end_time", "holds"}


NEVER = {"start": None, "end": None, "failed": 26, "cpu": 0}
REQUEUED = {"failed": 25, "status": 99}


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([row(task="1.n1"), row(), row(task="2.n1")], [("succeeded", 1, 60, 3)]),
        ([row(task="1.n1")], [("running", 1, None, 1)]),
        ([row(task="1.n1", owner="finch"), row()], [("running", 1, None, 1), ("succeeded", 1, 60, 1)]),
        ([row(**REQUEUED), row(75, 80, 90)], [("succeeded", 2, 70, 2)]),
        ([row(**REQUEUED)], [("idle", 1, 60, 1)]),
        (
            [row(task="1.n1"), row(**REQUEUED), row(75, 80, 90, task="1.n1"), row(75, 80, 90)],
            [("succeeded", 2, 70, 4)],
        ),
        ([row(**NEVER), row(**NEVER)], [("failed", 0, 0, 0)]),
        ([row(**NEVER), row()], [("succeeded", 1, 60, 1)]),
        ([row(**NEVER), row(5)], [("failed", 0, 0, 0), ("succeeded", 1, 60, 1)]),
        ([row(**REQUEUED), row(10**7, 10**7, 10**7 + 5)], [("idle", 1, 60, 1), ("succeeded", 1, 5, 1)]),
        ([row(), row(100, 110, 120)], [("succeeded", 1, 60, 1), ("succeeded", 1, 10, 1)]),
    ],
)
def test_accounting_rows_fold_into_jobs(rows, expected):
    assert cells(jobs(log(*rows)), "status starts wall_time cpu_time") == expected


def test_interim_rows_add_usage_and_count_no_job(tmp_path):
    parts = [row(0, 10, 40, status=-1, wall=0, cpu=3), row(0, 40, 70, wall=60, cpu=4)]
    reporting = write(tmp_path / "reporting", *(f"{T0}:acct:{part}" for part in parts))
    accounting = write(tmp_path / "accounting", row(cpu=7))
    for paths in ([reporting], [accounting, reporting], [reporting, accounting]):
        assert cells(jobs(*paths), "status wait_time wall_time cpu_time") == [("succeeded", 10, 60, 7)]


@pytest.mark.parametrize(
    ("category", "expected"),
    [
        ("-l gpu=1,h_vmem=2G,mem_free=1G -pe smp 4", (8192, 1)),
        ("-l mem_free=512M", (2048, 0)),
        ("-q gpu.q -soft -l gpu=1,h_vmem=1G", (None, 0)),
    ],
)
def test_memory_is_requested_for_each_slot_and_gpus_for_the_job(category, expected):
    assert cells(jobs(log(row(slots=4, category=category))), "memory_requested_mb gpus") == [expected]
