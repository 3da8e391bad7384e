"""The differences between two ads."""

from __future__ import annotations

from fastlog._record import Record
from fastlog.classad import ClassAd

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator


class Change(Record):
    """An attribute's expression on each side, or `None` on the side that lacks it."""

    name: str
    before: str | None
    after: str | None


def changes(before: ClassAd, after: ClassAd, prefix: str = "") -> Iterator[Change]:
    """By name. Expressions are compared in their standard spelling, and nested ads member by member."""
    names = {name.lower(): name for name in (*before, *after)}
    for _, name in sorted(names.items()):
        old, new = (ad.expr(name) if name in ad else None for ad in (before, after))
        if old == new and not _differ_in_bytes(before, after, name):
            continue
        if old and new and all(text.startswith("[") and text.endswith(" ]") for text in (old, new)):
            try:
                nested = ClassAd(old), ClassAd(new)
            except TypeError:
                pass  # An expression that only begins and ends with ads, such as `[ a = 1 ] ?: [ a = 2 ]`.
            else:
                yield from changes(*nested, f"{prefix}{name}.")
                continue
        yield Change(name=prefix + name, before=old, after=new)


def _differ_in_bytes(before: ClassAd, after: ClassAd, name: str) -> bool:
    """All bytes that are not UTF-8 print alike, so the values must be asked."""
    is_lossy = "\ufffd" in before.expr(name) and name.isidentifier()
    return is_lossy and before.eval(f"MY.{name} =!= TARGET.{name}", after) is True
