"""A summary as text."""

from __future__ import annotations

from fastlog.display.style import GREY, OF_STATUS, Style, bar
from fastlog.display.words import counted, cut, pad, width, wrap
from fastlog.reports import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from fastlog.reports.layout import Block, Chapter
    from fastlog.reports.model import Figures

_GUTTER = 12
_MOST_ROWS = 4
_WIDEST_PROSE = 100
_WIDEST_KEY = 40
_MOST_MESSAGE_LINES = 5


def render(summary: Figures, style: Style | None = None) -> str:
    style = style or Style()
    if not (summary.jobs or summary.nodes):
        return "\n".join(wrap(layout.NO_JOBS.split(), style.width))
    if summary.by:
        return _joined([_headline(layout.headline(summary), style), [*_groups(summary, style)]])
    return of_chapter(layout.chapter(summary, _MOST_ROWS), style)


def of_chapter(chapter: Chapter, style: Style | None = None) -> str:
    style = style or Style()
    parts = [
        _headline(chapter.headline, style),
        *([*_paragraph(blocks, style)] for blocks in chapter.paragraphs),
    ]
    return _joined([*parts, [*_findings(chapter, style)]] if chapter.findings else parts)


def _headline(text: str, style: Style) -> list[str]:
    return [*map(style.bold, wrap(text.split(), style.width))]


def _joined(parts: list[list[str]]) -> str:
    return "\n\n".join("\n".join(line.rstrip() for line in lines) for lines in parts)


def _paragraph(blocks: list[Block], style: Style) -> Iterator[str]:
    """The tables of a paragraph share their columns."""
    room, header = style.width - _GUTTER, blocks[0].header
    widths = _widths([row for block in blocks for row in block.rows])
    if header:
        widths = [max(widest, min(9, room // len(widths) - 2)) for widest in widths]
        yield " " * _GUTTER + style.dim(_row(header, widths, blocks[0].align))
    for block in blocks:
        lines = [cut(_row(row, widths, block.align).rstrip(), room) for row in block.rows]
        for place, share in enumerate(block.shares):
            cells = min(room - width(lines[place]) - 2, 40) * share
            lines[place] += "  " + style.paint(bar(cells), OF_STATUS.get(block.rows[place][0], GREY))
        indent = widths[0] + 2 if block.align == layout.TROUBLE_ALIGN else 2
        lines = [
            line
            for row, message in zip(lines, block.messages)
            for line in (row, *(" " * indent + style.dim(part) for part in _message(message, room - indent)))
        ]
        for phrases in block.phrases:
            lines += wrap([line for phrase in phrases for line in wrap(phrase.split(), room)], room, "   ")
        for place, line in enumerate(lines):
            yield (" " * _GUTTER if place else style.bold(block.title.ljust(_GUTTER))) + line


def _message(text: str, room: int) -> list[str]:
    """A long one loses its middle: the cause tends to come last."""
    lines = [cut(line, room) for line in wrap(text.split(), min(room, _WIDEST_PROSE))]
    return lines if len(lines) <= _MOST_MESSAGE_LINES else [lines[0], "…", *lines[2 - _MOST_MESSAGE_LINES :]]


def _findings(chapter: Chapter, style: Style) -> Iterator[str]:
    yield style.bold(chapter.findings_title)
    for finding in chapter.findings:
        prose = finding.text.removesuffix(finding.line or "")
        for place, line in enumerate(wrap(_words(prose), min(style.width, _WIDEST_PROSE) - 2)):
            yield ("  " if place else "• ") + line
        if finding.line:
            yield "      " + style.bold(finding.line)


def _words(text: str) -> list[str]:
    """A size stays on one line with its unit, and advice with its size."""
    words: list[str] = []
    for word in text.split():
        if words and (word.rstrip(".,") in ("KB", "MB", "GB", "TB") or words[-1] == "Request"):
            words[-1] += f" {word}"
        else:
            words.append(word)
    return words


def _groups(summary: Figures, style: Style) -> Iterator[str]:
    block, spare = layout.groups(summary)
    rows = [*zip(*(heading.split("\n") for heading in block.header)), *block.rows]
    if style.is_terminal:
        rows = [[cut(cell, _WIDEST_KEY) for cell in row] for row in rows]
    widths = _widths(rows)
    shown = [*range(len(widths))]
    while style.is_terminal and spare and sum(widths[place] + 2 for place in shown) - 2 > style.width:
        shown.remove(spare.pop(0))
    dropped = len(widths) - len(shown)
    widths, align = [widths[place] for place in shown], "".join(block.align[place] for place in shown)
    for number, row in enumerate(rows):
        line = _row([row[place] for place in shown], widths, align)
        yield style.dim(line) if number < 2 else line
    if dropped:
        yield style.dim(f"\nA wider window, or a pipe, gets {counted(dropped, 'more column')}.")


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(width, column)) for column in zip(*rows)]


def _row(cells: Sequence[str], widths: list[int], align: str) -> str:
    return "  ".join(map(pad, cells, widths, align))
