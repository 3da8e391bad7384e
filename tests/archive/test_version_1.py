"""Archives and checkpoints in format version 1. Each has the first half of its source."""

import shutil

import pytest
from support import DATA, output, rows

STORED = DATA / "version-1"
sources = pytest.mark.parametrize(
    ("kind", "source", "stored"),
    [
        ("ads", "htcondor/history/history", 12),
        ("events", "htcondor/logs/flow.dag.nodes.log", 13),
        ("accounting", "gridengine/real.acct", 31),
    ],
)


@sources
def test_an_archive_opens_whole_and_goes_on(tmp_path, kind, source, stored):
    archive, source = shutil.copytree(STORED / kind, tmp_path / kind), shutil.copy(DATA / source, tmp_path)
    records = rows(source)
    assert rows(archive) == records[:stored]
    output("archive", source, "--to", archive)
    assert rows(archive) == records
    assert rows(archive, "--view", "jobs") == rows(source, "--view", "jobs")


@sources
def test_a_checkpoint_goes_on_where_it_stopped(tmp_path, kind, source, stored):
    checkpoint = shutil.copy(STORED / f"{kind}.checkpoint", tmp_path)
    source = shutil.copy(DATA / source, tmp_path)
    assert rows(source, "--checkpoint", checkpoint) == rows(source)[stored:]
    assert rows(source, "--checkpoint", checkpoint) == []
