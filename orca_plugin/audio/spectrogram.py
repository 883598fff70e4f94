"""The spectrogram of a stretch of audio, scaled for pictures."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from orca_plugin.audio.reading import Audio, Floats
from orca_plugin.audio.resampling import read_resampled

TOP_HZ = 10_000

_ROW_HZ = 31.25  # parts the sidebands of a pulsed call, in a window of 32 ms
_SHORTEST_HOP_S, _LONGEST_HOP_S = 0.005, 0.016
_SMOOTHED_ROWS = 31
_FRAMES_AT_ONCE = 256
_LEAST_RANGE_DB = 20.0  # so that plain noise is not stretched until it looks like something
_COLOURS = [
    (7, 14, 30),
    (13, 36, 68),
    (21, 92, 128),
    (48, 170, 172),
    (170, 230, 196),
    (255, 252, 232),
]
_PALETTE = np.column_stack(
    [np.interp(np.arange(256), np.linspace(0, 255, len(c)), c) for c in np.transpose(_COLOURS)]
).astype(np.uint8)


@dataclass(frozen=True)
class Spectrogram:
    """`levels` is [rows, columns], from 0 at the background to 1. Row 0 is at 0 Hz."""

    levels: Floats
    start_s: float
    end_s: float
    top_hz: float

    @property
    def extent(self) -> tuple[float, float, float, float]:
        """Left, right, bottom and top, as in `imshow(levels, origin="lower", extent=extent)`."""
        return self.start_s, self.end_s, 0, self.top_hz

    @property
    def pixels(self) -> np.typing.NDArray[np.uint8]:
        """[rows, columns, 3] in red, green and blue, with the highest frequency first."""
        return np.asarray(_PALETTE[(255 * self.levels[::-1]).astype(np.uint8)])


def spectrogram(
    audio: Audio,
    start_s: float,
    end_s: float,
    channel: int = 1,
    top_hz: float = TOP_HZ,
    columns: int = 480,
) -> Spectrogram:
    """At most `columns` wide, and no higher than the recording reaches. Silence is 0."""
    top_hz = min(top_hz, audio.sample_rate / 2)
    rows, seconds = max(1, round(top_hz / _ROW_HZ)), end_s - start_s
    size = 64 * -(-rows * 12 // 320)  # a fifth to spare, for the resampler's filter
    rate = round(size * top_hz / rows)
    columns = max(1, min(columns, int(seconds / _SHORTEST_HOP_S)))
    per_column = max(1, int(np.ceil(seconds / columns / _LONGEST_HOP_S)))
    frames = columns * per_column

    first, length = round(start_s * rate) - size // 2, round(seconds * rate)
    samples = read_resampled(audio, rate, first, first + length + size, channel)
    starts = (2 * np.arange(frames) + 1) * length // (2 * frames)
    windows, taper = sliding_window_view(samples, size), np.hanning(size).astype(np.float32)

    def power(of_columns: np.typing.NDArray[np.intp]) -> Floats:
        bins = np.abs(np.fft.rfft(windows[of_columns] * taper)[..., : rows + 1]) ** 2
        return np.asarray((bins[..., :-1] + bins[..., 1:]).mean(1))

    parts = np.array_split(starts.reshape(columns, -1), min(columns, -(-frames // _FRAMES_AT_ONCE)))
    return Spectrogram(_scaled(np.concatenate(list(map(power, parts))).T), start_s, end_s, top_hz)


def _scaled(power: Floats) -> Floats:
    """Levels above a background that is smooth across frequency, so steady tones still show."""
    heard = power.any(0)
    if not heard.any():
        return np.zeros_like(power)
    db = 10 * np.log10(power + np.finfo(np.float32).tiny)
    usual = np.pad(np.percentile(db[:, heard], 35, axis=1), _SMOOTHED_ROWS // 2, "edge")
    background = np.median(sliding_window_view(usual, _SMOOTHED_ROWS), axis=1)
    # A band that a filter or a codec has emptied holds only rounding, which must not be raised.
    db -= np.maximum(background, np.percentile(background, 90) - 45)[:, None]
    loudest = max(_LEAST_RANGE_DB, float(np.percentile(db, 99.8)))
    levels: Floats = (db / loudest).clip(0, 1).astype(np.float32)
    return levels
