"""Standard input and output, where they are pipes."""

from __future__ import annotations

import os
import select
import stat
import sys
import time
from contextlib import suppress

from fastlog.cli import terminal

#: After this long, the user is told why the command has not ended.
_NOTICE_SECONDS = 30


def widen_input() -> None:
    """With the usual 64 KiB, the writer and the reader spend much of their time waking each other."""
    if sys.platform == "linux":
        import fcntl

        set_pipe_size = 1031  # Python names it from 3.10 on.
        with suppress(OSError):
            fcntl.fcntl(0, set_pipe_size, 1 << 20)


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
    began, is_told = time.monotonic(), False
    while _is_pipe() and _has_unread():
        waited = time.monotonic() - began
        if waited > _NOTICE_SECONDS and not is_told:
            terminal.say("waiting for the reader to take the last rows, so that the checkpoint can move")
            is_told = True
        try:
            sleep(min(0.002 + waited / 10, 0.25))
        except BrokenPipeError:
            if _has_unread():
                raise


def _has_unread() -> bool:
    import fcntl
    import termios

    return any(fcntl.ioctl(sys.stdout, termios.FIONREAD, bytes(4)))
