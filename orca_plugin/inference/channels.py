"""Finding the stretches of each channel that are worth analysing."""

import numpy as np
from numpy.typing import NDArray

from orca_plugin.audio.reading import Floats

_PROBES = 16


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
