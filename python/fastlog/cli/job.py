"""`fastlog job`: what happened to my job?"""

from __future__ import annotations

from fastlog.cli import options, terminal
from fastlog.reports.story import job

EXAMPLES = """\
  fastlog job 4102.11 job.log
  fastlog job 4102 logs/ 'history*'
  fastlog job 41.7 accounting --format json

An id is written as its scheduler writes it: 41, 41.0, 41_7, 41+1, '41[7]' or 41.server."""


def make_parser() -> options.Parser:
    parser = options.Parser("job", "ID PATH... [options]", EXAMPLES)
    parser.add_argument("id", metavar="ID", help="a job, or a whole cluster or array")
    options.add_paths(parser)
    options.add_filters(parser)
    parser.add_argument("--format", choices=["text", "json"], default="text", help="default: text")
    options.add_reading(parser)
    return parser


def run(argv: list[str]) -> int:
    args = make_parser().parse(argv)
    story = job(args.id, options.filtered_scan(args, view="jobs"))
    if args.format == "json":
        terminal.show_json(story.to_dict())
    else:
        from fastlog.display.style import Style

        terminal.show(story._text(Style.of_stdout()) + "\n")
    return 0
