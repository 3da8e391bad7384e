"""Every record is archived once, whatever happens to the logs or to the run."""

import gzip
import os
import random
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import COMMAND, DATA, output, run

import fastlog
from fastlog import _core
from fastlog.archiving import archive

FROZEN = Path(__file__).parent / "version-1"
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX limits, or renames over open files")

# Parts are closed as early as they can be, so that a small input has several.
SMALL_PARTS = (
    "import fastlog, sys; fastlog._core.archive(fastlog.scan(sys.argv[1])._plan, sys.argv[2], None, 1)"
)


def archive_in_small_parts(source, folder):
    return _core.archive(fastlog.scan(source)._plan, str(folder), None, 1)[0]


def ads(ids, more=""):
    return "".join(
        f'ClusterId = {n}\nOwner = "u{n % 7}"\nNext = ClusterId + 1\n{more}*** \n' for n in ids
    ).encode()


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def ids(folder):
    return [row["ClusterId"] for row in fastlog.scan(folder).select("ClusterId")]


def parts(folder):
    return sorted(folder.glob("*.parquet"))


def in_duckdb(folder, columns="ClusterId"):
    duckdb = pytest.importorskip("duckdb")
    with duckdb.connect() as connection:
        return connection.execute(
            f"select {columns} from read_parquet(?)", [f"{folder}/*.parquet"]
        ).fetchall()


def in_polars(folder, *columns):
    return pytest.importorskip("polars").read_parquet(folder, columns=columns or ["ClusterId"]).rows()


@pytest.fixture
def history(tmp_path):
    (tmp_path / "spool").mkdir()
    return tmp_path / "spool/history"


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "archive"


def test_only_new_records_are_added_through_rotation_and_compression(history, folder):
    history.write_bytes(ads(range(3)))
    assert output("archive", history, "--to", folder) == ""
    before = parts(folder)[0].stat()
    assert archive(history, folder) == 0
    assert os.path.samestat(before, parts(folder)[0].stat())

    append(history, ads(range(3, 5)))
    rotated = history.rename(history.with_name("history.20270101T000000"))
    history.write_bytes(ads([5, 6])[:-12])
    with pytest.warns(fastlog.FastlogWarning, match="unfinished"):
        assert archive(history, folder) == 3

    rotated.with_name(rotated.name + ".gz").write_bytes(gzip.compress(rotated.read_bytes()))
    rotated.unlink()
    append(history, ads([6])[-12:])
    assert archive(history.parent, folder) == 1
    assert ids(folder) == [*range(7)]
    assert output("query", folder, "--format", "long") == output("query", history.parent, "--format", "long")


def test_many_runs_make_one_part_with_one_row_group(history, folder):
    for n in range(20):
        append(history, ads([n]))
        archive(history, folder)
    assert sorted(os.listdir(folder)) == [".lock", "part-000001.parquet"]
    assert pytest.importorskip("pyarrow.parquet").read_metadata(parts(folder)[0]).num_row_groups == 1
    assert ids(folder) == [*range(20)]


def test_an_archive_inside_its_input_is_not_read(history):
    history.write_bytes(ads([1]))
    assert [archive(history.parent, history.parent / "archive") for _ in range(2)] == [1, 0]


def test_logs_inside_the_archives_folder_are_read(history, tmp_path):
    for n in range(2):
        append(history, ads([n]))
        assert archive(tmp_path, tmp_path) == 1


def test_one_jobs_expressions_cannot_stop_an_archive(history, folder):
    doubling = "".join(f"A{n + 1} = A{n} + A{n}\n" for n in range(25))
    fickle = "".join(f'F{n} = random(2) ? 1 : "one"\n' for n in range(40))
    history.write_bytes(ads([0], f"A0 = 1\n{doubling}{fickle}") + ads([1]))
    assert archive(history, folder) == 2
    assert output("query", folder, "--format", "long") == output("query", history, "--format", "long")
    for source in (history, folder):
        with pytest.warns(fastlog.FastlogWarning, match="1 record has a value past a limit"):
            assert list(fastlog.scan(source).agg(total="sum(A25)")) == [{"total": None}]
        with pytest.raises(fastlog.LimitError):
            list(fastlog.scan(source, strict=True).agg("sum(A25)"))


