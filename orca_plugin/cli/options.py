"""Options and output that several commands share."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import click

from orca_integrations.notes import Caution

_ENGINE_OPTIONS = [
    click.option(
        "--model",
        default="detector",
        show_default=True,
        metavar="NAME|FILE",
        help="The detector: bundled, or an .onnx file from train or export.",
    ),
    click.option(
        "--call-model",
        default="call-types",
        show_default=True,
        metavar="NAME|FILE|none",
        help="The model that names call types.",
    ),
    click.option(
        "--catalogue",
        type=Path,
        metavar="DIR",
        help="Name calls after your own example clips, in a folder for each type.",
    ),
    click.option(
        "--contour-model",
        default="contours",
        show_default=True,
        metavar="NAME|FILE|none",
        help="The model that traces each call's pulse rate.",
    ),
    click.option(
        "--second-opinion",
        default="detector",
        show_default=True,
        metavar="NAME|FILE|none",
        help="The model that checks each event. With none, no event is doubted.",
    ),
    click.option(
        "--threshold",
        type=float,
        metavar="P",
        help="The score that an event must reach. Lower finds more.  [default: the model's]",
    ),
    click.option(
        "--window", "window_s", type=float, metavar="S", help="A sliding window's length."
    ),
    click.option("--hop", "hop_s", type=float, metavar="S", help="The step between windows."),
    click.option(
        "--channel",
        "channels",
        type=int,
        multiple=True,
        metavar="N",
        help="Analyse only this channel, counted from 1. Repeat for more.",
    ),
    click.option(
        "--device",
        type=click.Choice(["auto", "cpu", "cuda"], case_sensitive=False),
        default="auto",
        show_default=True,
        help="auto takes an NVIDIA GPU where there is one.",
    ),
    click.option(
        "--workers",
        type=click.IntRange(1, 1024),
        metavar="N",
        help="Threads to use.  [default: one for each core]",
    ),
]


def together[F: Callable[..., Any]](options: Sequence[Any]) -> Callable[[F], F]:
    """One decorator that adds all these options, in order."""

    def add(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return add


# An option for each field of `engine.Settings`, under that field's name.
engine_options = together(_ENGINE_OPTIONS)


def part_of(
    context: click.Context, option: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    """Reads an option of the form I/N."""
    if text is None:
        return None
    match = re.fullmatch(r"(\d+)/(\d+)", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("give I/N with I from 1 to N, as in 3/5")
    return int(match[1]), int(match[2])


def name_list(context: click.Context, option: click.Parameter, text: str | None) -> tuple[str, ...]:
    """Reads an option of the form A,B,C."""
    return tuple(filter(None, map(str.strip, (text or "").split(","))))


def how_to_use(model: Path, task: str) -> str:
    option = {"detector": "--model", "contours": "--contour-model"}.get(task, "--call-model")
    return f'Use it with: orca-plugin detect AUDIO --out results {option} "{model}"'


def say(text: str = "") -> None:
    click.echo(text, err=True)


def tell(notes: Iterable[str]) -> None:
    for line in worded(notes):
        say(line)


def worded(notes: Iterable[str]) -> Iterator[str]:
    """Routine remarks, and then the losses and assumptions."""
    for note in sorted(notes, key=lambda note: isinstance(note, Caution)):
        yield f"Warning: {note}" if isinstance(note, Caution) else note


def kept_lines(tables: Sequence[Path], most: int = 10) -> Iterator[str]:
    for path in tables[:most]:
        yield f"Kept {path}, which was edited or is not ours, as it was. --force replaces it."
    if len(tables) > most:
        yield f"Kept {len(tables) - most} more edited tables."
    if any(path.suffix == ".txt" for path in tables):
        yield "To apply corrections from Raven or Audacity, give the table to report --decisions."
