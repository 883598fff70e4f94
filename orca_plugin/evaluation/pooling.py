"""The metrics of many recordings' predictions together."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median
from typing import Self

from orca_plugin.audio.reading import Floats
from orca_plugin.evaluation.counting import CallOutcome, count_detections, count_types
from orca_plugin.evaluation.metrics import (
    BACKGROUND,
    DETECTION,
    Counts,
    Estimate,
    Metric,
    estimate,
    total,
)
from orca_plugin.evaluation.predictions import Prediction
from orca_plugin.evaluation.presence import count_presence
from orca_plugin.evaluation.windows import Flags, auc
from orca_plugin.labelled.recording import AnnotatedRecording
from orca_plugin.vocabulary import KILLER_WHALE, LONGEST_CALL_S

MISSED, UNNAMED = "(missed)", "(no name)"

_SWEPT = (*DETECTION, Metric.UNJUDGED, Metric.ACCEPTED_FOUND)
_PRECISIONS = {
    *(Metric.PRECISION, Metric.PAIRED_PRECISION, Metric.TIME_PRECISION),
    *(Metric.RAW_PRECISION, Metric.SMOOTHED_PRECISION),
}


@dataclass(frozen=True)
class Pooled:
    """Predictions of several models, each on its own recordings, can be pooled in one."""

    predictions: Sequence[Prediction]

    def figure(self, metric: Metric | str) -> Estimate:
        """A metric with its interval. It can be given by its key, such as `calls_found`."""
        return estimate(Metric[metric.upper()] if isinstance(metric, str) else metric, self.counts)

    @cached_property
    def with_doubted(self) -> Pooled:
        """The same predictions, counted as if no event were doubted and no hour doubtful."""
        return Pooled([replace(p, with_doubted=True, sweep={}) for p in self.predictions])

    @cached_property
    def has_doubts(self) -> bool:
        return any(event.doubt for prediction in self.predictions for event in prediction.events)

    def by_sound(self) -> dict[str, Self]:
        """The recordings of each other species, and of each kind of noise."""
        return self.by(lambda r: r.detail if r.label != KILLER_WHALE else "")

    def by(self, key: Callable[[AnnotatedRecording], str]) -> dict[str, Self]:
        """The parts that share a key, such as a site. Those with an empty key are left out."""
        parts = defaultdict(list)
        for prediction in self.predictions:
            parts[key(prediction.recording)].append(prediction)
        return {name: type(self)(parts[name]) for name in sorted(parts) if name}

    @cached_property
    def counts(self) -> list[tuple[str, Counts]]:
        """What each recording, call, hour and day adds to the metrics, each with its group."""
        return [*count_presence(self.predictions)] + [
            (prediction.recording.group, self._fair(counts))
            for prediction in self.predictions
            for counts in (
                prediction.counts,
                *(count_types(c, prediction.types) for c in prediction.calls),
            )
            if counts
        ]

    @cached_property
    def can_be_false(self) -> bool:
        """Whether any event could have counted as false. If not, precision means nothing."""
        return any(p.truth.call_free or p.recording.judged for p in self.predictions)

    def _fair(self, counts: Counts) -> Counts:
        return {m: c for m, c in counts.items() if self.can_be_false or m not in _PRECISIONS}

    @property
    def calls(self) -> list[CallOutcome]:
        return [call for prediction in self.predictions for call in prediction.calls]

    @property
    def types(self) -> frozenset[str]:
        return frozenset().union(*(prediction.types for prediction in self.predictions))

    @property
    def overlaps(self) -> list[float]:
        """Intersection over union in time, for each boxed call that was found."""
        boxed = (call for call in self.calls if call.is_sampled and call.span.extent == "exact")
        return [call.overlap for call in boxed if call.found]

    @property
    def median_overlap(self) -> float:
        return median(self.overlaps or [math.nan])

    def confusion_matrix(self) -> tuple[list[str], list[str], list[list[int]]]:
        """Annotated types, the names given, and how often each type got each name."""
        counts = Counter(
            (call.span.call_type, call.name or (UNNAMED if call.found else MISSED))
            for call in self.calls
            if call.span.call_type
        )
        types = self.types
        rows = sorted({row for row, _ in counts}, key=lambda row: (row not in types, row))
        columns = [*sorted(types), UNNAMED, MISSED]
        return rows, columns, [[counts[row, column] for column in columns] for row in rows]

    def windows(self, smoothed: bool) -> list[tuple[str, Flags, Floats]]:
        """For each recording, its group, which of its windows hold calls, and their scores."""
        return [
            (
                prediction.recording.group,
                judged.positive,
                judged.smoothed if smoothed else judged.raw,
            )
            for prediction in self.predictions
            if (judged := prediction.windows)
        ]

    def auc(self, smoothed: bool = False) -> Estimate:
        return auc(self.windows(smoothed))

    @cached_property
    def sweep(self) -> dict[float, dict[Metric, Estimate]]:
        """The detection figures at each threshold, without intervals."""
        sweep = {}
        for threshold in self.predictions[0].sweep if self.predictions else ():
            counts = [row for _, row in self.counts_at(threshold)]
            sweep[threshold] = {metric: total(metric, counts) for metric in _SWEPT}
        return sweep

    def counts_at(self, threshold: float) -> list[tuple[str, Counts]]:
        """Each recording's group and counts, at one of the thresholds of the sweep."""
        return [
            (p.recording.group, self._fair(count_detections(p.sweep[threshold], p.truth)))
            for p in self.predictions
        ]

    def threshold_for(
        self, precision: float | None = None, false_per_hour: float | None = None
    ) -> float | None:
        """The threshold that finds most calls and meets what is asked, if any does."""
        enough = []
        for threshold, figures in self.sweep.items():
            share, rate = _cautious(figures)
            if (precision is None or share.value >= precision) and (
                false_per_hour is None or rate.value <= false_per_hour
            ):
                found = figures[Metric.CALLS_FOUND].part + figures[Metric.ACCEPTED_FOUND].part
                enough.append((found, threshold))
        return max(enough)[1] if enough else None


def _cautious(figures: dict[Metric, Estimate]) -> tuple[Estimate, Estimate]:
    """Precision and alarm rate, with no fewer false events than the flagged background holds.

    A threshold so low that one box covers a recording would otherwise seem to make no mistake.
    """
    fewest = sum(figures[metric].part for metric in BACKGROUND) / LONGEST_CALL_S
    share, rate = figures[Metric.PRECISION], figures[Metric.FALSE_PER_HOUR]
    return (
        Estimate(share.part, max(share.whole, share.part + fewest)),
        Estimate(max(rate.part, fewest), rate.whole, rate.unit),
    )
