"""No number of threads and no size of stack ends the process."""

import resource
import subprocess
import sys

import pytest
from support import COMMAND, DATA, output

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and figures")

ON_A_SMALL_STACK = """
import pickle, sys, threading, fastlog

deep = "(" * 900 + "A" + " + 1)" * 900
nested = "{" * 900 + "1" + "}" * 900
ad = fastlog.ClassAd(f"A = 1\\nDeep = {deep}\\nRequirements = Deep > 0")
scan = fastlog.scan(f"A = 1\\nDeep = {deep}\\n***\\n".encode())
# Made here, so that the small thread is the one to drop them.
held = [fastlog.ClassAd(f"B = {deep}"), iter(scan.where(deep)), scan.select(x=deep).__arrow_c_stream__()]
next(held[1])

def work():
    print(eval(sys.argv[1]))

threading.stack_size(int(sys.argv[2]))
threading.Thread(target=work).start()
"""

USES = {
    "parse": 'len(fastlog.ClassAd(f"B = {deep}")) == 1',
    "eval": 'ad.eval(deep) == ad["Deep"] == 901',
    "match": "ad.matches(ad)",
    "print": 'ad.expr("Deep") == deep and pickle.loads(pickle.dumps(ad))["Deep"] == 901',
    "drop": "held.clear() is None",
    "select": 'list(scan.where(deep).select(x=deep)) == [{"x": 901}]',
    "group": 'list(scan.group_by(k=deep).agg(n=f"sum({deep})").sort("n")) == [{"k": 901, "n": 901}]',
    "ads": '[ad["Deep"] for ad in scan.ads()] == [901]',
    "nested": "len(list(scan.select(x=nested))) == 1",
}


@pytest.mark.parametrize("use", USES)
@pytest.mark.parametrize("stack", [256 << 10, 128 << 10])
def test_a_deep_expression_on_a_small_stack(use, stack):
    command = [sys.executable, "-c", ON_A_SMALL_STACK, USES[use], str(stack)]
    done = subprocess.run(command, capture_output=True, timeout=120)
    assert (done.returncode, done.stdout) == (0, b"True\n"), done.stderr.decode()


@linux
@pytest.mark.parametrize(
    "command",
    [
        ["history", "-file", DATA / "htcondor/history/history", "-constraint"],
        ["q", "-jobads", DATA / "htcondor/dumps/queue.ads", "-af", "Owner", "-constraint"],
        ["summary", DATA / "htcondor/history/history", "--format", "json", "--where"],
    ],
    ids=["history", "q", "summary"],
)
def test_commands_under_a_low_stack_limit(command):
    def limit():
        resource.setrlimit(resource.RLIMIT_STACK, (256 << 10, 256 << 10))

    assert output(*command, "(" * 900 + "true" + " && true)" * 900, preexec_fn=limit)


@pytest.fixture(scope="module")
def accounting(tmp_path_factory):
    """Enough pieces to keep 128 threads busy."""
    path = tmp_path_factory.mktemp("large") / "accounting"
    row = (
        "all.q:n1:staff:u{owner}:job:{n}:sge:0:1700000000:1700000010:1700000070:0:0:60:1.5:0.5:100.0:0:0:0:0:"
        "5:0:0:0.0:8:0:0:0:1:1:film:dept:NONE:1:0:2.0:0.1:0.2:-q all.q:0.0:NONE:1000.0:0:0\n"
    )
    path.write_text("".join(row.format(n=n, owner=n % 3) for n in range(1, 250_001)))
    return path


@linux
@pytest.mark.parametrize("limit", [resource.RLIMIT_AS, resource.RLIMIT_DATA], ids=["-v", "-d"])
def test_many_threads_under_a_memory_limit(accounting, tmp_path, limit):
    options = {"preexec_fn": lambda: resource.setrlimit(limit, (900 << 20, 900 << 20))}
    output("archive", accounting, "--to", tmp_path, "--threads", 128, **options)
    count = ["--agg", "n=count()", "--format", "csv", "--threads", 128]
    assert output("query", tmp_path, *count, **options).split() == ["n", "250000"]


@linux
@pytest.mark.parametrize(
    "command",
    [["query", "--format", "jsonl"], ["query", "--by", "owner"], ["archive", "--to", "out"]],
    ids=["export", "aggregate", "archive"],
)
def test_many_threads_stay_under_100_mb(accounting, tmp_path, command):
    # A small parent starts it, because a child's peak begins at the size of its parent.
    parent = (
        "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True); "
        "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"
    )
    arguments = [*COMMAND, *command, str(accounting), "--threads", "128"]
    kib = subprocess.check_output([sys.executable, "-c", parent, *arguments], cwd=tmp_path, timeout=120)
    assert int(kib) < 100 << 10
