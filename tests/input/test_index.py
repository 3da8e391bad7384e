"""The index makes a search read less, and changes no answer and no notice, whatever happens to files."""

import os
import random
import stat
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timezone
from pathlib import Path

import pytest
from support import DATA, history, run

import fastlog

pytestmark = pytest.mark.skipif(not os.path.exists("/proc/self/io"), reason="counts the bytes that are read")

START = 1_780_000_000
OWNERS = ["ann", "bob", "cyd"]
ROW = next(line for line in (DATA / "gridengine/real.acct").read_text().splitlines() if line[0] != "#")
# Chunks this small make a large file of a few hundred records.
CHUNK = 1024


def ad(job, when, owner):
    return history([{"ClusterId": job, "ProcId": 0, "Owner": owner, "JobStatus": 4, "CompletionDate": when}])


def event(job, when, _owner):
    date = datetime.fromtimestamp(when, timezone.utc).strftime("%Y-%m-%d %H:%M:%S")
    return f"000 ({job:03}.000.000) {date} Job submitted from host: <192.0.2.1:9618>\n...\n".encode()


def row(job, when, owner):
    fields = ROW.split(":")
    fields[3], fields[5], fields[8:11] = owner, str(job), [str(when)] * 3
    return ":".join(fields).encode() + b"\n"


FORMATS = {"ads": (ad, "ClusterId"), "events": (event, "Cluster"), "accounting": (row, "job_number")}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FASTLOG_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def settle():
    """A file's times prove nothing until the clock has moved on."""
    time.sleep(0.06)


def write(path, records):
    path.write_bytes(b"".join(records))
    settle()
    return path


def outcome(path, condition="true", columns=(), chunk_bytes=CHUNK, **options):
    """The rows and notices of a query, or its error."""
    scan = fastlog.scan(path, **options)
    scan._plan["chunk_bytes"] = chunk_bytes
    scan = scan.where(condition)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            rows = [dict(record) for record in (scan.select(*columns) if columns else scan)]
        except fastlog.FastlogError as error:
            rows = str(error)
    return rows, [str(warning.message) for warning in caught]


