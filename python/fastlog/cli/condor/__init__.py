"""What `fastlog history` and `fastlog q` share: their options, and where their ads come from."""

from __future__ import annotations

from fastlog import QueryError
from fastlog.cli import terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable


def exit_status(command: Callable[[list[str]], None], argv: list[str]) -> int:
    """Runs the command. As in HTCondor, wrong usage and failure both exit with 1."""
    try:
        command(argv)
    except QueryError as error:
        terminal.say(str(error))
        return 1
    return 0
