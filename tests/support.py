"""Runs the command, and the cases whose answers come from the real tools."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"
COMMAND = [sys.executable, "-m", "fastlog"]


def run(*args, stdin=b"", **options):
    """The finished process. Whatever else happens, the user never sees a traceback."""
    done = subprocess.run(
        [*COMMAND, *map(str, args)], input=stdin, capture_output=True, timeout=120, **options
    )
    assert b"Traceback" not in done.stderr and b"panicked" not in done.stderr, done.stderr.decode()
    return done


def output(*args, **options):
    done = run(*args, **options)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode()


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def rows(*args, **options):
    """The rows of `fastlog query ARGS`."""
    return json_lines(output("query", *args, "--format", "jsonl", **options).encode())


def cases(folder, command=None):
    """Parameters for a test of each case in a folder's `cases.jsonl`."""
    found = json_lines((DATA / folder / "cases.jsonl").read_bytes())
    return [
        pytest.param(DATA / folder, case, id=case["id"])
        for case in found
        if command in (None, case["command"])
    ]


def check_case(folder, case):
    done = run(case["command"], *case["args"], *(["--format", "jsonl"] if "rows" in case else []), cwd=folder)
    assert done.returncode == case["rc"], done.stderr.decode()
    if case["rc"]:
        assert (done.stdout + done.stderr).strip()
    elif "rows" in case:
        assert json_lines(done.stdout) == case["rows"]
    else:
        expected = (
            case["stdout"].encode() if "stdout" in case else (folder / case["stdout_file"]).read_bytes()
        )
        assert done.stdout.decode("latin-1") == expected.decode("latin-1")


def history(ads):
    """A history file of ads given as dicts. `None` is written as undefined."""

    def literal(value):
        if isinstance(value, str):
            return '"' + value.replace('"', '\\"') + '"'
        return "undefined" if value is None else repr(value)

    lines = ("".join(f"{name} = {literal(value)}\n" for name, value in ad.items()) + "***\n" for ad in ads)
    return "".join(lines).encode()
