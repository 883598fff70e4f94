"""An evaluation: trials, and the figures that follow from them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from orca_plugin.audio.reading import Floats
from orca_plugin.engine import Engine
from orca_plugin.evaluation.counting import Call, Counts, count_detections, count_names
from orca_plugin.evaluation.metrics import DETECTION, MEASURES, Figure, estimate, total
from orca_plugin.evaluation.predictions import Trial, name_annotated, run_model
from orca_plugin.evaluation.windows import Flags, auc
from orca_plugin.labelled.recording import Track
from orca_plugin.vocabulary import LONGEST_CALL_S

MISSED, UNNAMED = "(missed)", "(no name)"


@dataclass(frozen=True)
class Evaluation:
    """Trials of several models, each on its own tracks, can be pooled in one."""

    trials: Sequence[Trial]

    def figure(self, name: str) -> Figure:
        """One of `measures.MEASURES`, with its interval."""
        return estimate(MEASURES[name], self._counts)

    def markdown(self, level: int = 2) -> str:
        """Every table, under headings of that level."""
        from orca_plugin.evaluation.presentation import markdown

        return markdown(self, level)

    def by(self, key: Callable[[Track], str]) -> dict[str, "Evaluation"]:
        """The parts that share a key, such as a site. Tracks with an empty key are left out."""
        parts = defaultdict(list)
        for trial in self.trials:
            parts[key(trial.track)].append(trial)
        return {name: Evaluation(parts[name]) for name in sorted(parts) if name}

    @cached_property
    def _counts(self) -> list[tuple[str, Counts]]:
        return [
            (trial.track.group, counts)
            for trial in self.trials
            for counts in (trial.counts, *(count_names(c, trial.types) for c in trial.calls))
            if counts
        ]

    @property
    def calls(self) -> list[Call]:
        return [call for trial in self.trials for call in trial.calls]

    @property
    def types(self) -> frozenset[str]:
        return frozenset().union(*(trial.types for trial in self.trials))

    @property
    def overlaps(self) -> list[float]:
        """Intersection over union in time, for each boxed call that was found."""
        return [call.overlap for call in self.calls if call.found and call.span.extent == "exact"]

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
        """For each track, its group, which of its windows hold calls, and their scores."""
        return [
            (trial.track.group, judged.positive, judged.smoothed if smoothed else judged.raw)
            for trial in self.trials
            if (judged := trial.windows)
        ]

    def auc(self, smoothed: bool = False) -> Figure:
        return auc(self.windows(smoothed))

    @cached_property
    def sweep(self) -> dict[float, dict[str, Figure]]:
        """The detection figures at each threshold, without intervals."""
        sweep = {}
        for threshold in self.trials[0].sweep if self.trials else ():
            counts = [row for _, row in self.counts_at(threshold)]
            sweep[threshold] = {name: total(m, counts) for name, m in DETECTION.items()}
        return sweep

    def counts_at(self, threshold: float) -> list[tuple[str, Counts]]:
        """Each track's group and counts, at one of the thresholds of the sweep."""
        return [(t.track.group, count_detections(t.sweep[threshold], t.truth)) for t in self.trials]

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
                enough.append((figures["calls_found"].part, threshold))
        return max(enough)[1] if enough else None


def _cautious(figures: dict[str, Figure]) -> tuple[Figure, Figure]:
    """Precision and alarm rate, with no fewer false events than the flagged background holds.

    A threshold so low that one box covers a recording would otherwise seem to make no mistake.
    """
    background = ("noise_flagged", "other_animals_flagged", "between_calls_flagged")
    fewest = sum(figures[name].part for name in background) / LONGEST_CALL_S
    share, rate = figures["precision"], figures["false_per_hour"]
    return (
        Figure(share.part, max(share.whole, share.part + fewest)),
        Figure(max(rate.part, fewest), rate.whole, rate.unit),
    )


def evaluate_model(
    engine: Engine,
    tracks: Iterable[Track],
    *,
    sample_rate: int | None = None,
    annotated_calls: bool = False,
) -> Evaluation:
    """Measures the engine's models. With `annotated_calls`, only the one for call types."""
    run = name_annotated if annotated_calls else run_model
    return Evaluation([run(engine, track, sample_rate) for track in tracks])
