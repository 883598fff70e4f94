"""Telling whether a file has changed, without decoding it."""

import os
import stat
import zlib
from typing import NamedTuple

from orca_plugin.audio.segments import segments_in

_SAMPLED_BYTES = 4096


class Stamp(NamedTuple):
    """Recorders on one schedule write files that agree in size and time, but not in `checksum`."""

    size: int
    changed_ns: int
    checksum: int = 0


def stamp_of(path: str | os.PathLike[str]) -> Stamp | None:
    """None if the file is out of reach. The checksum is that of its middle, if it can be read.

    A folder of segments has their whole size, the latest time and the first one's checksum.
    """
    try:
        status = os.stat(path)  # noqa: PTH116
        if stat.S_ISDIR(status.st_mode) and (segments := list(segments_in(path).values())):
            each, first = [segment.stat() for segment in segments], stamp_of(segments[0])
            size, changed_ns = sum(s.st_size for s in each), max(s.st_mtime_ns for s in each)
            return first and Stamp(size, changed_ns, first.checksum)
    except OSError:
        return None
    try:
        with open(path, "rb", buffering=0) as file:  # noqa: PTH123
            file.seek(status.st_size // 2)
            return Stamp(status.st_size, status.st_mtime_ns, zlib.crc32(file.read(_SAMPLED_BYTES)))
    except OSError:
        return Stamp(status.st_size, status.st_mtime_ns)
