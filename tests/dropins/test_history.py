"""`fastlog history`: the real tool's answers, and the places where it departs from them."""

import gzip
import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest
from support import COMMAND, DATA, cases, check_case, json_lines, output, run

POOL = DATA / "htcondor"
HISTORY = POOL / "history" / "history"
IDS = ["-af:j", "Owner"]


def history(*args, **options):
    return output("history", *args, cwd=POOL, **options)


def ad(cluster, proc=0, **attributes):
    attributes = {"ClusterId": cluster, "ProcId": proc, "Owner": '"ann"', **attributes}
    lines = "".join(f"{name} = {value}\n" for name, value in attributes.items())
    return f"{lines}*** ClusterId = {cluster} ProcId = {proc}\n"


def on(ads, *args):
    return history("-file", "-", *args, stdin="".join(ads).encode())


def clusters(ads, *args):
    return [int(cluster) for cluster in on(ads, *args, "-af", "ClusterId").split()]


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """Enough ads for many pieces, each with a name of its own and names in another order."""
    path = tmp_path_factory.mktemp("many") / "history"
    path.write_text("".join(ad(n, **{f"Only{n}": n, "aZ"[n % 2]: f'"{"x" * 300}"'}) for n in range(1, 10001)))
    return path


@pytest.mark.parametrize(("folder", "case"), cases("htcondor", "history"))
def test_prints_what_condor_history_prints(folder, case):
    check_case(folder, case)


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ([], range(10000, 0, -1)),
        (["-forwards"], range(1, 10001)),
        (["-limit", "3000"], range(10000, 7000, -1)),
        (["-since", "4321"], range(10000, 4321, -1)),
        (["-scanlimit", "5000", "-constraint", "ClusterId % 2"], range(9999, 5000, -2)),
        (["-forwards", "-scanlimit", "5000", "-constraint", "ClusterId > 4000"], range(4001, 5001)),
    ],
)
def test_order_and_limits_hold_across_pieces_pipes_and_compression(many, args, expected):
    args, expected = [*args, "-af", "ClusterId"], "".join(f"{n}\n" for n in expected)
    assert history("-file", many, *args) == expected
    assert history("-file", "-", *args, stdin=gzip.compress(many.read_bytes(), 1)) == expected


def test_names_are_sorted_however_many_there_are(many):
    ads = json_lines(history("-file", many, "-jsonl", "-forwards"))
    assert len(ads) == 10000
    for n, fields in enumerate(ads, 1):
        assert list(fields) == sorted(
            ["ClusterId", "ProcId", "Owner", f"Only{n}", "aZ"[n % 2]], key=str.lower
        )


def test_search_takes_compressed_rotations_once(tmp_path):
    (tmp_path / "h").write_text(ad(3))
    (tmp_path / "h.20270102T000000").write_text(ad(2))
    (tmp_path / "h.20270102T000000.gz").write_bytes(b"\x1f\x8b")
    (tmp_path / "h.20270101T000000.gz").write_bytes(gzip.compress(ad(1).encode()))
    (tmp_path / "h.bak").write_text(ad(9))
    assert history("-search", tmp_path / "h", "-af", "ClusterId") == "3\n2\n1\n"


def test_a_search_that_finds_nothing_says_so(tmp_path):
    done = run("history", "-search", tmp_path / "none", "-json")
    assert (done.returncode, done.stdout) == (0, b"[\n]\n") and b"no history" in done.stderr


def test_a_file_or_a_folder_in_the_wrong_place_is_pointed_out():
    assert b"is taken as an owner" in run("history", "-file", HISTORY, HISTORY).stderr
    assert b"name the file in it" in run("history", "-search", HISTORY.parent).stderr
    assert not run("history", "-file", HISTORY, "bob").stderr


def test_selectors_of_any_kind_add_up():
    ads = [ad(1, DAGManJobId=7), ad(2, JobBatchId='"7.0"'), ad(3, JobBatchName='"a b"'), ad(4), ad(5)]
    assert clusters(ads, "-dagid", "7", "-batchid", "7.0", "-batchname", "a b", "5") == [5, 3, 2, 1]


