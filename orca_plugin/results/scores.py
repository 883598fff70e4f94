"""The stored scores, from which a new threshold finds events without a second pass.

A part is a header and the arrays of `Scores`. It ends before the look-alikes if those are all 0.
"""

import struct
from pathlib import Path

import numpy as np

from orca_plugin.inference.scoring import Grid, Scores
from orca_plugin.results.packs import Packs

_HEADER = struct.Struct("<6q")  # the grid, then the numbers of channels and steps


class ScorePacks(Packs):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder, ".scores")

    def write(self, scores: Scores, grid: Grid) -> str:
        header = _HEADER.pack(*vars(grid).values(), *scores.values.shape)
        arrays = (a for a in vars(scores).values() if a is not scores.look_alikes or a.any())
        return self.add(b"".join([header, *(array.tobytes() for array in arrays)]))

    def read(self, place: str) -> tuple[Scores, Grid] | None:
        """None if they are gone or damaged."""
        if not (data := self.part(place)):
            return None
        *grid, channels, steps = _HEADER.unpack_from(data)
        scores, offset_bytes = Scores.blank(channels, steps), _HEADER.size
        for array in vars(scores).values():
            if offset_bytes < len(data):
                array.flat = np.frombuffer(data, array.dtype, array.size, offset_bytes)
            offset_bytes += array.nbytes
        return scores, Grid(*grid)
