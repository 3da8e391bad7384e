"""`fastlog summary`: how did my jobs do?"""

from __future__ import annotations

from fastlog.cli import options, terminal
from fastlog.reports.gather import summary

EXAMPLES = """\
  fastlog summary logs/
  fastlog summary history* --since 7d --by owner
  fastlog summary accounting --where 'project == "film"' --html film.html

`fastlog fields PATH --view jobs` lists the columns that --by and --where can use."""


def make_parser() -> options.Parser:
    parser = options.Parser("summary", "PATH... [options]", EXAMPLES)
    options.add_paths(parser)
    options.add_filters(parser)
    group = parser.add_argument_group("output")
    about = "a row for each owner, project, day(end_time) or any other value; repeatable"
    options.add_expressions(group, "--by", "[NAME=]EXPR", about)
    add = group.add_argument
    add("--format", choices=["text", "json"], default="text", help="default: text")
    add("--html", metavar="FILE", help="also write one self-contained page, with charts")
    options.add_reading(parser)
    return parser


def run(argv: list[str]) -> int:
    args = make_parser().parse(argv)
    result = summary(options.filtered_scan(args, view="jobs"), by=args.by, html=args.html)
    if args.format == "json":
        terminal.show_json(result.to_dict())
    else:
        from fastlog.display import style
        from fastlog.reports import screen

        terminal.show(screen.render(result, style.Style.of_stdout()) + "\n")
    return 0
