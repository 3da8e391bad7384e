"""Memory and disk: what was used against what was requested."""

from __future__ import annotations

from fastlog._sections import Section
from fastlog.display import words
from fastlog.reports import troubles
from fastlog.reports.model import Request, Resource, Spread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog._sections import Answers, Row

# With fewer jobs than this, the 95th percentile is little more than a guess.
ENOUGH_FOR_P95 = 20
HEADROOM = 1.2
LEAST_SUGGESTED_MB = 128

SPREADS = {
    f"{resource}_{amount}": f"distribution({resource}_{amount}_mb)"
    for resource in ("memory", "disk")
    for amount in ("used", "requested", "allocated")
}

BY_REQUEST = {
    resource: Section(
        f"{resource}_requested_mb",
        where=f"{resource}_requested_mb",
        used=f"distribution({resource}_used_mb)",
        exceeded=f"sum({resource}_used_mb > {resource}_requested_mb)",
    )
    for resource in ("memory", "disk")
}


def spread(figures: Row | None) -> Spread | None:
    return Spread(**figures) if figures else None


def need(used: Spread) -> float:
    """What a request should cover."""
    return used.p95 if used.count >= ENOUGH_FOR_P95 else used.max


def suggestion(used: Spread, requested: float | None, is_cut_short: bool) -> float | None:
    """Jobs that were cut short may need more than they used, so their request is never lowered."""
    enough = min(need(used) * HEADROOM, 2.0**60)
    rounded = words.round_up(max(enough, LEAST_SUGGESTED_MB), (1, 1.25, 1.5), base=2)
    if used.max <= 0 or (is_cut_short and not (requested and enough > requested)):
        return None
    return min(rounded, requested) if requested and enough <= requested else rounded


def requests(answers: Answers, name: str) -> list[tuple[float, Spread, int]]:
    """Each size of request, what its jobs used, and how many used more."""
    rows = answers[BY_REQUEST[name]].tuples()
    return [(amount, Spread(**used), exceeded) for amount, used, exceeded in rows if amount > 0 and used]


def resource(answers: Answers, totals: Row, name: str, any_succeeded: bool) -> Resource | None:
    used, requested, allocated = (
        spread(totals[f"{name}_{amount}"]) for amount in ("used", "requested", "allocated")
    )
    if not (used or requested or allocated):
        return None
    stopped = troubles.stopped_by_request(answers, name)

    def suggested(used: Spread, requested: float | None, stopped: int) -> float | None:
        return suggestion(used, requested, is_cut_short=not any_succeeded or stopped > 0.05 * used.count)

    return Resource(
        used_mb=used,
        requested_mb=requested,
        allocated_mb=allocated,
        suggested_mb=suggested(used, requested.max if requested else None, sum(stopped.values()))
        if used
        else None,
        requests=[
            Request(
                requested_mb=amount,
                used_mb=seen,
                exceeded=over,
                suggested_mb=suggested(seen, amount, stopped[amount]),
            )
            for amount, seen, over in requests(answers, name)
        ],
    )
