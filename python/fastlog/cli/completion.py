"""`fastlog completion`: scripts that complete commands and options without starting Python."""

from __future__ import annotations

import argparse
from importlib import import_module, resources

from fastlog.cli import COMMANDS, options, terminal

EXAMPLES = "  fastlog completion bash > ~/.local/share/bash-completion/completions/fastlog"


def make_parser() -> options.Parser:
    parser = options.Parser("completion", "SHELL", EXAMPLES)
    parser.add_argument("shell", choices=["bash", "zsh", "tcsh"])
    return parser


def run(argv: list[str]) -> int:
    shell = make_parser().parse(argv).shell
    terminal.write([(resources.files("fastlog.cli") / "completions" / f"fastlog.{shell}").read_bytes()])
    return 0


def every_command() -> argparse.ArgumentParser:
    """What `make completions` has shtab write the scripts from."""
    import shtab

    root = argparse.ArgumentParser(prog="fastlog")
    commands = root.add_subparsers()
    for name, purpose in COMMANDS.items():
        module = import_module(f"fastlog.cli.{name}")
        parents = [module.make_parser()] if hasattr(module, "make_parser") else []
        command = commands.add_parser(name, help=purpose, parents=parents, add_help=False)
        if not parents:  # A drop-in reads its own options.
            command.add_argument("arguments", nargs="*", metavar="FILE")
        for action in command._actions:
            if action.metavar in ("PATH", "FILE", "DIR", "A", "B"):
                vars(action)["complete"] = shtab.FILE
    return root
