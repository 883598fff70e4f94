"""`orca-plugin train`"""

import shlex
import sys
from pathlib import Path
from typing import Any

import click

from orca_plugin.cli.data import data_options, loader_for, take, telling
from orca_plugin.cli.options import how_to_use, name_list, part_of, say, worded
from orca_plugin.extras import needs_extra


@click.command()
@data_options
@click.option("--out", type=Path, required=True, metavar="DIR", help="Where the model goes.")
@click.option(
    "--task",
    type=click.Choice(["detector", "call-types", "contours"], case_sensitive=False),
    help="What the model is for.  [default: detector]",
)
@click.option(
    "--recipe",
    type=click.Choice(["fast", "paper"], case_sensitive=False),
    help="Our network, or the papers'.  [default: fast]",
)
@click.option("--from", "start", metavar="NAME|FILE", help="Adapt this model: bundled, or a .pt.")
@click.option(
    "--classes",
    callback=name_list,
    metavar="A,B,...",
    help="The call types to name.  [default: all with 5 examples, or all with --from]",
)
@click.option(
    "--withhold",
    callback=name_list,
    metavar="A,B,...",
    help="Learn these of the types in full, but report them as other.",
)
@click.option(
    "--hold-out",
    callback=part_of,
    metavar="I/N",
    help="Validate on this fold of the groups.  [default: about a fifth]",
)
@click.option("--no-hold-out", is_flag=True, help="Train on everything, and validate on nothing.")
@click.option("--steps", type=click.IntRange(1), metavar="N", help="[default: the recipe's]")
@click.option(
    "--cpu-minutes",
    type=click.FloatRange(0, min_open=True),
    default=float("inf"),
    metavar="M",
    help="Stop at the last checkpoint within this much processor time.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, metavar="N")
@click.option("--licence", metavar="TEXT", help="The licence to state for the weights.")
@click.option("--force", is_flag=True, help="Train again, and replace the model in DIR.")
def train(out: Path, cpu_minutes: float, force: bool, **options: Any) -> None:
    """Train a detector, call-type or contour model on labelled audio, or adapt one with --from.

    If it is stopped, the same command carries on from the last checkpoint.
    """
    with needs_extra("train"):
        from orca_models.training import pipeline, planning
    from tqdm import tqdm

    chosen = take(planning.TrainingOptions, options)
    with telling(loader_for(options)) as loader:
        loader.tracks()
    with tqdm(unit="step", leave=False, disable=None) as bar:

        def on_step(step: int, steps: int | None) -> None:
            if not bar.n:  # a stopped run carries on from a later step
                bar.reset(steps)
                bar.n = bar.initial = bar.last_print_n = step - 1
            bar.update()

        onnx = pipeline.train(
            loader,
            out,
            chosen,
            cpu_minutes=cpu_minutes,
            force=force,
            command=shlex.join(["orca-plugin", *sys.argv[1:]]),
            say=lambda line: bar.write(next(worded([line])), sys.stderr),
            on_step=on_step,
        )
    say(how_to_use(onnx, onnx.stem))
