"""`orca-plugin presence`"""

from pathlib import Path
from typing import Any

import click

from orca_plugin.cli.options import say, tell
from orca_plugin.cli.presence_options import on_encounters, presence_options
from orca_plugin.cli.review_options import filter_options
from orca_plugin.cli.table_options import audio_option, rename_option, table_options


@click.command()
@click.argument(
    "inputs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path), metavar="IN..."
)
@click.option("--out", type=Path, metavar="DIR", help="[default: a result folder's summary]")
@click.option(
    "--position",
    "positions",
    multiple=True,
    metavar="[SITE=]LAT,LON",
    help="Shade the night there, as in north=48.56,-123.17. Repeat for more.",
)
@click.option("--checked", is_flag=True, help="A person has checked every row, even with a score.")
@presence_options
@audio_option
@table_options
@rename_option
@filter_options
@click.option("--force", is_flag=True, help="Replace tables that exist, or have been edited.")
def presence(
    inputs: tuple[Path, ...],
    out: Path | None,
    positions: tuple[str, ...],
    force: bool,
    **options: Any,
) -> None:
    """Make tables and figures of when killer whales were at each site.

    IN is a result folder, or annotations in any format. Annotations need --audio, with every
    recording that was searched. Hours and days are in --timezone. The options that say "Only" are
    for annotations.
    """
    from orca_plugin.survey.presence_tables import Presence
    from orca_plugin.survey.sun import read_positions

    found = Presence(inputs, positions=read_positions(positions), **options)
    folder = found.write(out, force=force)
    tell(found.notes)
    say(on_encounters(found.statuses))
    say(f"  For R     tables are in {folder}")
    if any(len(site.effort) for site in found.sites):
        say(f"  Figures   {folder / 'figures'}, as PDF and PNG")
