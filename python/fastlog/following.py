"""Reads that each go on from where the last one ended."""

from __future__ import annotations

import time
from contextlib import closing, contextmanager

from fastlog import _core, _plan, _sources
from fastlog.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Generator, Iterator
    from typing import Any

#: A follower of very many files rests this many times as long as it takes to find that nothing is new.
_REST = 4
_LONGEST_REST_SECONDS = 10


@contextmanager
def pending(plan: _plan.Plan, progress: _plan.Progress | None) -> Iterator[Iterator[dict[str, Any]]]:
    """The new rows. If the block ends well, the checkpoint moves past those that were taken."""
    query = _core.Query(plan, progress)
    taken: int | None = 0

    def rows() -> Generator[dict[str, Any], None, None]:
        nonlocal taken
        for taken, row in enumerate((row for batch in query.rows() for row in batch), 1):  # noqa: B007
            yield row
        taken = None  # All of them.

    with closing(query), closing(rows()) as iterator:
        yield iterator
        _plan.warn(query)
        query.commit(taken)


def follow(plan: _plan.Plan, interval: float, timeout: float | None) -> Iterator[dict[str, Any]]:
    """The rows of each poll, until there have been none for `timeout` seconds."""
    if timeout is not None and not timeout >= 0:
        raise QueryError("the timeout cannot be negative")
    patience = float("inf") if timeout is None else timeout
    last_row = time.monotonic()

    def sleep(seconds: float) -> None:
        time.sleep(max(0, min(seconds, last_row + patience - time.monotonic())))

    # The last poll must begin after the time is up, or it could miss a record that came in time.
    with closing(polls(plan, interval, sleep, lambda began: began >= last_row + patience)) as queries:
        for query in queries:
            for rows in query.rows():
                yield from rows
                last_row = time.monotonic()


def polls(
    plan: _plan.Plan,
    interval: float,
    sleep: Callable[[float], object] = time.sleep,
    is_last: Callable[[float], bool] = lambda _: False,
) -> Generator[_core.Query, None, None]:
    """A query for what is new, again and again. Asking for the next says that the last was delivered.

    `is_last` is asked after each, with the monotonic time at which it began.
    """
    _check(plan, interval)
    steps = [step for step in plan["steps"] if step[0] != "limit"]
    wanted = min((count for kind, count, _ in plan["steps"] if kind == "limit"), default=None)
    checkpoint = _core.Checkpoint(plan["checkpoint"])
    told: set[str] = set()
    took = [0.0, 0.0]
    try:
        while True:
            began = time.monotonic()
            limit: list[_plan.Step] = [] if wanted is None else [("limit", wanted, {})]
            query = _core.Query({**plan, "checkpoint": checkpoint, "steps": steps + limit})
            try:
                yield query
                _tell(query, told)
                limited_rows = query.commit()
            finally:
                query.close()
            if is_last(began) or (wanted is not None and (wanted := wanted - (limited_rows or 0)) == 0):
                return
            # The quicker of two looks, since one may have had much to deliver.
            took = [took[1], time.monotonic() - began]
            sleep(max(interval, min(_REST * min(took), _LONGEST_REST_SECONDS)))
    finally:
        checkpoint.close()


def _check(plan: _plan.Plan, interval: float) -> None:
    kinds = [kind for kind, _, _ in plan["steps"]]
    if not interval > 0:
        raise QueryError("the interval must be more than 0 seconds")
    if "group" in kinds or "sort" in kinds:
        raise QueryError("following never ends, so it cannot group or sort; poll with a checkpoint instead")
    if "limit" in kinds and "where" in kinds[kinds.index("limit") :]:
        raise QueryError("when following, a filter must come before the limit")
    if not all(map(_sources.is_stored, plan["sources"])):
        raise QueryError("only files can be followed, and not pipes or bytes; name the file or its folder")


def _tell(query: _core.Query, told: set[str]) -> None:
    """An unfinished record is no news to a follower, and a lasting state of things is news only once."""
    damage, _ = query.notices()
    this_read, states = query.notices_by_duration()
    failures = [failure for failure in query.failures() if str(failure) not in told]
    _plan.issue(damage, [*this_read, *(state for state in states if state not in told)], failures)
    told.update(states, map(str, failures))
