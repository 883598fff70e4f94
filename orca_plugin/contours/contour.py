"""A traced contour, and the calls in it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from orca_plugin.audio.reading import Floats
from orca_plugin.contours.rates import LOWEST_HZ, RATE_STEP, STEP_S

CANDIDATES = 3  # rates that are kept for each voice at each step
RIDGES = 6  # that are kept at each step
_SECOND_VOICE = 0.8  # how much it counts in saying where a call is
_FAINTEST = 0.28  # of the clearest step, for one that is part of a call
_LONGEST_PAUSE = 5  # steps, within one call
_SLIGHTEST = 0.3  # of the greatest call, for one that is worth the name
_LONGEST = 60  # steps, of one call


@dataclass(frozen=True)
class Contour:
    """`places` and `chances` are [steps, voices, candidates], with the likeliest first.

    Places are on the scale of `rates`. `sounding` [steps, voices] is the chance that a voice
    sounds at all, and `chances` are those that it sounds at each place. `ridges` [steps, ridges]
    are the places of the strongest lines, with their `strengths`. `start_s` is the time of the
    first step's middle.
    """

    start_s: float
    places: Floats
    chances: Floats
    sounding: Floats
    ridges: Floats
    strengths: Floats

    @classmethod
    def from_outputs(cls, start_s: float, sounding: Floats, rates: Floats, lines: Floats) -> Self:
        """From the chance of each rate, and the strength of the lines there."""
        places, chances = _peaks(rates, CANDIDATES)
        return cls(start_s, places, chances * sounding[..., None], sounding, *_peaks(lines, RIDGES))

    def __len__(self) -> int:
        return len(self.places)

    @property
    def duration_s(self) -> float:
        return len(self) * STEP_S

    @property
    def times_s(self) -> NDArray[np.float64]:
        return self.start_s + STEP_S * np.arange(len(self))

    @property
    def hz(self) -> Floats:
        """The likeliest rate [steps, voices], whether or not the voice sounds."""
        return LOWEST_HZ * np.exp(RATE_STEP * self.places[..., 0])

    @property
    def clarity(self) -> Floats:
        """For each step, the chance of the likeliest rate of the clearer voice."""
        return np.maximum(self.chances[:, 0, 0], _SECOND_VOICE * self.chances[:, 1, 0])

    @property
    def clear_s(self) -> float:
        """How much of it is clearly traced. Steps count by the square of their clarity."""
        return float((self.clarity**2).sum()) * STEP_S

    @property
    def sureness(self) -> float:
        """The expected share of steps with the right pulse rate, of those that should have one."""
        pulsed = np.maximum(self.sounding[:, 0], 1 - self.sounding[:, 1])
        return float(self.chances[:, 0, 0].sum() / (pulsed.sum() + 1e-9))

    def calls(self) -> list[Contour]:
        """The stretches between pauses, in order, without the slight ones. There is always one."""
        clarity = self.clarity
        smooth = np.convolve(clarity, np.ones(3))[1:-1]
        heard = np.flatnonzero(smooth >= _FAINTEST * smooth.max())
        runs = np.split(heard, np.flatnonzero(np.diff(heard) > _LONGEST_PAUSE + 1) + 1)
        steps = [slice(int(run[0]), min(int(run[-1]) + 1, int(run[0]) + _LONGEST)) for run in runs]
        least = _SLIGHTEST * max(clarity[own].sum() for own in steps)
        return [self._part(own) for own in steps if clarity[own].sum() >= least]

    def _part(self, steps: slice) -> Contour:
        arrays = self.places, self.chances, self.sounding, self.ridges, self.strengths
        return Contour(self.start_s + steps.start * STEP_S, *(array[steps] for array in arrays))


def _peaks(values: Floats, count: int) -> tuple[Floats, Floats]:
    """The places and the sizes of the highest peaks along the last axis, each with its sides."""
    padded = np.zeros((*values.shape[:-1], values.shape[-1] + 4), np.float32)
    padded[..., 2:-2] = values
    near = [padded[..., i : i + values.shape[-1]] for i in range(5)]
    is_peak = (values > np.maximum(*near[:2])) & (values >= np.maximum(*near[3:]))
    sizes = (near[1] + values + near[3]) * is_peak
    best = np.argsort(-sizes, kind="stable")[..., :count]
    sizes, lean = (np.take_along_axis(x, best, -1) for x in (sizes, (near[3] - near[1]) * is_peak))
    return (best + lean / np.maximum(sizes, 1e-9)).astype(np.float32), sizes
