"""Ridges: the narrow lines in a spectrogram. They show which harmonics are strong.

They also stand in for a contour that is too faint or too steep to trace.
"""

from collections.abc import Sequence

import numpy as np

from orca_plugin.audio.reading import Floats
from orca_plugin.contours.rates import RATE_STEP, RATES_HZ

_NARROW, _BROAD = 3, 25  # in bands: a ridge, and the surroundings that it stands above
_LEAST_DB = 1.5


class RidgeFinder:
    """For spectrograms with these evenly spaced bands."""

    def __init__(self, band_hz: Sequence[float]) -> None:
        hz, bands = np.array(band_hz), np.arange(len(band_hz))
        narrow, broad = (np.abs(bands[:, None] - bands) <= n // 2 for n in (_NARROW, _BROAD))
        self._contrast = (narrow / narrow.sum(0) - broad / broad.sum(0)).astype(np.float32)
        reach = np.maximum(hz[1] - hz[0], RATE_STEP * RATES_HZ)
        weights = (1 - np.abs(hz[:, None] - RATES_HZ) / reach).clip(0)
        self._to_rates = (weights / (weights.sum(0) + 1e-9)).astype(np.float32)

    def strengths(self, spectrogram: Floats, columns: np.typing.NDArray[np.intp]) -> Floats:
        """[columns, rates], from dB [all columns, bands]. It is a square of dB."""
        smooth = (spectrogram[columns - 1] + spectrogram[columns] + spectrogram[columns + 1]) / 3
        return np.asarray((smooth @ self._contrast - _LEAST_DB).clip(0) ** 2 @ self._to_rates)
