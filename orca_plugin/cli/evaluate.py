"""`orca-plugin evaluate`"""

from functools import partial
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from orca_plugin.cli.data import data_options, loader_for, take, telling
from orca_plugin.cli.options import engine_options, part_of, say

_MODEL_ONLY = (
    "model",
    "call_model",
    "catalogue",
    "contour_model",
    "second_opinion",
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
    "--compare", metavar="NAME|FILE", help="Measure this model too, and show both side by side."
)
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
@click.option("--allow-training-data", is_flag=True, help="Score audio that the model learnt from.")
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
    precision: float | None,
    false_per_hour: float | None,
    force: bool,
    **options: Any,
) -> None:
    """Measure a model, or any tool's detections, against labelled audio.

    DATA is recordings and their annotations, review decisions, folders of clips by class, or an
    ORCA-SPOT data set. The figures go to standard output, as Markdown.
    """
    from tqdm import tqdm

    from orca_plugin.engine import Settings
    from orca_plugin.evaluation import cross_validation

    if options["detections"]:
        _refuse_model_options(click.get_current_context())
        options["lowest_score"] = options.pop("threshold")  # which can be on any scale
    settings = take(Settings, options)
    chosen = take(cross_validation.EvaluationOptions, options)
    if out:
        from orca_plugin.evaluation import output

        if not force:
            output.check_free(out)
    progress = partial(tqdm, unit="recording", leave=False, disable=None)
    with telling(loader_for(options, output.output_paths(out) if out else [])) as loader:
        result = cross_validation.evaluate(loader, settings, chosen, progress)
    report = result.markdown()
    if precision is not None or false_per_hour is not None:
        report += f"\n## Suggested threshold\n\n{result.suggestion(precision, false_per_hour)}\n"
    click.echo(report.encode(), nl=False)
    if out:
        output.write(out, result, report)
        say(f"The tables and pictures are in {out}.")


def _refuse_model_options(context: click.Context) -> None:
    for option in context.command.params:
        name = option.name or ""
        if name in _MODEL_ONLY and context.get_parameter_source(name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"--detections runs no model. Leave {option.opts[0]} out.")
