"""`orca-plugin clips`"""

import math
from collections import Counter
from pathlib import Path
from typing import Any

import click

from orca_integrations.notes import counted
from orca_plugin.cli.options import say
from orca_plugin.cli.report import audio_option, decisions_option


@click.command()
@click.argument(
    "inputs", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path), metavar="IN..."
)
@click.option("--out", required=True, type=Path, metavar="DIR", help="The folder for the clips.")
@audio_option
@click.option(
    "--pad",
    "pad_s",
    type=click.FloatRange(0, 600),
    default=0.5,
    show_default=True,
    metavar="S",
    help="Seconds to keep on each side.",
)
@decisions_option
@click.option("--accepted", is_flag=True, help="Cut only what a reviewer accepted.")
@click.option("--min-score", type=float, metavar="P", help="Cut only what scores at least this.")
@click.option(
    "--type", "types", multiple=True, help="Cut this call type or label. Repeat for more."
)
@click.option("--label-column", metavar="NAME", help="As for convert, like the options below.")
@click.option("--timezone", metavar="ZONE")
@click.option("--start-time", metavar="TIME")
@click.option("--table", metavar="NAME")
@click.option("--date-order", type=click.Choice(["dmy", "mdy"]))
@click.option("--decimal", type=click.Choice(["point", "comma"]))
@click.option("--sequence", is_flag=True)
@click.option("--drop-outside", is_flag=True)
@click.option("--force", is_flag=True, help="Replace the clips that DIR holds.")
def clips(
    inputs: tuple[Path, ...],
    out: Path,
    pad_s: float,
    decisions: Path | None,
    accepted: bool,
    min_score: float | None,
    types: tuple[str, ...],
    force: bool,
    **reading: Any,
) -> None:
    """Cut detections or annotations into WAV files, in a folder for each type.

    IN is a result folder, or annotations in any format. Rejected detections are left out.
    """
    from tqdm import tqdm

    from orca_integrations.labels import label_key
    from orca_integrations.options import TableOptions
    from orca_plugin.exchange.clips import INDEX, cut, plan
    from orca_plugin.exchange.loading import Gathered
    from orca_plugin.results import records

    if math.isnan(pad_s):
        raise click.UsageError("--pad takes a number of seconds.")
    options, gathered = TableOptions(**reading), Gathered()
    results = [path for path in inputs if (path / records.FOLDER).is_dir()]
    if decisions and not results:
        raise click.UsageError("--decisions is for a result folder. Give that file as IN instead.")
    for folder in results:
        gathered.add_results(folder, reading["audio"], decisions)
    if tables := [path for path in inputs if path not in results]:
        gathered.add_tables(tables, reading["audio"], options)

    wanted = set(map(label_key, types))
    chosen = [
        (recording, event)
        for recording, event in gathered.found
        if (event.decision == "accepted" if accepted else event.decision != "rejected")
        and (min_score is None or (event.score or 0) >= min_score)
        and (not wanted or wanted & {label_key(event.call_type), label_key(event.label)})
    ]
    for note in gathered.notes:
        say(note)
    if left := len(gathered.found) - len(chosen):
        say(f"Left out {counted(left)} that a reviewer rejected, or that the options exclude.")
    if gathered.failures and (out / INDEX).exists():
        say(f"Kept the clips in {out}, as some could not be cut again.")
    elif planned := plan(chosen, pad_s):
        with tqdm(total=len(planned), unit=" clips", leave=False, disable=None) as bar:
            gathered.failures += cut(planned, out, force, bar.update)
        made = Counter(clip.path.parent for clip in planned if (out / clip.path).exists())
        folders = ", ".join(f"{folder} {count}" for folder, count in made.most_common(20))
        say(f"Wrote {counted(made.total(), 'clip')} ({folders}), listed in {out / INDEX}.")
    else:
        say("There is nothing to cut, so nothing was written.")
    for failure in gathered.failures:
        say(f"Failed: {failure}")
    if gathered.failures:
        raise click.exceptions.Exit(1)
