"""The invented site that every generated file describes: its people, machines and clock."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, product
from operator import itemgetter
from random import Random
from typing import NamedTuple, TypeVar

START = 1_766_966_400  # 2025-12-29 UTC, so that even a short log runs over New Year.
JOBS_PER_DAY = 10_000
ACCESS_POINT = "ap1.example.org"
PROJECTS = ("film", "astro", "genome", "climate", "lattice", "neuro", "materials", "finance")
PROGRAMS = ("simulate", "align", "render", "train_model", "fit", "reco", "dock", "sweep", "merge", "analyze")


class Owner(NamedTuple):
    name: str
    group: str
    project: str


class Host(NamedTuple):
    name: str
    address: str
    site: str


_GIVEN = ("alice", "bo", "carol", "dmitri", "eun", "farid", "grace", "hiroshi", "ines", "jo")
_FAMILY = ("", "li", "khan", "novak", "okafor", "silva", "weber", "tan", "rossi", "lindqvist")
_GROUPS = ("physics", "biology", "chemistry", "media", "engineering", "economics", "medicine")
_SITES = ("north", "south", "campus", "cloud", "annex")

OWNERS = [
    Owner(given + family, _GROUPS[n % len(_GROUPS)], PROJECTS[n % len(PROJECTS)])
    for n, (family, given) in enumerate(product(_FAMILY, _GIVEN))
]
_OWNER_SHARES = list(accumulate(1 / (rank + 2) for rank in range(len(OWNERS))))


def _host(number: int) -> Host:
    site = _SITES[number % len(_SITES)]
    name = f"e{number}.{site}.example.org"
    ip = f"10.{number % len(_SITES)}.{number // 250}.{number % 250 + 1}"
    return Host(name, f"<{ip}:9618?addrs={ip}-9618&alias={name}&noUDP&sock=startd_{number}_b1a8>", site)


HOSTS = [_host(number) for number in range(1, 601)]


def pick_owner(rng: Random) -> Owner:
    """A few owners submit most of the jobs."""
    return rng.choices(OWNERS, cum_weights=_OWNER_SHARES)[0]


Entry = TypeVar("Entry", bound=tuple)


def in_time_order(submissions: Iterable[tuple[int, Iterable[Entry]]]) -> Iterator[Entry]:
    """Interleave what successive submissions lead to.

    A submission is its time and its entries. Each entry begins with its own time, which is no earlier.
    """
    pending: defaultdict[int, list[Entry]] = defaultdict(list)
    hour = START // 3600
    for now, entries in submissions:
        while hour < now // 3600:
            yield from sorted(pending.pop(hour, ()), key=itemgetter(0))
            hour += 1
        for entry in entries:
            pending[entry[0] // 3600].append(entry)
