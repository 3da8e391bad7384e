"""Slurm's dumps and completion log: their records, the jobs that those make, and the advice on them."""

import gzip
import json
from datetime import datetime, timezone

import pytest
from support import DATA, cases, check_case, output, rows, run
from views.builders import T0, cells, jobs, runs, view, write

import fastlog

SLURM = DATA / "slurm"
DUMP, LOG = SLURM / "duplicates.txt", SLURM / "jobcomp.log"


def dump(path, *records):
    """Each record is a dict. Times count from `T0`, and a field that a record lacks is empty."""

    def cell(name, value):
        if name in ("Submit", "Start", "End") and isinstance(value, int):
            return f"{datetime.fromtimestamp(T0 + value, timezone.utc):%Y-%m-%dT%H:%M:%S}"
        return str(value)

    names = list(dict.fromkeys(name for record in records for name in record))
    lines = [names, *([cell(name, record.get(name, "")) for name in names] for record in records)]
    return write(path, *("|".join(line) + "\n" for line in lines))


def ran(job, start=0, end=100, state="COMPLETED", **more):
    times = {"Submit": 0, "Start": start, "End": end, "ElapsedRaw": end - start}
    return {"JobID": job, "User": "wren", "JobName": "fit", "State": state, **times, **more}


def advice(path):
    return {finding.kind: finding.line for finding in fastlog.summary(path, tz="UTC").findings}


@pytest.mark.parametrize(("folder", "case"), cases("slurm"))
def test_case(folder, case):
    if case["rc"]:
        check_case(folder, case)
        return
    # Sums of milliseconds are not exact in binary.
    found = rows(*case["args"], cwd=folder)
    assert [row | {"cpu": round(row["cpu"], 9)} if "cpu" in row else row for row in found] == case["rows"]


def test_the_padded_table_is_refused_with_the_option_to_use():
    done = run("summary", SLURM / "fixed-width.txt")
    assert done.returncode == 1 and b"--parsable2" in done.stderr


def test_fields_are_numbers_and_resources_have_names():
    columns = ["Elapsed", "ReqMem", "AllocTRES.mem", 'gpus=AllocTRES["gres/gpu"]', "MaxRSS"]
    where = 'JobID == "4116" && End > 2027-01-02'
    (found,) = rows(DUMP, "--tz", "UTC", "--where", where, *(f"--select={column}" for column in columns))
    assert list(found.values()) == [8, 1536 << 20, 1536 << 20, 2, None]


def test_times_are_timestamps_in_a_frame_and_an_archive(tmp_path):
    import polars as pl

    fastlog.archive(DUMP, tmp_path / "archive", tz="UTC")
    scan = fastlog.scan(DUMP, tz="UTC")
    stored = pl.read_parquet(tmp_path / "archive" / "*.parquet")
    for frame in (scan.to_polars(), scan.select("Start").to_polars(), stored):
        assert frame["Start"][0] == datetime(2027, 1, 2, 14, 10, 24, tzinfo=timezone.utc)


def test_a_field_of_an_ad_is_not_taken_for_one_of_slurms_times(tmp_path):
    ads = write(tmp_path / "ads", f"Start = {T0}\nEnd = 5\nCompletionDate = {T0}\n")
    assert fastlog.scan(ads).to_polars()["Start"].to_list() == [T0]
    assert len(list(fastlog.scan(ads, since="2020-01-01"))) == 1


def test_a_table_of_whole_records_leads_with_what_tells_most():
    titles = output("query", SLURM / "all.txt", "--format=table").splitlines()[0].split()
    assert {"JobID", "User", "State", "End"} <= set(titles)


@pytest.mark.parametrize("name", ["all.txt", "old-spellings.txt", "by-id.txt", "jobcomp.log"])
def test_an_archive_and_small_chunks_give_the_same_rows(name, tmp_path):
    fastlog.archive(SLURM / name, tmp_path / "archive", tz="UTC")
    for each in ("records", "jobs", "runs"):
        expected = view(each, SLURM / name)
        assert view(each, tmp_path / "archive") == expected == view(each, SLURM / name, chunk_bytes=200)


@pytest.mark.parametrize(
    "path", [DUMP, SLURM / "trailing-bar.txt", SLURM / "all.txt", LOG], ids=lambda p: p.name
)
def test_a_saved_terminal_gives_the_same_records(path, tmp_path):
    lines = path.read_text().splitlines()
    saved = "\ufeff[wren@login1 ~]$ sacct -P | tee dump\n\n" + "\n".join(lines) + "\n\n[wren@login1 ~]$ \n"
    (tmp_path / "saved").write_bytes(saved.replace("\n", "\r\n").encode())
    assert view("records", tmp_path / "saved", strict=True) == view("records", path)


