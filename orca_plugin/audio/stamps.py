"""Telling whether a file has changed, without decoding it."""

import os
import zlib
from typing import NamedTuple

_SAMPLED_BYTES = 4096


class Stamp(NamedTuple):
    """Recorders on one schedule write files that agree in size and time, but not in `checksum`."""

    size: int
    changed_ns: int
    checksum: int = 0


def stamp_of(path: str | os.PathLike[str]) -> Stamp | None:
    """None if the file is out of reach. The checksum is that of its middle, if it can be read."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            file.seek(status.st_size // 2)
            return Stamp(status.st_size, status.st_mtime_ns, zlib.crc32(file.read(_SAMPLED_BYTES)))
    except OSError:
        return Stamp(status.st_size, status.st_mtime_ns)
