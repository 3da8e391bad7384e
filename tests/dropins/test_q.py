import gzip
import os
import random
import sys

import pytest
from support import DATA, cases, check_case, output, run

import fastlog

DUMPS = DATA / "htcondor" / "dumps"
QUEUE, SLOTS = DUMPS / "queue.ads", DUMPS / "slots.ads"
LOG = DATA / "htcondor" / "logs" / "lifecycle.log"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs scripts and terminals")


def job(cluster, proc=0, **attributes):
    usual = {"Owner": '"ann"', "JobStatus": 1, "JobUniverse": 5, "QDate": 0, "ServerTime": 60, "JobPrio": 0}
    return {"ClusterId": cluster, "ProcId": proc, "RemoteUserCpu": 0.0, **usual, **attributes}


def slot(number, **attributes):
    return {"Name": f'"slot{number}@m"', "Machine": '"m"', "Requirements": "true", **attributes}


def long_form(ads):
    return "".join("".join(f"{name} = {value}\n" for name, value in ad.items()) + "\n" for ad in ads).encode()


def listing(jobs, *args):
    return output("q", "-jobads", "-", *args, stdin=long_form(jobs))


def table(jobs, *args):
    return [line.split() for line in listing(jobs, *args).splitlines()[4:] if line[:5] not in ("", "Total")]


@pytest.fixture
def analysis(tmp_path):
    def analyze(jobs, slots, *args):
        (tmp_path / "slots").write_bytes(long_form(slots))
        return listing(jobs, "-slotads", tmp_path / "slots", *args)

    return analyze


@pytest.mark.parametrize(("folder", "case"), cases("htcondor", "q"))
def test_prints_what_condor_q_prints(folder, case):
    check_case(folder, case)


def test_jobs_are_in_id_order_however_the_file_is_cut_up():
    jobs = [job(cluster, proc, Padding=f'"{"x" * 900}"') for cluster in range(1, 40) for proc in range(30)]
    ids = [f"{ad['ClusterId']}.{ad['ProcId']}" for ad in jobs]
    random.Random(1).shuffle(jobs)
    assert [row[0] for row in table(jobs, "-nobatch")] == ids


def test_a_compressed_dump_gives_the_plain_one_s_listing():
    expected = output("q", "-jobads", "-", stdin=QUEUE.read_bytes())
    assert "nightly-fit" in expected
    assert output("q", "-jobads", "-", stdin=gzip.compress(QUEUE.read_bytes())) == expected


def test_two_ads_with_one_id_are_both_listed():
    assert listing([job(1), job(1, Owner='"bo"')], "-af", "Owner") == "ann\nbo\n"


def test_a_large_size_keeps_its_digits():
    assert table([job(1, MemoryUsage=12345)], "-nobatch")[0][-1] == "12345.0"


def test_done_counts_each_cluster_of_a_batch_on_its_own():
    named = {"JobBatchName": '"fit"'}
    jobs = [
        job(1, TotalSubmitProcs=1, **named),
        job(2, 3, TotalSubmitProcs=9, JobMaterializeNextProcId=4, **named),
    ]
    assert table(jobs) == [["ann", "fit", "1/1", "00:00", "3", "_", "2", "10", "1.0", "...", "2.3"]]


def test_nested_dags_are_indented_and_belong_to_the_outer_batch():
    jobs = [
        job(1, JobUniverse=7, DAG_NodesTotal=2),
        job(2),
        job(3, JobUniverse=7, DAG_NodesTotal=1, DAGManJobId=1, DAGNodeName='"inner"'),
        job(4, DAGManJobId=3, DAGNodeName='"leaf"'),
    ]
    lines = listing(jobs, "-dag", "-nobatch").splitlines()[4:8]
    assert [line[:18].rstrip() for line in lines] == [
        "   1.0   ann",
        "   3.0    |-inner",
        "   4.0     |-leaf",
        "   2.0   ann",
    ]
    assert [row[-1] for row in table(jobs)] == ["4.0", "2.0"]
    assert listing(jobs, "-dag", "-af", "ClusterId", "ProcId", "Owner").splitlines()[1] == "3 0 ann"


