"""`orca-plugin convert`."""

from typing import Any

import click

from orca_integrations.formats.writing import SUFFIXES
from orca_integrations.notes import counted
from orca_plugin.exchange import conversion


@click.command()
@click.argument("inputs", metavar="IN...", nargs=-1, required=True)
@click.argument("out")
@click.option("--to", required=True, type=click.Choice(list(SUFFIXES), case_sensitive=False))
@click.option(
    "--audio",
    metavar="PATH",
    multiple=True,
    help="A recording or folder, for lengths, sample rates and start times. Can be repeated.",
)
@click.option("--timezone", metavar="ZONE", help="The zone of times that name none, such as UTC.")
@click.option("--start-time", metavar="TIME", help="When the recording starts, if there is one.")
@click.option("--sequence", is_flag=True, help="The input's times run over all of the audio.")
@click.option("--drop-outside", is_flag=True, help="Leave out events that are not in the audio.")
@click.option("--band", type=(float, float), metavar="LOW HIGH", help="Hz, for events without.")
@click.option("--label-column", metavar="NAME", help="The column to take labels from.")
@click.option("--table", metavar="NAME", help="The table to read in a PAMGuard database.")
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 05/06/2023.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="The input's decimal mark.")
@click.option("--rename", metavar="FILE", help="Rename labels. Each line of FILE is old,new.")
@click.option("--label", multiple=True, help="Keep this label, after renaming. Can be repeated.")
@click.option("--min-score", type=float, help="Keep events that score at least this.")
@click.option("--split", is_flag=True, help="Make OUT a folder, with a table for each recording.")
@click.option("--no-bands", is_flag=True, help="Write no frequency lines in Audacity tracks.")
@click.option("--force", is_flag=True, help="Replace files that exist.")
def convert(inputs: tuple[str, ...], out: str, to: str, **options: Any) -> None:
    """Convert annotations between Raven, Audacity, PAMGuard and CSV.

    IN is files or folders, in any format. OUT is a file for one table, or a folder for a table
    for each recording. Either can be - for standard input or output.
    """
    result = conversion.convert(inputs, out, to, **options)
    for note in result.notes:
        click.echo(note, err=True)
    places = " and ".join(map(str, result.files)) or "standard output"
    if len(result.files) > 2 or (not result.files and out != "-"):
        places = f"{counted(len(result.files), 'file')} in {out}"
    click.echo(f"Wrote {counted(result.events)} to {places}.", err=True)
    for failure in result.failures:
        click.echo(f"Error: {failure}", err=True)
    if result.failures:
        raise SystemExit(1)
