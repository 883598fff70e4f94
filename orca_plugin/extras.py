"""Telling a user how to install an optional group of libraries."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from orca_integrations.errors import InputError


def pip_command(*words: str) -> str:
    """A pip command for the Python that is running, which need not be the one on the path."""
    python = sys.executable
    if Path(python).is_relative_to(Path.cwd()):
        # A short path seldom needs quotes, and PowerShell runs no line that begins with them.
        python = f".{os.sep}{Path(python).relative_to(Path.cwd())}"
    command = [python, "-m", "pip", *words]
    return " ".join(f'"{word}"' if set(word) & set(" <>[(&'") else word for word in command)


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turns a failed import into a command that installs the extra's libraries, from any folder."""
    try:
        yield
    except ModuleNotFoundError as error:
        from importlib.metadata import requires

        entries = (entry.partition(";") for entry in requires("orca-plugin") or ())
        libraries = [name for name, _, marker in entries if f"extra == '{extra}'" in marker]
        raise InputError(
            f"This needs {error.name}, from the {extra} extra. "
            f"Run: {pip_command('install', *libraries)}"
        ) from error