def check(*args, **options):
    """Asks with the index off, and then twice with it on, to make it and to use it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FASTLOG_CACHE", "off")
        expected = outcome(*args, **options)
    assert outcome(*args, **options) == expected
    assert outcome(*args, **options) == expected
    return expected


def bytes_read(work):
    def so_far():
        return int(Path("/proc/self/io").read_text().split()[1])

    before = so_far()
    work()
    return so_far() - before


@pytest.fixture
def ads(tmp_path):
    return write(tmp_path / "history", (ad(1000 + n, START + n, OWNERS[n // 400]) for n in range(1000)))


@pytest.mark.parametrize("kind", FORMATS)
def test_a_second_search_reads_little(tmp_path, kind):
    make, field = FORMATS[kind]
    # Every stretch has low and high ids, so their range rules out nothing.
    ids = [n if n % 2 else 900_000 - n for n in range(1, 6_000_000 // len(make(1000, START, "ann")))]
    # A job that never started has no end in accounting.
    times = [0 if n % 50 == 7 and kind == "accounting" else START + n for n in range(len(ids) - 1)]
    times.append(START + len(ids) - 1)
    path = write(tmp_path / "log", (make(job, times[n], OWNERS[n == 77]) for n, job in enumerate(ids)))
    searches = [{"condition": f"{field} == 4001"}, {"since": START + len(ids) - 1}]
    for search in searches + [{"condition": 'owner == "BOB"'}] * (kind != "events"):
        search.update(columns=[field], chunk_bytes=32 << 10)
        assert len(check(path, **search)[0]) == 1
        assert bytes_read(lambda search=search: outcome(path, **search)) < path.stat().st_size / 5


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", FORMATS)
def test_same_answers_as_files_change(tmp_path, cache, kind, seed):
    generator, (make, field) = random.Random(seed), FORMATS[kind]
    folder, clock = tmp_path / "logs", iter(range(START, START * 2, 10))
    folder.mkdir()
    path, edited = folder / "log", [1000]

    def records(count):
        whole = (
            make(generator.randrange(1000, 3000), next(clock), generator.choice(OWNERS)) for _ in range(count)
        )
        return [record if generator.random() > 0.003 else b"torn (\n" + record for record in whole]

    def append():
        with path.open("ab") as file:
            file.write(b"".join(records(generator.randrange(1, 60)))[: generator.choice([None, -9])])

    def edit_in_place():
        """Keeps the size and the time of modification."""
        before, text = path.stat(), path.read_bytes()
        prefix = {
            "ads": b"ClusterId = ",
            "events": b"000 (",
            "accounting": b":%s:" % ROW.split(":")[4].encode(),
        }[kind]
        edited.append(generator.randrange(5000, 9999))
        with path.open("r+b") as file:
            file.seek(text.index(prefix, generator.randrange(len(text) * 9 // 10)) + len(prefix))
            file.write(b"%d" % edited[-1])
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    def edit_and_append():
        edit_in_place()
        append()

    def rotate():
        path.rename(folder / f"log.{next(clock)}")
        rewrite()

    def rewrite():
        path.write_bytes(b"".join(records(500)))

    def corrupt_cache():
        for index in cache.iterdir():
            stored = bytearray(index.read_bytes())
            stored[generator.randrange(len(stored))] ^= 1 << generator.randrange(8)
            index.write_bytes(stored[: generator.choice([None, None, 20])])

    changes = [append, edit_in_place, edit_and_append, rotate, rewrite, corrupt_cache]
    for change in [rewrite, *generator.sample(changes, len(changes)), edit_in_place]:
        change()
        if generator.random() < 0.7:
            settle()
        options = {"threads": generator.randint(1, 3), "strict": generator.random() < 0.1, "columns": [field]}
        check(folder, f"{field} == {edited[-1]} || {field} == {generator.randrange(1000, 3000)}", **options)
        check(folder, since=next(clock) - generator.randrange(3000), **options)
    assert list(cache.iterdir())


def test_an_edit_is_seen_though_the_file_keeps_its_size_and_time(tmp_path):
    # Beyond the head of the file, which is read in any case.
    path = write(tmp_path / "history", (ad(10_000 + n, START, "ann") for n in range(5000)))
    for old, new, appended in [
        (14_000, 77_777, b""),
        (14_100, 88_888, ad(1, START, "ann")),
        (14_200, 99_999, b""),
    ]:
        assert check(path, f"ClusterId == {new}")[0] == []
        before = path.stat()
        with path.open("r+b") as file:
            file.write(path.read_bytes().replace(b"%d" % old, b"%d" % new) + appended)
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
        settle()
        assert len(check(path, f"ClusterId == {new}")[0]) == 1


def test_qacct_periods_count_a_missing_time_as_zero(tmp_path):
    times = [0 if n == 500 else START + n for n in range(1000)]
    path = write(tmp_path / "accounting", (row(n, when, "ann") for n, when in enumerate(times)))
    assert len(check(path, f"(start_time ?: 0) >= {START + 990}", ["job_number"])[0]) == 10
    assert check(path, f"(start_time ?: 0) < {START}", ["job_number"])[0] == [{"job_number": 500}]


def test_notices_of_fields_and_types_stay(tmp_path):
    records = [ad(1000 + n, START, "ann") for n in range(1000)]
    records[600] = b"RareField = 1\n" + records[600]
    path = write(tmp_path / "history", records)
    assert check(path, "ClusterId == 1001", ["RareField"]) == ([{"RareField": None}], [])
    assert "did you mean Owner?" in check(path, "ClusterId == 1001", ["Ownre"])[1][0]
    assert "neither true nor false" in check(path, 'ClusterId == 1001 || Owner == 3 || Owner == "x"')[1][0]
    write(path, [*records[:700], b'ClusterId = "text"\n***\n', *records[700:]])
    assert "neither true nor false" in check(path, "ClusterId == 1001")[1][0]


def test_a_field_that_is_an_expression_is_evaluated(tmp_path):
    records = [ad(1000 + n, START, "ann") for n in range(1000)]
    records[500] = b"ClusterId = 2 + 3\n***\n"
    assert check(write(tmp_path / "history", records), "ClusterId == 5", ["ClusterId"])[0] == [
        {"ClusterId": 5}
    ]


def test_local_times_are_indexed_for_each_zone(tmp_path):
    path = write(tmp_path / "log", (event(n, START + 60 * n, None) for n in range(1, 1000)))
    counts = [len(check(path, since=START + 59_000, tz=zone)[0]) for zone in ("UTC", "America/Chicago")]
    assert counts == [16, 316]


def test_dates_without_years_are_not_indexed(tmp_path, cache):
    path = write(
        tmp_path / "log", [b"000 (001.000.000) 05/28 10:00:00 Job submitted from host: <a>\n...\n"] * 1000
    )
    assert [len(check(path, since="2026", year=year)[0]) for year in (2025, 2026)] == [0, 1000]
    assert not cache.exists()


def test_only_its_user_can_read_it(ads, cache):
    check(ads, "ClusterId == 1500")
    assert [stat.S_IMODE(path.stat().st_mode) for path in (cache, *cache.iterdir())] == [0o700, 0o600]


def test_small_files_pipes_and_full_scans_get_none(ads, cache, tmp_path, monkeypatch):
    check(ads, "ClusterId == 1500", chunk_bytes=256 << 10)
    check(ads.read_bytes(), "ClusterId == 1500")
    check(ads, "Other == 1")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FASTLOG_CACHE", "off")
    outcome(ads, "ClusterId == 1500")
    assert list(tmp_path.iterdir()) == [ads]


def test_its_usual_place(ads, tmp_path, monkeypatch):
    monkeypatch.delenv("FASTLOG_CACHE")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "caches"))
    check(ads, "ClusterId == 1500")
    assert len(list((tmp_path / "caches/fastlog").iterdir())) == 1


def test_a_cache_that_cannot_be_written_or_lies_among_the_input(ads, cache, tmp_path):
    cache.write_text("in the way")
    assert len(check(ads, "ClusterId == 1500")[0]) == 1
    cache.unlink()
    assert check(tmp_path, "ClusterId == 1500")[1] == []


@pytest.fixture
def large(tmp_path):
    """Large enough for the command, whose chunks have their usual size."""
    padding = b'Env = "%s"\n' % (b"x" * 3000)
    records = [padding + ad(1000 + n, START + n, OWNERS[n // 1500]) for n in range(4000)]
    records[100] = b"torn (\n" + records[100]
    return write(tmp_path / "history", records)


def test_runs_at_once_agree(large):
    listing = ["history", "-file", large, "-af", "ClusterId"]
    commands = [[*listing, selector] for selector in ("1100.0", "4000.0", "1100", "2000", "cyd")]
    commands += [["query", large, "--where", "ClusterId == 2000", "--select", "Owner"]]

    def printed(command, **environment):
        done = run(*command, env={**os.environ, **environment})
        return done.returncode, done.stdout, done.stderr

    expected = [printed(command, FASTLOG_CACHE="off") for command in commands]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(printed, [*sorted(commands * 2, key=commands.index), *commands])) == [
            *(answer for answer in expected for _ in range(2)),
            *expected,
        ]


def test_the_oldest_indexes_make_room(large, cache):
    cache.mkdir()
    for age, name in enumerate([".fastlog-index-young", ".fastlog-index-old", "not-ours"]):
        with (cache / name).open("wb") as file:
            file.truncate(200 << 20)
        os.utime(cache / name, (START - age, START - age))
    # This search ends early, and its index is saved all the same.
    run("history", "-file", large, "4999.0")
    names = {path.name for path in cache.iterdir()}
    assert len(names) == 3
    assert names > {".fastlog-index-young", "not-ours"}
