"""Runs a query's tasks on Dask. The engine divides the files, and merges what the workers send."""

from __future__ import annotations

import os
from collections import deque
from contextlib import suppress

from fastlog import _core, _extras, _plan
from fastlog.errors import FastlogError, QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

#: A smaller task is not worth its overhead.
_LEAST_SHARE_BYTES = 16 << 20
#: The rows of a task up to this size fit any worker's memory.
MOST_SHARE_BYTES = 128 << 20
#: With several tasks for each thread, one that is slow leaves few idle.
_TASKS_PER_THREAD = 4
#: A cluster that scales with demand may have no workers yet.
_FEWEST_THREADS = 4
#: So many small results may be under way at once.
_SMALL_RESULTS = 2048


class Cluster:
    """A Dask client, or the address of a scheduler. Only the address is pickled."""

    def __init__(self, client: Any, progress: _plan.Progress | None = None) -> None:
        if not isinstance(client, str) and not hasattr(client, "submit"):
            raise QueryError("client must be a distributed.Client or the address of a scheduler")
        self._client = client
        self._progress = progress

    def __reduce__(self) -> tuple[Any, ...]:
        return Cluster, (self._client if isinstance(self._client, str) else self._client.scheduler.address,)

    def session(self, plan: _plan.Plan) -> _Session:
        if not isinstance(self._client, str):
            return _Session(self._client, False, plan, self._progress)
        try:
            # A client that is given a malformed address takes a minute to go away.
            _extras.load("distributed.comm").get_address_host(self._client)
        except ValueError as error:
            raise QueryError(f"{self._client} is not the address of a Dask scheduler: {error}") from error
        client = _extras.load("distributed").Client(self._client, set_as_default=False)
        return _Session(client, True, plan, self._progress)


def portable(plan: _plan.Plan) -> _plan.Plan:
    """The plan for workers. An age such as `7d` would mean a later time on each."""
    clock = _core.Clock(plan["tz"])
    times = {key: f"{clock.instant(plan[key]):.9f}" for key in ("since", "until") if plan[key]}
    # Dask has a task for each of a worker's threads.
    return {**plan, **times, "sources": [], "cluster": None, "threads": plan["threads"] or 1}


class _Session:
    """The tasks of one query, of which a limited number are under way."""

    def __init__(self, client: Any, owned: bool, plan: _plan.Plan, progress: _plan.Progress | None) -> None:
        self._client, self._owned, self._plan, self._progress = client, owned, plan, progress
        self._name = f"fastlog-{os.urandom(8).hex()}"
        self._waiting: deque[tuple[int, tuple[bytes, int]]] = deque()
        self._running: deque[tuple[Any, int]] = deque()
        self._bulky = False
        self._done = self._total = 0

    def share_bytes(self, total: int) -> int:
        even_share = total // (_TASKS_PER_THREAD * self._threads())
        return self._plan.get("share_bytes") or min(max(even_share, _LEAST_SHARE_BYTES), MOST_SHARE_BYTES)

    def start(self, tasks: list[tuple[bytes, int]], bulky: bool) -> None:
        self._work = _Work(portable(self._plan))
        self._waiting.extend(enumerate(tasks))
        self._total = sum(size for _, size in tasks)
        self._bulky = bulky

    def next(self) -> bytes:
        self._submit()
        future, size = self._running[0]
        try:
            result: bytes = future.result()
        except (FastlogError, OSError):
            raise
        except Exception as error:
            raise FastlogError(f"the cluster failed: {type(error).__name__}: {error}") from error
        self._running.popleft()
        self._done += size
        if self._progress:
            self._progress(self._done, self._total)
        return result

    def close(self) -> None:
        # A scheduler that is gone has nothing to cancel, and its loss has been reported.
        with suppress(Exception):
            self._client.cancel([future for future, _ in self._running])
        if self._owned:
            self._client.close()

    def _threads(self) -> int:
        return max(int(sum(self._client.nthreads().values())), _FEWEST_THREADS)

    def _submit(self) -> None:
        if not self._waiting:
            return
        window = _TASKS_PER_THREAD * self._threads() if self._bulky else _SMALL_RESULTS
        while self._waiting and len(self._running) < window:
            number, (task, size) = self._waiting.popleft()
            future = self._client.submit(self._work, task, key=(self._name, number), priority=-number)
            self._running.append((future, size))


class _Work:
    """A plan is kept from Dask, which would look through its lists and tuples for tasks."""

    def __init__(self, plan: _plan.Plan) -> None:
        self.plan = plan

    def __call__(self, task: bytes) -> bytes:
        return _core.work(self.plan, task)
