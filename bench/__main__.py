"""Time fastlog beside its peers, and check that they give the same answers."""

from __future__ import annotations

import argparse
import json
import os
import platform
import sys
import time
from contextlib import closing
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path
from tempfile import TemporaryDirectory

from pytest_benchmark.plugin import get_cpu_info

from . import chart, report
from .archive import ARCHIVE
from .generate import GB, DataSet, parse_size
from .inputs import REPLACES, Inputs
from .model import OURS, Results, Row
from .runner import Runner
from .session import Session
from .targets import CONTEXT, TARGETS
from .tools import Tools
from .wide import CELLS

WORK = Path(__file__).parent / ".work"
LOG = WORK / "pytest.log"


def main() -> int:
    parser = _parser()
    args = parser.parse_args()
    own = {kind: path for kind in REPLACES if (path := getattr(args, kind))}
    WORK.mkdir(exist_ok=True)
    with TemporaryDirectory(dir=WORK) as scratch:
        data = DataSet((args.data or WORK / f"data-{args.size}").resolve(), args.size)
        inputs = Inputs(data, own, Path(scratch))
        rows = [
            row
            for row in (CELLS if args.wide else TARGETS + ARCHIVE + CONTEXT)
            if any(fnmatch(row.key, pattern) for pattern in args.rows)
            and (not own or inputs.is_own(row.file))
        ]
        if not rows:
            parser.error("no row matches these options")
        commands = [command for row in rows for command in (row.ours, *(peer.command for peer in row.peers))]
        tools = Tools(WORK)
        if not args.no_install:
            tools.install(commands)
        with closing(Runner(tools, inputs, Path(scratch), timeout=120 if args.wide else 0)) as runner:
            session = Session(rows, runner, budget=0.5 if args.wide else 3)
            session.run(storage=WORK / "pytest-benchmark", log=LOG)

    results = session.results
    finished = [row for row in rows if _has_finished(row, results)]
    setting = {
        "date": time.strftime("%Y-%m-%d"),
        "machine": _machine(),
        "versions": tools.versions(commands),
        "missing": sorted({name for command in commands for name in tools.missing(command)}),
    }
    _publish(finished, results, setting, args.output, args.wide)
    if finished != rows:
        print(f"{len(rows) - len(finished)} rows did not finish: see {LOG}", file=sys.stderr)
        return 1
    return 0 if args.wide or all(_is_sound(row, results) for row in rows) else 1


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    add = parser.add_argument
    add("--wide", action="store_true", help="time fastlog alone on many shapes of work, slowest first")
    add("--rows", nargs="+", default=["*"], metavar="ROW", help="only these, such as: 1 12 '16-*'")
    add("--size", type=parse_size, default=GB, help="of the largest generated files (default: 1G)")
    add("--data", type=Path, metavar="DIR", help="keep generated files here; those already there are reused")
    for kind in REPLACES:
        add(f"--{kind}", type=_file, metavar="FILE", help=f"run the {kind} rows on this uncompressed file")
    add("--output", type=Path, default=WORK / "results", metavar="DIR", help="default: bench/.work/results")
    add("--no-install", action="store_true", help="use only the peers that are already here")
    return parser


def _file(text: str) -> Path:
    path = Path(text).resolve()
    if not path.is_file() or not path.stat().st_size:
        raise argparse.ArgumentTypeError(f"{text} is empty or not a file")
    return path


def _has_finished(row: Row, results: Results) -> bool:
    sides = results.get(row.key, {}).values()
    return sum(1 for result in sides if result.seconds or result.problem) > len(row.peers)


def _is_sound(row: Row, results: Results) -> bool:
    sides = results[row.key]
    return sides[OURS].seconds is not None and all(result.agrees is not False for result in sides.values())


def _machine() -> str:
    processor = get_cpu_info().get("brand_raw", platform.machine())
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    software = f"{platform.system()}, Python {platform.python_version()}"
    return f"{processor}, {cores} cores, {memory:.0f} GiB, {software}"


def _publish(rows: list[Row], results: Results, setting: dict, folder: Path, wide: bool) -> None:
    paragraphs = [
        (report.ranking if wide else report.targets_table)(rows, results),
        f"Measured on {setting['date']}: {setting['machine']}.",
        "Versions: " + "; ".join(f"{name} {version}" for name, version in setting["versions"].items()) + ".",
    ]
    if setting["missing"]:
        paragraphs.append(f"Missing: {', '.join(setting['missing'])}.")
    text = "\n\n".join(paragraphs) + "\n"
    figures = {row.key: {name: asdict(result) for name, result in results[row.key].items()} for row in rows}

    folder.mkdir(parents=True, exist_ok=True)
    stem = folder / ("wide" if wide else "targets")
    stem.with_suffix(".md").write_text(text, encoding="utf-8")
    stem.with_suffix(".json").write_text(json.dumps({**setting, "rows": figures}, indent=2) + "\n")
    stem.with_suffix(".svg").unlink(missing_ok=True)
    if comparisons := report.against_targets([row for row in rows if row in TARGETS + ARCHIVE], results):
        chart.draw(comparisons, setting["machine"], stem.with_suffix(".svg"))
    print(f"\n{text}\nSaved as {stem}.*")


if __name__ == "__main__":
    sys.exit(main())
