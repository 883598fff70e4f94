"""Telling whether a file has changed, without decoding it."""

import math
import os
import stat
import zlib
from contextlib import suppress
from typing import NamedTuple

from orca_plugin.audio.segments import segments_in

_SAMPLED_BYTES = 4096
_ENOUGH_CHECKSUMS = 20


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


class StampChecker:
    """Tells whether files still have their stamps, without reading from every one.

    Other sound with the same size and time comes from another memory card, and so fills its
    folder. Once enough of a folder's checksums have agreed, size and time are enough there.
    """

    def __init__(self) -> None:
        self._agreed: dict[str, float] = {}

    def agree(self, file: str, stamp: Stamp | None) -> bool:
        folder = file[: file.rfind(os.sep)]
        agreed = self._agreed.get(folder, 0)
        if stamp and agreed >= _ENOUGH_CHECKSUMS:
            with suppress(OSError):
                status = os.stat(file)  # noqa: PTH116
                if status.st_size == stamp.size and status.st_mtime_ns == stamp.changed_ns:
                    return True
        now = stamp_of(file)
        if now and stamp and now[:2] == stamp[:2]:
            self._agreed[folder] = agreed + 1 if now == stamp else -math.inf
        return now is not None and now == stamp
