"""Where ads come from besides a named file: the site's configuration, a live pool, or an event log."""

from __future__ import annotations

import os
from contextlib import contextmanager

from fastlog import FastlogError, _core, _plan, _sources
from fastlog.cli import terminal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

#: Set for the tools that fastlog runs, in case one of them is a wrapper that runs fastlog.
_NESTED = "FASTLOG_RUNS_CONDOR_TOOL"
_BYTES_IN_MEMORY = 1 << 20


def setting(name: str) -> str | None:
    """An HTCondor configuration value. Without HTCondor, it is read from `_CONDOR_NAME`."""
    import shutil
    import subprocess

    tool = shutil.which("condor_config_val")
    if tool is None:
        return os.environ.get(f"_CONDOR_{name}") or os.environ.get(f"_condor_{name}")
    done = subprocess.run([tool, name], stdin=subprocess.DEVNULL, capture_output=True)
    return (os.fsdecode(done.stdout).strip() or None) if done.returncode == 0 else None


@contextmanager
def live(tool: str, arguments: Sequence[str | bytes], instead: str) -> Iterator[str]:
    """Saves the output of `TOOL -long ARGUMENTS`, and yields its path. Errors suggest `instead`."""
    import shutil
    import subprocess
    import tempfile

    program = shutil.which(tool)
    if program is None or _NESTED in os.environ:
        problem = "is not installed" if program is None else "runs fastlog in its turn"
        raise FastlogError(
            f"a live pool is read through {tool}, which {problem}; to read files, use {instead}"
        )
    with tempfile.TemporaryFile() as file:
        # Wait for all the output, so that a failure half way prints no rows.
        done = subprocess.run([program, "-long", *arguments], stdout=file, env={**os.environ, _NESTED: "1"})
        if done.returncode != 0:
            raise FastlogError(f"{tool} failed with status {done.returncode}")
        yield _sources.path_to(file)


@contextmanager
def userlog(
    path: str, history: _core.History | None = None, needs_file: bool = False
) -> Iterator[str | bytes]:
    """Builds job ads from an event log, and yields them by id: the text of a few, or else a file's path.

    The jobs that `history` does not select may be left out.
    """
    make_query = _core.Query if history is None else history.events
    query = make_query(_plan.plan([path], type="events"), terminal.progress())
    blocks, text = _core.userlog_ads(query), b""
    _plan.warn(query)
    while len(text) <= _BYTES_IN_MEMORY and (block := next(blocks, None)) is not None:
        text += block
    if len(text) <= _BYTES_IN_MEMORY and not needs_file:
        # Importing `tempfile` takes longer than finding one job.
        yield text
        return
    import tempfile

    with tempfile.TemporaryFile() as file:
        file.write(text)
        file.writelines(blocks)
        file.flush()
        yield _sources.path_to(file)
