"""The files that hold a history."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog.cli.condor.request import Tagged

_COMPRESSIONS = (".gz", ".zst", ".xz", ".bz2")


def rotated(path: str) -> list[str]:
    """`NAME` and each `NAME.YYYYMMDDTHHMMSS`, compressed or not, oldest first."""
    folder, name = os.path.split(path)
    try:
        entries = os.listdir(folder or ".")
    except (FileNotFoundError, NotADirectoryError):
        return []
    # While a file is being compressed it exists in both forms. Prefer the plain one.
    found = {_uncompressed(entry): entry for entry in sorted(entries, reverse=True)}
    order = [*sorted(entry for entry in found if _is_rotation(entry, name)), name]
    paths = (os.path.join(folder, found[entry]) for entry in order if entry in found)
    return [*filter(os.path.isfile, paths)] or [*filter(os.path.isfile, [path])]


def _uncompressed(name: str) -> str:
    return os.path.splitext(name)[0] if name.endswith(_COMPRESSIONS) else name


def _is_rotation(entry: str, name: str) -> bool:
    stem, _, stamp = entry.rpartition(".")
    return stem == name and len(stamp) == 15 and stamp[8] == "T" and (stamp[:8] + stamp[9:]).isdigit()


def of_jobs(folder: str, selectors: list[Tagged]) -> list[str]:
    """The `job.runs.CLUSTER.PROC.ads` files that may match the selectors, sorted by job id."""
    by_id = selectors and all(kind in ("cluster", "job") for kind, _ in selectors)
    found = {}
    for entry in sorted(os.listdir(folder), reverse=True):
        name = _uncompressed(entry)
        cluster, _, proc = name.removeprefix("job.runs.").removesuffix(".ads").partition(".")
        is_job = name == f"job.runs.{cluster}.{proc}.ads" and cluster.isdecimal() and proc.isdecimal()
        if is_job:
            found[int(cluster), int(proc)] = os.path.join(folder, entry)
    wanted = (
        job for job in found if not by_id or ("job", job) in selectors or ("cluster", job[0]) in selectors
    )
    return [found[job] for job in sorted(wanted)]
