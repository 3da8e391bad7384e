"""The libraries that only some uses need."""

from __future__ import annotations

from importlib import import_module

from fastlog.errors import FastlogError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# What to install, where it is more than the module's own package.
_DASK = "'dask[dataframe,distributed]'"
_PACKAGES = {"dask": _DASK, "distributed": _DASK, "pandas": "pandas pyarrow"}


class MissingLibraryError(FastlogError, ImportError):
    """Says what to install."""


def load(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        library = module.partition(".")[0]
        message = f"this needs {library} ({error}): pip install {_PACKAGES.get(library, library)}"
        raise MissingLibraryError(message, name=error.name) from error
