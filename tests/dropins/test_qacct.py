"""`fastlog qacct` against the real qacct's output, and where it is right instead."""

import ctypes
import gzip
import json
import os
import pty
import random
import subprocess
import time

import pytest
from support import COMMAND, DATA, cases, check_case, output, run

import fastlog
from fastlog.cli.qacct import selection

FOLDER = DATA / "gridengine"


def row(job=1, host="node1", name="render", task=0, start=1700000010, category="NONE", tail=":0:0"):
    return (
        f"all.q:{host}:staff:wren:{name}:{job}:sge:0:{start}:{start}:{start}:0:0:60:30.0:0:4716"
        + ":0" * 14
        + f":film:art:NONE:1:{task}:30.5:0:0:{category}:0.000000:NONE:2097152.000000{tail}\n"
    )


def qacct(text, *args, **options):
    return output("qacct", "-f", "-", *args, stdin=text.encode(), **options)


def listed(label, report):
    return [line[13:].strip() for line in report.splitlines() if line[:13].strip() == label]


def table(report):
    return [line.split()[:2] for line in report.splitlines()[2:]]


@pytest.mark.parametrize(("folder", "case"), cases("gridengine"))
def test_prints_what_qacct_prints(folder, case):
    check_case(folder, case)


def test_files_may_be_repeated_and_compressed(tmp_path):
    lines = (FOLDER / "synthetic.acct").read_bytes().splitlines(keepends=True)
    (tmp_path / "old.gz").write_bytes(gzip.compress(b"".join(lines[:1000])))
    (tmp_path / "new").write_bytes(b"".join(lines[1000:]))
    report = output("qacct", "-f", "old.gz", "-f", "new", "-o", cwd=tmp_path)
    assert report == (FOLDER / "expected/qacct-owner.txt").read_text()


def test_a_reporting_file_gives_the_accounting_files_totals():
    report = output("qacct", "-f", FOLDER / "real.reporting", "-o", "-P")
    assert report == (FOLDER / "expected/qacct-real-owner-project.txt").read_text()


def test_the_cell_gives_the_file_and_how_hosts_compare(tmp_path):
    common = tmp_path / "hpc/common"
    common.mkdir(parents=True)
    (common / "accounting").write_text(row(host="node1.example.org") + row(host="NODE1") + row(host="node10"))
    env = os.environ | {"SGE_ROOT": str(tmp_path), "SGE_CELL": "hpc"}
    assert table(output("qacct", "-h", "node1", env=env)) == [["node1", "60"]]
    (common / "bootstrap").write_text("ignore_fqdn    true\n")
    assert table(output("qacct", "-h", "node1", env=env)) == [["node1", "120"]]
    assert table(output("qacct", "-h", env=env)) == [["node1.example.org", "120"], ["node10", "60"]]


def test_many_groups_are_summed_across_pieces_and_sorted():
    hosts = [f"a-name-longer-than-any-sort-prefix-{n}" for n in range(3000)]
    rows = [row(host=host) for host in hosts] + [row(host=host.upper()) for host in hosts]
    assert table(qacct("".join(rows), "-h")) == [[host, "120"] for host in sorted(hosts)]


def test_numbers_sort_by_size_and_accounts_come_latest_first():
    groups = [(100000, "b"), (9, "b"), (10, "b"), (9, "c"), (9, "a"), (9, "b")]
    text = "".join(row().replace(":NONE:1:", f":NONE:{n}:").replace(":sge:", f":{a}:") for n, a in groups)
    expected = [["9", "a"], ["9", "c"], ["9", "b"], ["10", "b"], ["100000", "b"]]
    assert table(qacct(text, "-slots", "-A")) == expected


def test_every_dialect_prints_alike_and_has_the_same_times():
    times = dict.fromkeys(["submission_time", "start_time", "end_time"], 1700000010_500000)
    names = {"qname": "all.q", "hostname": "node1", "group": "staff", "owner": "wren", "job_name": "render"}
    usage = {
        "rusage": {"ru_wallclock": 60, "ru_utime": 30.0, "ru_maxrss": 4716},
        "eusage": {"cpu": 30.5, "maxvmem": 2097152.0},
    }
    rest = {"job_number": 1, "account": "sge", "project": "film", "department": "art", "slots": 1}
    arguments = ["-j", "-b", "202311142213.30", "-e", "202311142213.30"]
    expected = qacct(row(), *arguments)
    assert listed("start_time", expected) == ["Tue Nov 14 22:13:30 2023"]
    for text in [
        row(tail=""),
        row(start=1700000010_500, tail=":0:0:NONE:NONE:0:0:login1:NONE:qsub x"),
        json.dumps({**times, **names, **rest, "usage": usage}),
    ]:
        assert qacct(text, *arguments) == expected


