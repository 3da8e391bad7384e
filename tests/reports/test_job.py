"""One job's story agrees with the views, and says what happened."""

import json

import pytest
from simulator import event_log, htcondor
from simulator.generate import simulate
from support import DATA, output, run
from views.builders import T0, ad, event, execute, hold, jobs, row, runs, submit, terminate

import fastlog
from fastlog.reports.story import _condition

POOL = DATA / "pool"


def story(id, *texts):
    return repr(fastlog.job(id, [text.encode() for text in texts], tz="UTC"))


@pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning")
@pytest.mark.parametrize(
    "names", ["logs", "history", "epochs", "queue-midway.ads", "logs history epochs queue-end.ads"]
)
def test_each_job_has_its_rows_of_the_views(names):
    paths = [POOL / name for name in names.split()]
    all_runs = runs(*paths)
    for job in jobs(*paths):
        told = fastlog.job(job["job_id"], paths, tz="UTC")
        (found,) = told.jobs
        assert found == {
            **job,
            "runs": [run for run in all_runs if run["job_id"] == job["job_id"]],
            "hold_list": found["hold_list"],
        }
        assert repr(told).startswith(f"Job {job['job_id']} ") and "None" not in repr(told)


def test_an_accounting_row_is_a_job_of_one_run():
    text = row(job=9, status=1).encode()
    assert fastlog.job(9, text, tz="UTC").jobs == [{**jobs(text)[0], "runs": runs(text), "hold_list": []}]


@pytest.mark.parametrize("seed", range(2))
def test_a_log_gives_every_hold(seed):
    workload = simulate(seed)
    log, held = event_log.write(workload).encode(), [job for job in workload.jobs if job.holds]
    assert held
    for job in held[:8]:
        (found,) = fastlog.job(htcondor.job_id(job), log, tz=workload.zone).jobs
        assert [hold["start_time"] for hold in found["hold_list"]] == [hold.start for hold in job.holds]
        assert [hold["end_time"] for hold in found["hold_list"][:-1]] == [hold.end for hold in job.holds[:-1]]


def test_the_timeline_has_holds_while_idle_and_comes_from_a_pipe():
    log = submit(0) + hold(60, code=1) + event(13, 180) + execute(180) + hold(780, code=12)
    assert (
        output("job", "1.0", "-", "--tz", "UTC", stdin=log.encode())
        == """\
Job 1.0 is on hold

About       queue ap1.example.org   times in UTC

2023-11-14  22:13:20  submitted  and waited 3 min
            22:14:20  held       for 2 min: held by a user (code 1)
                      reason 1
            22:16:20  run 1      on n1
                      held after 10 min
            22:26:20  held       still on hold: output transfer (code 12)
                      reason 12

Time        ran for 10 min   10 min of work lost

Next step
• Check that it writes each output file that it names, and that their folder
  exists. Then:
      condor_release 1.0
"""
    )


def test_advice_on_memory_is_the_summarys(examples):
    told = fastlog.job("4102.11", examples / "jobs.log")
    assert "used 2.1 GB of the 2 GB requested" in repr(told) and "request_memory = 4GB" in repr(told)


def test_a_cluster_has_its_totals_and_the_odd_ones_out():
    ends = {0: 40_000, 3: 30}
    text = story(
        1,
        *(
            ad(
                0,
                100 + (wall := ends.get(proc, 4000)),
                ProcId=proc,
                GlobalJobId=None,
                JobCurrentStartDate=T0 + 100,
                NumJobStarts=1,
                RemoteWallClockTime=wall,
                ExitCode=int(proc in (2, 10)),
            )
            for proc in range(12)
        ),
    )
    words = " ".join(text.split())
    assert words.startswith("1.0 to 1.11: 12 jobs")
    for oddity in (
        "2 jobs failed: exit code 1 1.2 1.10",
        "3 times the median of 1.1 h 1.0",
        "1/3 of the median of 1.1 h 1.3",
    ):
        assert oddity in words


