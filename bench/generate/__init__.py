"""Seeded generators of realistic input files. The same name, size and seed give the same bytes."""

from __future__ import annotations

import bz2
import gzip
import lzma
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from random import Random
from typing import IO

from . import accounting, events, history, pbs, sacct, slots
from .syntax import json_form, new_form, xml_form

GB = 10**9


@dataclass(frozen=True)
class Text:
    """A file of whole records, `share` times the size of the data set, or `fixed` bytes."""

    records: Callable[[Random], Iterable[str]]
    share: float = 0.1
    fixed: int = 0
    header: str = ""
    separator: str = ""
    footer: str = ""

    def write(self, path: Path, data: DataSet) -> None:
        left = self.fixed or self.share * data.size
        with path.open("w", encoding="latin-1", newline="", buffering=1 << 20) as file:
            before = self.header
            for record in self.records(Random(data.seed)):
                left -= file.write(before + record)
                if left <= 0:
                    break
                before = self.separator
            file.write(self.footer)


@dataclass(frozen=True)
class SmallLogs:
    """A folder with one event log per job."""

    files_per_gb: int

    def write(self, path: Path, data: DataSet) -> None:
        path.mkdir(exist_ok=True)
        logs = events.one_job_logs(Random(data.seed))
        for number, log in enumerate(islice(logs, max(self.files_per_gb * data.size // GB, 10))):
            (path / f"job{number:05}.log").write_text(log)


@dataclass(frozen=True)
class Compressed:
    source: str
    compress: Callable[[Path, Path], None]

    def write(self, path: Path, data: DataSet) -> None:
        self.compress(data.path(self.source), path)


def _copy_through(opener: Callable[..., IO[bytes]], source: Path, target: Path) -> None:
    with source.open("rb") as plain, opener(target, "wb") as packed:
        shutil.copyfileobj(plain, packed, 1 << 20)


def _zstd(source: Path, target: Path) -> None:
    subprocess.run(["zstd", "-qf", source, "-o", target], check=True)


def _each(form: Callable, ads: Callable[[Random], Iterable]) -> Callable[[Random], Iterable[str]]:
    return lambda rng: map(form, ads(rng))


write_gzip = partial(_copy_through, partial(gzip.GzipFile, compresslevel=6, mtime=0))
_XML_HEADER = '<?xml version="1.0"?>\n<!DOCTYPE classads SYSTEM "classads.dtd">\n<classads>\n'

# The names give the sizes in the default data set of 1 GB.
FILES = {
    "history-100m": Text(history.history),
    "accounting-100m": Text(accounting.rows, header=accounting.HEADER),
    "events-100m.log": Text(events.log),
    "history": Text(history.history, share=1),
    "accounting": Text(accounting.rows, share=1, header=accounting.HEADER),
    "events-1g.log": Text(events.log, share=1),
    "events-0.4g.log": Text(events.log, share=0.4),
    "sacct-0.5g": Text(sacct.dump, share=0.5, header=sacct.HEADER),
    "pbs-0.5g": Text(pbs.log, share=0.5),
    "small-logs": SmallLogs(20_000),
    "history.gz": Compressed("history", write_gzip),
    "wide/slots.ads": Text(slots.slots),
    "wide/queue.ads": Text(history.queue),
    "wide/tiny.ads": Text(history.tiny_ads),
    "wide/shuffled-history": Text(history.shuffled_history),
    "wide/epoch-history": Text(history.epochs),
    "wide/ads.json": Text(
        _each(json_form, history.finished_ads), header="[\n", separator=",\n", footer="]\n"
    ),
    "wide/ads.new": Text(_each(new_form, history.finished_ads), header="{\n", separator=",\n", footer="}\n"),
    "wide/ads.xml": Text(_each(xml_form, history.finished_ads), header=_XML_HEADER, footer="</classads>\n"),
    "wide/events.json": Text(_each(json_form, events.event_ads)),
    "wide/events.xml": Text(_each(xml_form, events.event_ads)),
    "wide/events-yearless.log": Text(partial(events.log, date_format="%m/%d")),
    "wide/univa.acct": Text(accounting.univa_rows),
    "wide/ocs.jsonl": Text(accounting.ocs_rows),
    "wide/history-10k": Text(history.history, fixed=10_000),
    "wide/accounting-10k": Text(accounting.rows, fixed=10_000, header=accounting.HEADER),
    "wide/events-10k.log": Text(events.one_job_logs, fixed=10_000),
    "wide/history-30m": Text(history.history, share=0.03),
    "wide/history-100m.gz": Compressed("history-100m", write_gzip),
    "wide/history-100m.zst": Compressed("history-100m", _zstd),
    "wide/history-30m.xz": Compressed(
        "wide/history-30m", partial(_copy_through, partial(lzma.open, preset=2))
    ),
    "wide/history-30m.bz2": Compressed("wide/history-30m", partial(_copy_through, bz2.open)),
}


@dataclass(frozen=True)
class DataSet:
    """A folder of the files in `FILES`. Each is written when first asked for, and then reused."""

    folder: Path
    size: int = GB
    seed: int = 1

    def path(self, name: str) -> Path:
        path = self.folder / name
        if not path.exists():
            print(f"generating {path}", file=sys.stderr)
            path.parent.mkdir(parents=True, exist_ok=True)
            unfinished = path.with_name(f".{path.name}.part")
            FILES[name].write(unfinished, self)
            unfinished.rename(path)
        return path


def parse_size(text: str) -> int:
    """`1G`, `250MB` or a number of bytes."""
    number = text.upper().removesuffix("B")
    unit = {"K": 10**3, "M": 10**6, "G": GB}.get(number[-1:])
    return int(float(number[:-1]) * unit) if unit else int(number)
