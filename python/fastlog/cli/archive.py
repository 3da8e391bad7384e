"""`fastlog archive`: add what is new to a folder of Parquet files."""

from __future__ import annotations

import sys

from fastlog.archiving import archive
from fastlog.cli import options, terminal

EXAMPLES = """\
  fastlog archive /var/lib/condor/spool/history --to /data/history
  fastlog query /data/history --since 30d --by Owner

Run it as often as you like, from cron for example: each record is added once."""


def make_parser() -> options.Parser:
    parser = options.Parser("archive", "PATH... --to DIR [options]", EXAMPLES)
    options.add_paths(parser)
    parser.add_argument("--to", required=True, metavar="DIR", help="the archive, which is made if need be")
    options.add_reading(parser, is_query=False)
    return parser


def run(argv: list[str]) -> int:
    args = make_parser().parse(argv)
    added = archive(args.paths, args.to, **options.scan_options(args))
    # Cron mails whatever is printed.
    if sys.stderr.isatty():
        terminal.say(f"added {added:,} record{'s' * (added != 1)} to {args.to}")
    return 0