def test_new_attributes_and_wider_types_reach_every_part(history, folder):
    history.write_bytes(ads(range(70_000), "Size = 1\nLater = undefined\n"))
    archive_in_small_parts(history, folder)
    assert len(parts(folder)) > 1
    for more, expected in [
        ("Size = 2\nLater = 5\nNew = true\n", [(1, None, None), (2, 5, True)]),
        ("Size = 0.5\n", [(1.0, None, None), (0.5, None, None)]),
        ('Size = "big"\n', [("1", None, None), ("big", None, None)]),
    ]:
        append(history, ads([0], more))
        archive_in_small_parts(history, folder)
        for found in (in_duckdb(folder, "Size, Later, New"), in_polars(folder, "Size", "Later", "New")):
            assert [found[0], found[-1]] == expected
        assert output("query", folder, "--format", "long") == output("query", history, "--format", "long")


@posix
def test_thousands_of_sparse_attributes_stay_in_bounded_memory(history, folder):
    history.write_bytes(b"".join(ads([n], f"Rare{n % 20_000} = {n}\n") for n in range(100_000)))
    measure = "import resource; print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    code = f"import sys, fastlog.archiving as a; a.archive(sys.argv[1], sys.argv[2], threads=2); {measure}"
    peak = int(subprocess.check_output([sys.executable, "-c", code, history, folder]))
    assert peak * (1 if sys.platform == "darwin" else 1024) < 1e9
    assert output("query", folder, "--format", "long") == output("query", history, "--format", "long")
    assert list(fastlog.scan(folder).where("rare19999 < 20000").select("Next")) == [{"Next": 20_000}]
    assert in_duckdb(folder, """max("fastlog:others"['Rare19999'])""") == [("99999",)]


def test_an_attribute_is_never_both_a_column_and_among_the_others(history, folder):
    history.write_bytes(b"".join(ads([n], f"Rare{n} = {n}\n") for n in range(1000)))
    archive(history, folder)
    append(history, ads([1000], "Rare999 = 1\nFresh = 2\n"))
    archive(history, folder)
    columns = pytest.importorskip("polars").read_parquet_schema(parts(folder)[0])
    assert "Fresh" in columns and "Rare999" not in columns
    assert list(fastlog.scan(folder).agg(total="sum(Rare999)")) == [{"total": 1000}]


@pytest.mark.parametrize("compress", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_a_run_may_be_killed_at_any_moment(history, folder, tmp_path, compress):
    chance, total = random.Random(1), 0
    command = [sys.executable, "-c", SMALL_PARTS, history.parent]
    for turn in range(4):
        # Each turn has a new attribute, so that kills also hit the rewriting of old parts.
        content = ads(range(total, total + 80_000), f"New{turn} = 1\n")
        history.with_name(f"history.2027010{turn + 1}T000000").write_bytes(compress(content))
        total += 80_000
        shutil.copytree(folder, tmp_path / f"trial{turn}") if turn else None
        began = time.monotonic()
        subprocess.run([*command, tmp_path / f"trial{turn}"], check=True)
        duration = time.monotonic() - began
        for _ in range(4):
            with subprocess.Popen([*command, folder]) as process:
                time.sleep(chance.uniform(0.2, 0.9) * duration)
                process.kill()
            if parts(folder):
                found = fastlog.scan(folder).agg(
                    n="count()", distinct="count_distinct(ClusterId)", last="max(ClusterId)"
                )
                (row,) = found
                assert row["n"] == row["distinct"] == row["last"] + 1
        archive_in_small_parts(history.parent, folder)
    assert ids(folder) == [*range(total)]
    assert in_polars(folder) == in_duckdb(folder) == [(n,) for n in range(total)]


@posix
def test_a_write_that_fails_loses_nothing(history, folder):
    import resource

    history.write_bytes(ads(range(10)))
    archive(history, folder)
    # Consecutive ids alone would take too little room to reach the limits.
    noise = random.Random(1).getrandbits
    append(history, b"".join(ads([n], f"Noise = {noise(32)}\n") for n in range(10, 50_000)))
    for room in (0, 3000, 50_000):
        limit = lambda room=room: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))  # noqa: E731
        done = run("archive", history, "--to", folder, preexec_fn=limit)
        assert done.returncode == 1 and b"part-000001.parquet: File too large" in done.stderr
        assert ids(folder) == [*range(10)] and len(os.listdir(folder)) == 2
    assert archive(history, folder) == 49_990
    assert ids(folder) == [*range(50_000)]


