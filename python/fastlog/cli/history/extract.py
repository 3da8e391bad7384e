"""`-extract`: a copy of the listed ads, which is itself a history."""

from __future__ import annotations

import os
import tempfile

from fastlog import QueryError, _core, _plan
from fastlog._output import replacing
from fastlog.cli import terminal


def extract(
    history: _core.History, blocks: _core.ByteStream, path: str, inputs: list[str], backwards: bool
) -> int:
    """Prints the listing and copies its ads to `path`, oldest first. Returns how many there were."""
    if os.path.isfile(path) and any(_is_same(path, source) for source in inputs):
        raise QueryError(f"{path} is also an input; write to another file")
    count, runs = 0, []
    with replacing(path, blocks.query) as file, tempfile.TemporaryFile() as held:
        for block in blocks:
            try:
                terminal.write([block])
            except BrokenPipeError:
                # Standard output was closed, but the copy must still be finished.
                os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            for ads, text in history.copies():
                count += ads
                if backwards:
                    runs.append((held.tell(), len(text)))
                (held if backwards else file).write(text)
        # A copy that lacks a file's ads must not replace a whole one.
        for failure in blocks.query.failures():
            raise failure
        for start, length in reversed(runs):
            held.seek(start)
            file.write(held.read(length))
    _plan.warn(blocks.query)
    return count


def _is_same(path: str, source: str) -> bool:
    if source == "-":
        return os.path.samestat(os.stat(path), os.fstat(0))
    return os.path.exists(source) and os.path.samefile(path, source)
