"""Simulated workloads, written down in awkward ways: split, repeated, with gaps, and very long."""

import random

import pytest
from simulator import event_log, htcondor, truth
from simulator.generate import simulate
from support import DATA
from views.builders import T0, cells, event, jobs, row, runs, submit, view, write

import fastlog

TOTALS = "job_id status starts holds wall_time"
seeds = pytest.mark.parametrize("seed", range(12))


def workload(generator, **sizes):
    """The events of the jobs that have ended, in order of time, and the `TOTALS` of each."""
    simulated = simulate(generator.randrange(1000), **{"submissions": 20, "hours": 12, **sizes})
    ended = [job for job in simulated.jobs if job.end and not job.stays_in_queue]
    events = event_log.texts([event for job in ended for event in event_log.job_events(job)], "UTC")
    return events, sorted(
        cells([truth.job_row(job) | {"job_id": htcondor.job_id(job)} for job in ended], TOTALS)
    )


def both_views(*sources, **options):
    return [
        sorted(view(name, *sources, **options), key=lambda row: row["job_id"]) for name in ("jobs", "runs")
    ]


@seeds
def test_threads_and_chunks_change_nothing(seed):
    generator = random.Random(seed)
    events, totals = workload(generator)
    options = {"threads": generator.randint(1, 6), "chunk_bytes": generator.randrange(10, 5000)}
    assert sorted(cells(jobs("".join(events).encode(), **options), TOTALS)) == totals


@seeds
def test_rotation_overlap_and_order_of_files_change_nothing(seed, tmp_path):
    generator = random.Random(seed)
    events, _ = workload(generator)
    cuts = [0, *sorted(generator.sample(range(1, len(events)), 4)), len(events)]
    spans = [*zip(cuts, cuts[1:]), sorted(generator.sample(range(len(events)), 2))]
    generator.shuffle(spans)
    paths = [write(tmp_path / f"log-{n}", *events[start:end]) for n, (start, end) in enumerate(spans)]
    assert both_views(*paths) == both_views("".join(events).encode())


@seeds
def test_repeated_events_change_nothing(seed):
    generator = random.Random(seed)
    events, _ = workload(generator)
    repeated = []
    for at, text in enumerate(events):
        repeated.append(text)
        if generator.random() < 0.15:
            repeated += events[max(0, at - generator.choice([0, 0, 3, 30])) : at + 1]
    assert both_views("".join(repeated).encode()) == both_views("".join(events).encode())


@seeds
def test_one_log_makes_up_for_the_gaps_in_another(seed, tmp_path):
    generator = random.Random(seed)
    events, totals = workload(generator)
    lacking = [None if text.startswith("000") else generator.choice([0, 1, None, None]) for text in events]
    paths = [
        write(tmp_path / f"log-{n}", *(text for text, lacks in zip(events, lacking) if lacks != n))
        for n in range(2)
    ]
    assert sorted(cells(jobs(*paths), TOTALS)) == totals


@seeds
def test_missing_events_lose_no_job_and_invent_nothing(seed):
    generator = random.Random(seed)
    events, totals = workload(generator)
    kept = [text for text in events if generator.random() < 0.7]
    text = "".join(kept).encode()
    found = jobs(text)
    assert sorted(job["job_id"] for job in found) == sorted(
        {f"{int(text[5:8])}.{int(text[9:12])}" for text in kept if text[:3] not in ("021", "035")}
    )
    assert jobs(text, threads=4, chunk_bytes=generator.randrange(10, 900)) == found
    right, each_run = {job: rest for job, *rest in totals}, runs(text)
    for job in found:
        status, starts, holds, _ = right[job["job_id"]]
        assert job["end_time"] is None or job["status"] == status
        assert job["starts"] <= starts and job["holds"] <= holds
        walls = [run["wall_time"] or 0 for run in each_run if run["job_id"] == job["job_id"]]
        assert (job["wall_time"] or 0) == sum(walls)


@pytest.mark.parametrize("seed", range(2))
def test_jobs_with_very_many_runs(seed, tmp_path):
    generator = random.Random(seed)
    events, totals = workload(generator, submissions=2, most_runs=1500, hours=2000)
    whole, cut = write(tmp_path / "whole", *events), generator.randrange(len(events))
    halves = [write(tmp_path / "first", *events[:cut]), write(tmp_path / "second", *events[cut:])]
    expected = jobs(whole)
    assert sorted(cells(expected, TOTALS)) == totals
    for paths in (halves, [whole, *halves], [*halves, whole], [whole, write(tmp_path / "copy", *events)]):
        assert jobs(*paths) == expected


@seeds
def test_accounting_keeps_every_second_of_usage(seed):
    generator = random.Random(seed)
    rows, totals = [], []
    for number in range(3000):
        job, submitted, attempts = number % 1000 + 1, number * 1000, generator.choice([1, 1, 1, 2, 3])
        cpu, first = 0, submitted
        for left in reversed(range(attempts)):
            times, tasks = (submitted, submitted + 5, submitted + 50), generator.choice([0, 0, 2])
            end = submitted + 50 + generator.randrange(20_000)
            rows.append((end + 20_000 * (attempts - left), row(*times, job=job, failed=25 if left else 0)))
            rows += [
                (rows[-1][0] + generator.randrange(-9000, 9000), row(*times, job=job, task=f"{task}.n1"))
                for task in range(tasks)
            ]
            cpu, submitted = cpu + 1 + tasks, submitted + 60
        totals.append((T0 + first, str(job), attempts, 45 * attempts, cpu))
    text = "".join(text for _, text in sorted(rows)).encode()
    found = jobs(text, threads=1)
    assert sorted(cells(found, "submit_time job_id starts wall_time cpu_time")) == totals
    assert jobs(text, threads=3, chunk_bytes=generator.randrange(1000, 90_000)) == found


def test_many_workers_give_the_same_rows_in_the_same_order(tmp_path):
    events, totals = workload(random.Random(0), submissions=1000)
    paths = [write(tmp_path / "first", *events[:20_000]), write(tmp_path / "second", *events[15_000:])]
    expected = jobs(*paths, threads=1)
    assert sorted(cells(expected, TOTALS)) == totals
    assert jobs(*paths, threads=8) == jobs(*paths, threads=64, chunk_bytes=5000) == expected


@pytest.mark.parametrize("name", ["jobs", "runs"])
def test_records_read_in_blocks_give_what_they_give_one_by_one(name):
    for path in [*(DATA / "htcondor/logs").glob("*.log"), *(DATA / "gridengine").glob("*.acct")]:
        columns = [*next(iter(view(name, path)), ["job_id"]), "account", "RequestMemory"]
        # Only records that are read one by one are told their file.
        one_by_one = view(name, path, columns=[*columns, "source_file"])
        expected = [{column: row[column] for column in columns} for row in one_by_one]
        assert view(name, path, columns=columns) == expected, path


def test_costly_expressions_in_events_are_evaluated_or_refused_with_their_place():
    def log(doublings):
        lines = "".join(f"\nText{n + 1} = strcat(Text{n}, Text{n})" for n in range(doublings))
        information = f'Job ad\nText0 = "{"w" * 4096}"{lines}\nOwner = substr(Text{doublings}, 0, 2)'
        return "".join(submit(job, job) + event(28, job, information, job) for job in range(1, 41)).encode()

    assert cells(jobs(log(7)), "job_id owner") == [(f"{job}.0", "ww") for job in range(1, 41)]
    with pytest.raises(fastlog.LimitError, match=r":3\b"):
        jobs(log(30), strict=True)
