"""The speed targets for reading and writing the archive."""

from __future__ import annotations

from .answers import exact_bytes, groups, json_job_count, qacct_groups
from .model import Command, Peer, Row
from .targets import JOB_TOTALS, query

FILES = {"history": "history", "accounting": "accounting", "events": "events-0.4g.log"}


def _aggregate(kind: str, row: int, task: str, text_target: float) -> Row:
    def timed(tool: str, path: str, *modules: str) -> Command:
        return Command(f"aggregate.py {tool} {path} {task}", groups, modules, self_timed=True)

    peers = (
        Peer("fastlog on the text", timed("fastlog", "<file>"), text_target),
        Peer("Polars", timed("polars", "<archive>", "polars"), 1.5),
        Peer("DuckDB", timed("duckdb", "<archive>", "duckdb"), 1.5),
    )
    work = f"Row {row} on the archive, in process"
    return Row(f"13-{kind}", work, FILES[kind], timed("fastlog", "<archive>"), peers)


def _against_text(key: str, work: str, kind: str, line: str, answer) -> Row:
    ours, on_text = (Command(line.replace("<file>", path), answer) for path in ("<archive>", "<file>"))
    return Row(key, f"{work} on an archive of {kind}", FILES[kind], ours, (Peer("on the text", on_text, 2),))


def _writing(kind: str, *peers: Peer) -> Row:
    """The answers of rows 13 and 15 check what this writes."""
    ours = Command("fastlog archive <alone> --to <out>")
    return Row(f"17-{kind}", f"archive of {kind}", FILES[kind], ours, peers)


_SUMMARY = "fastlog summary <file> --format json"

# fmt: off
ARCHIVE = [
    _aggregate("history", 1, "by_owner", 15),
    _aggregate("accounting", 2, "by_account <project>", 2),
    *(_against_text(f"15-summary-{kind}", "summary", kind, _SUMMARY, json_job_count) for kind in FILES),
    *(_against_text(f"15-jobs-{kind}", "Totals over jobs", kind, query(JOB_TOTALS).line, exact_bytes)
      for kind in FILES),
    _against_text("15-qacct", "qacct -o", "accounting", "fastlog qacct -f <file> -o", qacct_groups),
    _writing("history", Peer("pigz", Command("pigz -c <alone>"), 2.5)),
    _writing("accounting",
             Peer("Polars", Command("with_polars.py to_parquet <alone> <out>", modules=("polars",)), 1.5)),
    _writing("events"),
]
# fmt: on
