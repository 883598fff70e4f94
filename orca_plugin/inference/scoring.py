"""Sliding a detector along audio, block by block.

A block is read with all the context that its scores depend on. Blocks can therefore be of any
size and run in any order, and give the same scores.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

from orca_integrations import intervals
from orca_plugin.audio.reading import Audio, Floats
from orca_plugin.audio.resampling import Stretch
from orca_plugin.inference import frequency_bounds
from orca_plugin.inference.channels import Screening, worth_analysing
from orca_plugin.inference.doubt import LookAlikes
from orca_plugin.inference.model import Model
from orca_plugin.inference.postprocessing import Series, stretches, windows

DAMAGED = 2**16 - 1
CERTAIN = 255  # a look-alike's probability of 1, as a byte

_SHORTEST_BLOCK_S, _LONGEST_BLOCK_S = 20, 90
_FEWEST_BLOCKS = 8  # where they are still half as long as the longest
_BLOCK_SAMPLES = 6_000_000  # held at a time at the model's rate, over all channels
_WINDOWS_PER_BLOCK = {"cpu": 8, "cuda": 32}
_CUDA_STEPS = 128  # a block on the GPU is a multiple of this


@dataclass(frozen=True)
class Scores:
    """A detector's output for [channel, step]. A step that was not analysed has the value NaN.

    `classes` holds each step's likeliest class other than noise, and `values` its probability.
    A step that could not be read has the class `DAMAGED`. `look_alikes` has a last axis for
    the kinds of `LookAlikes`, and runs from 0 to `CERTAIN`.
    """

    values: Floats
    classes: NDArray[np.uint16]
    outlines: frequency_bounds.Outlines
    look_alikes: NDArray[np.uint8]

    @classmethod
    def blank(cls, channels: int, steps: int) -> Self:
        shape = channels, steps
        values = np.full(shape, np.nan, np.float32)
        classes, outlines = np.zeros(shape, np.uint16), np.zeros((*shape, 3), np.uint16)
        return cls(values, classes, outlines, np.zeros((*shape, len(LookAlikes._fields)), np.uint8))

    def put(self, steps: range, block: Scores) -> None:
        for name, array in vars(block).items():
            getattr(self, name)[:, steps.start : steps.stop] = array


@dataclass(frozen=True)
class Grid:
    """The steps along a sound of `length` samples, all counted at a model's `sample_rate`."""

    sample_rate: int
    length: int
    window: int
    hop: int

    @classmethod
    def along(cls, frames: int, sample_rate: int, model: Model, window: int, hop: int) -> Self:
        """The steps of a model along a sound of that many `frames` at its own `sample_rate`."""
        rate = model.metadata.sample_rate
        return cls(rate, frames * rate // sample_rate, window, hop)

    def __len__(self) -> int:
        return -(-min(self.length, max(1, self.length - self.window + self.hop)) // self.hop)

    def spans(self, steps: range) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        starts = np.arange(steps.start, steps.stop) * self.hop
        return starts, np.minimum(starts + self.window, self.length)

    def seconds(self, chosen: NDArray[np.bool_]) -> list[intervals.Interval]:
        """The time that some of the steps cover."""
        ends = (
            (first * self.hop, (stop - 1) * self.hop + self.window)
            for first, stop in stretches(chosen)
        )
        return intervals.union(
            (start / self.sample_rate, min(end, self.length) / self.sample_rate)
            for start, end in ends
        )

    def series(self, values: Floats) -> Series:
        return Series(*windows(self.length, self.window, self.hop), values, self.sample_rate)


def blocks(model: Model, audio: Audio, grid: Grid) -> list[range]:
    """The steps of a sound, in blocks that fit in memory."""
    if model.metadata.scores_frames:
        context = model.metadata.context_before + model.metadata.context_after
        seconds = (_BLOCK_SAMPLES / (audio.channels + 1) - context) / grid.sample_rate
        # A short recording is cut finer, which shares it out evenly and takes less memory.
        share = max(_LONGEST_BLOCK_S / 2, grid.length / grid.sample_rate / _FEWEST_BLOCKS)
        seconds = min(_LONGEST_BLOCK_S, share, max(_SHORTEST_BLOCK_S, seconds))
        size = int(seconds * grid.sample_rate / grid.hop)
    else:
        size = _WINDOWS_PER_BLOCK[model.device]
    return [range(first, min(first + size, len(grid))) for first in range(0, len(grid), size)]


def score_block(
    model: Model, audio: Audio, grid: Grid, steps: range, channels: Sequence[int]
) -> Scores:
    metadata = model.metadata
    starts, ends = grid.spans(steps)
    first = int(starts[0]) - metadata.context_before
    stop = int(starts[-1]) + grid.window + metadata.context_after
    if metadata.scores_frames:  # most of a short clip's context would be needless silence
        first += max(0, -first - metadata.padding) // grid.hop * grid.hop
        stop -= max(0, stop - len(grid) * grid.hop - metadata.padding) // grid.hop * grid.hop
    stretch = Stretch(audio, grid.sample_rate, first, stop)
    screening = Screening(len(channels), stretch.index(starts), stretch.index(ends))
    block = Scores.blank(len(channels), len(steps))
    at_once = max(1, _BLOCK_SAMPLES // (stop - first))
    for row, waveform in _waveforms(stretch, screening, channels, at_once):
        if metadata.scores_frames:
            skip = (int(starts[0]) - first) // grid.hop
            outputs = _frames(model, waveform, slice(skip, skip + len(steps)))
        else:
            outputs = _windows(model, waveform, starts - first, ends - first)
        probabilities, spectrogram, look_alikes = outputs
        wanted = probabilities[:, metadata.targets]
        block.values[row] = np.where(screening.worth[row], wanted.max(1), np.nan)
        block.classes[row] = np.take(metadata.targets, wanted.argmax(1))
        block.outlines[row] = frequency_bounds.outlines(spectrogram)
        block.look_alikes[row] = np.rint(np.nan_to_num(look_alikes).clip(0, 1) * CERTAIN)
    block.classes[screening.damaged] = DAMAGED
    return block


def _waveforms(
    stretch: Stretch, screening: Screening, channels: Sequence[int], at_once: int
) -> Iterator[tuple[int, Floats]]:
    """Each channel that is worth analysing at the model's rate, with its row.

    Those that begin with sound of their own are resampled while all are screened. So the stretch
    is read again only for others that turn out to hold some, or for more than `at_once`.
    """
    pieces = map(screening.add, stretch.pieces(channels))
    opening = next(pieces)
    lively = worth_analysing(opening, np.array([0]), np.array([opening.shape[1]]))
    rows = np.flatnonzero(lively).tolist()[:at_once]
    waveforms = stretch.resampled(chain([opening], pieces), rows, screened=True)
    del opening
    worthy = np.flatnonzero(screening.worth.any(1)).tolist()
    copy = len(rows) > 1  # a view would keep all the rows in memory
    yield from ((r, np.array(waveforms[i], copy=copy)) for i, r in enumerate(rows) if r in worthy)
    del waveforms
    left = [row for row in worthy if row not in rows]
    for group in (left[i : i + at_once] for i in range(0, len(left), at_once)):
        again = stretch.pieces([channels[row] for row in group])
        yield from zip(
            group, map(np.copy, stretch.resampled(again, range(len(group)))), strict=True
        )


def _frames(model: Model, waveform: Floats, wanted: slice) -> tuple[Floats, Floats, Floats]:
    if model.device == "cuda":  # cuDNN plans anew for each shape
        waveform = np.pad(waveform, (0, -len(waveform) % (_CUDA_STEPS * model.metadata.hop)))
    scores, spectrogram, look_alikes, *_ = model.run(waveform[None])
    by_step = spectrogram.reshape(scores.shape[1], -1, spectrogram.shape[2])
    return scores[0, wanted], by_step[wanted], look_alikes[0, wanted]


def _windows(
    model: Model, waveform: Floats, starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> tuple[Floats, Floats, Floats]:
    """Scores each window by itself. Its spectrogram is reduced to each band's louder moments."""
    lengths = np.maximum(ends - starts, model.metadata.shortest_input)
    waveform = np.pad(waveform, (0, model.metadata.shortest_input))
    batch = _WINDOWS_PER_BLOCK["cuda"] if model.device == "cuda" else 1
    scores, levels, look_alikes = [], [], []
    for length in np.unique(lengths)[::-1]:  # only a recording's last window is shorter
        clips = [waveform[start : start + length] for start in starts[lengths == length]]
        for i in range(0, len(clips), batch):
            some = clips[i : i + batch]
            outputs = model.run(np.stack(some + some[:1] * (batch - len(some))))
            score, spectrogram, look_alike, *_ = (output[: len(some)] for output in outputs)
            scores.append(score[:, 0])
            levels.append(np.maximum(spectrogram, 0).mean(1, keepdims=True) * 2)
            look_alikes.append(look_alike[:, 0])
    return np.concatenate(scores), np.concatenate(levels), np.concatenate(look_alikes)
