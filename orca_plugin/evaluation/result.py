"""An evaluation: trials, and the figures that follow from them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import median

from orca_plugin.engine import Engine
from orca_plugin.evaluation.counting import Call, Counts, count_detections, count_names
from orca_plugin.evaluation.measures import MEASURES, Figure, estimate, total
from orca_plugin.evaluation.trials import Trial, name_annotated, run_model
from orca_plugin.labelled.track import Track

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
        from orca_plugin.evaluation.tables import markdown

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

    @property
    def confusion(self) -> Counter[tuple[str, str]]:
        """How often each annotated type got each name."""
        return Counter(
            (call.span.call_type, call.name or (UNNAMED if call.found else MISSED))
            for call in self.calls
            if call.span.call_type
        )

    @cached_property
    def sweep(self) -> dict[float, dict[str, Figure]]:
        """The detection figures at each threshold, without intervals."""
        sweep = {}
        for threshold in self.trials[0].sweep if self.trials else ():
            counts = [count_detections(t.sweep[threshold], t.truth) for t in self.trials]
            sweep[threshold] = {name: total(m, counts) for name, m in MEASURES.items()}
        return sweep

    def threshold_for(
        self, precision: float | None = None, false_per_hour: float | None = None
    ) -> float | None:
        """The threshold that finds most calls and meets what is asked, if any does."""
        enough = [
            (figures["calls_found"].part, threshold)
            for threshold, figures in self.sweep.items()
            if (precision is None or figures["precision"].value >= precision)
            and (false_per_hour is None or figures["false_per_hour"].value <= false_per_hour)
        ]
        return max(enough)[1] if enough else None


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
