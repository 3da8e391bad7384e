"""Output files, which appear whole or not at all."""

from __future__ import annotations

import io
import os
from contextlib import closing, contextmanager

from fastlog import _core, _signals
from fastlog.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any, BinaryIO

_FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".md": "markdown",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}


def format_of(path: str) -> str | None:
    return _FORMAT_OF_SUFFIX.get(os.path.splitext(path)[1].lower())


class _File(io.BufferedIOBase):
    def __init__(self, draft: _core.Draft) -> None:
        self._draft = draft

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self._draft.write(block := bytes(data))
        return len(block)


@contextmanager
def replacing(path: str, query: _core.Query) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends well and `path` is no input of `query`.

    Only those who can read all of the inputs can read it.
    """
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as device:
            yield device
        return
    target = os.path.realpath(path)
    hidden = f".fastlog-{os.urandom(6).hex()}"
    with _signals.deferred(), closing(_core.Draft(target, hidden, path)) as draft:
        try:
            yield _File(draft)  # type: ignore[misc]
        except OSError as error:
            error.filename = error.filename or path
            raise
        if query.reads(target):
            raise QueryError(f"{path} is also an input; write to another file")
        draft.publish(query)
