"""An evaluation of one model on annotated recordings."""

from collections.abc import Iterable

from orca_plugin.engine import Engine
from orca_plugin.evaluation import presentation
from orca_plugin.evaluation.pooling import PooledPredictions
from orca_plugin.evaluation.predictions import classify_annotated, run_model
from orca_plugin.labelled.recording import AnnotatedRecording


class Evaluation(PooledPredictions):
    def markdown(self, level: int = 2) -> str:
        """Every table, under headings of that level."""
        return presentation.markdown(self, level)

    def suggestion(
        self, precision: float | None = None, false_per_hour: float | None = None
    ) -> str:
        """The threshold that meets what is asked, and what to expect of it, as Markdown."""
        return presentation.suggestion(self, precision, false_per_hour)


def evaluate_model(
    engine: Engine,
    recordings: Iterable[AnnotatedRecording],
    *,
    sample_rate: int | None = None,
    annotated_calls: bool = False,
) -> Evaluation:
    """Measures the engine's models. With `annotated_calls`, only the one for call types."""
    run = classify_annotated if annotated_calls else run_model
    return Evaluation([run(engine, recording, sample_rate) for recording in recordings])
