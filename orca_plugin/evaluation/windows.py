"""The papers' way of counting: a score and a truth for each position of a sliding window."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from orca_integrations.annotations import Event
from orca_integrations.intervals import Interval
from orca_plugin.audio.reading import Floats
from orca_plugin.evaluation.ground_truth import GroundTruth
from orca_plugin.evaluation.metrics import (
    FEWEST_GROUPS,
    RAW_WINDOWS,
    SMOOTHED_WINDOWS,
    Counts,
    Estimate,
    resampled_weights,
)
from orca_plugin.inference.postprocessing import Series, windows

WINDOW_S, HOP_S = 2.0, 0.5

_RATE = 1000  # for the windows of detections that come without scores over time
_BINS = 500

Flags = NDArray[np.bool_]
Doubles = NDArray[np.float64]


@dataclass(frozen=True)
class Windows:
    """Those that overlap a call are `positive`. The rest lie wholly in reviewed background."""

    positive: Flags
    raw: Floats
    smoothed: Floats


def series_of(events: Sequence[Event], duration_s: float) -> Series:
    """Each window with the score of its best event. An event without a score has 1."""
    starts, ends = windows(int(duration_s * _RATE), int(WINDOW_S * _RATE), int(HOP_S * _RATE))
    scores = np.full(len(starts), -np.inf, np.float32)
    start_s, end_s = starts / _RATE, ends / _RATE
    for event in events:
        met = scores[end_s.searchsorted(event.start_s, "right") : start_s.searchsorted(event.end_s)]
        np.maximum(met, 1 if event.score is None else event.score, out=met)
    return Series(starts, ends, scores, _RATE)


def smoothed(scores: Floats, reach: int) -> Floats:
    """Raises a window to the lower of two around it, if those are at most `reach` steps apart.

    At any threshold, that fills the noise windows between two calling ones that overlap or touch.
    """
    padded = np.pad(scores, reach - 1, constant_values=-np.inf)
    highest = sliding_window_view(padded, reach).max(1)
    filled: Floats = sliding_window_view(highest, reach).min(1)
    return filled


def judged_windows(series: Series, truth: GroundTruth, duration_s: float) -> Windows:
    """A window that was not analysed has the lowest score of all."""
    starts = series.starts / series.sample_rate
    ends = np.minimum(series.ends / series.sample_rate, duration_s)
    raw = np.where(np.isnan(series.scores), np.float32(-np.inf), series.scores)
    filled = raw
    if len(raw) > 1:
        filled = smoothed(raw, max(1, int(series.ends[0] // series.starts[1])))
    positive = _next_after(starts, truth.audible)[:, 0] < ends
    background = _next_after(starts, truth.effort)
    judged = positive | ((background[:, 0] <= starts) & (ends <= background[:, 1]))
    return Windows(positive[judged], raw[judged], filled[judged])


def _next_after(times: Doubles, time: Sequence[Interval]) -> Doubles:
    """For each of the times, the first interval that ends after it."""
    table = np.array([*time, (np.inf, np.inf)], np.float64)
    return table[table[:, 1].searchsorted(times, "right")]


def count_windows(judged: Windows, threshold: float) -> Counts:
    counts: Counts = {}
    positive = judged.positive
    for metrics, scores in ((RAW_WINDOWS, judged.raw), (SMOOTHED_WINDOWS, judged.smoothed)):
        accuracy, tpr, fpr, precision = metrics
        flagged = scores >= np.float32(threshold)
        true, false = int((flagged & positive).sum()), int((flagged & ~positive).sum())
        counts[accuracy] = int((flagged == positive).sum()), len(positive)
        counts[tpr] = true, int(positive.sum())
        counts[fpr] = false, int((~positive).sum())
        counts[precision] = true, true + false
    return counts


def roc(positive: Flags, scores: Floats) -> tuple[Doubles, Doubles]:
    """False and true positive rates, as the threshold falls past each score."""
    levels, level = np.unique(scores, return_inverse=True)
    false, true = (
        np.bincount(level[which], minlength=len(levels)) for which in (~positive, positive)
    )
    return _rates(false), _rates(true)


def _rates(counts: NDArray[np.int64] | Doubles) -> Doubles:
    """From counts by rising score, along the last axis."""
    passed = np.insert(counts[..., ::-1].cumsum(-1), 0, 0, axis=-1)
    rates: Doubles = passed / passed[..., -1:]
    return rates


def auc(parts: Iterable[tuple[str, Flags, Floats]]) -> Estimate:
    """The area under the ROC curve of every group's windows. Its interval resamples groups."""
    index: dict[str, int] = defaultdict(lambda: len(index))
    rows = [(np.full(len(p), index[group]), p, s) for group, p, s in parts if len(p)]
    if not rows:
        return Estimate(0, 0, "area")
    groups, positive, scores = map(np.concatenate, zip(*rows, strict=True))
    if positive.all() or not positive.any():
        return Estimate(0, 0, "area")
    area, ends = float(np.trapezoid(*roc(positive, scores)[::-1])), [math.nan]
    if min(len(set(groups[which].tolist())) for which in (positive, ~positive)) >= FEWEST_GROUPS:
        edges = np.unique(np.quantile(scores, np.linspace(0, 1, _BINS), method="lower"))
        counts = np.zeros((2, len(index), len(edges)))
        np.add.at(counts, (positive.astype(int), groups, edges.searchsorted(scores)), 1)
        with np.errstate(invalid="ignore"):  # a resample may lack one of the classes
            areas = [np.trapezoid(*_rates(w @ counts)[::-1]) for w in resampled_weights(len(index))]
        ends = [area, *np.nanquantile(np.concatenate(areas), [0.025, 0.975]).tolist()]
    return Estimate(area, 1, "area", *((min(ends), max(ends)) if min(ends) < max(ends) else ()))
