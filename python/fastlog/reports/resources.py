"""Memory and disk: what was used against what was requested."""

from __future__ import annotations

from fastlog.reports.model import Request, Resource, Spread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog._sections import Row

SPREADS = {
    f"{resource}_{amount}": f"distribution({resource}_{amount}_mb)"
    for resource in ("memory", "disk")
    for amount in ("used", "requested", "allocated")
}
BY_REQUEST = {
    f"{resource}_requests": f"by_request({{{resource}_requested_mb, {resource}_used_mb}})"
    for resource in ("memory", "disk")
}


def spread(figures: Row | None) -> Spread | None:
    return Spread(**figures) if figures else None


def resource(totals: Row, name: str, suggested: float | None) -> Resource | None:
    used, requested, allocated = (
        spread(totals[f"{name}_{amount}"]) for amount in ("used", "requested", "allocated")
    )
    if not (used or requested or allocated):
        return None
    return Resource(
        used_mb=used,
        requested_mb=requested,
        allocated_mb=allocated,
        suggested_mb=suggested,
        requests=[
            Request(
                requested_mb=row["requested"],
                used_mb=Spread(**row["used"]),
                exceeded=row["exceeded"],
                suggested_mb=suggested,
            )
            for row in sorted(totals[f"{name}_requests"]["sizes"], key=lambda row: row["requested"])
        ],
    )
