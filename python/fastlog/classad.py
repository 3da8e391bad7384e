"""One ClassAd, with its expressions."""

from __future__ import annotations

from collections.abc import Mapping

from fastlog import _core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


class ClassAd(Mapping[str, "Any"]):
    """An immutable mapping from names, in any case, to evaluated values.

    `source` is long form (`Name = expression` lines), new syntax (`[a = 1; b = a + 1]`) or a mapping of
    values. Undefined and error are both `None`; `eval("isError(Name)")` tells them apart.
    """

    __slots__ = ("_ad",)

    def __init__(self, source: str | bytes | Mapping[str, Any] | _core.Ad = "") -> None:
        self._ad = _native(source)

    def eval(self, expression: str, target: Mapping[str, Any] | None = None) -> Any:
        """The value of an expression in this ad, with `target` as `TARGET`."""
        return self._ad.eval(expression, None if target is None else _native(target))

    def expr(self, name: str) -> str:
        """An attribute's expression as text."""
        return self._ad.expr(name)

    def matches(self, other: Mapping[str, Any]) -> bool:
        """Whether the `Requirements` of each ad hold against the other."""
        return self._ad.matches(_native(other))

    def __getitem__(self, name: str) -> Any:
        return self._ad.value(name)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and name in self._ad

    def __iter__(self) -> Iterator[str]:
        return iter(self._ad.names())

    def __len__(self) -> int:
        return len(self._ad)

    def __str__(self) -> str:
        return "".join(f"{name} = {self.expr(name)}\n" for name in self)

    def __repr__(self) -> str:
        return f"ClassAd({self._ad.bracketed().decode(errors='replace')!r})"

    def __reduce__(self) -> tuple[type[ClassAd], tuple[bytes]]:
        return ClassAd, (self._ad.bracketed(),)


def _native(source: str | bytes | Mapping[str, Any] | _core.Ad) -> _core.Ad:
    if isinstance(source, _core.Ad):
        return source
    return source._ad if isinstance(source, ClassAd) else _core.Ad(source)
