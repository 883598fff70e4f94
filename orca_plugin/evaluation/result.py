"""An evaluation of one model on annotated recordings."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from orca_integrations.errors import InputError
from orca_integrations.notes import counted
from orca_plugin.engine import Engine
from orca_plugin.evaluation import presentation
from orca_plugin.evaluation.pooling import Pooled
from orca_plugin.evaluation.predictions import classify_annotated, run_model
from orca_plugin.inference.model import Model
from orca_plugin.labelled.leakage import leaked
from orca_plugin.labelled.recording import AnnotatedRecording, Dataset
from orca_plugin.markdown import escaped

# Wraps the recordings as they are gone through, as tqdm does.
OnProgress = Callable[[Dataset], Iterable[AnnotatedRecording]]


@dataclass(frozen=True)
class Evaluation(Pooled):
    """`other` is an evaluation of the same audio to compare with. `names` are those of the two."""

    other: Evaluation | None = None
    names: tuple[str, str] = ("", "")

    def markdown(self, level: int = 2) -> str:
        """Every table, under headings of that level."""
        text = presentation.markdown(self, level)
        if self.other and (both := presentation.side_by_side(self.names, self, self.other)):
            rest = f"The tables below are for {escaped(self.names[0])}."
            return f"{'#' * level} Side by side\n\n{both}\n\n{rest} {text}"
        return text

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
    allow_training_data: bool = False,
    progress: OnProgress = iter,
) -> Evaluation:
    """Measures the engine's models. With `annotated_calls`, only the one for call types."""
    recordings = list(recordings)
    if not allow_training_data:
        if not annotated_calls:
            refuse_training_data(engine.model, recordings)
            if engine.second_opinion:
                refuse_training_data(engine.second_opinion, recordings, "--second-opinion none, ")
        if catalogue := engine.namer.catalogue:
            if met := [r.path for r in recordings if r.is_clip and catalogue.holds(r.path)]:
                raise InputError(
                    f"The catalogue has {counted(len(met), 'clip')} of this audio, such as "
                    f"{met[0]}, so its figures would be too good. Give other audio, or "
                    "--allow-training-data."
                )
        elif engine.call_model:
            typed = [r for r in recordings if any(span.call_type for span in r.spans)]
            refuse_training_data(engine.call_model, typed)
    run = classify_annotated if annotated_calls else run_model
    return Evaluation([run(engine, recording, sample_rate) for recording in progress(recordings)])


def refuse_training_data(model: Model, recordings: Dataset, remedy: str = "") -> None:
    if met := leaked(recordings, model.learnt_from):
        groups = counted(len({recording.group for recording in met}), "group")
        raise InputError(
            f"{model.name} learnt from {groups} of this audio, such as that of {met[0].path}, so "
            f"its figures would be too good. Give {remedy}other audio, or the --fold that train "
            "held out, or --allow-training-data."
        )
