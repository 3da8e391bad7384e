"""One ClassAd, with its expressions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from fastlog import _core


class ClassAd(Mapping[str, Any]):
    """An immutable mapping from names, in any case, to evaluated values.

    `source` is long form (`Name = expression` lines), new syntax (`[a = 1; b = a + 1]`) or a mapping of
    values. Undefined and error are both `None`; `eval("isError(Name)")` tells them apart.
    """

    __slots__ = ("_ad",)

    def __init__(self, source: str | bytes | Mapping[str, Any] | _core.Ad = "") -> None:
        if isinstance(source, ClassAd):
            source = source._ad
        self._ad: _core.Ad = source if isinstance(source, _core.Ad) else _core.Ad(source)

    def eval(self, expression: str, target: ClassAd | None = None) -> Any:
        """The value of an expression in this ad, with `target` as `TARGET`."""
        return self._ad.eval(expression, None if target is None else target._ad)

    def expr(self, name: str) -> str:
        """An attribute's expression as text."""
        text = self._ad.expr(name)
        if text is None:
            raise KeyError(name)
        return text

    def matches(self, other: ClassAd) -> bool:
        """Whether the `Requirements` of each ad hold against the other."""
        return self._ad.matches(other._ad)

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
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
