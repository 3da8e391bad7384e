"""Below a limit things work; past it they are refused, in bounded memory and time."""

import resource

from support import history, rows, run


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (60, 60))


def refusal(text, *options):
    done = run("query", "-", "--threads", "2", *options, stdin=text, preexec_fn=capped)
    assert done.returncode in (1, 2) and not done.stdout
    return done.stderr.decode()


def test_attributes_that_each_double_the_next():
    for double in ("A{0} + A{0}", "strcat(A{0}, A{0})", "{{A{0}, A{0}}}"):
        ad = "".join(f"A{number} = {double.format(number + 1)}\n" for number in range(60)) + "A60 = 1\n***\n"
        message = refusal(b"X = 1\n***\n" + ad.encode(), "--agg", "count(A0)")
        assert message.startswith("fastlog: <stdin>:3: ") and "more than" in message, message


def test_nesting():
    ads = history([{"x": 1}])
    assert rows("-", "--select", f"y={'(' * 999}x{')' * 999}", stdin=ads) == [{"y": 1}]
    assert "nest" in refusal(ads, "--where", "(" * 1001 + "x" + ")" * 1001)


def test_a_filter_of_five_thousand_terms():
    wanted = " || ".join(f"x == {number}" for number in range(0, 10_000, 2))
    ads = history({"x": number} for number in range(9_900, 10_100))
    assert rows("-", "--where", wanted, "--agg", "n=count()", stdin=ads, preexec_fn=capped) == [{"n": 50}]


def test_a_group_for_every_record():
    ads = b"".join(b"x = %d\n***\n" % (number * 7919 % 300_007) for number in range(300_007))
    groups = rows(
        "-", "--by", "x", "--sort", "count * x", "--desc", "--limit", "1", stdin=ads, preexec_fn=capped
    )
    assert groups == [{"x": 300_006, "count": 1}]


def test_an_ad_of_many_attributes_and_many_ads_run_together():
    wide = b"".join(b"A%d = %d\n" % (number, number) for number in range(200_000))
    assert len(rows("-", stdin=wide, preexec_fn=capped)[0]) == 200_000
    joined = b"".join(b"ClusterId = %d\nProcId = 0\n" % number for number in range(100_000))
    assert rows("-", "--agg", "n=count()", stdin=joined, preexec_fn=capped) == [{"n": 100_000}]
