"""The methods of a scan that lead to Arrow and data frames."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from fastlog import _core


class Frames:
    __slots__ = ()

    def _parquet(self, terminal: bool) -> _core.Blocks:
        raise NotImplementedError
