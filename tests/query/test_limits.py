"""Below a limit things work; past it a value is null or a record is skipped, in bounded memory and time."""

import gzip

import pytest
from caps import capped
from support import DATA, history, json_lines, run


def query(text, *options):
    return run("query", "-", "--threads", 2, "--format", "jsonl", *options, stdin=text, preexec_fn=capped)


def answer(text, *options):
    done = query(text, *options)
    assert (done.returncode, done.stderr) == (0, b"")
    return json_lines(done.stdout)


def refusal(text, *options):
    done = query(text, *options)
    assert done.returncode in (1, 2) and not done.stdout
    return done.stderr.decode()


@pytest.mark.parametrize("double", ["A{0} + A{0}", "strcat(A{0}, A{0})", "{{A{0}, A{0}}}"])
def test_attributes_that_each_double_the_next(double):
    ad = "".join(f"A{number} = {double.format(number + 1)}\n" for number in range(60)) + "A60 = 1\n***\n"
    message = refusal(b"X = 1\n***\n" + ad.encode(), "--agg", "count(A0)", "--strict")
    assert message.startswith("fastlog: <stdin>:3: ") and "more than" in message, message


#: Twenty ads, of which the eleventh has a value that is nested too deeply.
DEEP = " : ".join(f"N == {number} ? 1" for number in range(1100)) + " : 0"
ONE_DEEP = "".join(f"N = {n}\nX = {DEEP if n == 11 else 2}\nY = X\n***\n" for n in range(1, 21)).encode()


@pytest.mark.parametrize(
    ("options", "check"),
    [
        ([], lambda rows: len(rows) == 20 and rows[10] == {"N": 11, "X": None, "Y": None}),
        (["--select", "X"], lambda rows: [row["X"] for row in rows] == [2] * 10 + [None] + [2] * 9),
        (["--where", "X > 0"], lambda rows: len(rows) == 19),
        (["--agg", "x=sum(-X)", "--agg", "n=count()"], lambda rows: rows == [{"x": -38, "n": 20}]),
        (["--by", "Y"], lambda rows: rows == [{"Y": 2, "count": 19}, {"Y": None, "count": 1}]),
        (["--select", "N", "--sort", "X"], lambda rows: rows[-1] == {"N": 11}),
    ],
)
def test_a_value_past_a_limit_is_null_with_a_notice(options, check):
    done = query(ONE_DEEP, *options)
    assert done.returncode == 0 and check(json_lines(done.stdout))
    assert b"1 record has a value past a limit, which was taken as null: <stdin>:41: " in done.stderr
    assert refusal(ONE_DEEP, *options, "--strict").startswith("fastlog: <stdin>:41: ")


@pytest.mark.parametrize("form", ["csv", "table", "parquet"])
def test_the_notice_survives_a_first_pass_over_the_input(tmp_path, form):
    done = run("query", "-", "--select", "X", "--format", form, "-o", tmp_path / "out", stdin=ONE_DEEP)
    assert done.returncode == 0 and done.stderr.count(b"1 record has a value past a limit") == 1
    assert b"1 record has" in run("query", "-", "--format", "csv", stdin=ONE_DEEP).stderr


def test_a_value_that_is_not_needed_passes_no_limit():
    assert len(answer(ONE_DEEP, "--select", "X", "--limit", 10, "--strict")) == 10
    assert len(answer(ONE_DEEP, "--where", "N == 11 || X > 0", "--select", "N", "--strict")) == 20
    assert answer(ONE_DEEP, "--agg", "x=sum(N == 11 ? 0 : X)", "--strict") == [{"x": 38}]


def test_a_pattern_that_backtracks_without_end():
    done = query(history([{"x": "a" * 100 + "!"}]), "--where", r'regexp("^(a|aa)+\1$", x)')
    assert done.stdout == b"" and b"neither true nor false" in done.stderr


def test_nesting_in_a_query():
    ads = history([{"x": 1}])
    assert answer(ads, "--select", f"y={'(' * 1000}x{')' * 1000}") == [{"y": 1}]
    assert "nest" in refusal(ads, "--where", "(" * 1001 + "x" + ")" * 1001)


#: An ad around its value, and a list and an ad around theirs.
NOTATIONS = {
    "long": ("ClusterId = 1\nx = @\n***\n", "{@}", "[a = @]", "7"),
    "new": ("[ClusterId = 1; x = @]\n", "{@}", "[a = @]", "7"),
    "json": ('{"ClusterId": 1, "x": @}\n', "[@]", '{"a": @}', "7"),
    "xml": (
        '<c><a n="ClusterId"><i>1</i></a><a n="x">@</a></c>\n',
        "<l>@</l>",
        '<c><a n="a">@</a></c>',
        "<i>7</i>",
    ),
}


