"""A whole evaluation: of one model, of a model for each fold, or of another tool's detections."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from orca_integrations.errors import UsageError
from orca_integrations.notes import Caution
from orca_plugin.engine import Engine, Settings
from orca_plugin.evaluation.external import read_predictions
from orca_plugin.evaluation.predictions import Prediction
from orca_plugin.evaluation.result import Evaluation, OnProgress, evaluate_model
from orca_plugin.inference.model import Model
from orca_plugin.labelled.folds import split
from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.recording import Dataset

_OLD_FOLDS = (
    "The models do not record what they learnt from. If release 0.1.0 trained them with --only or "
    "--leave-out, they held out other folds, and these figures are too good. Train them again."
)


@dataclass(frozen=True)
class EvaluationOptions:
    """The options of `orca-plugin evaluate`. `fold` is I and N of `--fold I/N`.

    `lowest_score` is the threshold for `detections`, whose scores can be on any scale.
    """

    detections: Sequence[Path] = ()
    lowest_score: float | None = None
    fold: tuple[int, int] | None = None
    folds: int | None = None
    sample_rate: int | None = None
    annotated_calls: bool = False
    allow_training_data: bool = False
    compare: str | os.PathLike[str] | None = None


def evaluate(
    loader: Loader, settings: Settings, options: EvaluationOptions, progress: OnProgress = iter
) -> Evaluation:
    """Each fold is scored by the models whose paths have its number in place of `{fold}`."""
    _check(settings, options)
    loader.unwanted += options.detections
    folds = _folds(loader, settings.channels, options)
    name, other = str(settings.model), None
    if options.compare:
        theirs = replace(settings, model=options.compare)
        if Model(_in_fold(options.compare, min(folds)), "cpu").metadata.task != "detector":
            name, theirs = str(settings.call_model), replace(settings, call_model=options.compare)
        elif options.annotated_calls:
            raise UsageError("--annotated-calls detects nothing. Give --compare a call-type model.")
        other = Evaluation(_run(loader, theirs, options, folds, progress))
    if options.detections:
        pooled = [recording for recordings in folds.values() for recording in recordings]
        lowest = settings.threshold if options.lowest_score is None else options.lowest_score
        name = ", ".join(map(str, options.detections))
        predictions = read_predictions(options.detections, pooled, loader, lowest)
    else:
        predictions = _run(loader, settings, options, folds, progress)
    return Evaluation(predictions, other, (name, str(options.compare)))


def _in_fold(model: str | os.PathLike[str] | None, number: int) -> str:
    return str(model or "none").replace("{fold}", str(number))


def _run(
    loader: Loader,
    settings: Settings,
    options: EvaluationOptions,
    folds: dict[int, Dataset],
    progress: OnProgress,
) -> list[Prediction]:
    predictions: list[Prediction] = []
    filtered = loader.selection.leave_out or loader.selection.only
    for number, recordings in folds.items():
        model, call_model = _in_fold(settings.model, number), _in_fold(settings.call_model, number)
        own = replace(settings, second_opinion=_in_fold(settings.second_opinion, number))
        engine = Engine(replace(own, model=model, call_model=call_model, channels=()))
        loader.notes += [note for note in engine.namer.notes if note not in loader.notes]
        recorded = all(one.learnt_from for one in (engine.model, engine.call_model) if one)
        if filtered and (options.fold or options.folds) and not recorded:
            loader.notes.append(Caution(_OLD_FOLDS))
        predictions += evaluate_model(
            engine,
            recordings,
            sample_rate=options.sample_rate,
            annotated_calls=options.annotated_calls,
            allow_training_data=options.allow_training_data,
            progress=progress,
        ).predictions
    return predictions


def _check(settings: Settings, options: EvaluationOptions) -> None:
    models = settings.model, settings.call_model, settings.second_opinion, options.compare
    numbered = any("{fold}" in str(model) for model in models)
    if options.fold and options.folds:
        raise UsageError("Give --fold or --folds, not both.")
    if numbered and not (options.fold or options.folds):
        raise UsageError("{fold} stands for a fold's number. Give --folds N or --fold I/N.")
    if options.folds and not numbered:
        raise UsageError("--folds needs a model for each. Put {fold} in the model's path.")
    if options.annotated_calls and settings.call_model in (None, "none") and not settings.catalogue:
        raise UsageError("--annotated-calls measures call types. Give --call-model.")


def _folds(
    loader: Loader, channels: Sequence[int], options: EvaluationOptions
) -> dict[int, Dataset]:
    """The chosen recordings in each fold that was asked for and has any."""
    chosen = [r for r in loader.tracks() if not channels or r.channel in channels]
    if not chosen:
        raise UsageError("Nothing is annotated on that channel. Leave --channel out.")
    count = options.fold[1] if options.fold else options.folds or 1
    if count > (groups := len({recording.group for recording in loader.unfiltered})):
        raise UsageError(f"{count} folds need as many groups, not {groups}. Give fewer.")
    numbers = [options.fold[0]] if options.fold else range(1, count + 1)
    folds = {number: split(chosen, number, count, loader.unfiltered)[1] for number in numbers}
    if not any(folds.values()):
        raise UsageError("None of the chosen audio is in that fold. Give another --fold.")
    return {number: recordings for number, recordings in folds.items() if recordings}
