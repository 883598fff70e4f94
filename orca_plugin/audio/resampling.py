"""Any stretch of a sound, at a model's sample rate."""

import math
from collections.abc import Sequence

import numpy as np
import soxr
from numpy.typing import NDArray

from orca_plugin.audio.reading import Audio, Floats

# Samples, at the lower of the two rates, that the resampling filter needs on each side.
_FILTER_MARGIN = 512


def read_resampled(audio: Audio, rate: int, start: int, stop: int, channel: int) -> Floats:
    """Samples `start` to `stop` of a channel, counted at `rate`, with zeros outside the sound."""
    return Stretch(audio, rate, start, stop, [channel]).resampled(0)


class Stretch:
    """The samples of `audio` that are needed to make samples `start` to `stop` at another rate.

    Reading starts where the two rates' samples coincide, so that the result is the same as a
    slice of the whole sound resampled at once. `samples` is [channel, time], with NaN and
    infinity turned to silence.
    """

    def __init__(
        self, audio: Audio, rate: int, start: int, stop: int, channels: Sequence[int]
    ) -> None:
        self._rates = audio.sample_rate, rate
        self._start, self._stop = start, stop
        period_in, period_out = (r // math.gcd(*self._rates) for r in self._rates)
        margin = math.ceil(_FILTER_MARGIN * max(1, rate / audio.sample_rate))
        periods = max(0, start - margin) // period_out
        self._offset = periods * period_out
        block = audio.read(periods * period_in, -(-(stop + margin) // period_out) * period_in)
        self.samples = block.T if audio.channels == 1 else block.T[np.subtract(channels, 1)]
        if not np.isfinite(self.samples).all():
            self.samples = np.nan_to_num(self.samples, nan=0, posinf=0, neginf=0)

    def index(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where in `samples` some positions at the new rate lie."""
        return (positions - self._offset) * self._rates[0] // self._rates[1]

    def resampled(self, row: int) -> Floats:
        samples = self.samples[row]
        if self._rates[0] != self._rates[1]:
            samples = soxr.resample(np.ascontiguousarray(samples), *self._rates)
        samples = samples[max(0, self._start - self._offset) : max(0, self._stop - self._offset)]
        before = min(max(0, -self._start), self._stop - self._start)
        return np.pad(samples, (before, self._stop - self._start - before - len(samples)))
