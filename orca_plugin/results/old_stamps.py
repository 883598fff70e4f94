"""Telling whether a file has changed, and whether two files hold the same sound."""

import zlib
from contextlib import suppress
from pathlib import Path

_SAMPLED_BYTES = 4096


def stamp_of(path: Path) -> list[int]:
    """A file's size, its time of change and a checksum of its middle. Empty if out of reach.

    Recorders on one schedule write files that agree in name, size and time.
    """
    stamp = status_of(path)
    with suppress(OSError):
        if stamp and stamp[0]:
            with path.open("rb", buffering=0) as file:
                file.seek(stamp[0] // 2)
                stamp.append(zlib.crc32(file.read(_SAMPLED_BYTES)))
    return stamp


def status_of(path: Path) -> list[int]:
    """As much of a stamp as can be had without opening the file."""
    try:
        status = path.stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]
