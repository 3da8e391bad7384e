"""A month of cron jobs that may fail, against a log that an administrator does not leave alone."""

import gzip
import os
import random
import subprocess
import time
from contextlib import suppress

import pytest
from logs import FORMATS, ID, ids, text
from support import COMMAND

import fastlog

pytestmark = [
    pytest.mark.skipif(os.name == "nt", reason="renames files that a killed run has open"),
    pytest.mark.filterwarnings("ignore::fastlog.FastlogWarning"),
]


class Site:
    """Writes numbered records, and does to the files what leaves them enough to go by."""

    def __init__(self, folder, make, chance):
        self.log, self.make, self.chance = folder / "log", make, chance
        self.written, self.first, self.unflushed, self.rotations = 0, 0, b"", []
        self.read_to = 0
        folder.mkdir()
        self.write()

    def fresh_name(self):
        return self.log.with_name("".join(self.chance.choices("abcxyz_", k=8)))

    def write(self):
        """The last record may be left half written."""
        count = self.chance.choice([2, 3, 20, 400])
        self.unflushed += text(self.make, range(self.written, self.written + count))
        self.written += count
        self.flush(keep=self.chance.choice([0, 0, 30]))

    def flush(self, keep=0):
        end = len(self.unflushed) - keep
        with open(self.log, "ab") as log:
            log.write(self.unflushed[:end])
        self.unflushed = self.unflushed[end:]

    def was_read(self):
        self.read_to = self.written - bool(self.unflushed)

    def rotate(self):
        self.flush()
        self.rotations.append(rotated := self.fresh_name())
        if self.chance.random() < 0.5:
            self.log.rename(rotated)
        else:
            rotated.write_bytes(self.log.read_bytes())
        self.log.write_bytes(b"")
        self.first = self.written
        self.write()

    def trim(self):
        self.flush()
        if self.chance.random() < 0.5:
            self.copy()
        self.first = self.chance.randrange(self.first, self.read_to)
        self.log.write_bytes(text(self.make, range(self.first, self.written)))

    def copy(self):
        self.flush()
        self.fresh_name().write_bytes(self.chance.choice([bytes, gzip.compress])(self.log.read_bytes()))

    def compress(self):
        if self.rotations and not (plain := self.rotations[-1]).suffix:
            self.rotations[-1] = self.fresh_name().with_suffix(".gz")
            self.rotations[-1].write_bytes(gzip.compress(plain.read_bytes()))
            plain.unlink()

    def join(self):
        """The two oldest rotations, unless the newest is among them."""
        if len(self.rotations) > 2:
            texts = [
                (gzip.decompress if old.suffix else bytes)(old.read_bytes()) for old in self.rotations[:2]
            ]
            for old in self.rotations[:2]:
                old.unlink()
            self.rotations[:2] = [self.fresh_name()]
            self.rotations[0].write_bytes(b"".join(texts))


def kill(*arguments, after):
    """Nothing reads its output, so it has delivered no rows."""
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as run:
        time.sleep(after)
        run.kill()


@pytest.mark.parametrize("names_the_folder", [False, True], ids=["file", "folder"])
@pytest.mark.parametrize("seed", range(int(os.environ.get("FASTLOG_TEST_MONTHS", "3"))))
def test_every_record_is_found_once(tmp_path, seed, names_the_folder):
    chance = random.Random(2 * seed + names_the_folder)
    site = Site(tmp_path / "spool", FORMATS[seed % 3], chance)
    source = site.log.parent if names_the_folder else site.log
    archive, checkpoint, delivered = tmp_path / "archive", tmp_path / "seen", []
    scan = fastlog.scan(source, checkpoint=checkpoint).select(ID)

    def fail_to_commit():
        with suppress(ConnectionError), scan.pending() as rows:
            list(rows)
            raise ConnectionError

    def take_some():
        with scan.pending() as rows:
            delivered.extend(row["id"] for _, row in zip(range(chance.randrange(30)), rows))

    def succeed():
        fastlog.archive(source, archive, strict=True)
        delivered.extend(row["id"] for row in scan)
        site.was_read()

    succeed()
    for day in range(30):
        site.write()
        chance.choice([site.rotate, site.rotate, site.trim, site.copy])()
        chance.choice([site.compress, site.join, site.write])()
        chance.choice([fail_to_commit, take_some, lambda: next(iter(scan), None)])()
        if day % 10 == 0:
            kill("archive", source, "--to", archive, after=chance.uniform(0.03, 0.2))
            kill("query", source, "--checkpoint", checkpoint, after=chance.uniform(0.03, 0.2))
        succeed()
        assert sorted(delivered) == [*range(site.read_to)], f"day {day}"
    assert ids(archive) == [*range(site.read_to)]
