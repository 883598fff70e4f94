"""Measuring the frequency band of an event.

Each step of a recording keeps three bytes: its strongest level, and the lowest and highest band
that come near it. An event's band follows from those, whatever the threshold that made the event.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from orca_plugin.audio.reading import Floats

Outlines = NDArray[np.uint16]  # [steps, 3]

_QUIETEST_DB = 4.5  # above the ripple of plain noise


def outlines(spectrogram: Floats) -> Outlines:
    """Outlines of [steps, columns, bands]. Averaging in dB keeps clicks from widening them."""
    levels = spectrogram.mean(1)
    levels -= np.maximum(0, np.sort(levels, 1)[:, levels.shape[1] // 5, None]) / 2
    peak = levels.max(1)
    strong = levels >= np.minimum(peak, np.maximum(_QUIETEST_DB, 0.25 * peak))[:, None]
    highest = levels.shape[1] - 1 - strong[:, ::-1].argmax(1)
    return np.column_stack([np.nan_to_num(4 * peak).clip(0), strong.argmax(1), highest]).astype(
        np.uint16
    )


def band_hz(steps: Outlines, centres_hz: Sequence[float], nyquist_hz: float) -> tuple[float, float]:
    """The band of the event's stronger steps, one band wider on each side."""
    strong = steps[steps[:, 0] >= 0.45 * steps[:, 0].max()]
    low, high = np.sort(strong[:, 1]), np.sort(strong[:, 2])[::-1]
    strays = (len(strong) + 1) // 5
    high_hz = min(centres_hz[min(int(high[strays]) + 1, len(centres_hz) - 1)], nyquist_hz)
    low_hz = min(centres_hz[max(int(low[strays]) - 1, 0)], 0.9 * high_hz)
    return float(round(low_hz)), float(int(high_hz))
