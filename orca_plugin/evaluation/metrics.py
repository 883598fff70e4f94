"""The metrics. Each is one count over another, and is estimated with a 95 % interval."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from typing import Literal

import numpy as np
from numpy.typing import NDArray

FEWEST_GROUPS = 5  # to resample
_Z = 1.959964

Unit = Literal["count", "seconds", "windows", "per hour", "area"]


class Metric(Enum):
    CALLS_FOUND = "Calls found", "count"
    NOISE_FLAGGED = "Noise time flagged", "seconds"
    OTHER_ANIMALS_FLAGGED = "Other animals' time flagged", "seconds"
    BETWEEN_CALLS_FLAGGED = "Time between calls flagged", "seconds"
    FALSE_PER_HOUR = "False events an hour", "per hour"
    FALSE_PER_HOUR_NOISE = "... in noise", "per hour"
    FALSE_PER_HOUR_OTHER_ANIMALS = "... among other animals", "per hour"
    PRECISION = "Events that are on a call", "count"
    PAIRED_RECALL = "Recall, one event to one boxed call", "count"
    PAIRED_PRECISION = "Precision, one event to one boxed call", "count"
    TIME_RECALL = "Recall by time", "seconds"
    TIME_PRECISION = "Precision by time", "seconds"

    HOUR_PRECISION = "Precision by site-hour", "count"
    HOUR_RECALL = "Recall by site-hour", "count"
    DAY_PRECISION = "Precision by site-day", "count"
    DAY_RECALL = "Recall by site-day", "count"

    UNJUDGED = "Events in ignored or unreviewed time", "count"
    # This is no recall: the detector that proposed the calls finds them all.
    ACCEPTED_FOUND = "Accepted detections that are found", "count"

    RAW_ACCURACY = "Accuracy", "windows"
    RAW_TPR = "True positive rate", "windows"
    RAW_FPR = "False positive rate", "windows"
    RAW_PRECISION = "Precision", "windows"
    SMOOTHED_ACCURACY = "Accuracy after smoothing", "windows"
    SMOOTHED_TPR = "True positive rate after smoothing", "windows"
    SMOOTHED_FPR = "False positive rate after smoothing", "windows"
    SMOOTHED_PRECISION = "Precision after smoothing", "windows"

    NAMES_RIGHT = "Names given that are right", "count"
    KNOWN_NAMES_RIGHT = "... to calls of known types", "count"
    KNOWN_NAMED = "Calls of known types named", "count"
    KNOWN_NAMED_RIGHTLY = "... named rightly", "count"
    UNKNOWN_NAMED = "Calls of unknown types named", "count"
    SAME_POPULATION_NAMED = "... of the same population", "count"
    OTHER_POPULATIONS_NAMED = "... of other populations", "count"

    def __init__(self, title: str, unit: Unit) -> None:
        self.title, self.unit = title, unit

    @property
    def key(self) -> str:
        """Its name in the tables that are written, and for `Evaluation.figure`."""
        return self.name.lower()


def _section(first: Metric, last: Metric) -> list[Metric]:
    metrics = list(Metric)
    return metrics[metrics.index(first) : metrics.index(last) + 1]


DETECTION = _section(Metric.CALLS_FOUND, Metric.TIME_PRECISION)
FALSE_EVENTS = _section(Metric.FALSE_PER_HOUR, Metric.FALSE_PER_HOUR_OTHER_ANIMALS)
BACKGROUND = _section(Metric.NOISE_FLAGGED, Metric.BETWEEN_CALLS_FLAGGED)
PRESENCE = _section(Metric.HOUR_PRECISION, Metric.DAY_RECALL)
RAW_WINDOWS = _section(Metric.RAW_ACCURACY, Metric.RAW_PRECISION)
SMOOTHED_WINDOWS = _section(Metric.SMOOTHED_ACCURACY, Metric.SMOOTHED_PRECISION)
CLASSIFICATION = _section(Metric.NAMES_RIGHT, Metric.OTHER_POPULATIONS_NAMED)

# The part and the whole that one recording, or one call, adds to each metric.
Counts = dict[Metric, tuple[float, float]]


@dataclass(frozen=True)
class Estimate:
    """`part` over `whole`. What is undefined is NaN."""

    part: float
    whole: float
    unit: Unit = "count"
    low: float = math.nan
    high: float = math.nan

    @property
    def value(self) -> float:
        return self.part / self.whole * _scale(self.unit) if self.whole else math.nan


def total(metric: Metric, counts: Iterable[Counts]) -> Estimate:
    """The estimate without its interval."""
    rows = [row[metric] for row in counts if metric in row]
    return Estimate(sum(row[0] for row in rows), sum(row[1] for row in rows), metric.unit)


def estimate(metric: Metric, counts: Iterable[tuple[str, Counts]]) -> Estimate:
    """The estimate from the counts of each group's recordings.

    Calls of one encounter are alike, so whole groups are resampled. That gives too narrow an
    interval where mistakes are few, so it is widened to the score interval of the plain counts.
    """
    groups: dict[str, list[Counts]] = defaultdict(list)
    for group, row in counts:
        if metric in row and row[metric][1]:
            groups[group].append(row)
    totals = [total(metric, groups[name]) for name in sorted(groups)]
    parts, wholes = np.array([t.part for t in totals]), np.array([t.whole for t in totals])
    part, whole = float(parts.sum()), float(wholes.sum())
    ends = _score_interval(part, whole, metric.unit) if whole else []
    if len(totals) >= FEWEST_GROUPS:
        ratios = np.concatenate([w @ parts / (w @ wholes) for w in resampled_weights(len(totals))])
        ends += np.quantile(ratios, [0.025, 0.975]).tolist()
    ends = [end * _scale(metric.unit) for end in ends] or [math.nan]
    if min(ends) == max(ends):
        ends = [math.nan]  # no mistake was seen, which does not show that there are none
    return Estimate(part, whole, metric.unit, min(ends), max(ends))


def difference(
    metric: Metric, first: Iterable[tuple[str, Counts]], second: Iterable[tuple[str, Counts]]
) -> list[float]:
    """The 95 % interval of the second value less the first, if there are enough groups.

    Each resample takes the same groups from both, because both were measured on the same audio.
    """
    groups: dict[str, NDArray[np.float64]] = defaultdict(lambda: np.zeros((2, 2)))
    for side, counts in enumerate((first, second)):
        for group, row in counts:
            if metric in row and row[metric][1]:
                groups[group][side] += row[metric]
    if len(groups) < FEWEST_GROUPS:
        return []
    table = np.stack([groups[name] for name in sorted(groups)])
    sums = np.concatenate([np.tensordot(w, table, 1) for w in resampled_weights(len(table))])
    sums = sums[sums[..., 1].all(1)]
    gains = np.diff(sums[..., 0] / sums[..., 1]) * _scale(metric.unit)
    return np.quantile(gains, [0.025, 0.975]).tolist() if gains.size and np.ptp(gains) else []


def resampled_weights(groups: int) -> Iterator[NDArray[np.int64]]:
    """How often each group is drawn in 2000 resamples, as [resample, group] in portions."""
    random = np.random.default_rng(0)
    for _ in range(10):
        yield random.multinomial(groups, np.full(groups, 1 / groups), size=200)


def _score_interval(part: float, whole: float, unit: Unit) -> list[float]:
    """Wilson's for a share, and its Poisson counterpart for a rate."""
    if unit in ("seconds", "windows"):  # neighbours are too alike to count as separate trials
        return []
    variance = part * (1 - part / whole) if unit == "count" else part
    spread = _Z * math.sqrt(variance + _Z**2 / 4)
    divisor = whole + _Z**2 if unit == "count" else whole
    return [max(0.0, part + _Z**2 / 2 + sign * spread) / divisor for sign in (-1, 1)]


def _scale(unit: Unit) -> int:
    return 3600 if unit == "per hour" else 1
