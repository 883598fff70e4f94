"""Any stretch of a sound, at a model's sample rate."""

import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import soxr
from numpy.typing import NDArray

from orca_plugin.audio.reading import Audio, Floats

# Samples, at the lower of the two rates, that the resampling filter needs on each side.
_FILTER_MARGIN = 512
_CACHED_SAMPLES = 2**17  # resampled at a time, which is faster while they fit the processor's cache
_PIECE_SAMPLES = 3_000_000  # read at a time, over all channels


def read_resampled(audio: Audio, rate: int, start: int, stop: int, channel: int) -> Floats:
    """Samples `start` to `stop` of a channel, counted at `rate`, with zeros outside the sound."""
    stretch = Stretch(audio, rate, start, stop)
    return stretch.resampled(stretch.pieces([channel]), [0]).ravel()


class Stretch:
    """The samples of `audio` that are needed to make samples `start` to `stop` at another rate.

    Reading starts where the two rates' samples coincide, so that the result is the same as a
    slice of the whole sound resampled at once. It goes piece by piece, so that the memory needed
    does not depend on the sound's own rate or channels.
    """

    def __init__(self, audio: Audio, rate: int, start: int, stop: int) -> None:
        self._audio, self._rates = audio, (audio.sample_rate, rate)
        self._start, self._stop = start, stop
        period_in, period_out = (r // math.gcd(*self._rates) for r in self._rates)
        margin = math.ceil(_FILTER_MARGIN * max(1, rate / audio.sample_rate))
        periods = max(0, start - margin) // period_out
        self._offset = periods * period_out
        self._frames = periods * period_in, -(-(stop + margin) // period_out) * period_in

    def index(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where some positions at the new rate lie, counted along the pieces."""
        return (positions - self._offset) * self._rates[0] // self._rates[1]

    def pieces(self, channels: Sequence[int]) -> Iterator[Floats]:
        """The samples as [channel, time], in order. There is at least one piece."""
        (first, stop), size = self._frames, _PIECE_SAMPLES // self._audio.channels
        every = list(channels) == list(range(1, self._audio.channels + 1))
        for start in range(first, max(stop, first + 1), size):
            piece = self._audio.read(start, min(start + size, stop)).T
            yield piece if every else piece[np.subtract(channels, 1)]
            if piece.shape[1] < size:
                return

    def resampled(
        self, pieces: Iterable[Floats], rows: Sequence[int], screened: bool = False
    ) -> Floats:
        """Some rows of the pieces at the new rate. Unless `screened`, NaN becomes silence."""
        result = np.zeros((len(rows), self._stop - self._start), np.float32)
        streams = [soxr.ResampleStream(*self._rates, 1) for _ in rows]
        places = [self._offset - self._start] * len(rows)

        def add(i: int, samples: Floats, last: bool) -> None:
            if self._rates[0] != self._rates[1]:
                samples = streams[i].resample_chunk(samples, last)
            room = result[i, max(0, places[i]) :]
            wanted = samples[max(0, -places[i]) :][: len(room)]
            room[: len(wanted)] = wanted
            places[i] += len(samples)

        for piece in pieces:
            for i, row in enumerate(rows):
                for first in range(0, piece.shape[1], _CACHED_SAMPLES):
                    samples = np.ascontiguousarray(piece[row, first : first + _CACHED_SAMPLES])
                    add(i, samples if screened else finite(samples), last=False)
        for i in range(len(rows)):
            add(i, np.empty(0, np.float32), last=True)
        return result


def finite(samples: Floats) -> Floats:
    """The same array if it holds only numbers, and otherwise a copy with silence for the rest."""
    if np.isfinite(samples).all():
        return samples
    return np.nan_to_num(samples, nan=0, posinf=0, neginf=0)
