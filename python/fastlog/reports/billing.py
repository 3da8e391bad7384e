"""`fastlog.usage`: who used what, and what it cost."""

from __future__ import annotations

import math

from fastlog import _core, _plan, _sources
from fastlog.errors import QueryError
from fastlog.reports import inputs
from fastlog.scanning import Scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any, Literal


def usage(
    paths: inputs.Input,
    *,
    by: inputs.Expressions = None,
    per: Literal["day", "week", "month"] | None = None,
    rates: Mapping[str, float] | None = None,
    capacity: float | None = None,
    where: inputs.Expressions = None,
    html: _sources.Path | None = None,
    **reading: Any,
) -> Scan:
    """The rows of `fastlog usage`, as a scan. Each run is split over the periods that it spans.

    Args:
        paths: What `fastlog.scan` takes, or a scan of `view="jobs"`.
        by: Columns or expressions. Each period has a row for each combination of their values.
        per: The length of a period. Without it there is one period.
        rates: Prices, such as `{"core_hours": 0.03}`, which add the column `cost`.
        capacity: The cores that there are, which adds the column `utilisation`.
        where: Conditions on the columns of the `jobs` view.
        html: A file to write the rows to at once, as one page with a chart.
        reading: The options of `fastlog.scan`. Runs are cut at `since` and `until`.
    """
    runs = inputs.runs_of(inputs.jobs_of(paths, where, reading, "usage report"), "usage report")
    if runs._plan["checkpoint"] is not None:
        raise QueryError("usage cannot be read with a checkpoint; use since= and until=")
    prices = {name: float(rate) for name, rate in (rates or {}).items()}
    if not all(0 <= rate < math.inf for rate in prices.values()):
        raise QueryError("a rate is a number from 0 up")
    if capacity is not None and not 0 < capacity < math.inf:
        raise QueryError("the capacity is a number of cores above 0")
    clock, bounds = _core.Clock(runs._plan["tz"]), (runs._plan["since"], runs._plan["until"])
    since, until = (None if when is None else clock.instant(when) for when in bounds)
    if since is not None and until is not None and since >= until:
        raise QueryError("--until must be after --since: usage is counted up to that moment, not through it")
    keys = _plan.columns(inputs.listed(by), {})
    step = {
        "keys": keys,
        "per": per,
        "since": since,
        "until": until,
        "rates": [*prices.items()],
        "capacity": capacity,
    }
    # A scan's own window would drop whole jobs, by their ends.
    rows = Scan({**runs._plan, "since": None, "until": None}, runs._progress)._then(("usage", step, {}))
    if html is not None:
        from fastlog.reports import billing_page

        with rows._reading() as query:
            billing_page.write(_sources.expanded(html), query, rows._plan)
    return rows
