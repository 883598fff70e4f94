"""The header of a HARP x.wav, a WAV file that joins stretches recorded at different times."""

import struct
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

_COUNT_AT = 35
_STRETCHES_AT = 56
# Year, month, day, hour, minute, second, millisecond, place, bytes, blocks, sample rate.
_STRETCH = struct.Struct("<6BH4I")
_STRETCH_BYTES = 32
_SLIP_S = 0.05


@dataclass(frozen=True)
class Harp:
    sample_rate: int  # the true one, where the WAV header may give another; 0 if unknown
    continuous: bool  # each stretch begins as the one before it ends


def read_harp(chunk: bytes, channels: int, frame_bytes: int) -> Harp:
    """What a `harp` chunk says. One that makes no sense is not taken to be continuous."""
    try:
        (count,) = struct.unpack_from("<H", chunk, _COUNT_AT)
        extra = 4 * channels if chunk[0] == 2 else 0  # version 2 has a number for each channel
        places = (_STRETCHES_AT + extra + i * (_STRETCH_BYTES + extra) for i in range(count))
        stretches = [_STRETCH.unpack_from(chunk, place) for place in places]
        origins, recorded_s = [], 0.0
        for year, month, day, hour, minute, second, ms, _, size, _, rate in stretches:
            began = datetime(2000 + year, month, day, hour, minute, second, tzinfo=UTC)
            origins.append(began + timedelta(seconds=ms / 1000 - recorded_s))
            recorded_s += size / frame_bytes / rate
        return Harp(stretches[0][-1], (max(origins) - min(origins)).total_seconds() <= _SLIP_S)
    except (ArithmeticError, ValueError, struct.error):
        return Harp(0, False)
