"""The features of calls and look-alikes from many places, which lie beside a second opinion.

A folder's accepted calls are of a few types and encounters. Without the bank, any other call might
be nearer to the rejected sounds than to them.
"""

import io
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from orca_integrations.files import write_whole
from orca_plugin.learning.features import Features

FORMAT_VERSION = 1
_SUFFIX = ".bank.npz"


class Bank(NamedTuple):
    calls: Features
    look_alikes: Features


def read_bank(model: Path, version: str) -> Bank | None:
    """The bank beside a model's file, if there is one with features of this version."""
    try:
        with np.load(model.with_suffix(_SUFFIX)) as stored:
            if (stored["format_version"], stored["features"]) == (FORMAT_VERSION, version):
                return Bank(stored["calls"], stored["look_alikes"])
    except EOFError, FileNotFoundError, KeyError, ValueError, zipfile.BadZipFile:
        pass
    return None


def write_bank(model: Path, version: str, bank: Bank) -> Path:
    path, buffer = model.with_suffix(_SUFFIX), io.BytesIO()
    np.savez_compressed(buffer, format_version=FORMAT_VERSION, features=version, **bank._asdict())
    write_whole(path, buffer.getvalue())
    return path
