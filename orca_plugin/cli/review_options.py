"""The options that choose events, and those that add decisions to a result folder."""

from pathlib import Path
from typing import Any

import click

from orca_plugin.cli.options import together


def _names(option: str, text: str) -> Any:
    return click.option(option, multiple=True, metavar="NAME", help=f"{text} Repeat for more.")


# Each has the name of a field of `Filter`.
filter_options = together(
    [
        _names("--site", "Only this site."),
        _names("--recording", "Only recordings with this in their path."),
        click.option("--since", metavar="TIME", help="Only from this time: 2025-05-01 [14:30]."),
        click.option("--before", metavar="TIME", help="Only before this time."),
        click.option("--min-score", type=float, metavar="P", help="Only scores of at least this."),
        click.option("--max-score", type=float, metavar="P", help="Only scores of at most this."),
        _names("--label", "Only this label, after renaming."),
        _names("--type", "Only this call type or label."),
        click.option("--accepted", is_flag=True, help="Only what a reviewer accepted."),
        click.option("--unreviewed", is_flag=True, help="Only what awaits a decision."),
    ]
)

decisions_option = click.option(
    "--decisions",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    metavar="FILE",
    help="Add these decisions to the result folder first. Repeat for more.",
)
