"""The stored scores, from which a new threshold finds events without a second pass.

Each process adds to a pack of its own. A record holds the name, offset and length of its part.
A part is a header and the arrays of `Scores`. It ends before the look-alikes if those are all 0.
"""

import struct
import threading
import zlib
from pathlib import Path

import numpy as np

from orca_plugin.inference.scoring import Grid, Scores
from orca_plugin.results.journal import unique_name

SUFFIX = ".scores"

_HEADER = struct.Struct("<6q")  # the grid, then the numbers of channels and steps
_PACK_BYTES = 100_000_000


class ScorePacks:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._name, self._lock = unique_name() + SUFFIX, threading.Lock()

    def write(self, scores: Scores, grid: Grid) -> str:
        header = _HEADER.pack(*vars(grid).values(), *scores.values.shape)
        arrays = (a for a in vars(scores).values() if a is not scores.look_alikes or a.any())
        data = zlib.compress(b"".join([header, *(array.tobytes() for array in arrays)]), 1)
        with self._lock, (self.folder / self._name).open("ab") as file:
            place = f"{self._name} {file.tell()} {len(data)}"
            file.write(data)
            if file.tell() > _PACK_BYTES:
                self._name = unique_name() + SUFFIX
        return place

    def read(self, place: str) -> tuple[Scores, Grid] | None:
        """None if they are gone or damaged."""
        try:
            name, offset, length = place.split()
            with (self.folder / Path(name).name).open("rb") as file:
                file.seek(int(offset))
                data = zlib.decompress(file.read(int(length)))
        except (FileNotFoundError, ValueError, zlib.error):
            return None
        *grid, channels, steps = _HEADER.unpack_from(data)
        scores, offset_bytes = Scores.blank(channels, steps), _HEADER.size
        for array in vars(scores).values():
            if offset_bytes < len(data):
                array.flat = np.frombuffer(data, array.dtype, array.size, offset_bytes)
            offset_bytes += array.nbytes
        return scores, Grid(*grid)


def pack_of(place: str) -> str:
    return place.partition(" ")[0]
