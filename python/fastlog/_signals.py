"""Lets a block clean up when a signal ends the process."""

from __future__ import annotations

import signal
from contextlib import contextmanager, suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

# What terminals, `timeout` and batch systems send. By default each ends the process at once.
_FATAL = ("SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGALRM", "SIGUSR1", "SIGUSR2", "SIGXCPU")


class _Stopped(BaseException):
    pass


@contextmanager
def deferred() -> Iterator[None]:
    """A fatal signal unwinds the block, and only then ends the process. A program's own handlers stay."""
    received: list[int] = []

    def stop(number: int, _frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise _Stopped

    numbers = [getattr(signal, name) for name in _FATAL if hasattr(signal, name)]
    handled = []
    try:
        with suppress(ValueError):  # Only the main thread can set handlers.
            for number in numbers:
                if signal.getsignal(number) is signal.SIG_DFL:
                    signal.signal(number, stop)
                    handled.append(number)
        yield
    finally:
        for number in handled:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
