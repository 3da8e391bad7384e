"""Results as Markdown tables, padded so that they also read well in a terminal."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from .model import OURS, Peer, Result, Results, Row


class Comparison(NamedTuple):
    row: Row
    peer: Peer
    ratio: float

    @property
    def met(self) -> bool:
        return self.ratio >= self.peer.target


def compare(row: Row, peer: Peer, results: Results) -> Comparison | None:
    """There is no ratio between different answers."""
    ours, theirs = results[row.key][OURS], results[row.key][peer.name]
    if ours.seconds and theirs.seconds and theirs.agrees is not False:
        return Comparison(row, peer, theirs.seconds / ours.seconds)
    return None


def against_targets(rows: list[Row], results: Results) -> list[Comparison]:
    comparisons = (compare(row, peer, results) for row in rows for peer in row.peers if peer.target)
    return [comparison for comparison in comparisons if comparison]


def times(ratio: float) -> str:
    return f"{ratio:.3g}x" if ratio < 100 else f"{ratio:.0f}x"


def targets_table(rows: list[Row], results: Results) -> str:
    header = "Row", "Work", "Tool", "Seconds", "GB/s", "Peak MB", "Ratio", "Target", "Notes"
    lines = [line for row in rows for line in _row_lines(row, results)]
    measured = against_targets(rows, results)
    unmeasured = sum(1 for row in rows for peer in row.peers if peer.target) - len(measured)
    met = sum(comparison.met for comparison in measured)
    return (
        f"{_table(header, lines, numeric=range(3, 8))}\n\nRatio is the tool's time divided by fastlog's. "
        f"Targets: {met} met, {len(measured) - met} missed, {unmeasured} not measured."
    )


def ranking(rows: list[Row], results: Results) -> str:
    """Slowest first, then the inputs too small to have a rate, then the failures."""

    def rank(row: Row) -> tuple[int, float]:
        result = results[row.key][OURS]
        if not result.seconds:
            return 2, 0
        return (0, result.input_bytes / result.seconds) if row.has_rate else (1, -result.seconds)

    lines = [
        (row.key, *_figures(row, results[row.key][OURS], "{:.0f}", 1e6), _notes(results[row.key][OURS]))
        for row in sorted(rows, key=rank)
    ]
    return _table(("Cell", "Seconds", "MB/s", "Peak MB", "Notes"), lines, numeric=range(1, 4))


def _row_lines(row: Row, results: Results) -> Iterator[tuple[str, ...]]:
    ours = results[row.key][OURS]
    yield row.key, row.work, OURS, *_figures(row, ours), "", "", _notes(ours)
    for peer in row.peers:
        theirs, comparison = results[row.key][peer.name], compare(row, peer, results)
        ratio = times(comparison.ratio) if comparison else ""
        verdict = ("met" if comparison.met else "MISSED") if comparison and peer.target else ""
        target = times(peer.target) if peer.target else ""
        yield "", "", peer.name, *_figures(row, theirs), ratio, target, _notes(theirs, verdict)


def _figures(
    row: Row, result: Result, rate_format: str = "{:.2f}", unit: float = 1e9
) -> tuple[str, str, str]:
    if not result.seconds:
        return "", "", ""
    rate = rate_format.format(result.input_bytes / result.seconds / unit) if row.has_rate else ""
    return f"{result.seconds:.3f}", rate, f"{result.peak_bytes / 1e6:.0f}"


def _notes(result: Result, verdict: str = "") -> str:
    notes = [
        verdict,
        result.problem[:100],
        {True: "same answer", False: "DIFFERENT ANSWER"}.get(result.agrees),
    ]
    if result.written_bytes:
        share = result.written_bytes / result.input_bytes
        notes.append(f"wrote {result.written_bytes / 1e6:.1f} MB, {share:.1%} of the input")
    return ", ".join(filter(None, notes))


def _table(header: tuple[str, ...], lines: list[tuple[str, ...]], numeric: range) -> str:
    cells = [[cell.replace("|", "\\|") for cell in line] for line in (header, *lines)]
    widths = [max(map(len, column)) for column in zip(*cells)]
    cells.insert(1, ["-" * (width - 1) + (":" if n in numeric else "-") for n, width in enumerate(widths)])
    pads = [str.rjust if n in numeric else str.ljust for n in range(len(widths))]
    return "\n".join(
        "| " + " | ".join(pad(cell, width) for pad, cell, width in zip(pads, line, widths)) + " |"
        for line in cells
    )
