"""`orca-plugin clips`"""

from collections import Counter
from pathlib import Path
from typing import Any

import click

from orca_integrations.notes import counted, listed
from orca_plugin.cli.options import say, tell
from orca_plugin.cli.progress import progress_bar
from orca_plugin.cli.review_options import decisions_options, filter_options
from orca_plugin.cli.table_options import audio_option, table_options


@click.command()
@click.argument(
    "inputs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path), metavar="IN..."
)
@click.option("--out", required=True, type=Path, metavar="DIR", help="The folder for the clips.")
@audio_option
@click.option(
    "--pad",
    "pad_s",
    type=float,
    default=0.5,
    show_default=True,
    metavar="S",
    help="Seconds to keep on each side.",
)
@filter_options
@table_options
@click.option("--force", is_flag=True, help="Replace the clips that DIR holds.")
@decisions_options("inputs")
def clips(inputs: tuple[Path, ...], out: Path, **options: Any) -> None:
    """Cut detections or annotations into WAV files, in a folder for each type.

    IN is a result folder, or annotations in any format. Rejected detections are left out.
    """
    from orca_plugin.exchange.clips import INDEX, cut_clips

    with progress_bar() as progress:
        cuttings = cut_clips(inputs, out, progress=progress, **options)
    tell(cuttings.notes)
    if made := Counter(file.parent.name for file in cuttings.files):
        folders = listed((f"{folder} {count}" for folder, count in made.most_common()), 20)
        say(f"Wrote {counted(made.total(), 'clip')} ({folders}), listed in {out / INDEX}.")
    for failure in cuttings.failures:
        say(f"Failed: {failure}")
    if cuttings.failures:
        raise click.exceptions.Exit(1)
