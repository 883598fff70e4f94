"""`orca-plugin report`"""

import math
from pathlib import Path
from typing import Any

import click

from orca_plugin.cli.options import say

_TIME = click.DateTime(["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"])

decisions_option = click.option(
    "--decisions",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="The file that the report saved.  [default: the result folder's decisions.csv]",
)
audio_option = click.option(
    "--audio",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Where the recordings are, if they are not found. Repeat for more.",
)


def _minutes(context: click.Context, option: click.Parameter, minutes: float) -> float:
    if not 0 <= minutes < math.inf:
        raise click.BadParameter("give a number of minutes, from 0 up")
    return 60 * minutes


@click.command()
@click.argument("folder", type=Path, metavar="DIR")
@decisions_option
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
    help="Whether each folder is a site. auto says yes if they recorded at once.",
)
@click.option("--all", "everything", is_flag=True, help="Show every call, however many.")
@click.option("--min-score", type=float, metavar="P", help="Show calls that score at least this.")
@click.option("--max-score", type=float, metavar="P", help="Show calls that score at most this.")
@click.option("--type", "types", multiple=True, help="Show this call type. Repeat for more.")
@click.option(
    "--recording",
    "recordings",
    multiple=True,
    help="Show recordings with this in their path. Repeat for more.",
)
@click.option(
    "--since", type=_TIME, metavar="T", help="Show calls from a time: 2025-05-01 [14:30]."
)
@click.option(
    "--before", type=_TIME, metavar="T", help="Show calls before a time, in --timezone too."
)
@click.option("--unreviewed", is_flag=True, help="Show calls that have no decision yet.")
@click.option("--force", is_flag=True, help="Replace tables even if they have been edited.")
def report(
    folder: Path,
    decisions: Path | None,
    audio: tuple[Path, ...],
    gap_s: float,
    timezone: str,
    sites: Any,
    everything: bool,
    force: bool,
    **part: Any,
) -> None:
    """Make a page for reviewing the calls in a result folder, and tables for R.

    The options that say "show" choose the calls on the page. Charts and tables cover the whole run.
    """
    from tqdm import tqdm

    from orca_integrations import clock
    from orca_integrations.notes import counted
    from orca_plugin.review import media, summaries
    from orca_plugin.review.report import PAGE, Options, Report
    from orca_plugin.review.selection import Part

    zone = clock.parse_zone(timezone)
    for name in ("since", "before"):
        part[name] = part[name] and part[name].replace(tzinfo=zone)
    made = Report(folder, Options(decisions, audio, gap_s, zone, sites, Part(**part), everything))
    shown = len(made.selection.shown)
    with tqdm(total=shown, unit=" calls", leave=False, disable=None) as bar:
        kept = made.write(force, bar.update)

    for note in made.notes():
        say(note)
    for path in kept:
        say(f"Kept {path}, which was edited or is not ours, as it was. --force replaces it.")
    total, verdicts = made.verdicts.total(), made.verdicts
    calls = counted(total, "call") if shown == total else f"{shown} of {counted(total, 'call')}"
    beside = "" if made.self_contained else f" (keep {folder / media.FOLDER} beside it)"
    say(f"  Report    open {folder / PAGE} in a browser, to see and hear {calls}{beside}")
    review = f"{verdicts['accepted']} accepted, {verdicts['rejected']} rejected"
    review = review if made.decisions else "none reviewed yet"
    say(f"  For R     tables are in {folder / summaries.FOLDER} ({review})")
