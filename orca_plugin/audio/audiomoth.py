"""What an AudioMoth writes: its start in a comment, and the silences that a trigger leaves out.

The forms are those of the makers' firmware, and of `expander.js` in AudioMoth-Utils.
"""

import re
from collections.abc import Callable
from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from orca_integrations import filename_times
from orca_integrations.annotations import Pauses
from orca_plugin.audio.wav import Chunks

# The first firmware names no zone, and keeps UTC.
_COMMENT = re.compile(
    rb"Recorded at (\d\d:\d\d:\d\d \d\d/\d\d/\d{4}) "
    rb"(?:\(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)|by Audio)"
)
_TRIGGER = re.compile(rb"AudioMoth.*(threshold|trigger)", re.I)
# One block stands for a run of silent ones. Its first samples spell their number in binary, lowest
# bit first, as 1 and -1. The rest are 0.
_BLOCK, _BITS = 256, 32
_BLOCK_END = np.array([-1] + [0] * (_BLOCK - _BITS), "<i2").tobytes()
_SEARCHED = 1 << 21  # samples at a time


def start_in(chunks: Chunks) -> datetime | None:
    if not (match := _COMMENT.search(chunks.get(b"LIST", b""))):
        return None
    moment, sign, hours, minutes = (part.decode() for part in match.groups(b""))
    return datetime.strptime(
        f"{moment}{sign or '+'}{hours:0>2}{minutes:0>2}", "%H:%M:%S %d/%m/%Y%z"
    )


def may_be_triggered(name: str, chunks: Chunks) -> bool:
    return filename_times.is_triggered(name) or bool(_TRIGGER.search(chunks.get(b"LIST", b"")))


def pauses(read: Callable[[int, int], NDArray[np.float32]], frames: int, rate: int) -> Pauses:
    """Searches all the samples, because nothing in the header says where the silences are."""
    found, skipped = [], 0
    for first in range(0, frames, _SEARCHED):
        with np.errstate(invalid="ignore"):  # damaged samples are NaN
            samples = (read(first, first + _SEARCHED + _BLOCK - 1)[:, 0] * 2**15).astype("<i2")
        data, place = samples.tobytes(), 2 * (_BITS - 1) - 1
        while (place := data.find(_BLOCK_END, place + 1)) >= 0:
            begin = place // 2 - (_BITS - 1)
            bits = samples[begin : begin + _BITS]
            blocks = sum(1 << int(bit) for bit in np.flatnonzero(bits == 1))
            if place % 2 == 0 and blocks > 1 and (np.abs(bits) == 1).all():
                skipped += (blocks - 1) * _BLOCK
                found.append(((first + begin + _BLOCK) / rate, skipped / rate))
    return tuple(found)