def nested(notation, container, depth):
    ad, in_list, in_ad, seven = NOTATIONS[notation]
    opening, closing = (in_list if container == "list" else in_ad).split("@")
    return ad.replace("@", opening * depth + seven + closing * depth).encode()


@pytest.mark.parametrize("container", ["list", "ad"])
@pytest.mark.parametrize("notation", NOTATIONS)
def test_nesting_in_a_file(notation, container):
    opening, closing = ("[", "]") if container == "list" else ('{"a":', "}")
    done = query(nested(notation, container, 1000))
    assert (done.stdout.decode(), done.stderr) == (
        f'{{"ClusterId":1,"x":{opening * 1000}7{closing * 1000}}}\n',
        b"",
    )
    for depth in (1001, 100_000):
        message = refusal(nested(notation, container, depth), "--strict")
        assert message.startswith("fastlog: <stdin>:1: ") and "nest" in message, message


def test_a_filter_of_five_thousand_terms():
    wanted = " || ".join(f"x == {number}" for number in range(0, 10_000, 2))
    ads = history({"x": number} for number in range(9_900, 10_100))
    assert answer(ads, "--where", wanted, "--agg", "n=count()") == [{"n": 50}]


def test_five_million_groups():
    count = 5_000_011  # A prime, so each x comes once.
    ads = b"x = 4000000\n***\n" + b"".join(b"x = %d\n***\n" % (n * 7919 % count) for n in range(count))
    groups = answer(ads, "--by", "x", "--sort", "count * x", "--desc", "--limit", 2)
    assert groups == [{"x": 4_000_000, "count": 2}, {"x": count - 1, "count": 1}]


def test_an_ad_of_many_attributes_and_many_ads_run_together():
    wide = b"".join(b"A%d = %d\n" % (number, number) for number in range(200_000))
    assert len(answer(wide)[0]) == 200_000
    joined = b"".join(b"ClusterId = %d\nProcId = 0\n" % number for number in range(100_000))
    assert answer(joined, "--agg", "n=count()") == [{"n": 100_000}]


ROW = (DATA / "gridengine/real.acct").read_text().splitlines()[-1].split(":")

#: A record around its value, and the value's name.
RECORDS = {
    "long": ('ClusterId = 1\nx = "@"\n***\n', "x"),
    "new": ('[ClusterId = 1; x = "@"]\n', "x"),
    "json": ('{"ClusterId": 1, "x": "@"}\n', "x"),
    "xml": ('<c><a n="ClusterId"><i>1</i></a><a n="x"><s>@</s></a></c>\n', "x"),
    "events": ("012 (001.000.000) 2027-01-01 10:00:00 Job was held.\n\t@\n...\n", "HoldReason"),
    "accounting": (":".join([*ROW[:4], "@", *ROW[5:]]) + "\n", "job_name"),
    "json accounting": ('{"job_number":7,"qname":"all.q","job_name":"@"}\n', "job_name"),
}


@pytest.mark.parametrize("way", ["file", "gzip", "pipe"])
@pytest.mark.parametrize("name", RECORDS)
def test_a_huge_record(tmp_path, name, way):
    def read(megabytes):
        text = "".join(
            record.replace("@", value) for value in ["x", "x", "x" * (megabytes << 20), "x"]
        ).encode()
        (tmp_path / "file").write_bytes(gzip.compress(text, 1) if way == "gzip" else text)
        path, stdin = ("-", text) if way == "pipe" else (tmp_path / "file", b"")
        options = ["--agg", f"size=sum(size({field}))", "--format", "csv", "--threads", 2]
        return run("query", path, *options, stdin=stdin, preexec_fn=capped)

    record, field = RECORDS[name]
    assert read(20).stdout == b"size\n%d\n" % (3 + (20 << 20))
    # The first is read whole and then left out. The search for the end of the second is given up.
    for megabytes in (65, 90):
        done = read(megabytes)
        assert (done.returncode, done.stdout) == (0, b"size\n3\n")
        line = 1 + 2 * record.count("\n")
        assert b"skipped 1 damaged record" in done.stderr and b":%d: a record is larger" % line in done.stderr


def test_a_list_of_20_mb():
    files = ", ".join(f'"input/{number:09}"' for number in range(1 << 20))
    assert answer(f"x = {{{files}}}\n".encode(), "--select", "last=x[size(x) - 1]") == [
        {"last": "input/001048575"}
    ]
