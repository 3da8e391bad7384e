"""Numbers and users' text as people read them."""

from __future__ import annotations

import math

from fastlog import _core


def number(value: float) -> str:
    """Whole from 100 up, else to three digits."""
    if abs(value) >= 1e15 or 0 < abs(value) < 0.001:
        return f"{value:.3g}"
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value + 0.0:.3g}"


def counted(count: float, noun: str) -> str:
    text = number(count)
    return f"{text} {noun}" if text == "1" else f"{text} {noun}s"


def percent(share: float) -> str:
    """Rounds neither some down to none, nor most up to all."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:,.0%}"


def size(megabytes: float) -> str:
    """In powers of 1024, as both schedulers count."""
    value = megabytes * 2**20
    for unit in ("B", "KB", "MB", "GB", "TB"):
        if abs(value) < 1023.5:
            # Requests are made in quarters, which two digits would round away.
            digits = f"{value:g}" if abs(value) < 10 and value % 0.25 == 0 else _short(value)
            return f"{digits} {unit}" if value else "0"
        value /= 1024
    return f"{_short(value)} PB"


def duration(seconds: float) -> str:
    for unit, length, below in (("s", 1, 59.5), ("min", 60, 59.5), ("h", 3600, 47.5)):
        if abs(seconds) < below * length:
            return f"{_short(seconds / length)} {unit}"
    return f"{_short(seconds / 86400)} d"


def _short(value: float) -> str:
    return f"{value:.1f}".removesuffix(".0") if abs(value) < 10 else number(round(value, 0))


def round_up(value: float, mantissas: tuple[float, ...] = (1, 2, 5), base: int = 10) -> float:
    """A positive value, raised to the nearest of the mantissas times a power of the base."""
    scale = float(base) ** math.floor(math.log(value, base))
    return next(step * scale for step in (*mantissas, base) if step * scale >= value * (1 - 1e-12))


def label(value: object) -> str:
    """A value from a file on one line, with nothing in it that a terminal would obey."""
    if isinstance(value, bool):
        return str(value).lower()
    return "(none)" if value is None else _core.printable(str(value)) or '""'


def width(text: str) -> int:
    """In the cells of a terminal."""
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(char) else 1 + (east_asian_width(char) in "WF") for char in text)


def cut(text: str, room: int) -> str:
    if len(text) <= 4 * room and width(text) <= room:
        return text
    text = text[: max(room - 1, 0)]
    while text and width(text) >= room:
        text = text[:-1]
    return text + "…"


def pad(text: str, room: int, align: str = "<") -> str:
    padding = " " * (room - width(text))
    return text + padding if align == "<" else padding + text


def wrap(pieces: list[str], room: int, gap: str = " ") -> list[str]:
    """Lines of as many whole pieces as fit."""
    lines: list[str] = []
    for piece in pieces:
        if lines and width(lines[-1] + gap + piece) <= room:
            lines[-1] += gap + piece
        else:
            lines.append(piece)
    return lines
