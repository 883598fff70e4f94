"""`orca-plugin report`"""

import math
from pathlib import Path
from typing import Any

import click

from orca_integrations.notes import counted
from orca_plugin.cli.options import kept_lines, say, tell
from orca_plugin.cli.progress import progress_bar
from orca_plugin.cli.review_options import decisions_options, filter_options
from orca_plugin.cli.table_options import audio_option


def _minutes(context: click.Context, option: click.Parameter, minutes: float) -> float:
    if not 0 <= minutes < math.inf:
        raise click.BadParameter("give a number of minutes, from 0 up")
    return 60 * minutes


@click.command()
@click.argument("folder", type=Path, metavar="DIR")
@audio_option
@click.option(
    "--gap",
    "gap_s",
    default=30.0,
    callback=_minutes,
    metavar="MINUTES",
    help="A longer pause ends an encounter.  [default: 30]",
)
@click.option(
    "--timezone", default="UTC", show_default=True, metavar="Z", help="The zone of hours and days."
)
@click.option(
    "--sites",
    type=click.Choice(["auto", "folders", "one"]),
    default="auto",
    show_default=True,
    help="auto tells sites apart by folders and recorders' names.",
)
@click.option("--all", "everything", is_flag=True, help="Show every call, however many.")
@filter_options
@click.option("--force", is_flag=True, help="Replace tables even if they have been edited.")
@decisions_options("folder")
def report(folder: Path, force: bool, **options: Any) -> None:
    """Make a page for reviewing the calls in a result folder, and tables for R.

    The options that say "Only" choose the calls on the page. Charts and tables cover the whole run.
    """
    from orca_plugin.review import media, summaries
    from orca_plugin.review.report import PAGE, Report

    made = Report(folder, **options)
    shown = len(made.sample.shown)
    with progress_bar() as progress:
        kept = made.write(force, progress)
    tell([*made.notes(), *kept_lines(kept)])
    total, verdicts = made.verdicts.total(), made.verdicts
    calls = counted(total, "call") if shown == total else f"{shown} of {counted(total, 'call')}"
    beside = "" if made.self_contained else f" (keep {folder / media.FOLDER} beside it)"
    say(f"  Report    open {folder / PAGE} in a browser, to see and hear {calls}{beside}")
    if made.encounters:
        statuses = (f"{number} {status}" for status, number in made.encounters.items())
        say(f"  Presence  {counted(made.encounters.total(), 'encounter')}: {', '.join(statuses)}")
    review = f"{verdicts['accepted']} accepted, {verdicts['rejected']} rejected"
    review = review if made.results.decisions else "none reviewed yet"
    say(f"  For R     tables are in {folder / summaries.FOLDER} ({review})")