def test_appended_dumps_may_have_their_fields_in_another_order(tmp_path):
    first = "JobID|User|Account\n" + "".join(f"{n}|wren|ocean\n" for n in range(30_000))
    second = "JobID|Account|User\n" + "".join(f"{n}|ocean|wren\n" for n in range(30_000, 130_000))
    text = (first + second).encode()
    (tmp_path / "dump").write_bytes(text)
    (tmp_path / "dump.gz").write_bytes(gzip.compress(text, 1))
    for source in (tmp_path / "dump", tmp_path / "dump.gz", "-"):
        found = rows(source, "--by", "User", "--agg", "n=count()", stdin=text if source == "-" else b"")
        assert found == [{"User": "wren", "n": 130_000}]


def test_a_checkpoint_goes_on_under_the_last_header(tmp_path):
    path, checkpoint = tmp_path / "dump", tmp_path / "checkpoint"
    found, text = [], ""
    for more in [
        "JobID|User|Account\n1|wren|ocean\n",
        "JobID|Account|User\n2|ocean|wren\n",
        "3|ice|te",
        "rn\n",
    ]:
        write(path, text := text + more)
        found += rows(path, "--checkpoint", checkpoint, "--select", "JobID,User")
    assert cells(found, "JobID User") == [("1", "wren"), ("2", "wren"), ("3", "tern")]


def test_a_damaged_row_is_skipped_and_reported(tmp_path):
    lines = DUMP.read_text().splitlines(keepends=True)
    path = write(tmp_path / "dump", *lines[:4], lines[4][:70] + "\n", *lines[5:])
    done = run("query", path, "--view", "jobs", "--agg", "n=count()", "--format", "raw")
    assert done.stdout == b"36\n" and b"dump:5" in done.stderr
    assert run("query", path, "--strict").returncode == 1


def test_pieces_that_truncate_cut_are_one_run(tmp_path):
    first = dump(tmp_path / "a", ran(1, 10, 60, TotalCPU="01:20.000"))
    second = dump(tmp_path / "b", ran(1, 60, 100, TotalCPU="01:20.000"))
    overlapping = dump(tmp_path / "c", ran(1, 30, 80, TotalCPU="01:20.000"))
    for paths in ([first, second], [second, first], [second, overlapping, first]):
        found = cells(jobs(*paths), "start_time end_time wall_time cpu_time starts")
        assert found == [(T0 + 10, T0 + 100, 90, 80, 1)]


def test_a_truncated_dump_adds_nothing_to_the_whole_one():
    assert jobs(SLURM / "truncated.txt", DUMP) == jobs(DUMP) == jobs(DUMP, SLURM / "truncated.txt")


def test_a_dump_without_steps_takes_nothing_from_one_with_them():
    paths, columns = [SLURM / "allocations.txt", DUMP], ["job_id", "cpu_time", "memory_used_mb"]
    assert jobs(*paths, columns=columns) == jobs(DUMP, columns=columns) == jobs(*paths[::-1], columns=columns)


def test_a_job_that_was_requeued_between_two_dumps_is_one_job(tmp_path):
    first = dump(tmp_path / "a", ran(1, 0, 50, "RUNNING", End="Unknown"))
    second = dump(tmp_path / "b", ran(1, 200, 300, Submit=90))
    assert cells(jobs(first, second), "status starts wall_time") == [("succeeded", 2, 150)]
    assert cells(runs(first, second), "outcome") == [("requeued",), ("succeeded",)]


def test_an_id_is_another_job_in_another_cluster_or_much_later(tmp_path):
    later = 30 * 86400
    path = dump(
        tmp_path / "dump",
        ran(1, Cluster="alder"),
        ran(1, Cluster="birch"),
        ran(2, state="NODE_FAIL", Cluster="alder"),
        ran(2, later, later + 5, Submit=later, Cluster="alder"),
        ran(3, state="REVOKED", Cluster="alder"),
    )
    assert cells(jobs(path), "job_id starts") == [("1", 1), ("1", 1), ("2", 1), ("2", 1)]


