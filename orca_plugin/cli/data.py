"""The options that say where labelled audio is, shared by `train` and `evaluate`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from orca_plugin.labelled.track import Track

F = TypeVar("F", bound=Callable[..., Any])


def data_options(command: F) -> F:
    """Adds the argument and the options that `load` takes, under the same names."""
    command = click.option(
        "--leave-out", multiple=True, metavar="NAME", help="Drop this site or group."
    )(command)
    command = click.option("--split", default="train", help="The part of a corpus.")(command)
    return click.argument("data", nargs=-1, type=Path, metavar="DATA...")(command)


def load(data: Sequence[Path], leave_out: Sequence[str], split: str = "train") -> "list[Track]":
    from orca_plugin.labelled.corpus import read_corpus

    tracks = [track for folder in data for track in read_corpus(folder, split)]
    return [track for track in tracks if not {track.site, track.group} & set(leave_out)]
