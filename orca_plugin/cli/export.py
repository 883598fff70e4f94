"""`orca-plugin export`"""

from pathlib import Path
from typing import Any

import click

from orca_integrations.errors import InputError, UsageError
from orca_plugin.cli.options import how_to_use, name_list, say
from orca_plugin.extras import needs_extra
from orca_plugin.inference import bundled

_SUFFIXES = {"onnx": ".onnx", "pamguard": ".pk"}
_SECONDS = click.FloatRange(0, min_open=True)


@click.command()
@click.argument("model")
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--to", required=True, type=click.Choice(list(_SUFFIXES), case_sensitive=False))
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
    model: str, out: Path, to: str, sample_rate: int | None, force: bool, **options: Any
) -> None:
    """Write a model as an ONNX file for detect, or as a .pk file for PAMGuard.

    MODEL is detector, call-types, the .pt file that train wrote, or an ORCA-SPOT or ANIMAL-SPOT
    .pk file to import.
    """
    _check_out(bundled.model_path(model, ".pt"), out, to, force)
    if sample_rate and to != "pamguard":
        raise UsageError("--sample-rate is for --to pamguard. An ONNX model takes any rate.")
    with needs_extra("train"):
        from orca_exporters import checkpoints, orca_spot, pamguard, pamguard_dialog
        from orca_models import onnx

    network, notes = checkpoints.load(model, orca_spot.ImportOptions(**options))
    for note in notes:
        say(note)
    described = onnx.describe(network)
    if to == "pamguard":
        advice = pamguard_dialog.instructions(pamguard.settings_for(network), sample_rate)
        pamguard.export_pamguard(network, out)
    else:
        onnx.export_onnx(network, out)
        advice = how_to_use(out, described.task)
    say(f"Wrote {out}, with the classes {', '.join(described.classes)}.")
    say(f"Licence of the weights: {described.licence}")
    say(advice)


def _check_out(source: Path, out: Path, to: str, force: bool) -> None:
    if out.suffix != _SUFFIXES[to]:
        raise UsageError(f"With --to {to}, the name {out} must end in {_SUFFIXES[to]}.")
    if out.exists() and source.exists() and out.samefile(source):
        raise UsageError(f"{out} is the model that is being exported. Give OUT another name.")
    if out.exists() and not force:
        raise InputError(f"{out} exists, so nothing was written. Give --force to replace it.")
