"""Folders, globs and odd names."""

import os
import sys

import pytest
from support import history, run

import fastlog

NAMES = ["a.log", "b.txt", ".c.log", "my run é/d.log", "my run é/deep/e.log", "run [1]/f.log", ".git/g.log"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in NAMES:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(history([{"ClusterId": 1, "Name": os.path.basename(name)}]))
    (tmp_path / "my run é/loop").symlink_to(tmp_path)


def read(path):
    return "".join(row["Name"].lstrip(".")[0] for row in fastlog.scan(path))


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        (".", "abdef"),
        ("*", "abdef"),
        ("**", "abdef"),
        ("*.log", "a"),
        ("[ab].???", "ab"),
        (".*.log", "c"),
        ("*/*.log", "df"),
        ("**/*.log", "adef"),
        ("./my*/deep/e.log", "e"),
        ("run [1]", "f"),
        ("run [1]/*.log", "f"),
    ],
)
def test_what_a_path_stands_for(path, expected, tmp_path):
    assert read(path) == read(tmp_path / path) == expected


@pytest.mark.parametrize("path", ["*.gz", "nowhere/*", "*/nothing", "a.log/*", "[", "***"])
def test_a_glob_that_matches_nothing_is_an_error(path):
    with pytest.raises((FileNotFoundError, NotADirectoryError)):
        read(path)


@pytest.mark.skipif(sys.platform != "linux", reason="needs names that are not UTF-8")
def test_a_name_in_latin_1():
    name = os.fsdecode(b"m\xfcller.log")
    with open(name, "wb") as file:
        file.write(history([{"ClusterId": 1, "Name": "m"}]))
    assert (read(name), read("*.log"), read(name[:2] + "*"), read(".")) == ("m", "am", "m", "abdemf")
    assert run("query", name, "--checkpoint", "seen").returncode == 0
