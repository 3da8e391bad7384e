"""Each tool's output in a form that can be compared with another's."""

from __future__ import annotations

import hashlib
import json
import math
from pathlib import Path


def exact_bytes(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def groups(path: Path) -> dict[str, list[float]]:
    """Lines of a key and its numbers, between blanks or tabs."""
    return _keyed(_lines(path))


def qacct_groups(path: Path) -> dict[str, list[float]]:
    return _keyed(_lines(path)[2:])


def json_groups(path: Path) -> dict[str, list[float]]:
    """The peers leave out records with no key, and make 0 of an aggregate of no values."""
    rows = (json.loads(line).values() for line in _lines(path))
    return {str(key): [number or 0 for number in numbers] for key, *numbers in rows if key is not None}


def exit_code_counts(path: Path) -> dict[str, list[float]]:
    """What `uniq -c` makes of lines that end in `(return value N)`."""
    return {words[-1].rstrip(")"): [float(words[0])] for words in map(str.split, _lines(path))}


def numbers(path: Path) -> list[float]:
    return [float(word) for word in path.read_text().split()]


def json_job_count(path: Path) -> list[float]:
    return [json.loads(path.read_text())["jobs"]]


def json_jobs_of_all_groups(path: Path) -> list[float]:
    return [sum(json.loads(line)["jobs"] for line in _lines(path))]


def agree(ours: object, theirs: object) -> bool:
    """Sums may differ by their order of addition, and by rounding to three decimals."""
    if isinstance(ours, dict) and isinstance(theirs, dict):
        return ours.keys() == theirs.keys() and all(agree(ours[key], theirs[key]) for key in ours)
    if isinstance(ours, list) and isinstance(theirs, list):
        return len(ours) == len(theirs) and all(
            math.isclose(a, b, rel_tol=1e-11, abs_tol=0.0011) for a, b in zip(ours, theirs)
        )
    return ours == theirs


def _lines(path: Path) -> list[str]:
    return path.read_text(errors="replace").splitlines()


def _keyed(lines: list[str]) -> dict[str, list[float]]:
    rows = (line.split("\t" if "\t" in line else None) for line in lines)
    return {key: [float(number) for number in numbers] for key, *numbers in rows}
