"""`orca-plugin convert`."""

from typing import Any

import click

from orca_integrations.formats.registry import FORMATS
from orca_integrations.notes import counted
from orca_plugin.cli.options import tell
from orca_plugin.cli.review_options import decisions_options, filter_options
from orca_plugin.cli.table_options import audio_option, band_option, rename_option, table_options
from orca_plugin.exchange import conversion


@click.command()
@click.argument("inputs", metavar="IN...", nargs=-1, required=True)
@click.argument("out")
@click.option("--to", required=True, type=click.Choice(list(FORMATS), case_sensitive=False))
@audio_option
@table_options
@band_option
@rename_option
@filter_options
@click.option("--split", is_flag=True, help="Make OUT a folder, with a table for each recording.")
@click.option("--no-bands", is_flag=True, help="Write no frequency lines in Audacity tracks.")
@click.option("--force", is_flag=True, help="Replace files that exist.")
@decisions_options("inputs")
def convert(inputs: tuple[str, ...], out: str, to: str, **options: Any) -> None:
    """Convert annotations between Raven, Audacity, PAMGuard and CSV.

    IN is files or folders in any format, or a result folder. OUT is a file for one table, or a
    folder for a table for each recording. Either can be - for standard input or output.
    """
    result = conversion.convert(inputs, out, to, **options)
    tell(result.notes)
    places = " and ".join(map(str, result.files)) or "standard output"
    if len(result.files) > 2 or (not result.files and out != "-"):
        places = f"{counted(len(result.files), 'file')} in {out}"
    click.echo(f"Wrote {counted(result.events)} to {places}.", err=True)
    for failure in result.failures:
        click.echo(f"Error: {failure}", err=True)
    if result.failures:
        raise SystemExit(1)
