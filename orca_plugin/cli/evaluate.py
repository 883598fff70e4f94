"""`orca-plugin evaluate`"""

from typing import Any

import click

from orca_plugin.cli.data import data_options, load
from orca_plugin.cli.options import engine_options


@click.command()
@data_options
@engine_options
@click.option("--fold", metavar="I/N")
@click.option("--folds", type=click.IntRange(2, 100), metavar="N")
@click.option("--sample-rate", type=click.IntRange(1000), metavar="HZ")
@click.option("--annotated-calls", is_flag=True)
def evaluate(
    fold: str | None,
    folds: int | None,
    sample_rate: int | None,
    annotated_calls: bool,
    **options: Any,
) -> None:
    """Measure a model against labelled audio."""
    from orca_plugin.engine import Engine, Settings
    from orca_plugin.evaluation.result import Evaluation, evaluate_model
    from orca_plugin.labelled.track import split

    settings = {name: options.pop(name) for name in Settings.__annotations__}
    tracks = load(**options)
    parts = {0: tracks}
    if fold:
        index, count = map(int, fold.split("/"))
        parts = {index: split(tracks, index, count)[1]}
    elif folds:
        parts = {i: split(tracks, i, folds)[1] for i in range(1, folds + 1)}
    trials: list[Any] = []
    for index, part in parts.items():
        models = {k: settings[k].replace("{fold}", str(index)) for k in ("model", "call_model")}
        engine = Engine(Settings(**settings | models))
        trials += evaluate_model(
            engine, part, sample_rate=sample_rate, annotated_calls=annotated_calls
        ).trials
    click.echo(Evaluation(trials).markdown(), nl=False)
