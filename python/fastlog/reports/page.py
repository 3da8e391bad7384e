"""A summary as one HTML page that needs nothing else."""

from __future__ import annotations

from html import escape

from fastlog import __version__
from fastlog.display.style import GREY, OF_STATUS
from fastlog.display.words import counted, cut, label
from fastlog.plots import kinds, svg
from fastlog.reports import layout

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from fastlog._plan import Plan
    from fastlog._sections import Answers
    from fastlog.reports.layout import Block
    from fastlog.reports.model import Figures, Finding

_MOST_ROWS = 12
_MOST_SOURCES = 5

_STYLE = """
:root { color-scheme: light dark;
  --ground: #f4f6f8; --card: #fff; --ink: #1c2430; --faint: #5f6b7a; --rule: #e2e6eb }
@media (prefers-color-scheme: dark) {
  :root { --ground: #12161c; --card: #1c222b; --ink: #e6eaf0; --faint: #9aa6b5; --rule: #313a47 }
}
* { box-sizing: border-box }
body { margin: 0 auto; padding: 32px 20px; max-width: 1200px; background: var(--ground); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif }
h1 { margin: 0; font-size: 24px }
h2 { margin: 0 0 4px; font-size: 16px }
* + h2 { margin-top: 16px }
p, ul { margin: 4px 0 }
header p, footer, .note, th { color: var(--faint); font-size: 13px; font-weight: normal }
header p, li, td:last-child { overflow-wrap: anywhere }
main { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 460px), 1fr));
  gap: 16px; margin: 20px 0 }
section { padding: 16px 20px; background: var(--card); border: 1px solid var(--rule);
  border-radius: 8px; overflow-x: auto }
.wide { grid-column: 1 / -1 }
ul { padding-left: 20px }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums }
td, th { padding: 3px 14px 3px 0; text-align: left; vertical-align: top; white-space: pre }
th { vertical-align: bottom }
tr + tr td { border-top: 1px solid var(--rule) }
td.text { width: 60%; white-space: normal }
.right { text-align: right }
.spread { table-layout: fixed }
.trouble td:first-child { width: 110px }
.trouble td:nth-child(2) { width: 240px }
.trouble td.text { width: 220px }
td.message { white-space: normal; color: var(--faint) }
code { padding: 1px 6px; background: var(--ground); border-radius: 4px; white-space: nowrap }
.bar { height: 12px; margin-top: 5px; min-width: 1px; border-radius: 2px }
.phrase, .key { display: inline-block; margin-right: 20px }
.key i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 2px }
.total { display: inline-block; margin: 0 40px 4px 0; color: var(--faint) }
.total b { display: block; font-size: 24px; color: var(--ink) }
.ledger tr:last-child { font-weight: bold }
svg { display: block; width: 100%; margin-top: 8px; font-size: 12px }
svg text { fill: var(--faint) }
svg line { stroke: var(--rule) }
svg line.mark { stroke: var(--ink); stroke-dasharray: 4 3 }
"""


def plots(by: list[str]) -> list[kinds.Plot]:
    """Usage is divided by the first of the summary's own keys that is not a time."""
    key = next((text for text in by if "_time" not in text), "owner")
    return [kinds.Starts(), kinds.States(), kinds.Usage(key), kinds.Memory()]


def render(summary: Figures, plots: list[kinds.Plot], answers: Answers, plan: Plan) -> str:
    is_empty = not (summary.jobs or summary.nodes)
    cards = card(f"<p>{layout.NO_JOBS}</p>") if is_empty else "\n".join(_cards(summary, plots, answers))
    return document(layout.headline(summary), provenance(plan), cards)


def document(title: str, subtitle: str, cards: str) -> str:
    title = escape(title)
    return f"""<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>{_STYLE}</style>
</head>
<body>
<header><h1>{title}</h1><p>{escape(subtitle)}</p></header>
<main>
{cards}
</main>
<footer>Made by fastlog {__version__}</footer>
</body>
</html>
"""


