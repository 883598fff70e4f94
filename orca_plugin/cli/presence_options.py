"""The options of every command that counts encounters, hours and days."""

import math
from collections.abc import Mapping

import click

from orca_integrations.notes import counted
from orca_plugin.cli.options import together


def _minutes(
    context: click.Context, option: click.Parameter, minutes: float | None
) -> float | None:
    if minutes is not None and not 0 <= minutes < math.inf:
        raise click.BadParameter("give a number of minutes, from 0 up")
    return minutes and 60 * minutes


zone_option = click.option(
    "--timezone", metavar="Z", help="The zone of hours and days.  [default: the folder's, or UTC]"
)
presence_options = together(
    [
        click.option(
            "--gap",
            "gap_s",
            type=float,
            callback=_minutes,
            metavar="MINUTES",
            help="A longer pause ends an encounter.  [default: 30, plus a duty cycle's off time]",
        ),
        click.option(
            "--sites",
            type=click.Choice(["auto", "folders", "one"]),
            default="auto",
            show_default=True,
            help="auto tells sites apart by folders and recorders' names.",
        ),
    ]
)


def on_encounters(statuses: Mapping[str, int]) -> str:
    which = ", ".join(f"{number} {status}" for status, number in statuses.items())
    return f"  Presence  {counted(sum(statuses.values()), 'encounter')}{which and f': {which}'}"
