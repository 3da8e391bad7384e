"""The inputs of a scan, in a form that can be read any number of times and pickled."""

from __future__ import annotations

import io
import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO, Any, Union

    Path = Union[str, "os.PathLike[str]"]
    Kept = Union[str, bytes, "Saved"]

#: An open file with more than this is copied to disk rather than to memory.
_MEMORY_BYTES = 8 << 20


def keep(paths: Any) -> list[Kept]:
    if isinstance(paths, (str, os.PathLike)):
        return [expanded(paths)]
    if isinstance(paths, (bytes, bytearray, memoryview)):
        return [bytes(paths)]
    if hasattr(paths, "read"):
        return [_path_of(paths) or _content_of(paths)]
    if not hasattr(paths, "__iter__"):
        raise TypeError(f"an input is a path, bytes or an open file, not {type(paths).__name__}")
    return [source for path in paths for source in keep(path)]


def expanded(path: Path) -> str:
    return os.path.expanduser(os.fsdecode(path))


def is_pipe(source: Kept) -> bool:
    """Whether it can be read only once."""
    if not isinstance(source, str):
        return False
    return source == "-" or (
        os.path.exists(source) and not os.path.isfile(source) and not os.path.isdir(source)
    )


def is_stored(source: Kept) -> bool:
    """Whether it names files, which others can open too."""
    return isinstance(source, str) and not is_pipe(source)


def sizes_and_times(sources: list[Kept]) -> dict[str, tuple[int, int]]:
    """Of every file that the sources name. It differs once one has been written, added or removed."""
    import glob
    from contextlib import suppress

    found = {}
    for source in sources:
        if not isinstance(source, str):
            continue
        for top in [source] if os.path.exists(source) else glob.glob(source, recursive=True):
            below = (os.path.join(folder, name) for folder, _, names in os.walk(top) for name in names)
            for path in (top, *below):
                with suppress(OSError):
                    status = os.stat(path)
                    found[path] = status.st_size, status.st_mtime_ns
    return found


def _path_of(file: Any) -> str | None:
    """The name of an ordinary file that is open at its start, which then need not be copied."""
    if type(file) not in (io.BufferedReader, io.FileIO) or not isinstance(getattr(file, "name", None), str):
        return None
    try:
        is_same = os.path.samestat(os.stat(file.name), os.fstat(file.fileno()))
        return (
            os.path.abspath(file.name) if is_same and os.path.isfile(file.name) and not file.tell() else None
        )
    except OSError:
        return None


def _content_of(file: IO[Any]) -> bytes | Saved:
    blocks: list[bytes] = []
    size = 0
    while size <= _MEMORY_BYTES:
        if not (block := _block(file)):
            return b"".join(blocks)
        blocks.append(block)
        size += len(block)
    return Saved(blocks, file)


def _block(file: IO[Any]) -> bytes:
    block = file.read(1 << 20)
    return block.encode(errors="surrogateescape") if isinstance(block, str) else bytes(block)


def path_to(temporary: IO[bytes]) -> str:
    """A path that opens a `TemporaryFile` again. On Unix it has no name, so no signal can leave it behind."""
    return temporary.name if isinstance(temporary.name, str) else f"/dev/fd/{temporary.fileno()}"


class Saved:
    """The content of an open file, in a temporary one that is removed with this object."""

    def __init__(self, blocks: list[bytes], rest: IO[Any]) -> None:
        import tempfile
        import weakref

        copy = tempfile.TemporaryFile(prefix="fastlog-")  # noqa: SIM115
        weakref.finalize(self, copy.close)
        self.saved_at = path_to(copy)
        copy.writelines(blocks)
        copy.writelines(iter(lambda: _block(rest), b""))
        copy.flush()
        self._copy = copy

    def __reduce__(self) -> tuple[type[bytes], tuple[bytes]]:
        import mmap

        # Unlike a read, a map does not share a position with other threads and processes.
        with mmap.mmap(self._copy.fileno(), 0, access=mmap.ACCESS_READ) as content:
            return bytes, (content[:],)
