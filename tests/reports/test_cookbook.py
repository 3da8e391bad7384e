"""Each `console` block of the manual shows what its commands really print."""

import re
import shlex
from pathlib import Path

import pytest
from support import run

ROOT = Path(__file__).parents[2]
PAGES = ["cookbook.md", "summary.md", "plots.md"]
EXAMPLE = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ |```).*\n)*)", re.M)


def examples_of(page):
    for command, shown in EXAMPLE.findall((ROOT / "docs" / page).read_text(encoding="utf-8")):
        words = shlex.split(command.replace("\\\n", ""))
        yield pytest.param(words, shown, id=" ".join(words[1:])[:70])


@pytest.mark.parametrize(("words", "shown"), [example for page in PAGES for example in examples_of(page)])
def test_example(words, shown, tmp_path):
    if words[-1].endswith((".png", ".svg")):
        pytest.importorskip("matplotlib")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    done = run(*words[1:], cwd=tmp_path)
    assert (words[0], done.returncode, done.stderr.decode()) == ("fastlog", 0, "")
    assert done.stdout.decode() == shown
    assert "-o" not in words or (tmp_path / words[words.index("-o") + 1]).stat().st_size


def test_the_readmes_summary_is_current():
    shown = (ROOT / "docs/images/summary.txt").read_text(encoding="utf-8")
    assert run("summary", "examples/jobs.log", cwd=ROOT).stdout.decode() == shown
