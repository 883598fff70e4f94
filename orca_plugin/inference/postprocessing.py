"""From a series of scores to events."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from orca_plugin.audio.reading import Floats


@dataclass(frozen=True)
class PostProcessing:
    """An event must reach `on`, and lasts while scores stay at or above `off`.

    Scores are first averaged, `average` at a time. Stretches no more than `gap_s` apart are
    joined; with overlapping windows and no gap, that is the papers' filling of noise windows
    between two that hold calls. Events shorter than `min_length_s` are dropped.
    """

    on: float = 0.6
    off: float = 0.5
    average: int = 1
    gap_s: float = 0.0
    min_length_s: float = 0.3

    def at(self, threshold: float | None) -> Self:
        """The same settings with another `on`. A single threshold stays a single one."""
        if threshold is None:
            return self
        off = threshold if self.off == self.on else min(self.off, threshold)
        return replace(self, on=threshold, off=off)


class Series(NamedTuple):
    """The scores of one channel and the samples that each covers. NaN was not analysed."""

    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    scores: Floats
    sample_rate: int


class Detection(NamedTuple):
    """An event, as samples `start` to `end`."""

    start: int
    end: int
    score: float


def averaged(scores: Floats, count: int) -> Floats:
    """Each score averaged with those of its neighbours that exist."""
    if count == 1 or not len(scores):
        return scores
    known = ~np.isnan(scores)
    sums, counts = (
        np.convolve(x, np.ones(count))[count // 2 :][: len(x)]
        for x in (np.where(known, scores, 0), known)
    )
    return np.asarray(np.where(known, sums / np.maximum(counts, 1), np.nan), np.float32)


def stretches(mask: NDArray[np.bool_]) -> list[list[int]]:
    """The first index of each run of true values, and the index after its last."""
    edges: list[list[int]] = (
        np.flatnonzero(np.diff(mask, prepend=0, append=0)).reshape(-1, 2).tolist()
    )
    return edges


def find_detections(series: Series, settings: PostProcessing) -> list[Detection]:
    """The events in scores that have already been averaged."""
    scores = series.scores
    detections: list[Detection] = []
    for first, stop in stretches(scores >= np.float32(settings.off)):
        detection = Detection(
            int(series.starts[first]), int(series.ends[stop - 1]), float(scores[first:stop].max())
        )
        if (
            detections
            and detection.start - detections[-1].end <= settings.gap_s * series.sample_rate
        ):
            earlier = detections.pop()
            detection = Detection(earlier.start, detection.end, max(earlier.score, detection.score))
        detections.append(detection)
    shortest = settings.min_length_s * series.sample_rate
    least = float(np.float32(settings.on))
    return [d for d in detections if d.score >= least and d.end - d.start >= shortest]


def windows(length: int, window: int, hop: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Starts and ends of a sliding window. The last is cut short, so that no tail is dropped."""
    starts = np.arange(0, min(length, max(1, length - window + hop)), hop)
    return starts, np.minimum(starts + window, length)


def pooled(series: Series, window: int, hop: int) -> Series:
    """The highest score in each position of a sliding window."""
    if not len(series.scores):
        return series
    starts, ends = windows(int(series.ends[-1]), window, hop)
    firsts = np.searchsorted(series.ends, starts, "right")
    edges = np.column_stack([firsts, np.searchsorted(series.starts, ends)]).ravel()
    scores = np.fmax.reduceat(np.append(series.scores, np.float32("nan")), edges)[::2]
    return Series(starts, ends, scores, series.sample_rate)
