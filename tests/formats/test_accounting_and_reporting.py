"""A row that both `accounting` and `reporting` have counts once."""

import gzip
import json
import random

import pytest
from support import DATA, output, rows, run

import fastlog

pytestmark = pytest.mark.filterwarnings("ignore:.*left out")

T = 1792051200
MIDNIGHT = T + 50_000


def row(job, cpu, start=T + 60, end=T + 660, status=0):
    return {"job": job, "cpu": cpu, "start": start, "end": end, "status": status}


def classic(row, reported):
    times = f"{T}:{row['start']}:{row['end']}"
    return (
        (f"{row['end'] + 1}:acct:" if reported else "")
        + f"all.q:node1:staff:wren:job:{row['job']}:sge:0:{times}:0:{row['status']}:600:"
        + "0:" * 17
        + f"NONE:dept:NONE:1:0:{row['cpu']}.000000:0.000000:0.000000:NONE:0.000000:NONE:0.000000:0:0\n"
    )


def jsonl(row, reported):
    times = {"submission_time": T, "start_time": row["start"], "end_time": row["end"]}
    fields = {"time": row["end"] * 10**6, "type": "acct"} if reported else {}
    fields |= {name: time * 10**6 + 250_000 for name, time in times.items()}
    fields |= {"qname": "all.q", "hostname": "node1", "owner": "wren", "job_number": row["job"]}
    fields |= {"task_number": 0, "failed": 0, "exit_status": row["status"], "usage": {"cpu": row["cpu"]}}
    return json.dumps(fields) + "\n"


def write(path, some_rows, dialect=classic):
    text = "".join(dialect(row, path.name.startswith("reporting")) for row in some_rows).encode()
    with path.open("ab") as file:
        file.write(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def usage(paths, **options):
    return sorted((row["job_number"], row["cpu"]) for row in fastlog.scan(paths, **options))


WHOLE = row(5, 900, end=MIDNIGHT + 100)
INSTALMENTS = [row(5, 800, end=MIDNIGHT, status=-1), row(5, 100, start=MIDNIGHT, end=MIDNIGHT + 100)]
# Job 3 was tried three times in one second, and job 7 is still running.
ACCOUNTING = [row(1, 10), row(2, 20), row(3, 1), row(3, 1), WHOLE]
REPORTING = [row(2, 20), *[row(3, 1)] * 3, *INSTALMENTS, row(6, 60), row(7, 70, end=MIDNIGHT, status=-1)]
TRUTH = [(1, 10), (2, 20), (3, 1), (3, 1), (3, 1), (5, 900), (6, 60), (7, 70)]


@pytest.fixture
def common(tmp_path):
    (tmp_path / "common").mkdir()
    write(tmp_path / "common/accounting", ACCOUNTING)
    write(tmp_path / "common/reporting", REPORTING)
    return tmp_path / "common"


@pytest.mark.parametrize("suffix", ["", ".gz"])
@pytest.mark.parametrize("dialects", [(classic, classic), (jsonl, jsonl), (jsonl, classic)])
def test_in_any_dialect_and_order(tmp_path, dialects, suffix):
    paths = [
        write(tmp_path / f"accounting{suffix}", ACCOUNTING, dialects[0]),
        write(tmp_path / f"reporting{suffix}", REPORTING, dialects[1]),
    ]
    assert usage(paths) == usage(paths[::-1]) == usage(tmp_path) == TRUTH


def test_wherever_the_files_were_rotated(tmp_path):
    for cut in range(1, 7):
        folder = tmp_path / str(cut)
        folder.mkdir()
        for name, all_rows in {"accounting": ACCOUNTING, "reporting": REPORTING[:3] + REPORTING[4:]}.items():
            write(folder / f"{name}.0.gz", all_rows[:cut])
            write(folder / name, all_rows[cut:])
        assert usage(folder) == TRUTH[:2] + TRUTH[3:], cut


def test_in_every_command(common, tmp_path):
    done = run("query", common, "--agg", "cpu=sum(cpu)", "--format", "csv")
    assert done.stdout.split() == [b"cpu", b"1063.0"]
    assert b"left out 5 records that another file has too; the first is in " in done.stderr
    assert fastlog.scan(common).to_polars()["cpu"].sum() == 1063
    assert "1063.000" in output("qacct", "-f", common)
    assert fastlog.archive(common, tmp_path / "archive") == len(TRUTH)
    assert usage(tmp_path / "archive") == TRUTH


def test_the_files_of_a_real_cluster():
    accounting, reporting = DATA / "gridengine/real.acct", DATA / "gridengine/real.reporting"
    assert rows(reporting, accounting) == rows(accounting)
    assert rows(reporting, accounting, "--view", "jobs") == rows(accounting, "--view", "jobs")


def test_a_pipe_is_not_compared_and_the_user_is_told(common):
    done = run("query", "-", common / "reporting", stdin=(common / "accounting").read_bytes())
    assert b"both <stdin> and another input have counts twice" in done.stderr


@pytest.mark.parametrize("seed", range(12))
def test_a_checkpoint_gives_the_usage_once_whichever_file_has_it_first(tmp_path, seed):
    chance, total = random.Random(seed), 0
    pending = {tmp_path / "accounting": [*ACCOUNTING], tmp_path / "reporting": [*REPORTING]}
    paths = [write(path, []) for path in chance.sample(list(pending), 2)]
    while any(pending.values()):
        for path, left in pending.items():
            count = chance.randrange(3)
            # Instalments that first appear with or after their whole row are never split between runs.
            if INSTALMENTS[0] in left[:count] and WHOLE not in pending[tmp_path / "accounting"]:
                count = left.index(INSTALMENTS[1]) + 1
            write(path, left[:count])
            del left[:count]
        total += sum(cpu for _, cpu in usage(paths, checkpoint=tmp_path / "checkpoint"))
    assert total == 1063


def test_a_run_that_stops_between_the_files_loses_nothing(common, tmp_path):
    for name, order in {"a": ["accounting", "reporting"], "b": ["reporting", "accounting"]}.items():
        args = [*(common / file for file in order), "--checkpoint", tmp_path / name, "--limit", 3]
        assert sum(row["cpu"] for _ in range(4) for row in rows(*args)) == 1063
