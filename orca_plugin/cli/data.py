"""The options that say where labelled audio is, shared by `train` and `evaluate`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from orca_plugin.cli.options import say, together
from orca_plugin.cli.table_options import table_options

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

    from orca_plugin.labelled.loading import Loader

_MOST_NOTES = 30


def _paths(name: str, metavar: str, text: str) -> Any:
    return click.option(name, multiple=True, type=Path, metavar=metavar, help=text)


def _names(name: str, text: str) -> Any:
    return click.option(name, multiple=True, metavar="NAME", help=text)


_DATA_OPTIONS = [
    click.argument("data", nargs=-1, type=Path, metavar="DATA..."),
    _paths("--audio", "PATH", "Where the annotated recordings are, if not in DATA."),
    _paths("--clips", "DIR", "Clips in folders by class, whatever tables lie among them."),
    click.option("--rename", type=Path, metavar="FILE", help="What labels mean: lines of old,new."),
    click.option("--reviewed", is_flag=True, help="Every call is marked: the rest is background."),
    _paths("--reviewed-in", "PATH", "The same for these recordings, even any without a table."),
    click.option(
        "--corrected-from",
        type=Path,
        metavar="FILE",
        help="The detections that DATA corrects. Those that were deleted count as rejected.",
    ),
    click.option(
        "--annotated-channel",
        type=click.IntRange(1),
        metavar="N",
        help="The channel that was heard, where annotations name none.",
    ),
    click.option(
        "--group-by",
        type=click.Choice(["day", "tape", "site", "file"], case_sensitive=False),
        default="day",
        show_default=True,
        help="What a split keeps together. Names without a date are grouped by tape.",
    ),
    click.option(
        "--split",
        type=click.Choice(["train", "val", "test"], case_sensitive=False),
        default="train",
        show_default=True,
        help="The part of a corpus or an ORCA-SPOT data set.",
    ),
    _names("--leave-out", "Drop this site, group, sound or file."),
    _names("--only", "Keep only this site, group, sound or file."),
    table_options,
]


# The argument and the options that `loader_for` takes, under the same names.
data_options = together(_DATA_OPTIONS)


def take[T: DataclassInstance](kind: type[T], options: dict[str, Any]) -> T:
    """Makes a dataclass from the options that are named after its fields, and removes those."""
    return kind(**{f.name: options.pop(f.name) for f in fields(kind) if f.name in options})


def loader_for(options: dict[str, Any], unwanted: Sequence[Path] = ()) -> Loader:
    from orca_integrations.options import TableOptions
    from orca_plugin.labelled.loading import Loader
    from orca_plugin.labelled.selection import Selection

    names = {field.name for field in fields(Selection)}
    tables = TableOptions(**{name: value for name, value in options.items() if name not in names})
    own = {name: value for name, value in options.items() if name in names}
    return Loader(Selection(**own, tables=tables), unwanted)


@contextmanager
def telling(loader: Loader) -> Iterator[Loader]:
    """Says what was assumed, even if loading fails, because that may be why."""
    try:
        yield loader
    finally:
        notes = list(dict.fromkeys(loader.notes))
        for note in notes[:_MOST_NOTES]:
            say(note)
        if len(notes) > _MOST_NOTES:
            say(f"... and {len(notes) - _MOST_NOTES} more notes.")
