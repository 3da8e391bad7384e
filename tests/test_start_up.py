import subprocess
import sys
from pathlib import Path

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
