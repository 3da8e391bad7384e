"""The speed targets for questions that need little of a file."""

from __future__ import annotations

from .answers import exact_bytes
from .model import Command, Peer, Row

_PYTHON = Command("python -c pass")


def _indexed(key: str, work: str, file: str, line: str) -> Row:
    """The first run makes the index, so the answer is checked once more when the index is there."""
    ours = Command(line, exact_bytes, indexed=True)
    peers = (
        Peer("the same again", ours),
        Peer("with the index off", Command(line, exact_bytes)),
        Peer("python -c pass", _PYTHON, 1 / 3),
    )
    return Row(f"20-{key}", f"With the index: {work}", file, ours, peers, has_rate=False)


# fmt: off
SEARCHES = [
    Row("19", "history ID of a recent job", "history",
        Command("fastlog history -file <file> <recent_job>", exact_bytes), (
        Peer("python -c pass", _PYTHON, 1 / 2.5),
        Peer("condor_history", Command("condor_history -file <file> <recent_job>", exact_bytes)),
    ), has_rate=False),
    _indexed("job", "an old job by id", "history", "fastlog history -file <file> <old_job>"),
    _indexed("day", "the last day of a month", "history",
             "fastlog query <file> --since <last_day> --by Owner --agg 'jobs=count()' --format jsonl"),
    _indexed("userlog", "-userlog F ID", "events-1g.log",
             "fastlog history -userlog <file> <old_job> -af:j JobStatus NumJobStarts CompletionDate"),
]
# fmt: on