def test_a_dag_claims_a_cluster_from_its_first_node_on():
    size, node = {"TotalSubmitProcs": 7}, {"DAGManJobId": 1, "DAGNodeName": '"n"'}
    jobs = [job(1, JobUniverse=7), job(2, **size), job(2, 1, **node), job(2, 2), job(3), job(3, 1, **node)]
    assert [row[1:3] + row[5:] for row in table(jobs)] == [
        ["DAG:", "1", "_", "_", "2", "_", "2.1-2"],
        ["ID:", "2", "4", "_", "1", "7", "2.0"],
        ["ID:", "3", "_", "_", "2", "_", "3.0-1"],
    ]
    assert [row[0] for row in table(jobs, "-dag", "-nobatch")] == ["1.0", "2.1", "2.0", "2.2", "3.0", "3.1"]


def test_dags_that_name_each_other_are_still_listed():
    jobs = [job(1, DAGManJobId=2), job(2, DAGManJobId=1), job(3, DAGManJobId=3)]
    assert [row[0] for row in table(jobs, "-dag", "-nobatch")] == ["1.0", "2.0", "3.0"]


def test_a_narrow_screen_cuts_lines():
    lines = output("q", "-jobads", QUEUE, "-nobatch", "-wide:70").splitlines()
    assert lines[4] == "  43.0   carol           1/1  23:10   0+00:00:00 H  0    0.0 work.sh "


@pytest.mark.parametrize("args", [[], ["-nobatch", "-wide:100000"]])
def test_a_very_long_owner_is_printed_whole(args):
    owner = "o" * 70_000
    assert owner in table([job(1, Owner=f'"{owner}"')], *args)[0]


def test_undefined_widens_a_column_only_from_its_own_row_on():
    assert listing([job(1, A=1, B=1), job(2, B=123)], "-af:h", "A", "B") == "A B  \n1 1  \nundefined 123\n"


def test_hold_codes_select():
    assert output("q", "-jobads", QUEUE, "-hold:13/2,3", "-af", "ClusterId") == "43\n50\n"


def test_limit_applies_to_a_log_and_is_said_not_to_apply_to_a_dump():
    assert output("q", "-userlog", LOG, "36", "37", "-limit", "3", "-af:j", "Owner").split()[::2] == [
        "36.0",
        "36.1",
        "37.0",
    ]
    assert b"-limit does not apply" in run("q", "-jobads", QUEUE, "-limit", "1").stderr


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["-jobads", "missing"], "No such file"),
        (["-jobads", LOG], "not a file of ClassAds"),
        (["-jobads"], "needs a file"),
        (["-jobads", QUEUE, "-constraint", "a b"], "^"),
        (["-jobads", QUEUE, "-userlog", LOG], "only one"),
        (["-jobads", QUEUE, "-run", "-hold"], "choose one"),
        (["-jobads", QUEUE, "-xml", "-json"], "choose one"),
        (["-jobads", QUEUE, "-limit", "0"], "above 0"),
        (["-jobads", QUEUE, "-hold:x"], "not a hold CODE"),
        (["-jobads", QUEUE, "-goodput"], "not supported"),
        (["-jobads", QUEUE, "-bogus"], "unknown option"),
        (["-jobads", QUEUE, "-slotads", SLOTS, "-analyze:priority"], "only summary and reverse"),
        (["-jobads", "-", "-slotads", "-", "-analyze"], "only one"),
    ],
)
def test_mistakes_are_named(args, message):
    done = run("q", *args)
    assert (done.returncode, done.stdout) == (1, b"")
    assert message in done.stderr.decode()


