"""Finding the stretches of each channel that are worth analysing."""

import numpy as np
from numpy.typing import NDArray

from orca_plugin.audio.reading import Floats
from orca_plugin.audio.resampling import finite

_PROBES = 16
_FEWEST_LOST = 64  # samples that are not numbers, which make a step damaged


class Screening:
    """Which steps of each channel are worth analysing, from a sound that arrives in pieces.

    `starts` and `ends` are the steps, in samples from the start of the first piece.
    """

    def __init__(self, channels: int, starts: NDArray[np.int64], ends: NDArray[np.int64]) -> None:
        self._starts, self._ends = starts, ends
        self._distinct = np.zeros((channels, len(starts)), bool)
        self._lost = np.zeros((channels, len(starts)), np.int64)

    @property
    def worth(self) -> NDArray[np.bool_]:
        """For [channel, step]: neither silent, nor a copy, nor damaged."""
        return self._distinct & ~self.damaged

    @property
    def damaged(self) -> NDArray[np.bool_]:
        return self._lost >= _FEWEST_LOST

    def add(self, piece: Floats) -> Floats:
        """Takes in the next piece, as [channel, time], and returns it with only numbers in it."""
        starts, ends, length = self._starts, self._ends, piece.shape[1]
        self._starts, self._ends = starts - length, ends - length
        met = (starts < length) & (ends > 0)
        if (numbers := finite(piece)) is not piece:
            for i in np.flatnonzero(met):
                self._lost[:, i] += np.isnan(piece[:, max(0, starts[i]) : ends[i]]).sum(1)
        if (open_ := met & ~self._distinct.all(0)).any():
            self._distinct[:, open_] |= worth_analysing(numbers, starts[open_], ends[open_])
        return numbers


def worth_analysing(
    samples: Floats, starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> NDArray[np.bool_]:
    """For [channel, time] and some stretches: those that are neither silent nor a copy.

    Silence is a constant value. A copy equals the same stretch of an earlier channel.
    """
    last = samples.shape[1] - 1
    if last < 1:
        return np.zeros((len(samples), len(starts)), bool)
    starts, ends = starts.clip(0, last), ends.clip(1, last + 1)
    # A few samples settle nearly every stretch, and only the rest are compared in full.
    probes = samples[:, np.linspace(starts, np.maximum(starts, ends - 1), _PROBES, dtype=int)]
    worth = np.ones((len(samples), len(starts)), bool)
    for channel, own in enumerate(samples):
        for i in np.flatnonzero((probes[channel] == probes[channel, 0]).all(0)):
            worth[channel, i] = (own[starts[i] : ends[i]] != own[starts[i]]).any()
        alike = (probes[:channel] == probes[channel]).all(1) & worth[:channel] & worth[channel]
        for earlier, i in zip(*np.nonzero(alike), strict=True):
            stretch = slice(starts[i], ends[i])
            worth[channel, i] &= not np.array_equal(own[stretch], samples[earlier, stretch])
    return worth
