"""Batches and troubles as lines of text. All text from the logs is made printable here."""

from __future__ import annotations

from fastlog.display import words
from fastlog.display.style import BLUE, GREEN, GREY, OF_STATUS, ORANGE, RED, Style
from fastlog.watching.batches import Batch, status_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog.tracking import Row

_STATUSES = ("running", "idle", "held", "failed")
_WIDEST_BAR = 60
_NARROWEST_BAR = 8


def trouble(row: Row) -> str:
    """Such as `41.2 (node fit) failed on n1: exit code 3`."""
    reason = row["reason"]
    if not reason and row.get("signal") is not None:
        reason = f"killed by signal {row['signal']}"
    elif not reason and row.get("exit_code"):
        reason = f"exit code {row['exit_code']}"
    name = f"node {row['node']}" if row["node"] else row.get("name")
    who = f"{row['job_id']} ({name})" if row["job_id"] and name else row["job_id"] or name or "a job"
    what = {"held": "was held", "removed": "was removed", None: "ended"}.get(row["status"], "failed")
    where = f" on {row['host']}" if what == "failed" and row.get("host") else ""
    return words.label(f"{who} {what}{where}" + (f": {reason}" if reason else ""))


def sentence(batch: Batch) -> str:
    """Such as `fit: 3 of 10 jobs succeeded, 2 running, 5 idle`."""
    noun = ("node" if batch.is_dag else "job") + "s" * (batch.total != 1 or batch.may_grow)
    parts = [f"{batch.counts['succeeded']:,} of {_total(batch)} {noun} succeeded"]
    parts += [f"{batch.counts[status]:,} {status}" for status in _STATUSES if batch.counts[status]]
    if batch.unsubmitted:
        parts.append(f"{batch.unsubmitted:,} not {'run' if batch.is_over else 'yet submitted'}")
    verdict = f"; the DAG {'succeeded' if batch.has_succeeded else 'failed'}"
    return f"{words.label(batch.name)}: {', '.join(parts)}{verdict if batch.has_verdict else ''}"


def time_left(batch: Batch, now: float) -> str | None:
    seconds = batch.seconds_left(now)
    if seconds is None:
        return None
    step = 5 if seconds < 60 else 60 if seconds < 3600 else 1800
    return words.duration(max(round(seconds / step), 1) * step)


def table(batches: list[Batch], style: Style, height: int, now: float) -> list[str]:
    """At most `height` lines. If not all batches fit, those that are over give way."""
    if not batches:
        return []
    shown = batches
    if len(batches) >= height:
        newest_first = batches[::-1]
        ranked = sorted(newest_first, key=lambda batch: (batch.is_over, batch.has_succeeded))
        chosen = set(ranked[: max(height - 2, 1)])
        shown = [batch for batch in batches if batch in chosen]
    headings = ["SUCCEEDED", *map(str.upper, _STATUSES)]
    cells = [
        [f"{batch.counts['succeeded']:,}/{_total(batch)}", *(f"{batch.counts[name]:,}" for name in _STATUSES)]
        for batch in shown
    ]
    widths = [max(map(len, column)) for column in zip(headings, *cells)]
    names = [words.label(batch.name) for batch in shown]
    room = style.width - sum(width + 2 for width in widths) - len("  succeeded")
    name_width = max(
        min(max(map(words.width, names)), max(room - _NARROWEST_BAR - 2, room // 2)), len("BATCH")
    )
    bar_width = min(room - name_width - 2, _WIDEST_BAR)
    bar_width *= bar_width >= _NARROWEST_BAR

    def line(name: str, counts: list[str], bar: str, left: str) -> str:
        last = [left] if room >= name_width else []
        return "  ".join(
            filter(None, [words.pad(words.cut(name, name_width), name_width), *counts, bar, *last])
        )

    padded = [heading.rjust(width) for heading, width in zip(headings, widths)]
    lines = [style.dim(line("BATCH", padded, "PROGRESS".ljust(bar_width)[:bar_width], "TIME LEFT"))]
    spare = height - 1 - len(shown) - (len(shown) < len(batches))
    for batch, name, row in zip(shown, names, cells):
        counts = [row[0].rjust(widths[0])]
        for status, text, width in zip(_STATUSES, row[1:], widths[1:]):
            is_none = text == "0"
            counts.append(
                style.dim("-".rjust(width)) if is_none else style.paint(text.rjust(width), OF_STATUS[status])
            )
        lines.append(line(name, counts, _bar(batch, bar_width, style), _outlook(batch, style, now)))
        details = _nodes(batch, style)[: max(spare, 0)]
        lines += details
        spare -= len(details)
    if len(shown) < len(batches):
        hidden = [batch for batch in batches if batch not in chosen]
        active = sum(not batch.is_over for batch in hidden)
        lines.append(
            style.dim(f"and {len(hidden):,} more, " + (f"{active:,} not over" if active else "all over"))
        )
    return lines


def _total(batch: Batch) -> str:
    return f"{batch.total:,}" + "+" * batch.may_grow


def _outlook(batch: Batch, style: Style, now: float) -> str:
    if batch.is_over:
        return style.paint("done", GREEN) if batch.has_succeeded else style.paint("failed", RED)
    left = time_left(batch, now)
    return f"~{left}" if left else ""


def _bar(batch: Batch, width: int, style: Style) -> str:
    """Its characters differ as well as its colours. Anything at all has a cell."""
    counts = batch.counts
    parts = [
        (counts["succeeded"], "█", GREEN),
        (counts["failed"], "▓", RED),
        (counts["running"], "▒", BLUE),
        (counts["held"], "!", RED),
        (counts["idle"], "░", ORANGE),
        (batch.unsubmitted + batch.may_grow or int(not batch.total), "·", GREY),
    ]
    total = sum(count for count, _, _ in parts)
    cells = [max(round(count * width / total), 1) if count and width else 0 for count, _, _ in parts]
    cells[cells.index(max(cells))] += width - sum(cells)
    return "".join(style.paint(char * count, colour) for count, (_, char, colour) in zip(cells, parts))


def _nodes(batch: Batch, style: Style) -> list[str]:
    """For each status but success, the names of as many of a DAG's nodes as fit on a line."""
    lines = []
    for status in ("held", "failed", "running", "idle"):
        if batch.is_dag and batch.counts[status]:
            names = (words.label(row["node"]) for row in batch.rows if status_of(row) == status)
            text = ", ".join(name for name, _ in zip(names, range(style.width)))
            lines.append(
                f"  {style.paint(status.ljust(8), OF_STATUS[status])} {words.cut(text, style.width - 11)}"
            )
    return lines
