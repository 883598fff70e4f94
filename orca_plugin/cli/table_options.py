"""The options of every command that reads annotations."""

from pathlib import Path

import click

from orca_plugin.cli.options import together

timezone_option = click.option(
    "--timezone", metavar="ZONE", help="The zone of times that name none, such as UTC."
)
name_pattern_option = click.option(
    "--name-pattern",
    metavar="PATTERN",
    help="How recordings' names spell their start, such as %d%m%y-%H%M.",
)
audio_option = click.option(
    "--audio",
    type=click.Path(exists=True, path_type=Path),
    metavar="PATH",
    multiple=True,
    help="The recordings, or a folder of them. Repeat for more.",
)
rename_option = click.option(
    "--rename", type=Path, metavar="FILE", help="Rename labels. Each line of FILE is old,new."
)
band_option = click.option(
    "--band", type=(float, float), metavar="LOW HIGH", help="Hz, for events without a band."
)

# Each has the name of a field of `TableOptions`.
table_options = together(
    [
        timezone_option,
        click.option("--start-time", metavar="TIME", help="When a single recording began."),
        name_pattern_option,
        click.option("--sequence", is_flag=True, help="The times run over all of the audio."),
        click.option("--drop-outside", is_flag=True, help="Skip events outside every recording."),
        click.option("--label-column", metavar="NAME", help="The column to take labels from."),
        click.option("--table", metavar="NAME", help="The table to read in a PAMGuard database."),
        click.option(
            "--date-order", type=click.Choice(["dmy", "mdy"]), help="How to read 05/06/2023."
        ),
        click.option(
            "--decimal", type=click.Choice(["point", "comma"]), help="The input's decimal mark."
        ),
    ]
)
