"""`orca-plugin listen`"""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import click

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.formats.audacity.audacity_writer import label_text
from orca_plugin.cli.options import engine_options, say


@click.command()
@click.argument("source", required=False, metavar="[INPUT|-]")
@click.option("--list", "list_inputs", is_flag=True, help="Only list the sound card inputs.")
@click.option(
    "--rate",
    "sample_rate",
    type=click.IntRange(1),
    metavar="HZ",
    help="The sound card's sample rate.",
)
@click.option("--out", type=Path, default="orca-live", show_default=True, metavar="DIR")
@click.option("--clips", is_flag=True, help="Save the sound of each detection.")
@click.option(
    "--alarm",
    type=(click.IntRange(1), click.FloatRange(0, min_open=True)),
    default=(3, 60),
    show_default=True,
    metavar="K N",
    help="Raise an alarm on K calls within N seconds.",
)
@click.option("--on-alarm", metavar="COMMAND", help="Run this shell command at each alarm.")
@click.option("--start-time", metavar="T", help="When replayed audio began, with its zone.")
@click.option("--learnt", type=Path, metavar="DIR", help="Use what learn learnt in this folder.")
@engine_options
def listen(source: str | None, list_inputs: bool, on_alarm: str | None, **options: Any) -> None:
    """Find killer whale calls in live audio, until Ctrl-C.

    INPUT is a sound card's number or part of its name; the default is the system's. - is a WAV
    stream on standard input, as from: ffmpeg -i SOURCE -f wav -
    """
    from orca_plugin.live.alarm import run_hook
    from orca_plugin.live.inputs import sound_cards
    from orca_plugin.live.listener import Listener
    from orca_plugin.live.messages import on_message

    def ring(message: str) -> None:
        if sys.stderr.isatty():
            click.echo("\a", err=True, nl=False)
        if on_alarm:
            run_hook(on_alarm, message)

    if list_inputs:
        click.echo("\n".join(sound_cards()) or "There is no sound card input.")
        return
    listener = Listener(_standard_input() if source == "-" else source, **options)
    with on_message(lambda time, message: say(f"{time}  {message}")), _on_interrupt(listener.stop):
        listener.run(_print, ring)


def _print(event: Event) -> None:
    assert event.start_utc
    click.echo(
        f"{clock.iso(event.start_utc)}  channel {event.channel}  {event.duration_s:4.1f} s  "
        f"{event.low_hz:5.0f} to {event.high_hz:5.0f} Hz  {label_text(event)}"
    )


def _standard_input() -> BinaryIO:
    if sys.stdin.isatty():
        raise click.UsageError("Nothing is piped in. Try: ffmpeg -i SOURCE -f wav - | ...")
    # Not sys.stdin itself: Python aborts on exit if a thread is still waiting on that.
    return open(sys.stdin.fileno(), "rb", closefd=False)


@contextmanager
def _on_interrupt(stop: Callable[[], None]) -> Iterator[None]:
    """Lets the last seconds be analysed after Ctrl-C, or when a service manager ends us."""
    numbers = signal.SIGINT, signal.SIGTERM
    before = [signal.signal(number, lambda *_: stop()) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
