"""The options of every command that reads annotations."""

from pathlib import Path
from typing import Any

import click

from orca_integrations.options import CHOICES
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

_COLUMNS = {
    "file": "the recordings' names",
    "channel": "channels",
    "start": "starts",
    "end": "ends",
    "duration": "durations",
    "date": "dates, if the starts are times of day",
    "low": "low frequencies",
    "high": "high frequencies",
    "label": "labels",
    "score": "scores",
}


def _choice(field: str, text: str) -> Any:
    flag = "--" + field.replace("_", "-")
    return click.option(flag, type=click.Choice(CHOICES[field]), help=text)


# Each has the name of a field of `TableOptions`.
table_options = together(
    [
        timezone_option,
        click.option("--start-time", metavar="TIME", help="When a single recording began."),
        name_pattern_option,
        click.option("--sequence", is_flag=True, help="The times run over all of the audio."),
        click.option("--drop-outside", is_flag=True, help="Skip events outside every recording."),
        *(
            click.option(f"--{field}-column", metavar="NAME", help=f"The column of {what}.")
            for field, what in _COLUMNS.items()
        ),
        _choice("time_unit", "For columns that name no unit."),
        _choice("frequency_unit", "For columns that name no unit."),
        _choice("first_channel", "The number that the input gives the first channel."),
        _choice("date_order", "How to read 05/06/23."),
        _choice("decimal", "The input's decimal mark."),
        click.option("--encoding", metavar="NAME", help="The input's, such as windows-1250."),
        click.option("--table", metavar="NAME", help="A database's table or a workbook's sheet."),
    ]
)
