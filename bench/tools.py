"""Finds the programs and Python packages that commands need, and installs those that it can."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from functools import cached_property
from importlib import metadata
from pathlib import Path

from .model import Command

PROGRAMS = Path(__file__).parent / "programs"
_OVERRIDES = {"fastlog": "FASTLOG", "condor_history": "CONDOR_HISTORY", "qacct": "QACCT"}
_PREFERRED = {"awk": "mawk"}
_VERSION_OPTIONS = {"awk": ["-W", "version"], "qacct": ["-help"]}
_ENVIRONMENT = {
    "LC_ALL": "C",
    "TZ": "UTC",
    "CONDOR_CONFIG": os.devnull,
    # With the index, a repeated run would read less than its peer does.
    "FASTLOG_CACHE": "off",
}


class Tools:
    def __init__(self, work: Path) -> None:
        self._packages = work / "packages"
        self._condor = work / "condor"

    @property
    def environment(self) -> dict[str, str]:
        environment = {**os.environ, **_ENVIRONMENT}
        if self._packages.exists():
            folders = environment.get("PYTHONPATH"), str(self._packages)
            environment["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        return environment

    def argv(self, words: list[str]) -> list[str]:
        program, *arguments = words
        script = [str(PROGRAMS / program)] if program.endswith(".py") else []
        return [self._find(program), *script, *arguments]

    def missing(self, command: Command) -> list[str]:
        programs = [program for program, *_ in command.stages if not self._find(program)]
        if not programs and command.stages[0][0] == "condor_history" and self._condor_stalls:
            programs = ["condor_history (it stalls: is this machine's name in /etc/hosts?)"]
        return programs + [module for module in command.modules if not self._package_version(module)]

    def install(self, commands: list[Command]) -> None:
        """What fails to install stays missing, and the report says so."""
        missing = {name for command in commands for name in self.missing(command)}
        for package in sorted(missing & {module for command in commands for module in command.modules}):
            _install(
                package, [sys.executable, "-m", "pip", "install", "-q", "--target", self._packages, package]
            )
        if "condor_history" in missing and shutil.which("micromamba"):
            create = [
                "micromamba",
                "create",
                "-qy",
                "-p",
                self._condor,
                "-c",
                "conda-forge",
                "htcondor-utils",
            ]
            _install("condor_history", create)

    def versions(self, commands: list[Command]) -> dict[str, str]:
        commands = [command for command in commands if not self.missing(command)]
        programs = {program for command in commands for program, *_ in command.stages}
        versions = {name: self._program_version(name) for name in programs if not name.endswith(".py")}
        versions.update(
            {name: self._package_version(name) for command in commands for name in command.modules}
        )
        return dict(sorted(versions.items()))

    @cached_property
    def _condor_stalls(self) -> bool:
        """Where the host name does not resolve, each run waits a minute, which would flatter fastlog."""
        try:
            argv = self.argv(["condor_history", "-file", os.devnull])
            subprocess.run(argv, env=self.environment, capture_output=True, timeout=5)
        except subprocess.TimeoutExpired:
            return True
        return False

    def _find(self, program: str) -> str | None:
        if program == "python" or program.endswith(".py"):
            return sys.executable
        if program in _OVERRIDES and (chosen := os.environ.get(_OVERRIDES[program])):
            return shutil.which(chosen)
        folders = Path(sys.executable).parent, *os.get_exec_path(), self._condor / "bin"
        path = os.pathsep.join(map(str, folders))
        return shutil.which(_PREFERRED.get(program, program), path=path) or shutil.which(program, path=path)

    def _package_version(self, name: str) -> str | None:
        found = metadata.distributions(name=name, path=[str(self._packages), *sys.path])
        return next((package.version for package in found), None)

    def _program_version(self, program: str) -> str:
        argv = [self._find(program), *_VERSION_OPTIONS.get(program, ["--version"])]
        if program == "condor_history":
            argv = [str(Path(argv[0]).with_name("condor_config_val")), "CONDOR_VERSION"]
        with suppress(OSError, subprocess.TimeoutExpired):
            said = subprocess.run(
                argv,
                env=self.environment,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                timeout=10,
            )
            if version := re.search(r"(?:\w+awk )?\d+\.\d+\S*", said.stdout):
                return version[0]
        return "(unknown)"


def _install(name: str, argv: list) -> None:
    print(f"installing {name}", file=sys.stderr)
    subprocess.run(argv, stdout=sys.stderr, check=False)
