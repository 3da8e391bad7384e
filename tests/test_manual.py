"""The manual's examples run as written, and its `console` blocks show what the commands really print."""

import argparse
import re
import shlex
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest
from support import output, run

from fastlog.cli import COMMANDS

ROOT = Path(__file__).parents[1]
PAGES = {
    page: page.read_text(encoding="utf-8")
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
}
EXAMPLE = re.compile(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ |```).*\n)*)", re.M)


def examples():
    for text in PAGES.values():
        for command, shown in EXAMPLE.findall(text):
            words = shlex.split(command.replace("\\\n", ""))
            yield pytest.param(words, shown, id=" ".join(words[1:])[:70])


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    return tmp_path


@pytest.mark.parametrize(("words", "shown"), list(examples()))
def test_command(words, shown, folder):
    if words[-1].endswith((".png", ".svg")):
        pytest.importorskip("matplotlib")
    done = run(*words[1:], cwd=folder)
    assert (words[0], done.returncode, done.stderr.decode()) == ("fastlog", 0, "")
    assert done.stdout.decode() == shown
    assert "-o" not in words or (folder / words[words.index("-o") + 1]).stat().st_size


@pytest.mark.parametrize(
    "page", ["README.md", *(f"docs/{page}.md" for page in ("python", "job", "usage", "notebooks", "tracker"))]
)
def test_python(page, folder):
    pytest.importorskip("matplotlib" if "notebooks" in page else "polars")
    code = "".join(re.findall(r"```python\n(.*?)```", PAGES[ROOT / page], re.S))
    done = subprocess.run([sys.executable, "-W", "error", "-c", code], cwd=folder, capture_output=True)
    assert done.returncode == 0 and done.stdout, done.stderr.decode()


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page, text in PAGES.items()
        for link in re.findall(r"\]\((?!http|#)([\w./-]+)[#)]", text)
    ]
    assert [link for page, link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("shell", ["bash", "zsh", "tcsh"])
def test_completions_know_every_command_and_option(shell):
    script = output("completion", shell)
    for name in COMMANDS:
        parser = getattr(import_module(f"fastlog.cli.{name}"), "make_parser", argparse.ArgumentParser)()
        words = [
            name,
            *(option.lstrip("-") for action in parser._actions for option in action.option_strings),
        ]
        assert [word for word in words if word not in script] == [], "run `make completions`"