def test_a_list_of_tasks_that_was_cut_gets_a_notice(tmp_path):
    path = dump(
        tmp_path / "dump", *({"JobID": each, "State": "PENDING"} for each in ("7_[0-6:3%2]", "8_[1,5,1...]"))
    )
    done = run("query", path, "--view", "jobs", "--select", "job_id", "--format", "raw")
    assert done.stdout.split() == [b"7_0", b"7_3", b"7_6", b"8_1", b"8_5"]
    assert b"SLURM_BITSTR_LEN" in done.stderr


def test_without_ids_steps_are_still_not_jobs(tmp_path):
    text = "User|Elapsed|NCPUS|MaxRSS\nwren|00:00:10|1|\n|00:00:10|1|2M\n|00:00:10|1|1M\ntern|00:00:05|1|\n"
    found = jobs(write(tmp_path / "dump", text), chunk_bytes=20)
    assert cells(found, "owner wall_time memory_used_mb") == [("wren", 10, 2), ("tern", 5, None)]


def test_a_run_over_the_hour_that_repeats_keeps_its_length(tmp_path):
    text = "JobID|State|Submit|Start|End|Elapsed\n" + "".join(
        f"{job}|COMPLETED|2025-10-26T{submit}:00|2025-10-26T{start}:00|2025-10-26T{end}:00|{elapsed}:00\n"
        for job, submit, start, end, elapsed in [
            (1, "01:00", "02:50", "02:10", "00:20"),
            (2, "01:00", "02:30", "03:30", "01:00"),
            (3, "02:50", "02:10", "02:20", "00:10"),
        ]
    )
    found = jobs(write(tmp_path / "dump", text), tz="Europe/Berlin")
    assert [(job["wall_time"], job["end_time"] - job["start_time"]) for job in found] == [
        (1200, 1200),
        (3600, 3600),
        (600, 600),
    ]


def with_steps(path, *steps, **more):
    """Six jobs that ask for 16 GB and a day, and whose steps are alike."""
    records = []
    for job in range(6):
        records.append(ran(job, **{"AllocCPUS": 8, "ReqMem": "16G", "Timelimit": "1-00:00:00", **more}))
        records += [ran(f"{job}.{number}", User="", **step) for number, step in enumerate(steps)]
    return dump(path, *records)


def test_advice_is_in_slurms_words(tmp_path):
    found = advice(with_steps(tmp_path / "dump", {"MaxRSS": "200M", "NTasks": 4}))
    assert found["memory_unused"] == "#SBATCH --mem=1G"
    assert found["time_unused"] == "#SBATCH --time=00:10:00"
    found = advice(with_steps(tmp_path / "dump", state="OUT_OF_MEMORY", NNodes=2))
    assert found["memory_exceeded"] == "#SBATCH --mem=12G" and "time_unused" not in found
    found = advice(with_steps(tmp_path / "dump", state="TIMEOUT", end=86400))
    assert found["time_exceeded"] == "#SBATCH --time=36:00:00"


@pytest.mark.parametrize(
    ("steps", "more"),
    [
        ([{"MaxRSS": "200M"}], {}),
        ([{"MaxRSS": "200M", "NTasks": 1}] * 8, {}),
        ([{"TRESUsageInTot": "mem=800M"}], {"NNodes": 4}),
    ],
    ids=["tasks unknown", "steps at once", "several nodes"],
)
def test_less_memory_is_not_advised_when_the_dump_cannot_show_the_need(steps, more, tmp_path):
    path = with_steps(tmp_path / "dump", *steps, **more)
    assert "memory_unused" not in advice(path)
    assert fastlog.summary(path).memory.suggested_mb is None


def test_the_summary_gives_the_command_for_missing_fields():
    assert "missing_fields" not in advice(DUMP)
    for name in ("default.txt", "allocations.txt", "trailing-bar.txt", "jobcomp.log"):
        assert advice(SLURM / name)["missing_fields"].startswith("sacct --parsable2")
    asked_for = advice(LOG)["missing_fields"].partition("--format=")[2].split(",")
    assert set(asked_for) <= set((SLURM / "all.txt").read_text().partition("\n")[0].split("|"))


def test_a_summary_reads_a_pipe_beside_other_schedulers():
    others = [DATA / "pbs/torque.log"]
    found = json.loads(
        output("summary", "-", *others, "--by=scheduler", "--format=json", stdin=DUMP.read_bytes())
    )
    counts = {group["key"]["scheduler"]: group["jobs"] for group in found["groups"]}
    assert counts == {"slurm": 37, "pbs": len(jobs(*others))}
