"""`orca-plugin evaluate`"""

from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from orca_plugin.cli.data import data_options, loader_for, telling
from orca_plugin.cli.options import engine_options, part_of, say
from orca_plugin.extras import needs_extra

if TYPE_CHECKING:
    from orca_plugin.engine import Settings
    from orca_plugin.evaluation.predictions import Prediction
    from orca_plugin.labelled.recording import AnnotatedRecording

_MODEL_ONLY = (
    "model",
    "call_model",
    "window_s",
    "hop_s",
    "folds",
    "sample_rate",
    "annotated_calls",
)


@click.command()
@click.option("--out", type=Path, metavar="DIR", help="Also write tables and pictures here.")
@click.option(
    "--detections",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Measure these, from any tool, instead of a model.",
)
@engine_options
@click.option(
    "--sample-rate", type=click.IntRange(1000), metavar="HZ", help="Lower it to this first."
)
@click.option("--annotated-calls", is_flag=True, help="Name the annotated calls; detect nothing.")
@click.option("--fold", callback=part_of, metavar="I/N", help="Only this fold of the groups.")
@click.option(
    "--folds",
    type=click.IntRange(2, 100),
    metavar="N",
    help="Pool N folds, each with the model whose path has its number for {fold}.",
)
@click.option(
    "--precision",
    type=click.FloatRange(0, 1, min_open=True),
    metavar="P",
    help="Suggest a threshold for this share of right events.",
)
@click.option(
    "--false-per-hour",
    type=click.FloatRange(0),
    metavar="N",
    help="Suggest a threshold for this alarm rate.",
)
@data_options
@click.option("--force", is_flag=True, help="Replace an earlier evaluation in DIR.")
def evaluate(
    out: Path | None,
    detections: tuple[Path, ...],
    sample_rate: int | None,
    annotated_calls: bool,
    fold: tuple[int, int] | None,
    folds: int | None,
    precision: float | None,
    false_per_hour: float | None,
    force: bool,
    **options: Any,
) -> None:
    """Measure a model, or any tool's detections, against labelled audio.

    DATA is recordings and their annotations, review decisions, folders of clips by class, or an
    ORCA-SPOT data set. The figures go to standard output, as Markdown.
    """
    from orca_plugin.engine import Settings
    from orca_plugin.evaluation.external import read_predictions
    from orca_plugin.evaluation.presentation import suggestion
    from orca_plugin.evaluation.result import Evaluation

    settings = {field.name: options.pop(field.name) for field in fields(Settings)}
    _check_options(settings, bool(detections), fold, folds, annotated_calls)
    unwanted = list(detections)
    if out:
        with needs_extra("plots"):
            from orca_plugin.evaluation import output
        if not force:
            output.check_free(out)
        unwanted += output.paths_in(out)

    with telling(loader_for(options, unwanted)) as loader:
        channels = settings.pop("channels")
        recordings = [t for t in loader.tracks() if not channels or t.channel in channels]
        parts = _parts(recordings, fold, folds)
        if detections:
            (chosen,) = parts.values()
            predictions = read_predictions(detections, chosen, loader, settings["threshold"])
    if not detections:
        predictions = list(_run(Settings(**settings), parts, sample_rate, annotated_calls))

    result = Evaluation(predictions)
    report = result.markdown()
    if precision is not None or false_per_hour is not None:
        report += f"\n## Suggested threshold\n\n{suggestion(result, precision, false_per_hour)}\n"
    click.echo(report.encode(), nl=False)
    if out:
        output.write(out, result, report)
        say(f"The tables and pictures are in {out}.")


def _check_options(
    settings: dict[str, Any],
    detections: bool,
    fold: tuple[int, int] | None,
    folds: int | None,
    annotated_calls: bool,
) -> None:
    context = click.get_current_context()
    for option in context.command.params if detections else ():
        name = option.name or ""
        if name in _MODEL_ONLY and context.get_parameter_source(name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"--detections runs no model. Leave {option.opts[0]} out.")
    numbered = "{fold}" in f"{settings['model']} {settings['call_model']}"
    if fold and folds:
        raise click.UsageError("Give --fold or --folds, not both.")
    if numbered and not (fold or folds):
        raise click.UsageError("{fold} stands for a fold's number. Give --folds N or --fold I/N.")
    if folds and not numbered:
        raise click.UsageError("--folds needs a model for each. Put {fold} in the model's path.")
    if annotated_calls and settings["call_model"] == "none":
        raise click.UsageError("--annotated-calls measures call types. Give --call-model.")


def _parts(
    recordings: "list[AnnotatedRecording]", fold: tuple[int, int] | None, folds: int | None
) -> "dict[int, list[AnnotatedRecording]]":
    from orca_plugin.labelled.folds import split

    if not recordings:
        raise click.UsageError("Nothing is annotated on that channel. Leave --channel out.")
    count, groups = (
        fold[1] if fold else folds or 1,
        len({recording.group for recording in recordings}),
    )
    if count > groups:
        raise click.UsageError(f"{count} folds need as many groups, not {groups}. Give fewer.")
    return {i: split(recordings, i, count)[1] for i in ([fold[0]] if fold else range(1, count + 1))}


def _run(
    settings: "Settings",
    parts: "dict[int, list[AnnotatedRecording]]",
    sample_rate: int | None,
    annotated_calls: bool,
) -> "Iterator[Prediction]":
    from tqdm import tqdm

    from orca_plugin.engine import Engine
    from orca_plugin.evaluation.result import evaluate_model

    for index, recordings in parts.items():
        model, call_model = (
            str(name).replace("{fold}", str(index))
            for name in (settings.model, settings.call_model)
        )
        engine = Engine(replace(settings, model=model, call_model=call_model))
        shown = tqdm(recordings, unit="recording", leave=False, disable=None)
        yield from evaluate_model(
            engine, shown, sample_rate=sample_rate, annotated_calls=annotated_calls
        ).predictions