@posix_only
@pytest.mark.parametrize(
    "args", [["-nobatch"], [], ["-af", "Owner"], ["-slotads", SLOTS, "-analyze:summary"]]
)
def test_control_bytes_are_escaped_on_a_terminal_only(tmp_path, args):
    import pty
    import subprocess

    from support import COMMAND

    (tmp_path / "jobs").write_bytes(long_form([job(1, Owner='"a\x1b[2J"')]))
    args = ["q", "-jobads", tmp_path / "jobs", *args]
    assert "a\x1b[2J" in output(*args)
    reader, writer = pty.openpty()
    subprocess.run([*COMMAND, *map(str, args)], stdout=writer, check=True)
    shown = b""
    while b"[2J" not in shown:
        shown += os.read(reader, 4096)
    os.close(reader)
    os.close(writer)
    assert b"\x1b" not in shown


@posix_only
def test_a_live_pool_is_read_through_its_own_tools(tmp_path):
    for tool, dump in ("condor_q", QUEUE), ("condor_status", SLOTS):
        script = f"#!/bin/sh\nprintf '%s\\n' \"$@\" > '{tmp_path / tool}.args'\n/bin/cat '{dump}'\n"
        (tmp_path / tool).write_text(script)
        (tmp_path / tool).chmod(0o755)
    args = "-better-analyze", "75.0"
    live = output("q", "-name", "ap1", "-pool", "cm", *args, env={**os.environ, "PATH": str(tmp_path)})
    from_files = output("q", "-jobads", QUEUE, "-slotads", SLOTS, *args)
    assert live == from_files.replace(f"Jobads: {QUEUE}", "Schedd: ap1")
    assert (tmp_path / "condor_q.args").read_text().splitlines() == [
        *("-long", "-pool", "cm", "-name", "ap1", "-allusers"),
        *("-constraint", "ClusterId == 75 && ProcId == 0"),
    ]
    assert (tmp_path / "condor_status.args").read_text().splitlines()[:3] == ["-long", "-pool", "cm"]


def test_with_no_condor_q_the_file_options_are_named(tmp_path):
    done = run("q", env={**os.environ, "PATH": str(tmp_path)})
    assert done.returncode == 1
    assert b"not installed" in done.stderr and b"-jobads" in done.stderr


def test_each_job_is_analysed_as_if_alone():
    def pages(*selectors):
        return output("q", "-jobads", QUEUE, "-slotads", SLOTS, "-better-analyze", *selectors).split("\n", 3)[
            3
        ]

    assert pages("79", "80.0") == "".join(map(pages, ["79.0", "79.1", "79.2", "79.3", "80.0"]))


@pytest.mark.parametrize(("args", "what"), [(["9999"], b"no jobs"), (["-machine", "nope"], b"no slots")])
def test_an_analysis_of_nothing_says_so(args, what):
    done = run("q", "-jobads", QUEUE, "-slotads", SLOTS, "-analyze", *args)
    assert done.returncode == 0 and what + b" were selected" in done.stderr


def test_a_number_counts_as_a_condition(analysis):
    text = analysis(
        [job(1, Requirements="TARGET.GPUs")], [slot(1, GPUs=2), slot(2, GPUs=0)], "-better-analyze"
    )
    assert "[0]           1  TARGET.GPUs\n" in text


def test_a_target_s_attribute_is_shown_from_the_target(analysis):
    text = analysis([job(1, Requirements="TARGET.Site > 1", Site=1)], [slot(1, Site=2)], "-better-analyze")
    assert "TARGET.Site = 2\n" in text


def test_draining_is_counted_for_every_job(analysis):
    limits = {"Requirements": "WithinResourceLimits", "WithinResourceLimits": "TARGET.RequestCpus <= MY.Cpus"}
    parent = slot(1, PartitionableSlot="true", Cpus=1, TotalSlotCpus=8, **limits)
    jobs = [job(cpus, RequestCpus=cpus, Requirements="true") for cpus in (1, 4, 16)]
    text = analysis(jobs, [parent], "-better-analyze:reverse")
    assert "    1 match the requirements of this slot.\n" in text
    assert "    2 would match the requirements of this slot when drained.\n" in text


