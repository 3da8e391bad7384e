"""Turns qacct's options into query filters. Values are bound to names, so they need no quoting."""

from __future__ import annotations

import os
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from fastlog.cli.qacct.options import Options

    Filter = tuple[str, dict[str, "str | int"]]

_DAY = 86400


def filters(options: Options, ignore_domains: bool) -> Iterator[Filter]:
    """Yields each filter as an expression and the values bound to its names."""
    if isinstance(options.job, int):
        yield "job_number == wanted", {"wanted": options.job}
    elif options.job is not None:
        yield "regexp(wanted, job_name)", {"wanted": regex([options.job])}
    for field, value in options.selected.items():
        if field != "hostname":
            yield f"{field} =?= wanted", {"wanted": value}
        elif ignore_domains:
            host = "".join(map(_literal, os.fsencode(str(value).partition(".")[0])))
            yield 'regexp(wanted, hostname, "i")', {"wanted": rf"^{host}(\.|$)"}
        else:
            yield "hostname == wanted", {"wanted": value}  # `==` ignores case
    yield from _period(options)
    if options.masters_only:
        yield 'pe_taskid =?= "NONE"', {}
    if options.tasks:
        yield _tasks(options.tasks)
    if options.queues:
        yield 'regexp(wanted, strcat(qname, "@", hostname))', {"wanted": regex(options.queues)}


def _period(options: Options) -> Iterator[Filter]:
    begin, end = options.begin, options.end
    if options.days is not None:
        span = min(options.days, 10**9) * _DAY
        if begin is None:
            begin = (int(time.time()) if end is None else end) - span
        elif end is None:
            end = begin + span
    when = "(end_time ?: 0)" if options.by_end_time else "(start_time ?: 0)"
    if begin is not None:
        yield f"{when} >= wanted", {"wanted": begin}
    if end is not None:
        yield f"{when} < wanted", {"wanted": end + 1}  # all of the last second counts


def _tasks(ranges: list[range]) -> Filter:
    terms = []
    values: dict[str, str | int] = {}
    for n, tasks in enumerate(ranges):
        terms.append(
            f"task_number >= first{n} && task_number <= last{n} && (task_number - first{n}) % step{n} == 0"
        )
        values |= {f"first{n}": tasks.start, f"last{n}": tasks.stop - 1, f"step{n}": tasks.step}
    return " || ".join(terms), values


def regex(patterns: list[str]) -> str:
    """A regular expression for the bytes that match any of these fnmatch(3) patterns."""
    return "(?s)^(?:" + "|".join("".join(_glob_parts(os.fsencode(glob))) for glob in patterns) + r")\z"


def _glob_parts(glob: bytes) -> Iterator[str]:
    at = 0
    while at < len(glob):
        byte, at = glob[at : at + 1], at + 1
        if byte in b"*?":
            yield ".*" if byte == b"*" else "."
        elif byte == b"[" and (found := _bracket(glob, at)):
            part, at = found
            yield part
        else:
            at += byte == b"\\" and at < len(glob)
            yield _literal(glob[at - 1])


def _bracket(glob: bytes, at: int) -> tuple[str, int] | None:
    """Translates the glob set whose `[` ends at `at`. Returns its regex and end, or None if unclosed."""
    negated = glob[at : at + 1] in (b"!", b"^")
    at = first = at + negated
    members = ""
    while at < len(glob):
        if glob[at] == ord("]") and at > first:
            return (f"[{'^' * negated}{members}]" if members else "." if negated else r"[^\x00-\xff]"), at + 1
        name, closed, _ = glob[at + 2 :].partition(b":]")
        if glob.startswith(b"[:", at) and closed and name.isalpha():
            members += f"[:{name.decode()}:]"
            at += len(name) + 4
        elif glob[at + 1 : at + 2] == b"-" and glob[at + 2 : at + 3] not in (b"", b"]"):
            if glob[at] <= glob[at + 2]:
                members += f"{_literal(glob[at])}-{_literal(glob[at + 2])}"
            at += 3
        else:
            at += 1 + (glob[at] == ord("\\") and at + 1 < len(glob))
            members += _literal(glob[at - 1])
    return None


def _literal(byte: int) -> str:
    return rf"\x{byte:02x}"
