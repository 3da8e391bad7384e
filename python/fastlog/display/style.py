"""What a terminal can show: its width, and colour."""

from __future__ import annotations

import os
import sys

# The colours of series, for a terminal with 256 colours and for pictures. They differ in lightness as well
# as in hue, and show on a light or a dark ground.
BLUE, ORANGE, GREEN, RED, PURPLE, GREY = PALETTE = (
    (32, "#2f7ed8"),
    (214, "#f0a030"),
    (36, "#22a07a"),
    (167, "#d9534f"),
    (140, "#9a7fd1"),
    (247, "#9aa3ad"),
)
SKY, MIST = (74, "#7db2ec"), (152, "#c9def6")
OF_STATUS = {"succeeded": GREEN, "failed": RED, "running": BLUE, "idle": ORANGE, "held": RED}


class Style:
    """`width` is what text is laid out for. Tables are cut down to it only on a terminal."""

    def __init__(self, width: int = 80, colour: bool = False, is_terminal: bool = False) -> None:
        self.width, self.colour, self.is_terminal = max(width, 40), colour, is_terminal

    @staticmethod
    def of_stdout() -> Style:
        is_terminal, columns = sys.stdout.isatty(), os.environ.get("COLUMNS", "")
        width = int(columns) if columns.isdecimal() else os.get_terminal_size().columns if is_terminal else 0
        colour = is_terminal and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        return Style(min(width, 1000) or 80, colour, is_terminal)

    def bold(self, text: str) -> str:
        return self._with("1", text)

    def dim(self, text: str) -> str:
        return self._with("2", text)

    def paint(self, text: str, colour: tuple[int, str]) -> str:
        return self._with(f"38;5;{colour[0]}", text)

    def _with(self, code: str, text: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if self.colour and text.strip() else text


def bar(cells: float) -> str:
    """To an eighth of a cell. Anything at all is visible."""
    whole, eighths = divmod(max(round(cells * 8), 1) if cells > 0 else 0, 8)
    return "█" * whole + " ▏▎▍▌▋▊▉"[eighths].strip()
