"""`orca-plugin learn`"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from orca_integrations.notes import counted
from orca_plugin.cli.options import kept_lines, say, worded
from orca_plugin.cli.progress import progress_bar

if TYPE_CHECKING:
    from orca_plugin.runs.learning import Learning

_REPORT_AGAIN = "Run report again to bring its page and the summary tables up to date."


@click.command()
@click.argument("folder", type=Path, metavar="DIR")
@click.option("--undo", is_flag=True, help="Take back what was learnt.")
@click.option(
    "--audio",
    type=Path,
    multiple=True,
    metavar="PATH",
    help="Where the recordings are now, if they are needed and have moved.",
)
@click.option(
    "--second-opinion",
    default="detector",
    show_default=True,
    metavar="NAME|FILE",
    help="The model whose features describe the events.",
)
def learn(folder: Path, undo: bool, audio: tuple[Path, ...], second_opinion: str) -> None:
    """Doubt what resembles the reviewer's rejections.

    It also clears the doubts that accepted calls contradict. No event is added or removed, and
    reviewed ones stay as they are. Later recordings in DIR get the same treatment.
    """
    from orca_plugin.runs import learning

    if undo:
        undone = f"Took back what was learnt. {_REPORT_AGAIN}"
        say(undone if learning.unlearn(folder) else f"Nothing has been learnt in {folder}.")
        return
    try:
        with progress_bar() as progress:
            done = learning.learn(
                folder, audio=audio, second_opinion=second_opinion, progress=progress
            )
    except KeyboardInterrupt:
        say("Stopped. The same command carries on from here.")
        raise click.exceptions.Exit(130) from None
    say("\n".join(_lines(folder, done)))


def _lines(folder: Path, done: Learning) -> Iterator[str]:
    rejected, accepted, by_encounter = done.trial
    yield (
        f"Learnt from {counted(rejected.events, 'rejected event')} and {accepted.events} accepted. "
        f"Of {counted(done.unreviewed, 'unreviewed event')}, doubted {done.doubted} more and "
        f"cleared the doubt of {done.cleared}."
    )
    split = "encounter" if by_encounter else "time"
    yield f"In cross-validation on the decisions, split by {split}:"
    for name, tally in {"false events": rejected, "real calls": accepted}.items():
        figures = f"{tally.after} of {tally.events} are doubted, and {tally.before} were before"
        yield f"  {name:13} {figures if tally.events else 'not known, since none was decided'}"
    yield from worded(done.notes)
    yield from kept_lines(done.kept)
    yield f"{_REPORT_AGAIN} To take this back: orca-plugin learn {folder} --undo"
