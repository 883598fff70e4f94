"""`orca-plugin export`"""

from pathlib import Path
from typing import Any, Literal

import click

from orca_plugin.cli.options import how_to_use, name_list, say
from orca_plugin.extras import needs_extra

_SECONDS = click.FloatRange(0, min_open=True)


@click.command()
@click.argument("model")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--to", required=True, type=click.Choice(["onnx", "pamguard", "raven"], case_sensitive=False)
)
@click.option(
    "--sample-rate",
    type=click.IntRange(1),
    metavar="HZ",
    help="The rate of your audio in PAMGuard.  [default: show settings for the usual rates]",
)
@click.option("--window", "window_s", type=_SECONDS, metavar="S", help="Imported: its window.")
@click.option(
    "--hop",
    "hop_s",
    type=_SECONDS,
    metavar="S",
    help="Imported: the step between windows.  [default: a quarter of the window]",
)
@click.option(
    "--levels",
    type=click.Choice(["fixed", "min-max"]),
    help="Imported: min-max if it was trained with min_max_norm.",
)
@click.option(
    "--classes",
    callback=name_list,
    metavar="A,B,...",
    help="Imported: new names, in order of output.",
)
@click.option("--licence", metavar="TEXT", help="Imported: the licence of its weights.")
@click.option("--force", is_flag=True, help="Replace OUT if it exists.")
def export(
    model: str,
    out: Path,
    to: Literal["onnx", "pamguard", "raven"],
    sample_rate: int | None,
    force: bool,
    **options: Any,
) -> None:
    """Write a model for detect, PAMGuard or Raven Intelligence.

    MODEL is detector, call-types, the .pt file that train wrote, or an ORCA-SPOT or ANIMAL-SPOT
    .pk file to import. OUT ends in .onnx for detect, .pk for PAMGuard, or .ravenmodel for Raven.

    The export to Raven is experimental. Its format is known only from one unmerged pull request,
    and it has never been tried in Raven.
    """
    with needs_extra("train"):
        from orca_exporters import exporting, orca_spot

    imported = orca_spot.ImportOptions(**options)
    exported = exporting.export(model, out, to, imported, sample_rate=sample_rate, force=force)
    for note in exported.notes:
        say(note)
    say(f"Wrote {out}, from a model with the classes {', '.join(exported.metadata.classes)}.")
    say(f"Licence of the weights: {exported.metadata.licence}")
    say(exported.instructions or how_to_use(out, exported.metadata.task))
