"""Results on standard output; notices and progress on standard error."""

from __future__ import annotations

import sys
import time
import warnings

from fastlog import FastlogWarning, _core, _plan
from fastlog.errors import UnreadFileWarning

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable


class _ProgressLine:
    """Appears only once the work has taken long enough to be noticed."""

    DELAY = 0.5
    INTERVAL = 0.1

    def __init__(self) -> None:
        self._due = time.monotonic() + self.DELAY
        self._shown = False

    def __call__(self, done: int, total: int | None) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + self.INTERVAL
            of_total = f" of {total / 1e6:,.0f} MB ({min(done / total, 1):.0%})" if total else " MB"
            print(f"\rfastlog: read {done / 1e6:,.0f}{of_total}\x1b[K", end="", file=sys.stderr, flush=True)
            self._shown = True

    def clear(self) -> None:
        self._due = time.monotonic() + self.DELAY
        if self._shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
            self._shown = False


_progress_line = _ProgressLine()


def progress() -> _plan.Progress | None:
    """The `progress` argument for a scan."""
    return _progress_line if sys.stderr.isatty() else None


def say(message: str) -> None:
    _progress_line.clear()
    print("fastlog:", _core.printable(message, "\n"), file=sys.stderr)


def write(blocks: Iterable[bytes]) -> None:
    """Passes bytes to standard output as they come."""
    sys.stdout.flush()
    shares_screen = sys.stdout.isatty()
    for number, block in enumerate(blocks):
        if number == 2:
            _widen_pipe()
        if shares_screen:
            _progress_line.clear()
        # Unlike one large write, a loop notices a pipe that closes or a disk that fills part of the way.
        rest = memoryview(block)
        while rest:
            rest = rest[sys.stdout.buffer.write(rest) :]
        sys.stdout.buffer.flush()


def _widen_pipe() -> None:
    """A Linux pipe holds 64 KB unless asked for more, and the reader is woken each time that it fills."""
    if sys.platform == "linux":
        import contextlib
        import fcntl

        set_pipe_size = 1031  # Python 3.9 has no name for it.
        with contextlib.suppress(OSError):
            fcntl.fcntl(sys.stdout, set_pipe_size, 1 << 20)


def show(text: str) -> None:
    """Prints text whose users' parts have been made printable, in UTF-8 whatever the locale."""
    write([text.encode(errors="replace")])


def show_json(data: object) -> None:
    import json

    show(json.dumps(data, indent=2) + "\n")


def deliver(blocks: _core.ByteStream) -> None:
    """Writes a query's text, and then its notices."""
    write(blocks)
    _plan.warn(blocks.query)


class Notices(warnings.catch_warnings):
    """Shows each of the API's warnings as one plain line, and notes whether a file could not be read."""

    has_failure = False

    def __enter__(self) -> None:
        super().__enter__()
        warnings.simplefilter("always", FastlogWarning)
        warnings.showwarning = self._show
        _plan.keep_going = True

    def _show(self, message: object, *_args: object, **_kwargs: object) -> None:
        self.has_failure |= isinstance(message, UnreadFileWarning)
        say(str(message))

    def __exit__(self, *details: object) -> None:
        _plan.keep_going = False
        _progress_line.clear()
        super().__exit__(None, None, None)