def test_an_owner_is_a_name_and_never_an_expression():
    ads = [ad(1), ad(2, Owner='"3com"'), ad(3, Owner=r'"x\" || \"1"')]
    assert clusters(ads, 'nobody" || true || "') == []
    assert clusters(ads, "3com") == [2]
    assert clusters(ads, 'x" || "1') == [3]


def test_every_record_of_a_job_is_found_whatever_the_dates():
    ads = [ad(5, 0, QDate=500), ad(4, CompletionDate=10), ad(5, 1, QDate=500), ad(5, 1, QDate=500)]
    assert clusters(ads, "5") == [5, 5, 5]
    assert clusters(ads, "5.1") == [5, 5]


def test_completedsince_passes_removed_jobs_and_works_forwards():
    ads = [ad(n, CompletionDate=date) for n, date in enumerate([10, 20, 30, 0, 40], 1)]
    assert clusters(ads, "-completedsince", "20") == [5, 4, 3]
    assert clusters(ads, "-completedsince", "20", "-forwards") == [3, 4, 5]


def test_an_asked_for_type_of_record_holds_forwards_too():
    args = ["-transfer-history:o", "-search", "epochs/epoch_history", "-jsonl"]
    backwards = history(*args).splitlines()
    assert len(backwards) == 4 and history(*args, "-forwards").splitlines() == backwards[::-1]


def test_damage_is_reported_outside_the_json():
    done = run("history", "-file", POOL / "derived/malformed_ad", "-json")
    assert len(json.loads(done.stdout)) == 2 and b"damaged" in done.stderr and done.returncode == 0


def test_a_value_that_cannot_be_evaluated_is_left_empty_with_a_notice():
    done = run("history", "-file", "-", "-af", "eval(s)", "1", stdin=ad(1, s='"eval(s)"').encode())
    assert done.stdout == b" 1\n" and b"could not be evaluated" in done.stderr


@pytest.mark.parametrize(
    ("format", "value"),
    [
        *[(format, 5_000_000_000) for format in ("%d", "%x", "%+15d", "%015d", "%-15d|", "%#X", "%.12d")],
        *[(format, -12.5) for format in ("%08.2f", "%.0f", "%#.0f", "%E", "%g", "%#g", "% .3g", "%.1g")],
        *[(format, 0.00001234) for format in ("%g", "%G", "%10.2e", "%+f")],
        ("%c", 65),
        ("100%% %5.2s", "abc"),
    ],
)
def test_format_agrees_with_c(format, value):
    assert on([ad(1, X=json.dumps(value))], "-format", format, "X") == format % value


def test_format_decodes_escapes():
    assert on([ad(1)], "-format", r"\101\x42\t%d\n", "ClusterId") == "AB\t1\n"


def test_where_in_a_print_format_selects():
    search = ["-search", HISTORY]
    selected = history(*search, "-pr", "formats/bare.cpf", "-constraint", "ExitCode > 0")
    assert len(selected.splitlines()) > 1 and history(*search, "-pr", "formats/where.cpf") == selected


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        ("JobUniverse PRINTAS JOB_UNIVERSE", "Vanilla"),
        ("JobStatus PRINTAS JOB_STATUS_RAW", "Complet"),
        ("RequestMemory PRINTAS READABLE_MB", "512.0 MB"),
        ("ImageSize PRINTAS READABLE_KB", "7.3 MB"),
        ("BytesRecvd PRINTAS READABLE_BYTES", "848.0 B "),
        ("RemoteWallClockTime PRINTAS RUNTIME", "  0+00:00:03"),
        ("Cmd PRINTAS BATCH_NAME", "étude «1»"),
        ("Mixed PRINTAS MEMBER_COUNT", "7"),
        ("Mixed PRINTAS STRINGS_FROM_LIST", "two"),
        ('split("b,a,b") PRINTAS UNIQUE', "a, b"),
        ("CondorPlatform PRINTAS CONDOR_PLATFORM", "x86_64_Debian_13"),
        ("Nope PRINTAS DATE WIDTH 6 OR ??", "[????]"),
        ("Nope PRINTF %d OR _", "_"),
        ("Owner WIDTH 3", "car"),
        ("Owner WIDTH 3 FIT", "carol"),
        ('strcat(Owner, " AS OR ") \\\n WIDTH -14', "carol AS OR   "),
    ],
)
def test_columns_of_a_print_format(column, expected):
    text = f"SELECT\n# a comment\n{column} AS X\n".encode()
    assert history("-search", HISTORY, "72.1", "-pr", "-", stdin=text).splitlines()[1] == expected


