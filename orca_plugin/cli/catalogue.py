"""`orca-plugin catalogue`"""

from pathlib import Path
from typing import Any

import click

from orca_integrations.notes import counted
from orca_plugin.cli.options import say, tell
from orca_plugin.cli.progress import progress_bar
from orca_plugin.cli.review_options import filter_options


@click.command()
@click.argument("folder", type=Path, metavar="DIR")
@click.option("--out", required=True, type=Path, metavar="CATALOGUE", help="The folder to write.")
@click.option(
    "--audio",
    type=Path,
    multiple=True,
    metavar="PATH",
    help="Where the recordings are now, if they have moved.",
)
@filter_options
@click.option("--timezone", metavar="Z", help="The zone of --since and --before.  [default: UTC]")
@click.option("--force", is_flag=True, help="Replace the groups that an earlier run wrote there.")
def catalogue(folder: Path, out: Path, **options: Any) -> None:
    """Group a result folder's calls by shape, to start a catalogue.

    It writes the most typical clips of each group, and one picture of them all. Rename and merge
    the folders, and give the result to detect --catalogue. Doubted events are left out.
    """
    from orca_plugin.repertoire import drafting

    with progress_bar() as progress:
        draft = drafting.catalogue(folder, out, progress=progress, **options)
    tell(draft.notes)
    grouped = counted(sum(map(len, draft.groups.values())), "call")
    rest = f", and left out {draft.ungrouped} that fit none" if draft.ungrouped else ""
    say(f"Put {grouped} in {counted(len(draft.groups), 'group')}{rest}.")
    say(f"  Look at   {draft.sheet}")
    say("  Then      rename each folder after its type, merge those of one type, delete the rest")
    say(f"  Use it    orca-plugin detect AUDIO --out {folder} --catalogue {out}")
