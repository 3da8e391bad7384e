"""The options that choose ads and say how to print them."""

from __future__ import annotations

import os
import sys

from fastlog.cli import terminal
from fastlog.cli.condor.arguments import Arguments, leading_integer
from fastlog.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    #: A kind of thing, and its arguments.
    Tagged = tuple[str, object]

STANDARD_WIDTH = 80
MAX_PRINT_FORMAT_BYTES = 1 << 20


class Request:
    """Options as plain data for `_core`. Each `take_` method says whether it knew the argument."""

    def __init__(self) -> None:
        self.selectors: list[Tagged] = []
        self.constraints: list[str] = []
        self.directives: list[Tagged] = []
        self.syntaxes: set[str] = set()
        self.has_columns = False
        #: `-wide`, or `-wide:N` above the standard width.
        self.wide = False
        #: The N of `-wide:N`.
        self.width = 0

    def take_selection(self, args: Arguments) -> bool:
        """A job, a cluster, an owner or a constraint."""
        if args.matches("constraint", 1):
            self.constraints.append(args.value("an expression"))
        elif selector := job_selector(args.current):
            self.selectors.append(selector)
        elif not args.current.startswith("-"):
            self.selectors.append(("owner", args.current))
        else:
            return False
        return True

    def take_output(self, args: Arguments) -> bool:
        if args.matches("long", 1):
            self.use_syntax("long")
        elif syntax := next(
            (name for name in ("xml", "json", "jsonl") if args.matches(name, len(name))), None
        ):
            self.use_syntax(syntax)
        elif args.matches("attributes", 2):
            self.directives.append(("attributes", args.word("a list of attributes")))
        elif args.matches("format", 1):
            what = "a format and an attribute" + "; it is short for -format" * (args.current == "-f")
            self._add_columns("format", (args.value(what), args.value(what)))
        elif args.matches("af", 2, suffixed=True) or args.matches("autoformat", 5, suffixed=True):
            self._add_columns("autoformat", (args.suffix or "", args.words("at least one attribute")))
        elif args.matches("print-format", 2, suffixed=True):
            self._add_print_format(args.value("a file"))
        elif args.matches("wide", 1, suffixed=True):
            self._widen(args.suffix)
        else:
            return False
        return True

    def point_out_files(self, advice: str) -> None:
        """Warns of a file name given as an owner, as a shell glob may do. It would select nothing."""
        files = [value for kind, value in self.selectors if kind == "owner" and os.path.isfile(str(value))]
        if files:
            terminal.say(f"{files[0]} is taken as an owner, not as a file; {advice}")

    def use_syntax(self, syntax: str) -> None:
        """Whole ads, as `long`, `new`, `json`, `jsonl` or `xml`."""
        self.syntaxes.add(syntax)
        self.directives.append(("syntax", syntax))

    def cut_lines(self, width: int) -> None:
        if width > 0:
            self.directives.append(("line_width", width))

    def _add_columns(self, kind: str, arguments: object) -> None:
        self.has_columns = True
        self.directives.append((kind, arguments))

    def _add_print_format(self, path: str) -> None:
        # `!` turns off the user's default format, which fastlog does not read anyway.
        if path == "!":
            return
        with open(sys.stdin.fileno() if path == "-" else path, "rb", closefd=path != "-") as file:
            text = file.read(MAX_PRINT_FORMAT_BYTES + 1)
        if len(text) > MAX_PRINT_FORMAT_BYTES:
            raise QueryError(f"{path} is too large for a print format; the limit is 1 MiB")
        self._add_columns("print_format", (path, text))
        if not self.wide:
            self._cut_to_screen()

    def _widen(self, width: str | None) -> None:
        self.wide = True
        if width is not None:
            self.width = max(leading_integer(width), 0)
            self.wide = self.width > STANDARD_WIDTH
            if self.has_columns:
                self._cut_to_screen()

    def _cut_to_screen(self) -> None:
        self.cut_lines((self.width or screen_width() or STANDARD_WIDTH) - 1)


def job_selector(text: str) -> Tagged | None:
    """The selector for `CLUSTER` or `CLUSTER.PROC`, or None if `text` is neither."""
    cluster, _, proc = text.strip().partition(".")
    if not (cluster.isascii() and cluster.removeprefix("+").isdigit()):
        return None
    if proc.isascii() and proc.isdigit():
        return "job", (leading_integer(cluster), leading_integer(proc))
    return None if proc else ("cluster", leading_integer(cluster))


def screen_width() -> int:
    """The terminal's width, or 0 if the output is not a terminal."""
    return os.get_terminal_size(sys.stdout.fileno()).columns if sys.stdout.isatty() else 0