@pytest.mark.parametrize(
    ("select", "column", "expected"),
    [
        ("", r'Owner AS "a\tb"', "a\tb\nann\n"),
        ("", r"Owner AS a\tb", "a\\tb\nann \n"),
        ("", r'Owner AS "a\qb"', "a\\qb\nann \n"),
        ("", r"""Owner AS '"x"'""", '"x"\nann\n'),
        (r"RECORDSUFFIX \q\n", "Owner", "Owner\\q\nann  \\q\n"),
        ("LABEL", r"Owner AS a\tb%%", "a\tb% = ann\n"),
        ("", '"a b" AS X', "X\na b\n"),
        ("", '"WHERE"', '"WHERE"\nWHERE  \n'),
    ],
)
def test_quotes_and_escapes_in_a_print_format(tmp_path, select, column, expected):
    (tmp_path / "format").write_text(f"SELECT {select}\n{column}\n")
    assert on([ad(1)], "-pr", tmp_path / "format") == expected


def test_the_narrow_table_shows_removed_jobs():
    assert history("-file", HISTORY, "-wide:80", "-limit", "1").splitlines() == [
        " ID      OWNER            SUBMITTED     RUN_TIME ST   COMPLETED CMD            ",
        "  79.2   bob             1/1  23:10   0+00:00:12 X      ???     /opt/apps/work.",
    ]


def event(code, time, text, cluster=1):
    return f"{code:03} ({cluster:03}.000.000) 2027-01-01 10:{time} {text}\n...\n"


def test_userlog_counts_every_run_and_invents_no_owner(tmp_path):
    submit, execute = "Job submitted from host: <a>", "Job executing on host: <b>"
    (tmp_path / "log").write_text(
        event(0, "00:00", submit, cluster=2)
        + event(0, "00:00", submit)
        + event(1, "01:00", execute)
        + event(12, "01:30", "Job was held.\n\tToo big\n\tCode 34 Subcode 0")
        + event(13, "02:00", "Job was released.")
        + event(1, "03:00", execute)
        + event(5, "03:10", "Job terminated.\n\t(1) Normal termination (return value 3)")
    )
    columns = ["-af:j", "Owner", "JobStatus", "ExitCode", "NumJobStarts", "RemoteWallClockTime"]
    first, second = "1.0 undefined 4 3 2 40.0\n", "2.0 undefined 1 undefined 0 0.0\n"
    assert history("-userlog", tmp_path / "log", *columns) == first + second
    assert history("-userlog", tmp_path / "log", "-limit", "1", *columns) == first


def test_userlog_keeps_the_latest_event_of_each_kind_for_many_jobs(tmp_path):
    ids = range(3000, 0, -1)
    steps = [
        (0, "Job submitted from host: <a{n}>"),
        (12, "Job was held.\n\tFirst\n\tCode 34 Subcode 0"),
        (1, "Job executing on host: <b>"),
        (6, "Image size of job updated: {n}"),
        (12, "Job was held.\n\tTrès grand {n}\n\tCode 1 Subcode 0"),
    ]
    log = "".join(event(code, "00:00", text.format(n=n), cluster=n) for code, text in steps for n in ids)
    (tmp_path / "log").write_bytes(log.encode())
    columns = ["SubmitHost", "RemoteHost", "ImageSize", "HoldReason", "HoldReasonCode", "NumSystemHolds"]
    assert history("-userlog", tmp_path / "log", "-af", *columns).splitlines() == [
        f"<a{n}> <b> {n} Très grand {n} 1 1" for n in reversed(ids)
    ]


def test_userlog_takes_the_owner_from_information_events():
    assert history("-userlog", "logs/adinfo.log", "71.0", "-af", "Owner", "Project") == "alice Météo 天気\n"


