"""`orca-plugin report`"""

from pathlib import Path
from typing import Any

import click

from orca_integrations.notes import counted
from orca_plugin.cli.options import kept_lines, say, tell
from orca_plugin.cli.presence_options import on_encounters, presence_options, zone_option
from orca_plugin.cli.progress import progress_bar
from orca_plugin.cli.review_options import decisions_options, filter_options
from orca_plugin.cli.table_options import audio_option


@click.command()
@click.argument("folder", type=Path, metavar="DIR")
@audio_option
@zone_option
@presence_options
@click.option("--all", "everything", is_flag=True, help="Show every call, however many.")
@filter_options
@click.option("--force", is_flag=True, help="Replace tables even if they have been edited.")
@decisions_options("folder")
def report(folder: Path, force: bool, **options: Any) -> None:
    """Make one page to send to a colleague, with a sample of the calls, and tables for R.

    The options that say "Only" choose the calls on the page. Charts and tables cover the whole run.
    """
    from orca_plugin.review import media
    from orca_plugin.review.report import Report
    from orca_plugin.survey.summary_folder import FOLDER, PAGE

    made = Report(folder, **options)
    shown = len(made.sample.shown)
    with progress_bar() as progress:
        kept = made.write(force, progress)
    tell([*made.notes(), *kept_lines(kept)])
    totals = made.overview["totals"]
    total = totals["accepted"] + totals["rejected"] + totals["unreviewed"]
    calls = counted(total, "call") if shown == total else f"{shown} of {counted(total, 'call')}"
    beside = "" if made.self_contained else f" (keep {folder / media.FOLDER} beside it)"
    say(f"  Report    open {folder / PAGE} in a browser, to see and hear {calls}{beside}")
    if totals["encounters"]:
        say(on_encounters(totals["encounters"]))
    review = f"{totals['accepted']} accepted, {totals['rejected']} rejected"
    review = review if made.results.decisions else "none reviewed yet"
    say(f"  For R     tables are in {folder / FOLDER} ({review})")
    say(f"  Next      orca-plugin review {folder} checks it all, and presence draws figures")
