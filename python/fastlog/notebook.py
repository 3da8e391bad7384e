"""Scans and reports as HTML for a notebook, in its own colours."""

from __future__ import annotations

from html import escape

from fastlog import _core, _plan, _sources
from fastlog.display.words import counted, cut, label
from fastlog.errors import FastlogError
from fastlog.reports import page

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from fastlog._sections import Row
    from fastlog.reports.layout import Chapter
    from fastlog.scanning import Scan

MOST_CAUSES = 8

_ROWS = 10
# Of a scan that ends in a limit, whose rows were asked for.
_MOST_ROWS = 100
_MOST_COLUMNS = 60
_LONGEST_CELL = 80
# Showing a scan gives up after this much input, as when it sorts, groups or rarely matches.
_MOST_BYTES = 100_000_000

# The class is doubled to outrank the notebook's own rules for tables.
_STYLE = """
& { overflow-x: auto; font-variant-numeric: tabular-nums }
& h1 { margin: 8px 0; font-size: 1.2em; font-weight: bold }
& h2 { position: absolute; left: 0; width: 7.5em; margin: 0; overflow-wrap: anywhere;
  font-size: 1em; line-height: inherit; font-weight: bold }
& .part { position: relative; margin: 10px 0; padding-left: 8em }
& code { white-space: nowrap }
& p, & ul { margin: 0 0 4px; padding-left: 4px }
& table { margin: 0; border-collapse: collapse; table-layout: auto }
& td, & th { padding: 2px 16px 2px 4px; max-width: none; text-align: left; vertical-align: top;
  white-space: pre }
& .right { text-align: right }
& .note, & .message { opacity: 0.7; white-space: normal }
& .bar { height: 10px; margin-top: 4px; min-width: 1px }
& td:has(.bar) { width: 240px }
& .phrase { margin-right: 20px }
""".replace("&", ".fastlog.fastlog")


class _TooFar(Exception):
    """Stops a read."""


def of_report(chapters: Iterable[Chapter]) -> str:
    parts = []
    for chapter in chapters:
        parts.append(f"<h1>{escape(chapter.headline)}</h1>")
        titled = [page.of_block(block) for blocks in chapter.paragraphs for block in blocks]
        titled += [page.findings(chapter.findings_title, chapter.findings)] if chapter.findings else []
        parts += [f'<div class="part">{part}</div>' for part in titled]
    return _framed("".join(parts))


def of_scan(scan: Scan) -> str:
    """The first rows, if they can be had quickly and without using anything up."""
    plan = scan._plan
    if why := _why_not_read(plan):
        return _framed(f"<p><code>{escape(repr(scan))}</code></p>{_note(f'Not read, since {why}.')}")
    is_asked = bool(plan["steps"]) and plan["steps"][-1][0] == "limit"
    most, rows, notes = _MOST_ROWS if is_asked else _ROWS, [], []
    times: list[str] = []
    try:
        query = _core.Query(scan.limit(most + 1)._plan, scan._progress if is_asked else _stop_when_far)
        try:
            for batch in query.rows():
                rows += batch
            notes.append(f"The first {most} rows" if len(rows) > most else counted(len(rows), "row"))
        except _TooFar:
            notes.append(f"Stopped after reading {_MOST_BYTES // 10**6} MB; head() reads as far as it must")
        times = query.time_columns([*_names(rows)])
        damage, others = query.notices()
        notes += filter(None, [damage, *others])
    except (FastlogError, OSError) as error:
        return _framed(f"<p><code>{escape(repr(scan))}</code></p>{_note(label(_plan.describe(error)))}")
    names = [*_names(rows[:most])]
    if len(names) > _MOST_COLUMNS:
        notes[0] += f", and {_MOST_COLUMNS} of {len(names)} columns; select() chooses them"
    table = _table(rows[:most], names[:_MOST_COLUMNS], times, _core.Clock(plan["tz"]))
    return _framed(table + "".join(_note(f"{label(note)}.") for note in notes))


def _why_not_read(plan: _plan.Plan) -> str | None:
    if plan["checkpoint"] is not None:
        return "it has a checkpoint"
    if any(map(_sources.is_pipe, plan["sources"])):
        return "a pipe can be read only once"
    return "it runs on a cluster" if plan["cluster"] else None


def _stop_when_far(done: int, _total: int | None) -> None:
    if done > _MOST_BYTES:
        raise _TooFar


def _names(rows: list[Row]) -> Iterable[str]:
    return dict.fromkeys(name for row in rows for name in row)


def _table(rows: list[Row], names: list[str], times: list[str], clock: _core.Clock) -> str:
    def is_number(value: object) -> bool:
        return isinstance(value, (int, float)) and not isinstance(value, bool)

    def text(row: Row, name: str) -> str:
        value = row.get(name)
        if is_number(value) and name in times:
            return clock.format(row[name], "%Y-%m-%d %H:%M:%S")
        if isinstance(value, float):
            return f"{value:.3g}" if 0 < abs(value) < 0.1 else str(round(value, 3))
        return "" if value is None else cut(label(value), _LONGEST_CELL)

    align = "".join(
        ">" if name not in times and any(is_number(row.get(name)) for row in rows) else "<" for name in names
    )
    if not names:
        return ""
    body = "".join(
        f"<tr>{page.cells('td', [text(row, name) for name in names], align)}</tr>\n" for row in rows
    )
    header = page.cells("th", [*map(label, names)], align)
    return f"<table><thead><tr>{header}</tr></thead><tbody>{body}</tbody></table>"


def _note(text: str) -> str:
    return f'<p class="note">{escape(text)}</p>'


def _framed(content: str) -> str:
    # The last two classes keep a notebook from reading the text between two dollar signs as mathematics.
    return f'<div class="fastlog tex2jax_ignore mathjax_ignore"><style>{_STYLE}</style>{content}</div>'
