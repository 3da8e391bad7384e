"""`fastlog fields`: which fields are there."""

from __future__ import annotations

import json

from fastlog import scan
from fastlog.cli import options, terminal

EXAMPLES = """\
  fastlog fields history
  fastlog fields job.log --where 'EventTypeNumber == 5'
  fastlog fields accounting --view jobs"""

EXAMPLE_WIDTH = 60


def make_parser() -> options.Parser:
    parser = options.Parser("fields", "PATH... [options]", EXAMPLES)
    options.add_paths(parser)
    options.add_view(parser)
    parser.add_argument(
        "--format", choices=["table", "csv", "jsonl", "json"], default="table", help="default: table"
    )
    options.add_filters(parser)
    options.add_reading(parser)
    return parser


def run(argv: list[str]) -> int:
    args = make_parser().parse(argv)
    fields = options.filtered_scan(args).fields()
    if args.view == "records":
        fields.sort(key=lambda field: field["name"].lower())
    if args.format == "table":
        fields = [
            {
                "name": field["name"],
                "type": field["type"],
                "set": _percent(field["share"]),
                "example": _cut(field["example"]),
            }
            for field in fields
        ]
    # The facts are records like any others, so the engine prints them.
    records = "".join(f"{json.dumps(field)}\n" for field in fields).encode()
    terminal.write(scan(records, type="ads")._blocks(args.format, terminal=True))
    return 0


def _percent(share: float) -> str:
    """Neither rounds a field that some record lacks up to all, nor one that some record has down to none."""
    text = "<1%" if 0 < share < 0.01 else f"{int(share * 100)}%"
    return text.rjust(4)


def _cut(text: str | None) -> str | None:
    return text[: EXAMPLE_WIDTH - 3] + "..." if text and len(text) > EXAMPLE_WIDTH else text
