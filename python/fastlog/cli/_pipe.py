"""What has become of the reader of standard output, where that is a pipe."""

from __future__ import annotations

import os
import select
import stat
import sys
import time

#: A reader that has neither taken its output nor left by then is taken to be slow.
_PATIENCE_SECONDS = 2


def _is_pipe() -> bool:
    return sys.platform == "linux" and stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode)


def sleep(seconds: float) -> None:
    """Raises `BrokenPipeError` as soon as the reader leaves."""
    if not _is_pipe():
        time.sleep(seconds)
        return
    watch = select.poll()
    watch.register(sys.stdout, select.POLLERR)
    if watch.poll(seconds * 1000):
        raise BrokenPipeError


def wait_until_read() -> None:
    """A write succeeds once the pipe has it. Raises `BrokenPipeError` if the reader leaves it there."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while _is_pipe() and _has_unread() and time.monotonic() < deadline:
        try:
            sleep(0.002)
        except BrokenPipeError:
            if _has_unread():
                raise


def _has_unread() -> bool:
    import fcntl
    import termios

    return any(fcntl.ioctl(sys.stdout, termios.FIONREAD, bytes(4)))