def test_each_job_of_a_reused_id_is_shown():
    lives = [
        submit(day) + execute(day + 1) + terminate(day + 9, code=code) for day, code in ((0, 0), (10**7, 3))
    ]
    text = story("1.0", *lives)
    assert (
        "Job 1.0 succeeded (1 of 2 with this id)" in text and "Job 1.0 failed (2 of 2 with this id)" in text
    )
    (later,) = json.loads(
        output("job", "1", "-", "--since", T0 + 10**6, "--format", "json", stdin="".join(lives).encode())
    )["jobs"]
    assert (later["exit_code"], len(later["runs"])) == (3, 1)


def test_clusters_that_shared_a_number_are_told_apart():
    first = [ad(0, ProcId=proc, GlobalJobId=None) for proc in range(3)]
    second = [ad(10**7, 10**7 + 9, ProcId=proc, GlobalJobId=None, Owner='"kit"') for proc in range(2)]
    assert "Reused id" not in story(1, *first)
    assert "3 jobs  submitted 2023-11-14 22:13  by wren" in (text := story(1, *first, *second))
    assert "2 jobs  submitted 2024-03-09 16:00  by kit" in text


def test_a_long_life_still_fits_a_screen_or_two():
    log = submit(0) + "".join(
        execute(at) + hold(at + 10) + event(13, at + 20) for at in range(100, 30_000, 100)
    )
    text = story(1, log)
    assert len(text.splitlines()) < 80 and "569 more" in text and "run 299" in text


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("41", ["41", "41.0", "41.7", "41.70", "41_7", "41+7", "41[7]"]),
        *(
            (typed, ["41.7", "41_7", "41+7", "41[7]"])
            for typed in ("41.7", "41_7", "41+7", "41[7]", "41[7].pbs1.example.org", "041.007")
        ),
        ("41.0", ["41.0"]),
        *(
            (typed, ["41", "41.0", "41.7", "41.70", "41_7", "41+7", "41[7]"])
            for typed in ("41.server", "41[].server", "41.batch")
        ),
    ],
)
def test_ids_of_every_scheduler(typed, found):
    ids = ["41", "41.0", "41.7", "41.70", "41_7", "41+7", "41[7]"]
    matches = [
        id
        for id in ids
        if fastlog.ClassAd({"job_id": id, "job_number": 41, "is_node": False}).eval(_condition(typed))
    ]
    assert matches == found


def test_no_such_job_and_no_id(examples):
    missing, swapped = (
        run("job", "4101.700", examples / "jobs.log"),
        run("job", examples / "jobs.log", "4101"),
    )
    assert (missing.returncode, missing.stdout, missing.stderr) == (
        1,
        b"",
        b"fastlog: there is no job 4101.700 in these files\n",
    )
    assert swapped.returncode == 2 and b"the id comes before the files" in swapped.stderr
    with pytest.raises(TypeError):
        fastlog.job(4101.10, examples / "jobs.log")


def test_users_text_stays_text():
    told = fastlog.job(
        1,
        ad(
            Cmd='"<script>\x1b[2J"', JobStatus=5, HoldReason='"<img>\x1b[2J"', HoldReasonCode=3, ended=None
        ).encode(),
    )
    assert "\x1b" not in repr(told) and "<img>" in repr(told)
    assert "<script>" not in told._repr_html_() and "&lt;img&gt;" in told._repr_html_()


@pytest.mark.parametrize(
    ("text", "step"),
    [
        (submit(0), "condor_q -better-analyze 1.0"),
        (submit(0) + hold(5, code=13) + event(9, 50), "Then submit it again."),
        (submit(0) + hold(5, code=13) + event(13, 20) + event(9, 50), None),
        (submit(0) + execute(5) + terminate(9, code=127), "what n1 has installed"),
        (submit(0) + execute(5) + terminate(9), None),
        (row(job=1, failed=37, status=137, category="-l h_rt=60"), "time"),
    ],
)
def test_the_next_step_is_given_only_where_it_is_clear(text, step):
    advice = " ".join(story(1, text).partition("Next step")[2].split())
    assert step in advice if step else not advice
