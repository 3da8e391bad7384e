"""A cluster of real processes gives the local answer."""

import gzip
import os
import pickle
import shutil
import socket
import warnings

import logs
import pytest
from support import DATA, output, run

import fastlog

distributed = pytest.importorskip("distributed")

HISTORY = DATA / "htcondor/history"
INPUTS = {
    "history": HISTORY,
    "events": DATA / "htcondor/eventlog",
    "small logs": DATA / "htcondor/logs",
    "accounting": DATA / "gridengine/synthetic.acct",
    "reporting": [DATA / "gridengine" / name for name in ("real.reporting", "real.acct")],
    "pbs": [DATA / "pbs/openpbs", DATA / "pbs/torque.log"],
    "dumps": [DATA / "htcondor/dumps" / name for name in ("queue.json", "queue.xml", "slots.ads")],
}


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    """Two worker processes, in another time zone and another folder than the client's."""
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=True,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path_factory.mktemp("dask")),
        env={"TZ": "Pacific/Auckland"},
    )
    with cluster, distributed.Client(cluster, set_as_default=False) as client:
        client.run(os.chdir, "/")
        yield client


def divided(paths, share_bytes=150_000, **options):
    """A scan whose tasks are small enough for these files to have many."""
    scan = fastlog.scan(paths, **options)
    return fastlog.Scan({**scan._plan, "share_bytes": share_bytes})


def told(use, scan):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        result = use(scan)
    return result, [(w.category, str(w.message)) for w in caught if "fastlog" in w.category.__module__]


@pytest.fixture
def same(client):
    def check(paths, shape=lambda scan: scan, use=list, share_bytes=150_000, **options):
        local = told(use, shape(fastlog.scan(paths, **options)))
        assert told(use, shape(divided(paths, share_bytes, client=client, **options))) == local
        return local

    return check


@pytest.mark.parametrize("view", ["records", "jobs", "runs"])
@pytest.mark.parametrize("name", INPUTS)
def test_every_view(same, name, view):
    rows, _ = same(INPUTS[name], view=view, share_bytes=2_000_000 if name == "small logs" else 150_000)
    assert rows or name == "dumps"


def test_every_aggregate(same):
    of_one = ["count", "sum", "mean", "min", "max", "stddev", "median", "count_distinct", "first", "last"]
    aggregates = [f"{name}(RemoteWallClockTime / 7.0)" for name in of_one]
    aggregates += ["count()", "quantile(QDate, 0.9)", "first(GlobalJobId)", "last(source_file)", "sum(Owner)"]
    groups, notices = same(HISTORY, lambda scan: scan.group_by("Owner", "hour(QDate)").agg(*aggregates))
    assert len(groups) > 1 and "left out" in notices[0][1]


SHAPES = {
    "no keys": lambda scan: scan.where("false").agg("count()", "max(QDate)"),
    "groups of groups": lambda scan: scan.group_by("ClusterId").agg(n="count()").group_by("n").agg("count()"),
    "top groups": lambda scan: (
        scan.group_by("ClusterId").agg(n="count()").sort("n", descending=True).limit(3)
    ),
    "having": lambda scan: scan.group_by("ClusterId").agg(r="max(ProcId) / count()").where("sum(ProcId) > 1"),
    "bound values": lambda scan: scan.where("member(ClusterId, ids)", ids=[1, 54]).select("source_file"),
    "ties": lambda scan: scan.sort("JobStatus").select("GlobalJobId"),
    "top ties": lambda scan: scan.select("GlobalJobId").sort("ExitCode", descending=True).limit(70),
    "top records": lambda scan: scan.sort("source_file", descending=True).limit(9),
    "limit": lambda scan: scan.limit(77).select("GlobalJobId", "MemoryUsage"),
    "no rows": lambda scan: scan.limit(0),
    "after a limit": lambda scan: scan.limit(100).where("ProcId > 0").group_by("source_file").agg("count()"),
    "a misspelt field": lambda scan: scan.select("Ownr", "HoldReason"),
}


@pytest.mark.parametrize("name", SHAPES)
def test_steps(same, name):
    same(HISTORY, SHAPES[name])


def test_a_view_with_a_field_of_its_records(same):
    same(HISTORY, lambda scan: scan.group_by("status", "Cmd").agg("sum(wall_time)"), view="jobs")


def test_every_output(same, tmp_path):
    def written(suffix):
        def write(scan):
            scan.write(tmp_path / f"out.{suffix}")
            return (tmp_path / f"out.{suffix}").read_bytes()

        return write

    for use in [written("csv"), written("json"), fastlog.Scan.fields, lambda scan: [*map(str, scan.ads())]]:
        same(HISTORY, use=use)
    stored = fastlog.scan(tmp_path / "out.parquet")
    for reading in (stored, stored.select("source_file", "record_type")):
        same(HISTORY, use=lambda scan, reading=reading: written("parquet")(scan) and list(reading))
    pytest.importorskip("pyarrow")
    same(INPUTS["accounting"], use=fastlog.Scan.to_arrow)


def test_a_summary(same):
    same(HISTORY, use=lambda scan: str(fastlog.summary(scan, by=["Cmd"])), view="jobs")


def test_notices_and_files_that_go_whole(same, tmp_path, monkeypatch):
    events = (INPUTS["events"] / "EventLog.1").read_bytes()
    lines = events.splitlines(keepends=True)
    (tmp_path / "a.log").write_bytes(b"".join([*lines[:2000], b"\0\0\n...\n", *lines[2000:], lines[0]]))
    (tmp_path / "b.log.gz").write_bytes(gzip.compress(events, 0))
    (tmp_path / "c.log").write_bytes(events.replace(b" 2027-01-01 ", b" 01/01 "))
    (tmp_path / "d.out").write_text("Hello,\nworld\n" * 9000)
    (tmp_path / "empty").touch()
    (tmp_path / "link").symlink_to("a.log")
    fastlog.scan(HISTORY).write(tmp_path / "e.parquet")
    monkeypatch.chdir(tmp_path)
    _, notices = same(".", lambda scan: scan.select("source_file", "timestamp"), share_bytes=20_000)
    assert len(notices) == 3 and "a.log:" in notices[0][1]


