"""Output files, which appear whole or not at all."""

from __future__ import annotations

import os
from contextlib import contextmanager, suppress

from fastlog.errors import QueryError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import BinaryIO

_FORMAT_OF_SUFFIX = {
    ".csv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
}


def format_of(path: str) -> str | None:
    return _FORMAT_OF_SUFFIX.get(os.path.splitext(path)[1].lower())


@contextmanager
def replacing(path: str, is_input: Callable[[str], bool] = lambda _: False) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends well and `path` was not an input."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as device:
            yield device
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".fastlog-{os.urandom(6).hex()}")
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                os.chmod(draft, os.stat(target).st_mode)
            yield file
        if is_input(target):
            raise QueryError(f"{path} is also an input; write to another file")
        os.replace(draft, target)
    except OSError as error:
        if error.filename in (None, draft):
            error.filename = path
        raise
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
