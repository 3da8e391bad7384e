"""Finds the accounting files and settings of the site's Grid Engine cell."""

from __future__ import annotations

import os

from fastlog.cli.qacct.options import OptionError


def _common_folder() -> str | None:
    root = os.environ.get("SGE_ROOT")
    return os.path.join(root, os.environ.get("SGE_CELL") or "default", "common") if root else None


def accounting_files() -> list[str]:
    """The cell's accounting file. One that was upgraded to Open Cluster Scheduler may have both kinds."""
    folder = _common_folder()
    if folder is None:
        raise OptionError("SGE_ROOT is not set, so name the accounting file with -f")
    paths = [os.path.join(folder, name) for name in ("accounting", "accounting.jsonl")]
    return [path for path in paths if os.path.exists(path)] or paths[:1]


def ignores_domains() -> bool:
    """Whether the cell compares host names without their domains."""
    folder = _common_folder()
    if folder is None:
        return False
    try:
        with open(os.path.join(folder, "bootstrap"), "rb") as bootstrap:
            return any(line.lower().split() == [b"ignore_fqdn", b"true"] for line in bootstrap)
    except OSError:
        return False