def test_a_slot_s_conditions_are_counted_over_all_kinds_of_job(analysis):
    jobs = [job(n, A=n % 2, B=n % 3, Requirements="true") for n in range(1, 13)]
    picky = slot(1, Requirements="TARGET.A > 0 && Other", Other="TARGET.B > 0")
    assert "[0]           6  TARGET.A > 0\n[1]           8  Other\n[2]           4  [0] && [1]\n" in analysis(
        jobs, [picky], "-better-analyze:reverse"
    )


def test_a_job_with_no_autocluster_is_summarized_by_its_own_state(analysis):
    jobs = [job(1, JobStatus=2, Requirements="true"), job(2, Requirements="true")]
    lines = analysis(jobs, [slot(1)], "-analyze:summary").splitlines()[-2:]
    assert [line.split()[3] for line in lines] == ["1/0", "0"]


def test_a_very_long_list_of_alternatives_is_analysed(analysis):
    wanted = " || ".join(f"TARGET.Id == {number}" for number in range(3000))
    text = analysis([job(1, Requirements=wanted)], [slot(1, Id=2999), slot(2, Id=-1)], "-better-analyze")
    assert "      1 slots match and are willing to run your job\n" in text


CONDITIONS = [
    "TARGET.A > 1", "B == TARGET.B", "C", "!TARGET.C", "Derived >= 2", "TARGET.Derived < 3", "Missing",
    "TARGET.A + A > 3", "OnlyOne =?= 1", 'eval(strcat("TARGET.", "Hidden")) > 0', "Cycle", '"text"', "Part",
]  # fmt: skip
DERIVED = [
    "2",
    "A + 1",
    "TARGET.A",
    "ifThenElse(OnlyOne =!= undefined, OnlyOne, 3)",
    "B > 1 ? TARGET.Deep : 0",
]


@pytest.mark.parametrize("seed", range(8))
def test_shared_work_gives_the_answers_of_matching_every_pair(analysis, seed):
    choose = random.Random(seed)
    conditions = [condition for condition in CONDITIONS if seed % 2 or "eval" not in condition]

    def condition(depth):
        if depth == 0:
            return choose.choice(conditions)
        return f"({condition(depth - 1)} {choose.choice(['&&', '||', '||'])} {condition(depth - 1)})"

    def attributes():
        numbers = {name: choose.randrange(4) for name in ("A", "B", "C", "Deep", "Hidden")}
        rare = {"OnlyOne": 1} if choose.random() < 0.3 else {}
        derived = {"Derived": choose.choice(DERIVED), "Cycle": "Cycle", "Part": "TARGET.B > 0 && A > 0"}
        return {**numbers, **rare, **derived, "Requirements": choose.choice(requirements)}

    requirements = [condition(depth) for depth in (0, 1, 1, 2, 2, 3)] + ["Part && Derived > 0"]
    jobs = [job(number, **attributes()) for number in range(1, 61)]
    slots = [slot(number, **attributes()) for number in range(40)]
    job_ads, slot_ads = ([*fastlog.scan(long_form(ads)).ads()] for ads in (jobs, slots))
    matches = [[one.matches(other) for other in slot_ads] for one in job_ads]
    assert any(map(any, matches))

    by_job = analysis(jobs, slots, "-analyze:summary").splitlines()[-len(jobs) :]
    assert [int(line.split()[-2]) for line in by_job] == [sum(row) for row in matches]
    by_slot = analysis(jobs, slots, "-analyze:reverse").splitlines()[-len(slots) :]
    assert [line.split()[-1] for line in by_slot] == [
        f"{100 * sum(column) / len(jobs):.2f}" for column in zip(*matches)
    ]
