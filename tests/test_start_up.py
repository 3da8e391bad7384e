import shlex
import subprocess
import sys
from pathlib import Path

from support import COMMAND

EXAMPLES = Path(__file__).parents[1] / "examples"


def test_a_query_imports_no_more_than_it_needs():
    code = "import sys, fastlog.cli; fastlog.cli.main(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    bare = "import sys, argparse; print(*sys.modules, file=sys.stderr)"
    ours, argparses = (
        set(subprocess.run([sys.executable, "-c", text, *words], capture_output=True).stderr.decode().split())
        for text, words in ((code, ["query", EXAMPLES / "history", "--by", "Owner"]), (bare, []))
    )
    assert "fastlog.cli.query" in ours
    assert not (ours - argparses) & {"fastlog.frames", "json", "locale", "shutil"}


def test_a_closed_stream_is_no_crash():
    command = shlex.join([*COMMAND, "query", str(EXAMPLES / "history"), "--agg", "count()"])
    no_output, no_errors = (
        subprocess.run(f"{command} {closed}>&-", shell=True, capture_output=True) for closed in "12"
    )
    assert (no_output.returncode, no_output.stderr) == (1, b"fastlog: standard output is closed\n")
    assert (no_errors.returncode, no_errors.stdout.split()) == (0, [b"count()", b"71"])
