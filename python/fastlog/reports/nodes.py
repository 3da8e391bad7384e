"""The nodes of DAGs, by DAGMan's verdict."""

from __future__ import annotations

from fastlog._sections import Section
from fastlog.reports import outcomes
from fastlog.reports.model import FailedNode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog._sections import Answers

_DETAILS = [*FailedNode.__annotations__]
SECTION = Section(
    "status",
    of="nodes",
    nodes="count()",
    tries="sum(tries)",
    first=f"first_sorted({{{', '.join(_DETAILS)}}})",
)


def statuses(answers: Answers) -> dict[str, int]:
    return outcomes.in_order({row["key"][0] or "unknown": row["nodes"] for row in answers[SECTION]})


def tries(answers: Answers) -> int:
    return sum(row["tries"] or 0 for row in answers[SECTION])


def failed(answers: Answers) -> list[FailedNode]:
    first = (cells for row in answers[SECTION] if row["key"] == ("failed",) for cells in row["first"])
    return [FailedNode(**dict(zip(_DETAILS, cells))) for cells in first]
