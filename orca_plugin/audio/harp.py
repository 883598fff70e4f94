"""The header of a HARP x.wav, a WAV file that joins stretches recorded at different times.

The layout is the one that Triton, the makers' program, reads in `rdxwavhd.m`.
"""

import struct
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from orca_integrations.annotations import Pauses
from orca_plugin.audio.wav import Chunks, number

_COUNT_AT = 36
_STRETCHES_AT = 56
# Year, month, day, hour, minute, second, millisecond, place, bytes, blocks, sample rate.
_STRETCH = struct.Struct("<6BH4I")
_STRETCH_BYTES = 32
_SLIP_S = 0.05  # a stretch that begins this near the end of the last one follows on from it


@dataclass(frozen=True)
class Harp:
    """`sample_rate` is the true one, where the WAV header may give another.

    A header that makes no sense gives no rate and no start.
    """

    sample_rate: int = 0
    start: datetime | None = None
    pauses: Pauses = ()


def read_harp(chunks: Chunks) -> Harp | None:
    """None unless there is a `harp` chunk."""
    if (chunk := chunks.get(b"harp")) is None:
        return None
    form = chunks.get(b"fmt ", b"")
    try:
        extra = 4 * number(form, 2, 2) if chunk[0] == 2 else 0  # a number for each channel
        count, size = number(chunk, _COUNT_AT, 2), _STRETCH_BYTES + extra
        rows = [_STRETCH.unpack_from(chunk, _STRETCHES_AT + extra + i * size) for i in range(count)]
        start, rate = _began(rows[0]), rows[0][-1]
        pauses, frames = [(0.0, 0.0)], 0
        for row in rows:
            skipped_s = round((_began(row) - start).total_seconds() - frames / rate, 6)
            if abs(skipped_s - pauses[-1][1]) > _SLIP_S:
                pauses.append((frames / rate, skipped_s))
            frames += row[8] // number(form, 12, 2)
        return Harp(rate, start, tuple(pauses[1:]))
    except ArithmeticError, IndexError, ValueError, struct.error:
        return Harp()


def _began(row: tuple[int, ...]) -> datetime:
    year, month, day, hour, minute, second, ms = row[:7]
    moment = datetime(2000 + year, month, day, hour, minute, second, tzinfo=UTC)
    return moment + timedelta(milliseconds=ms)
