"""qacct's command line."""

from __future__ import annotations

import time

USAGE = """\
usage: fastlog qacct [options]

Usage totals and job records from Grid Engine accounting files.

  -f FILE             read this file, or - for stdin; may be repeated or compressed
                      (default: $SGE_ROOT/$SGE_CELL/common/accounting)

Without a value these give a row for each; with one they select it:
  -o, -u [OWNER]      -g [GROUP|GID]      -P [PROJECT]      -D [DEPARTMENT]
  -A [ACCOUNT]        -pe [NAME]          -slots [N]        -ar [ID]
  -h [HOST]           -q [QUEUE[@HOST]]   (a pattern; may be repeated)

  -j [ID|PATTERN]     print the records of these jobs, or of all
  -t N[-M[:STEP]],... only these array tasks of the jobs named by -j
  -b TIME, -e TIME    jobs that started from, or until, [[CC]YY]MMDDhhmm[.SS]
  -d DAYS             so many days from -b, until -e, or until now
  -E                  go by the time a job ended, not the time it started
  -m                  leave out the rows of parallel jobs' tasks
  -help               print this text
"""

# The options that group by a field or select one value of it.
FIELDS = {
    "-h": "hostname",
    "-g": "group",
    "-o": "owner",
    "-u": "owner",
    "-P": "project",
    "-D": "department",
    "-pe": "granted_pe",
    "-slots": "slots",
    "-ar": "arid",
    "-A": "account",
}

_LARGEST_NUMBER = 2**63 - 1


class OptionError(Exception):
    """The command line is invalid."""


class Options:
    def __init__(self) -> None:
        self.files: list[str] = []
        self.grouped: set[str] = set()
        self.selected: dict[str, str | int] = {}
        self.queues: list[str] = []
        self.list_jobs = False
        self.job: str | int | None = None
        self.tasks: list[range] = []
        self.begin: int | None = None
        self.end: int | None = None
        self.days: int | None = None
        self.by_end_time = False
        self.masters_only = False
        self.help = False


def parse(argv: list[str]) -> Options:
    options = Options()
    words = argv[::-1]

    def optional() -> str | None:
        return words.pop() if words and not words[-1].startswith("-") else None

    def required(option: str) -> str:
        if not words:
            raise OptionError(f"{option} needs a value")
        return words.pop()

    while words and not options.help:
        option = words.pop()
        if option in FIELDS:
            _group_or_select(options, option, optional())
        elif option == "-q":
            _add_queue(options, optional())
        elif option == "-j":
            _set_job(options, optional())
        elif option == "-t":
            options.tasks = _task_ranges(optional() or "")
        elif option == "-f":
            options.files.append(required(option))
        elif option == "-b":
            options.begin = _time(option, required(option))
        elif option == "-e":
            options.end = _time(option, required(option))
        elif option == "-d":
            options.days = _number(option, required(option))
        elif option == "-E":
            options.by_end_time = True
        elif option == "-m":
            options.masters_only = True
        elif option in ("-help", "--help"):
            options.help = True
        elif option == "-l":
            raise OptionError(
                "-l asks a running qmaster which queues offer a resource, and fastlog reads only files. "
                "Name the queues with -q, or select by what the jobs requested: "
                "fastlog query FILE --where 'regexp(\"gpu=\", category)'"
            )
        elif option.startswith("-"):
            raise OptionError(f"unknown option {option!r}")
        else:
            raise OptionError(f"unexpected argument {option!r}; name a file with -f")
    if options.tasks and options.job is None and not options.help:
        raise OptionError("-t needs -j with a job's id or name")
    return options


def _group_or_select(options: Options, option: str, value: str | None) -> None:
    field = FIELDS[option]
    if value is None:
        options.grouped.add(field)
    elif option not in ("-slots", "-ar"):
        options.selected[field] = _group_name(value) if option == "-g" else value
    elif number := _number(option, value):
        options.selected[field] = number
    else:  # to qacct, 0 means any
        options.selected.pop(field, None)


def _add_queue(options: Options, pattern: str | None) -> None:
    options.grouped.add("qname")
    if pattern is None:
        return
    queue, _, host = pattern.partition("@")
    if host.startswith("@"):
        raise OptionError(
            f"only a running qmaster knows the hosts of {host!r}, and fastlog reads only files. "
            "Name the hosts with a pattern, such as -q 'all.q@node*'"
        )
    options.grouped.add("hostname")
    options.queues.append(f"{queue}@{host or '*'}")


def _set_job(options: Options, job: str | None) -> None:
    if job is None:
        options.list_jobs = True
    else:
        number = _leading_number(job)
        options.job = job if number is None else number or None


def _leading_number(text: str) -> int | None:
    """The number at the start of `text`, as C's scanf finds it."""
    text = text.lstrip().removeprefix("+")
    digits = text[: len(text) - len(text.lstrip("0123456789"))]
    return min(int(digits[:40]), _LARGEST_NUMBER) if digits else None


def _number(option: str, text: str) -> int:
    number = _leading_number(text)
    if number is None:
        raise OptionError(f"{option} needs a number, not {text!r}")
    return number


def _is_digits(text: str) -> bool:
    return text.isascii() and text.isdigit()


def _group_name(group: str) -> str:
    if not _is_digits(group):
        return group
    try:
        import grp

        return grp.getgrgid(_number("-g", group)).gr_name
    except (ImportError, KeyError, OverflowError):
        return group


def _task_ranges(text: str) -> list[range]:
    ranges = []
    for part in text.split(","):
        span, has_step, step = part.partition(":")
        first, has_last, last = span.partition("-")
        numbers = [first, last if has_last else first, step if has_step else "1"]
        if not all(map(_is_digits, numbers)):
            raise OptionError(f"-t needs task ids such as 7 or 1-99:2, not {text!r}")
        one, other, stride = (_number("-t", number) for number in numbers)
        if one and other:  # to qacct, 0 means any
            ranges.append(range(min(one, other), max(one, other) + 1, stride or 1))
    return ranges


def _time(option: str, text: str) -> int:
    """Epoch seconds of a local `[[CC]YY]MMDDhhmm[.SS]`."""
    digits, has_seconds, seconds = text.partition(".")
    if len(digits) in (8, 10, 12) and len(seconds) == 2 * len(has_seconds) and _is_digits(digits + seconds):
        year = int(digits[:-8] or time.localtime().tm_year)
        if len(digits) == 10:
            year += 2000 if year < 70 else 1900
        month, day, hour, minute = (int(digits[-8:][at : at + 2]) for at in (0, 2, 4, 6))
        second = int(seconds or 0)
        if year >= 1970 and 1 <= month <= 12 and 1 <= day <= 31 and hour < 24 and max(minute, second) < 60:
            return int(time.mktime((year, month, day, hour, minute, second, 0, 0, -1)))
    raise OptionError(f"{option} needs a time from 1970 on, written [[CC]YY]MMDDhhmm[.SS], not {text!r}")