def test_the_zone_and_the_present_are_the_clients(same, client):
    by_hour = lambda scan: scan.group_by("hour(timestamp)").agg("count()")  # noqa: E731
    assert same(INPUTS["events"], by_hour) != same(INPUTS["events"], by_hour, tz="Asia/Kolkata")
    rows, _ = same(INPUTS["events"], since="2027-01-01 23:10", until="2027-01-01 23:11")
    assert {row["EventTime"][:16] for row in rows} == {"2027-01-01T23:10"}
    from fastlog.cluster import portable

    assert same(INPUTS["events"], lambda scan: scan.where("timestamp < 2027-01-01 23:11"))[0]
    assert float(portable(fastlog.scan(HISTORY, since="7d")._plan)["since"]) > 1e9


def test_errors_are_the_local_ones(client, tmp_path):
    (tmp_path / "log").write_bytes((INPUTS["events"] / "EventLog.1").read_bytes() + b"junk\n...\n")
    (tmp_path / "notes").write_text("Hello,\nworld\n")
    for path, shape in [("log", "true"), ("notes", "true"), ("missing", "true"), ("log", "nothing()")]:
        failures = []
        for options in [{}, {"client": client}]:
            with pytest.raises((fastlog.FastlogError, OSError)) as failure:
                list(divided(tmp_path / path, 50_000, strict=True, **options).where(shape))
            failures.append((failure.type, str(failure.value)))
        assert failures[0] == failures[1]


def test_what_a_cluster_cannot_do_is_refused(client, tmp_path):
    with pytest.raises(fastlog.QueryError, match="workers share"):
        list(fastlog.scan(b"A = 1\n", client=client))
    with pytest.raises(fastlog.QueryError, match="checkpoint"):
        list(fastlog.scan(HISTORY, client=client, checkpoint=tmp_path / "seen"))


def test_a_file_that_is_rotated_in_mid_query(client, tmp_path):
    def rotate(_done, _total):
        shutil.copy(HISTORY / "history.20270101T231212", tmp_path / "new")
        os.replace(tmp_path / "new", tmp_path / "history")

    shutil.copy(HISTORY / "history.20270101T231046", tmp_path / "history")
    with pytest.raises(fastlog.FormatError, match="rotated in mid-query"):
        list(divided(tmp_path / "history", 5_000, client=client, progress=rotate))


def test_a_limit_leaves_the_later_tasks_undone(client):
    calls = []
    scan = divided(HISTORY, 20_000, client=client, progress=lambda done, total: calls.append(done / total))
    assert len(list(scan.limit(10))) == 10 and max(calls) < 0.2


def test_a_scan_pickles_with_the_address(client):
    scan = pickle.loads(pickle.dumps(fastlog.scan(HISTORY, client=client).agg("count()")))
    assert list(scan) == list(fastlog.scan(HISTORY).agg("count()"))


def test_the_command(client):
    query = ["query", HISTORY, "--view", "jobs", "--by", "status", "--agg", "sum(wall_time)"]
    assert output(*query, "--cluster", client.scheduler.address) == output(*query)
    done = run(*query, "--cluster", "no-such-protocol://127.0.0.1:1")
    assert done.returncode == 2 and b"not the address" in done.stderr


def test_a_scheduler_that_does_not_answer():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        impatient = {**os.environ, "DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "0.2s"}
        done = run("query", HISTORY, "--cluster", address, env=impatient)
    assert done.returncode == 1 and address.encode() in done.stderr


@pytest.mark.parametrize("name", ["history", "accounting"])
def test_a_dask_frame(client, name):
    testing = pytest.importorskip("pandas.testing")
    scan = divided(INPUTS[name]).where("ProcId != 1" if name == "history" else "ru_wallclock > 0")
    frame, expected = scan.to_dask(), scan.to_pandas()
    assert frame.npartitions > 1
    testing.assert_frame_equal(client.compute(frame).result().reset_index(drop=True), expected)
    for columns in [expected.columns[-1], list(expected.columns[[5, 2]])]:
        assert client.compute(frame[columns]).result().reset_index(drop=True).equals(expected[columns])
    assert client.compute(frame.shape[0]).result() == len(expected)


def test_a_dask_frame_of_groups(client):
    scan = divided(HISTORY, view="jobs", client=client).group_by("status").agg("count()")
    assert scan.to_dask().compute(scheduler="synchronous").equals(scan.to_pandas())


@pytest.mark.parametrize("shape", [SHAPES["groups of groups"], SHAPES["ties"]], ids=["groups", "rows"])
def test_a_worker_is_killed_in_mid_query(client, shape):
    client.wait_for_workers(2)
    victim, process = next(iter(client.run(os.getpid).items()))
    left_to_do = []

    def kill(done, total):
        if not left_to_do:
            os.kill(process, 9)
            left_to_do.append(total - done)

    assert list(shape(divided(HISTORY, 8_000, client=client, progress=kill))) == list(shape(divided(HISTORY)))
    assert left_to_do[0] > 0 and victim not in client.nthreads()


def test_copies_are_read_once(client, tmp_path):
    for name, count in [("a", 1000), ("b", 3000), ("c", 2000)]:
        logs.append(tmp_path / name, logs.row, range(count))
    assert logs.ids(tmp_path, client=client) == [*range(3000)]
