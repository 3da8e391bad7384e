"""Keeps the state of jobs while their logs grow."""

from __future__ import annotations

import os
import time
from collections import Counter
from threading import RLock

from fastlog import _core, _plan, _sources
from fastlog.errors import QueryError
from fastlog.scanning import Scan, _when, scan

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from datetime import tzinfo
    from typing import Any, Literal

    from fastlog._sources import Path
    from fastlog.scanning import When

    Row = dict[str, Any]

#: With very many files, a wait rests this many times as long as it takes to find that nothing is new.
_REST = 50
_LONGEST_REST_SECONDS = 10


class Tracker:
    """Follows logs, and tells which jobs have changed. It holds no file open, and reads only what is new.

    Args:
        paths: Files, folders or globs. They need not exist yet, and new files in a folder are noticed.
        state: The file that `save` writes. If it exists, the tracker goes on from there.

    The other arguments are those of `fastlog.scan`.
    """

    def __init__(
        self,
        paths: Path | Iterable[Path],
        state: Path | None = None,
        *,
        type: str | None = None,
        tz: str | tzinfo | None = None,
        year: int | None = None,
        gpu_requests: Literal["per-job", "per-slot"] | None = None,
        threads: int | None = None,
        strict: bool = False,
    ) -> None:
        reading = {"tz": tz, "year": year, "gpu_requests": gpu_requests, "threads": threads, "strict": strict}
        self._plan = scan([], view="jobs", type=type, **reading)._plan  # type: ignore[arg-type]
        self._state = None if state is None else os.path.abspath(_sources.expanded(state))
        self._core = _core.Tracker(self._plan, self._state)
        self._lock = RLock()
        self._told: set[str] = set()
        self._has_told_left_out = False
        self._read_seconds = (0.0, 0.0)
        self.add(paths)

    def add(self, paths: Path | Iterable[Path]) -> None:
        """Follows these files, folders or globs too."""
        named = _sources.keep(paths)
        if not all(map(_sources.is_stored, named)):
            raise QueryError(
                "only files can be followed, and not pipes or bytes; name the file or its folder"
            )
        names = [str(path) for path in named]
        if self._state and self._state in map(os.path.abspath, names):
            raise QueryError(f"{self._state} is both a log and the state; save the state in another file")
        with self._lock:
            self._core.add(names)

    def poll(self) -> list[Row]:
        """Reads what is new, and returns the jobs that have new records, as rows of the `jobs` view."""
        with self._lock:
            self._read()
            if (changed := self._core.changed()) is None:
                return []
            rows = list(self._scan(changed))
            uses = Counter(map(_label, rows))
            if len(uses) < len(rows):
                # Several jobs have one id, and perhaps only one of them has changed.
                before = {tuple(row.values()) for row in self._scan(self._core.before_changes())}
                rows = [row for row in rows if uses[_label(row)] == 1 or tuple(row.values()) not in before]
            self._core.mark_delivered()
            return rows

    def wait(self, timeout: float | None = None) -> list[Row]:
        """Polls until a job has changed, and returns that poll's rows, or `[]` after `timeout` seconds."""
        if timeout is not None and not timeout >= 0:
            raise QueryError("the timeout cannot be negative")
        end = time.monotonic() + (float("inf") if timeout is None else timeout)
        while not (rows := self.poll()) and (left := end - time.monotonic()) > 0:
            time.sleep(min(self._rest(), left))
        return rows

    def jobs(self) -> Scan:
        """The jobs that are not forgotten, as of the last poll. If nothing has been read yet, it reads."""
        with self._lock:
            if not self._core.count():
                self._read()
            return self._scan(self._core.all())

    def forget(self, until: When | None = None) -> int:
        """Drops the finished jobs that a poll has returned, or only those that ended before `until`.

        Returns how many job ids it dropped. Their records are not read again.
        """
        with self._lock:
            jobs = self._scan(self._core.all()).select("scheduler", "job_id", "status", "end_time")
            old = Scan({**jobs._plan, "until": _when(until)})
            left = Counter(map(_label, jobs))
            left.subtract(map(_label, filter(has_ended, old)))
            kept = [label for label, count in left.items() if count]
            return self._core.forget(kept, [label for label, count in left.items() if not count])

    def save(self) -> None:
        """Replaces the `state` file in one step. A tracker that opens it returns only later changes."""
        with self._lock:
            self._core.save()

    def __repr__(self) -> str:
        return f"<fastlog.Tracker state={self._state!r}>"

    def _read(self, is_terse: bool = False) -> None:
        """Each lasting trouble is told once. `is_terse` leaves out the notices that lose no record."""
        began = time.monotonic()
        with self._lock:
            damage, notices, left_out, missing, failures = self._core.read()
        self._read_seconds = (self._read_seconds[1], time.monotonic() - began)
        if not (damage or notices or left_out or missing or failures):
            return
        if not is_terse:
            notices += [f"{path} does not exist yet; it will be read when it does" for path in missing]
            # A folder of running jobs keeps getting output files.
            notices += [] if self._has_told_left_out else left_out
            self._has_told_left_out |= bool(left_out)
        failures = [failure for failure in failures if str(failure) not in self._told]
        self._told.update(map(str, failures))
        _plan.issue(damage, notices, failures)

    def _rest(self) -> float:
        """The pause before the next read. It follows the quicker of two, since one may have been busy."""
        return max(_plan.FOLLOW_SECONDS, min(_REST * min(self._read_seconds), _LONGEST_REST_SECONDS))

    def _scan(self, records: _core.TrackedRecords, view: str = "jobs") -> Scan:
        return Scan({**self._plan, "view": view, "tracked": records})


def has_ended(job: Row) -> bool:
    """A job may have ended in a way that its records do not tell."""
    status = job["status"]
    return status in ("succeeded", "failed", "removed") or (status is None and job["end_time"] is not None)


def _label(job: Row) -> str:
    return f"{job['scheduler']} {job['job_id'] or ''}"
