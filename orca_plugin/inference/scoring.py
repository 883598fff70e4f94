"""Sliding a detector along audio, block by block.

A block is read with all the context that its scores depend on. Blocks can therefore be of any
size and run in any order, and give the same scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from orca_plugin.audio.reading import Audio, Floats
from orca_plugin.audio.resampling import Stretch
from orca_plugin.inference import frequency_bounds
from orca_plugin.inference.channels import worth_analysing
from orca_plugin.inference.model import Model
from orca_plugin.inference.postprocessing import Series, windows

_BLOCK_S = 90
_BLOCK_SAMPLES = 12_000_000  # of the recording, over all its channels
_WINDOWS_PER_BLOCK = {"cpu": 8, "cuda": 32}
_CUDA_STEPS = 128  # a block on the GPU is a multiple of this


@dataclass(frozen=True)
class Scores:
    """A detector's output for [channel, step]. A step that was not analysed has the value NaN.

    `classes` holds each step's likeliest class other than noise, and `values` its probability.
    """

    values: Floats
    classes: NDArray[np.uint16]
    outlines: frequency_bounds.Outlines

    @classmethod
    def blank(cls, channels: int, steps: int) -> Self:
        shape = channels, steps
        values = np.full(shape, np.nan, np.float32)
        return cls(values, np.zeros(shape, np.uint16), np.zeros((*shape, 3), np.uint16))

    def put(self, steps: range, block: "Scores") -> None:
        for name, array in vars(block).items():
            getattr(self, name)[:, steps.start : steps.stop] = array


@dataclass(frozen=True)
class Grid:
    """The steps along a sound of `length` samples, all counted at a model's `sample_rate`."""

    sample_rate: int
    length: int
    window: int
    hop: int

    def __len__(self) -> int:
        return -(-min(self.length, max(1, self.length - self.window + self.hop)) // self.hop)

    def spans(self, steps: range) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        starts = np.arange(steps.start, steps.stop) * self.hop
        return starts, np.minimum(starts + self.window, self.length)

    def series(self, values: Floats) -> Series:
        return Series(*windows(self.length, self.window, self.hop), values, self.sample_rate)


def blocks(model: Model, audio: Audio, grid: Grid) -> list[range]:
    """The steps of a sound, in blocks that fit in memory."""
    if model.metadata.scores_frames:
        seconds = min(_BLOCK_S, max(10, _BLOCK_SAMPLES / audio.sample_rate / audio.channels))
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
    stretch = Stretch(audio, grid.sample_rate, first, stop, channels)
    worth = worth_analysing(stretch.samples, stretch.index(starts), stretch.index(ends))
    block = Scores.blank(len(channels), len(steps))
    for row in np.flatnonzero(worth.any(1)).tolist():
        waveform = stretch.resampled(row)
        if metadata.scores_frames:
            skip = (int(starts[0]) - first) // grid.hop
            probabilities, spectrogram = _frames(model, waveform, slice(skip, skip + len(steps)))
        else:
            probabilities, spectrogram = _windows(model, waveform, starts - first, ends - first)
        wanted = probabilities[:, metadata.targets]
        block.values[row] = np.where(worth[row], wanted.max(1), np.nan)
        block.classes[row] = np.take(metadata.targets, wanted.argmax(1))
        block.outlines[row] = frequency_bounds.outlines(spectrogram)
    return block


def _frames(model: Model, waveform: Floats, wanted: slice) -> tuple[Floats, Floats]:
    if model.device == "cuda":  # cuDNN plans anew for each shape
        waveform = np.pad(waveform, (0, -len(waveform) % (_CUDA_STEPS * model.metadata.hop)))
    scores, spectrogram = model.run(waveform[None])
    by_step = spectrogram.reshape(scores.shape[1], -1, spectrogram.shape[2])
    return scores[0, wanted], by_step[wanted]


def _windows(
    model: Model, waveform: Floats, starts: NDArray[np.int64], ends: NDArray[np.int64]
) -> tuple[Floats, Floats]:
    """Scores each window by itself. Its spectrogram is reduced to each band's louder moments."""
    lengths = np.maximum(ends - starts, model.metadata.shortest_input)
    waveform = np.pad(waveform, (0, model.metadata.shortest_input))
    batch = _WINDOWS_PER_BLOCK["cuda"] if model.device == "cuda" else 1
    scores, levels = [], []
    for length in np.unique(lengths)[::-1]:  # only a recording's last window is shorter
        clips = [waveform[start : start + length] for start in starts[lengths == length]]
        for i in range(0, len(clips), batch):
            some = clips[i : i + batch]
            score, spectrogram = model.run(np.stack(some + some[:1] * (batch - len(some))))
            scores.append(score[: len(some), 0])
            levels.append(np.maximum(spectrogram[: len(some)], 0).mean(1, keepdims=True) * 2)
    return np.concatenate(scores), np.concatenate(levels)
