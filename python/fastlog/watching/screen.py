"""Shows a board: redrawn in place on a terminal, and as a line for each change anywhere else."""

from __future__ import annotations

import os
import signal
import time
import warnings
from collections import deque
from contextlib import suppress

from fastlog.display import words
from fastlog.display.style import RED, Style
from fastlog.watching import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from fastlog.tracking import Row
    from fastlog.watching.board import Board

#: Of the holds and failures that were there at the start, only the last few are news.
_OLD_TROUBLES = 10

#: The second screen, with no cursor and no wrapping of long lines; and the first again.
_ENTER, _LEAVE = "\x1b[?1049h\x1b[?25l\x1b[?7l", "\x1b[?7h\x1b[?25h\x1b[?1049l"

#: How often the time left is worked out again while nothing happens.
_REDRAW_SECONDS = 5


def _trouble_lines(troubles: list[Row], is_first: bool) -> list[str]:
    if not is_first or len(troubles) <= _OLD_TROUBLES:
        return [*map(layout.trouble, troubles)]
    # A job that is held needs someone to act.
    last = sorted(troubles, key=lambda row: (row["status"] == "held", row["end_time"] or 0))[-_OLD_TROUBLES:]
    return [f"{len(troubles) - len(last):,} more were held or have failed", *map(layout.trouble, last)]


class Lines:
    """For a pipe or a file."""

    def __init__(self, board: Board, write: Callable[[str], None], say: Callable[[str], None]) -> None:
        self._board, self._write, self._say = board, write, say
        self._sentences: set[str] = set()
        self._awaited: str | None = None
        self._is_first = True

    def __enter__(self) -> Lines:
        return self

    def __exit__(self, *_details: object) -> None:
        pass

    def show(self, troubles: list[Row] | None) -> None:
        """`troubles` is `None` if no job has changed."""
        if troubles is not None:
            lines = _trouble_lines(troubles, self._is_first)
            sentences = [(layout.sentence(batch), batch) for batch in self._board.batches]
            for sentence, batch in sentences:
                if sentence not in self._sentences:
                    left = layout.time_left(batch, time.time())
                    lines.append(f"{sentence}; about {left} left" if left else sentence)
            self._sentences = {sentence for sentence, _ in sentences}
            self._write("".join(f"{line}\n" for line in lines))
        self._is_first = False
        if (awaited := self._board.waits_for()) and awaited != self._awaited:
            self._say(f"waiting for {awaited}")
        self._awaited = awaited


class Screen:
    """For a terminal. When it ends, the last table is left where the command was typed."""

    def __init__(self, board: Board, write: Callable[[str], None]) -> None:
        self._board, self._write = board, write
        self._troubles: deque[str] = deque(maxlen=200)
        self._notices: list[tuple[Any, ...]] = []
        self._size: os.terminal_size | None = None
        self._due = 0.0
        self._is_first = True

    def __enter__(self) -> Screen:
        self._show_warning, warnings.showwarning = warnings.showwarning, self._keep_warning
        if hasattr(signal, "SIGTSTP"):
            self._on_stop = signal.signal(signal.SIGTSTP, self._suspend)
        self._write(_ENTER)
        return self

    def __exit__(self, *_details: object) -> None:
        warnings.showwarning = self._show_warning
        if hasattr(signal, "SIGTSTP"):
            signal.signal(signal.SIGTSTP, self._on_stop)
        with suppress(OSError):  # The terminal may have been closed.
            self._write(_LEAVE)
            self._write("".join(f"{line}\n" for line in self._lines(_size().lines - 2, is_live=False)))
        for notice in self._notices:
            warnings.showwarning(*notice)

    def show(self, troubles: list[Row] | None) -> None:
        """`troubles` is `None` if no job has changed."""
        clock = "" if self._is_first else time.strftime("%H:%M:%S  ")
        self._troubles.extend(clock + line for line in _trouble_lines(troubles or [], self._is_first))
        self._is_first, size = False, _size()
        if troubles is not None or size != self._size or time.monotonic() >= self._due:
            self._size, self._due = size, time.monotonic() + _REDRAW_SECONDS
            # Erasing after a line that fills the width would take its last character.
            lines = (f"\x1b[{row}H\x1b[K{line}" for row, line in enumerate(self._lines(size.lines, True), 1))
            self._write("".join(lines) + "\x1b[J")

    def _lines(self, height: int, is_live: bool) -> list[str]:
        style = Style.of_stdout()
        style.width = min(style.width, max(_size().columns, 40)) - 1
        awaited = self._board.waits_for()
        notes = [f"Waiting for {awaited}"] if awaited else []
        notes += [str(notice[0]) for notice in self._notices[-2:] if is_live]
        footer = [line for note in notes for line in _wrapped(words.label(note), style.width)]
        troubles = [_wrapped(trouble, style.width) for trouble in list(self._troubles)[-height:]]
        wanted = sum(map(len, troubles)) + bool(troubles)
        room = height - len(footer) - bool(footer)
        lines = layout.table(self._board.batches, style, max(room - min(wanted, room // 3), 3), time.time())
        shown: list[str] = []
        while troubles and len(lines) + 1 + len(shown) + len(troubles[-1]) <= room:
            shown[:0] = (style.paint(line, RED) for line in troubles.pop())
        for block in filter(None, (shown, [*map(style.dim, footer)])):
            lines += [""] * bool(lines) + block
        return lines[: max(height, 1)]

    def _keep_warning(self, *notice: Any, **_: Any) -> None:
        self._notices.append(notice)
        self._due = 0.0

    def _suspend(self, *_details: object) -> None:
        """Ctrl-Z gives the shell its screen back until `fg`."""
        os.write(1, _LEAVE.encode())
        os.kill(os.getpid(), signal.SIGSTOP)
        os.write(1, _ENTER.encode())
        self._due = 0.0


def _size() -> os.terminal_size:
    """A terminal may say that it has no size."""
    size = os.get_terminal_size(1)
    return os.terminal_size((size.columns or 80, size.lines or 24))


def _wrapped(text: str, width: int) -> list[str]:
    """Up to three lines, since a hold's reason often ends with what matters."""
    first, *rest = words.wrap(words.cut(text, 3 * width).split(" "), width - 2)
    rest[1:] = [" ".join(rest[1:])] if rest[1:] else []
    return [words.cut(first, width), *(f"  {words.cut(line, width - 2)}" for line in rest)]