def test_runs_at_once_take_turns(history, folder):
    history.write_bytes(ads(range(100_000)))
    runs = [subprocess.Popen([*COMMAND, "archive", history, "--to", folder]) for _ in range(4)]
    assert [process.wait(120) for process in runs] == [0] * 4
    assert ids(folder) == [*range(100_000)]


@posix
def test_readers_see_each_record_once_while_parts_are_compacted(history, folder):
    pl, duckdb = pytest.importorskip("polars"), pytest.importorskip("duckdb")
    history.write_bytes(ads([0]))
    archive(history, folder)
    code = """
import sys, fastlog.archiving
for n in range(1, 150):
    with open(sys.argv[1], "a") as file:
        file.write(f"ClusterId = {n}\\n*** \\n")
    fastlog.archiving.archive(sys.argv[1], sys.argv[2])
"""
    readers = [lambda: [(n,) for n in ids(folder)], lambda: in_duckdb(folder), lambda: in_polars(folder)]
    with subprocess.Popen([sys.executable, "-c", code, history, folder]) as writer:
        while writer.poll() is None:
            for read in readers:
                try:
                    found = read()
                except (duckdb.Error, pl.exceptions.PolarsError, OSError):
                    # They may open a part a second time, and then fail because it has been replaced.
                    assert read is not readers[0]
                    continue
                assert found and found == [(n,) for n in range(len(found))]
    assert writer.returncode == 0
    assert [read() for read in readers] == [[(n,) for n in range(150)]] * 3


@pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning")
def test_a_summary_of_logs_that_were_archived_as_they_grew(tmp_path, folder):
    logs = {
        tmp_path / "logs" / path.name: path.read_bytes()
        for path in sorted((DATA / "htcondor/logs").glob("*.log"))
    }
    (tmp_path / "logs").mkdir()
    for path, content in logs.items():
        path.write_bytes(content[: len(content) // 2])
    archive(tmp_path / "logs", folder)
    for path, content in logs.items():
        append(path, content[len(content) // 2 :])
    archive(tmp_path / "logs", folder)
    jobs = [sorted(map(repr, fastlog.scan(source, view="jobs"))) for source in (folder, tmp_path / "logs")]
    assert jobs[0] == jobs[1] != []


def test_what_cannot_be_an_archive_is_refused(history, folder):
    history.write_bytes(ads([1]))
    folder.mkdir()
    fastlog.scan(history).write(folder / "part-000001.parquet")
    with pytest.raises(fastlog.FormatError, match="not written by `fastlog archive`"):
        archive(history, folder)
    (folder / "part-000001.parquet").write_bytes(b"PAR1 cut short")
    for command in (
        ["archive", history, "--to", folder],
        ["query", folder],
        ["archive", history, "--to", history],
    ):
        assert run(*command).returncode == 1


def test_a_pipe_is_known_by_its_content_too(folder):
    for count in (3, 3, 5):
        output("archive", "-", "--to", folder, stdin=ads(range(count)))
    assert ids(folder) == [*range(5)]


def test_an_archive_of_format_version_1_is_read_and_added_to(tmp_path):
    copy = Path(shutil.copytree(FROZEN, tmp_path / "copy"))
    assert output("query", copy / "archive", "--format", "jsonl") == output(
        "query", copy / "history", "--format", "jsonl"
    )
    append(copy / "history", ads([99]))
    assert archive(copy / "history", copy / "archive") == 1
    long = [run("query", copy / name, "--format", "long").stdout for name in ("archive", "history")]
    assert long[0] == long[1]


def test_the_record_of_many_files_is_not_stored_anew_for_each_run(tmp_path, folder):
    (logs := tmp_path / "logs").mkdir()
    for n in range(300):
        (logs / f"{n}.ad").write_bytes(ads([n]))
    for n in range(300, 304):
        (logs / f"{n}.ad").write_bytes(ads([n]))
        archive_in_small_parts(logs, folder)
    assert len(parts(folder)) == 1 and len(ids(folder)) == 304
