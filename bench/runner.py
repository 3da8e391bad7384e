"""Runs one command once: fills in its blanks, hands it to the launcher, and reads its answer."""

from __future__ import annotations

import marshal
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from .inputs import InputError, Inputs, size_of
from .model import Command, Row
from .tools import Tools


class RunError(Exception):
    pass


class Run(NamedTuple):
    seconds: float
    peak_bytes: int
    written_bytes: int
    answer: object


class Runner:
    def __init__(self, tools: Tools, inputs: Inputs, scratch: Path, timeout: int) -> None:
        self.tools = tools
        self.inputs = inputs
        self._scratch = scratch
        self._timeout = timeout
        self._archives: dict[str, Path] = {}
        launcher = [sys.executable, "-I", "-S", Path(__file__).with_name("launcher.py")]
        self._launcher = subprocess.Popen(launcher, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def close(self) -> None:
        self._launcher.communicate()

    def run(self, row: Row, command: Command, check: bool = False) -> Run:
        """Output is discarded, unless there is an answer to `check`."""
        out, stdout, stderr = (self._scratch / name for name in ("out", "stdout", "stderr"))
        stages = [self.tools.argv([self._fill(word, row, out) for word in words]) for words in command.stages]
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir()
        if row.cold_cache:
            _evict(self.inputs.path(row.file))
        check = check and command.answer is not None
        cache = str(self._scratch / "cache") if command.indexed else "off"
        request = (
            stages,
            {**self.tools.environment, "FASTLOG_CACHE": cache},
            self._timeout,
            str(stdout) if check else os.devnull,
            str(stderr),
        )
        marshal.dump(request, self._launcher.stdin)
        self._launcher.stdin.flush()
        codes, seconds, peak_bytes = marshal.load(self._launcher.stdout)

        last_words = stderr.read_text(errors="replace").strip().rpartition("\n")[2]
        if -signal.SIGALRM in codes:
            raise RunError(f"stopped after {self._timeout} s")
        if any(codes):
            raise RunError(last_words or f"exit codes {codes}")
        try:
            answer = command.answer(stdout) if check else None
            return Run(float(last_words) if command.self_timed else seconds, peak_bytes, size_of(out), answer)
        except (ValueError, KeyError) as error:
            raise RunError(f"unexpected output: {error}") from error
        finally:
            stdout.unlink(missing_ok=True)

    def _fill(self, word: str, row: Row, out: Path) -> str:
        blanks = {
            "file": self.inputs.path,
            "text": self.inputs.text,
            "owner": self.inputs.owner,
            "project": self.inputs.project,
            "recent_job": lambda file: self.inputs.job_at(file, 0.999),
            "old_job": lambda file: self.inputs.job_at(file, 0.1),
            "last_day": lambda file: self.inputs.time_at(file, 29 / 30),
            "alone": self._alone,
            "archive": self._archive,
            "out": lambda _: out,
        }
        try:
            return re.sub(f"<({'|'.join(blanks)})>", lambda blank: str(blanks[blank[1]](row.file)), word)
        except (InputError, OSError) as error:
            raise RunError(str(error)) from error

    def _alone(self, file: str) -> Path:
        """A copy in its own folder, since `archive` also reads any rotations beside its input."""
        copy = self._scratch / f"alone-{file}" / file
        if not copy.exists():
            copy.parent.mkdir()
            shutil.copyfile(self.inputs.path(file), copy)
        return copy

    def _archive(self, file: str) -> Path:
        """Made anew in each session, since it is the work of the build being measured."""
        if file not in self._archives:
            command = Command("fastlog archive <alone> --to <out>")
            self.run(Row("", "", file, command), command)
            self._archives[file] = (self._scratch / "out").rename(
                self._scratch / f"archive-{len(self._archives)}"
            )
        return self._archives[file]


def _evict(path: Path) -> None:
    if not hasattr(os, "posix_fadvise"):
        raise RunError("this system cannot drop a file from the page cache")
    with path.open("rb") as file:
        os.fsync(file.fileno())
        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