def test_sizes_are_right_where_qacct_is_wrong():
    report = qacct(row(category="-l tag=a:b"), "-j", "1", "-m")
    assert [listed(label, report) for label in ("ru_maxrss", "maxvmem", "arid", "category")] == [
        ["4.605MB"],
        ["2.000MB"],
        ["undefined"],
        ["-l tag=a:b"],
    ]


def test_every_range_of_a_task_list_counts():
    report = qacct("".join(row(task=task) for task in range(1, 12)), "-j", "1", "-t", "1,4-10:3")
    assert listed("taskid", report) == ["1", "4", "7", "10"]


def test_days_count_back_from_now():
    text = "".join(row(job=days, start=int(time.time()) - days * 86400) for days in (1, 3))
    assert listed("jobnumber", qacct(text, "-j", "-d", "2")) == ["1"]


def test_times_are_local():
    env = os.environ | {"TZ": "SGT-8"}
    report = qacct(row(), "-j", "1", "-b", "202311150613", "-e", "202311150614", env=env)
    assert listed("end_time", report) == ["Wed Nov 15 06:13:30 2023"]


def test_damage_is_reported_with_its_line():
    done = run("qacct", "-f", "ragged.acct", cwd=FOLDER)
    assert done.returncode == 0
    assert b"skipped 2 damaged records" in done.stderr and b"ragged.acct:21" in done.stderr
    assert b"withheld 1 unfinished record" in done.stderr


def test_a_missing_job_is_reported_in_qaccts_words():
    done = run("qacct", "-f", "-", "-j", "7", stdin=row().encode())
    assert (done.returncode, done.stdout, done.stderr) == (1, b"", b"error: job id 7 not found\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-l", "gpu=1"], "qmaster"),
        (["-q", "all.q@@big"], "qmaster"),
        (["-b", "202413010000"], "MMDDhhmm"),
        (["-b"], "needs a value"),
        (["-slots", "many"], "needs a number"),
        (["-j", "1", "-t", "3-"], "task ids"),
        (["-x"], "unknown option"),
        (["accounting"], "with -f"),
        ([], "SGE_ROOT"),
    ],
)
def test_refusals_say_why(arguments, message):
    done = run("qacct", *arguments, env=os.environ | {"SGE_ROOT": ""})
    assert (done.returncode, done.stdout) == (1, b"")
    assert message in done.stderr.decode()


def test_values_are_never_read_as_expressions():
    assert table(qacct(row(), "-o", 'x" || true || "')) == []
    assert listed("jobname", qacct(row(name="a+(b") + row(name="aa(b"), "-j", "a+(b")) == ["a+(b"]


def test_control_bytes_are_escaped_on_a_terminal_only(tmp_path):
    (tmp_path / "accounting").write_text(row(name="a\x1b[2Jb", host="c\x1b[2Jd"))
    arguments = ["qacct", "-f", str(tmp_path / "accounting"), "-j", "-h"]
    assert output(*arguments).count("\x1b") == 3
    screen, terminal = pty.openpty()
    subprocess.run([*COMMAND, *arguments], stdout=terminal, check=True)
    shown = b""
    while b"30.500 " not in shown:
        shown += os.read(screen, 1 << 16)
    os.close(terminal)
    os.close(screen)
    assert b"\x1b" not in shown and shown.count(b"\\u001b") == 3


def test_patterns_match_as_fnmatch_does():
    fnmatch, rng = ctypes.CDLL(None).fnmatch, random.Random(1)
    names = ["".join(rng.choices("ab1[]*.-", k=rng.randint(1, 3))) for _ in range(200)]
    scan = fastlog.scan("".join(row(name=name) for name in names).encode())
    parts = ["a", "b", ".", "*", "?", "]", "\\*", "\\[", "[a-b]", "[!a]", "[]a]", "[a-]", "[[:digit:].]"]
    for _ in range(200):
        pattern = "".join(rng.choices(parts, k=rng.randint(1, 3)))
        found = scan.where("regexp(wanted, job_name)", wanted=selection.regex([pattern])).select("job_name")
        expected = [name for name in names if fnmatch(pattern.encode(), name.encode(), 0) == 0]
        assert [record["job_name"] for record in found] == expected, pattern