def provenance(plan: Plan) -> str:
    sources = [
        label(source) if isinstance(source, str) and source != "-" else "a stream"
        for source in plan["sources"]
    ]
    if len(sources) > _MOST_SOURCES:
        sources[_MOST_SOURCES - 1 :] = [f"and {counted(len(sources) - _MOST_SOURCES + 1, 'other')}"]
    filters = [f"{bound} {label(plan[bound])}" for bound in ("since", "until") if plan[bound]]
    filters += [f"where {label(text)}" for kind, text, _ in plan["steps"] if kind == "where"]
    return "; ".join([f"From {', '.join(sources)}", *filters])


def _cards(summary: Figures, plots: list[kinds.Plot], answers: Answers) -> Iterator[str]:
    blocks = [block for paragraph in layout.paragraphs(summary, _MOST_ROWS) for block in paragraph]
    if nodes := [block for block in blocks if block.title in ("Nodes", "Failed")]:
        yield card("".join(map(of_block, nodes)), wide=True)
    if summary.findings:
        yield card(findings("Findings", summary.findings), wide=True)
    amounts = [block for block in blocks if block.title in ("Memory", "Disk", "CPU")]
    troubles = [block for block in blocks if block.align == layout.TROUBLE_ALIGN]
    others = [block for block in blocks if block not in nodes + amounts + troubles]
    yield from (card("".join(map(of_block, own))) for own in (others, amounts) if own)
    charts = (plot.chart(answers, svg.MOST_COLUMNS) for plot in plots)
    yield from (card(svg.figure(chart)) for chart in charts if chart)
    if troubles:
        yield card("".join(map(of_block, troubles)), wide=True)
    if summary.by:
        yield card(of_block(layout.groups(summary)[0]), wide=True)


def findings(title: str, found: list[Finding]) -> str:
    return f"<h2>{title}</h2><ul>{''.join(map(_finding, found))}</ul>"


def _finding(finding: Finding) -> str:
    line = f"<code>{escape(finding.line)}</code>" if finding.line else ""
    return f"<li>{escape(finding.text.removesuffix(finding.line or ''))}{line}</li>"


def card(content: str, wide: bool = False) -> str:
    return f'<section class="wide">{content}</section>' if wide else f"<section>{content}</section>"


def of_block(block: Block, kind: str = "plain") -> str:
    rows = [cells("th", block.header, block.align)] if block.header else []
    rows += [cells("td", row, block.align) for row in block.rows]
    for place, share in enumerate(block.shares):
        colour = OF_STATUS.get(block.rows[place][0], GREY)[1]
        rows[place] += (
            f'<td class="text"><div class="bar" style="width:{share:.1%};background:{colour}"></div></td>'
        )
    for place, message in enumerate(block.messages):
        if block.align in (layout.TROUBLE_ALIGN, layout.NODE_ALIGN):
            rows[place] += f'<td class="message">{escape(cut(message, 1000))}</td>'
    kind = (
        "spread"
        if block.header == layout.SPREAD_HEADER
        else "trouble"
        if block.align in (layout.TROUBLE_ALIGN, layout.NODE_ALIGN)
        else kind
    )
    table = (
        f'<table class="{kind}">' + "".join(f"<tr>{row}</tr>\n" for row in rows) + "</table>"
        if block.rows
        else ""
    )
    lines = (
        "".join(f'<span class="phrase">{escape(phrase)}</span> ' for phrase in line) for line in block.phrases
    )
    return f"<h2>{escape(block.title)}</h2>{table}" + "".join(f"<p>{line}</p>" for line in lines)


def cells(tag: str, texts: Sequence[str], align: str) -> str:
    kinds = [' class="right"' if side == ">" else "" for side in align]
    kinds[-1] = kinds[-1] or ' class="text"'
    return "".join(
        f"<{tag}{kind}>{escape(cut(cell.strip(), 1000))}</{tag}>" for cell, kind in zip(texts, kinds)
    )
