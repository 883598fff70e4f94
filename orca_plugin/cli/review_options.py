"""The options that choose events, and those that add decisions to a result folder."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, cast

import click

from orca_integrations.options import paths_in
from orca_plugin.cli.options import tell, together
from orca_plugin.exchange.loading import with_decisions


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
        click.option("--doubted", is_flag=True, help="Only what may not be a killer whale."),
        click.option("--undoubted", is_flag=True, help="Only what has no doubt, or was accepted."),
    ]
)

_decisions_options = together(
    [
        click.option(
            "--decisions",
            type=click.Path(exists=True, path_type=Path),
            multiple=True,
            metavar="FILE",
            help="Add a decisions file or a corrected table to the result folder. Repeat for more.",
        ),
        click.option("--reviewer", default="", metavar="NAME", help="Who made those decisions."),
        click.option("--reviewed", is_flag=True, help="Accept a corrected table's untouched rows."),
    ]
)


def decisions_options[F: Callable[..., Any]](inputs: str) -> Callable[[F], F]:
    """The decisions go into the result folder that the argument `inputs` names, first of all."""

    def add(command: F) -> F:
        @wraps(command)
        def deciding(
            decisions: tuple[Path, ...], reviewer: str, reviewed: bool, **others: Any
        ) -> Any:
            tell(
                with_decisions(
                    paths_in(others[inputs]), decisions, reviewer=reviewer, reviewed=reviewed
                )
            )
            return command(**others)

        return cast(F, _decisions_options(deciding))

    return add