@pytest.mark.parametrize("direction", ["-backwards", "-forwards"])
def test_extract_copies_ads_as_written_and_oldest_first(many, tmp_path, direction):
    printed = history("-file", many, direction, "ann", "-extract", tmp_path / "copy", "-format", "", "X")
    assert (tmp_path / "copy").read_bytes() == many.read_bytes()
    assert printed == f"\nWriting 10000 matched ads to {tmp_path}/copy...\n" * (direction == "-backwards")


def test_extract_stops_with_the_listing_and_keeps_json_whole(tmp_path):
    ads = [ad(1), ad(2), ad(3)]
    assert len(json.loads(on(ads, "ann", "-limit", "2", "-json", "-extract", tmp_path / "copy"))) == 2
    assert (tmp_path / "copy").read_text() == ads[1] + ads[2]


def test_extract_gives_banners_to_ads_that_had_none(tmp_path):
    history("-file", "dumps/queue.json", "bob", "-extract", tmp_path / "copy")
    expected = history("-file", "dumps/queue.json", "bob", "-long")
    assert expected and history("-file", tmp_path / "copy", "-long") == expected


@pytest.mark.parametrize("source", ["-file", "-search"])
def test_extract_never_replaces_an_input(tmp_path, source):
    (tmp_path / "h").write_text(ad(1) + ad(2))
    (tmp_path / "link").symlink_to("h")
    done = run("history", source, "h", "1", "-extract", "link", cwd=tmp_path)
    assert done.returncode == 1 and b"also an input" in done.stderr
    assert (tmp_path / "h").read_text() == ad(1) + ad(2)


def test_a_failed_extract_leaves_the_old_file(tmp_path):
    (tmp_path / "h").write_text(ad(1))
    (tmp_path / "h.20270101T000000.gz").write_bytes(gzip.compress(ad(2).encode())[:-9])
    (tmp_path / "copy").write_text("old")
    assert run("history", "-search", "h", "ann", "-extract", "copy", cwd=tmp_path).returncode == 1
    assert (tmp_path / "copy").read_text() == "old" and len(os.listdir(tmp_path)) == 3


def test_control_bytes_are_escaped_on_a_terminal_only(tmp_path):
    (tmp_path / "h").write_text(ad(1, Owner='"\x1b[2Jann"'))
    args = ["history", "-file", str(tmp_path / "h"), "-af", "Owner"]
    assert output(*args) == "\x1b[2Jann\n"
    screen, terminal = pty.openpty()
    with subprocess.Popen([*COMMAND, *args], stdout=terminal), open(screen, "rb", buffering=0) as reader:
        os.close(terminal)
        shown = b""
        with suppress(OSError):
            while more := reader.read(100):
                shown += more
    assert shown == b"\\u001b[2Jann\r\n"


def test_options_of_the_originals_workings_are_accepted():
    args = ["-file", HISTORY, "--limit", "1", *IDS]
    assert history("-local", "-debug:D_FULLDEBUG", "-no-librarian", "-schedd", *args) == "79.2 bob\n"
    assert "-completedsince" in history("-h")


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("-epochs:d", "never changes its input"),
        ("-startd -epochs", "different histories"),
        ("-xml -json", "choose one"),
        ("-transfer-history:x -long", "i, o and c"),
        ("-file other", "only one"),
        ("-name ap1", "cannot be combined"),
        ("-limit", "needs a number"),
        ("-f file", "short for -format"),
        ("-af -long", "at least one attribute"),
        ("-af 1+", "^"),
        ("-since true", "not a constant"),
        ("-dagid x", "DAGMan"),
        ("-extract copy", "needs a selector"),
        ("-format %n X", "not supported"),
        ("-format %s%s X", "second %"),
        ("-format %99999999999999999999d X", "limit"),
        ("-pr none.cpf", "none.cpf"),
        ("-pr -", "-:2: NOPE"),
        ("--lim 1", "unknown option"),
    ],
)
def test_wrong_usage_exits_with_1_and_says_why(tmp_path, args, message):
    done = run("history", "-file", HISTORY, *args.split(), cwd=tmp_path, stdin=b"SELECT\nX PRINTAS NOPE\n")
    assert (done.returncode, done.stdout) == (1, b"") and message in done.stderr.decode()
    assert not os.listdir(tmp_path)
