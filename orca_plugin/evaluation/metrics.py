"""The figures: each is one count over another, with a 95 % interval."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from orca_plugin.evaluation.counting import Counts

FEWEST_GROUPS = 5  # to resample
_Z = 1.959964

Unit = Literal["count", "seconds", "windows", "per hour", "area"]


@dataclass(frozen=True)
class Metric:
    title: str
    part: str
    whole: str
    unit: Unit = "count"


DETECTION = {
    "calls_found": Metric("Calls found", "found", "calls"),
    "noise_flagged": Metric("Noise time flagged", "noise flagged s", "noise s", "seconds"),
    "other_animals_flagged": Metric(
        "Other animals' time flagged", "other_animal flagged s", "other_animal s", "seconds"
    ),
    "between_calls_flagged": Metric(
        "Time between calls flagged", "between flagged s", "between s", "seconds"
    ),
    "false_per_hour": Metric("False events an hour", "effort false", "effort s", "per hour"),
    "false_per_hour_noise": Metric("... in noise", "noise false", "noise s", "per hour"),
    "false_per_hour_other_animals": Metric(
        "... among other animals", "other_animal false", "other_animal s", "per hour"
    ),
    "precision": Metric("Events that are on a call", "right", "judged"),
    "paired_recall": Metric("Recall, one event to one boxed call", "paired", "boxes"),
    "paired_precision": Metric("Precision, one event to one boxed call", "paired", "pairable"),
    "time_recall": Metric("Recall by time", "boxed flagged s", "boxed s", "seconds"),
    "time_precision": Metric("Precision by time", "boxed flagged s", "judged s", "seconds"),
}
CLASSIFICATION = {
    "names_right": Metric("Names given that are right", "named rightly", "typed named"),
    "known_names_right": Metric("... to calls of known types", "named rightly", "known named"),
    "known_named": Metric("Calls of known types named", "known named", "known"),
    "known_named_rightly": Metric("... named rightly", "named rightly", "known"),
    "unknown_named": Metric("Calls of unknown types named", "unknown named", "unknown"),
    "same_population_named": Metric("... of the same population", "rare named", "rare"),
    "other_populations_named": Metric("... of other populations", "foreign named", "foreign"),
}
WINDOWS = {
    f"{kind}_{name}": Metric(title, f"{kind} {part}", whole.format(kind), "windows")
    for kind in ("raw", "smoothed")
    for name, title, part, whole in [
        ("accuracy", "Accuracy", "right", "windows"),
        ("tpr", "True positive rate", "true", "positive"),
        ("fpr", "False positive rate", "false", "negative"),
        ("precision", "Precision", "true", "{} flagged"),
    ]
}
METRICS = DETECTION | WINDOWS | CLASSIFICATION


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
    """The figure without its interval."""
    rows = [(row.get(metric.part, 0), row.get(metric.whole, 0)) for row in counts]
    return Estimate(sum(row[0] for row in rows), sum(row[1] for row in rows), metric.unit)


def estimate(metric: Metric, counts: Iterable[tuple[str, Counts]]) -> Estimate:
    """The figure from the counts of each group's recordings.

    Calls of one encounter are alike, so whole groups are resampled. That gives too narrow an
    interval where mistakes are few, so it is widened to the score interval of the plain counts.
    """
    groups: dict[str, list[Counts]] = defaultdict(list)
    for group, row in counts:
        if row.get(metric.whole):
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
