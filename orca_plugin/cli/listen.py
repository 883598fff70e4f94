"""`orca-plugin listen`"""

import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

import click

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.formats.audacity.audacity_writer import label_text
from orca_plugin.cli.options import engine_options


@click.command()
@click.argument("sources", nargs=-1, metavar="[[SITE=]SOURCE]...")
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
    "--keep-gb",
    type=click.FloatRange(0),
    default=10,
    show_default=True,
    metavar="GB",
    help="Keep this much of the sound around events.",
)
@click.option(
    "--alarm",
    type=(click.IntRange(1), click.FloatRange(0, min_open=True)),
    metavar="K N",
    help="Ring on K calls within N seconds.  [default: once, when an encounter is likely]",
)
@click.option("--alarm-doubtful", is_flag=True, help="Ring for doubtful encounters too.")
@click.option("--on-alarm", metavar="COMMAND", help="Run this shell command at each alarm.")
@click.option(
    "--on-trouble",
    metavar="COMMAND",
    help="Run this one on silence, a stall, a full disk or the end of the audio.",
)
@click.option("--start-time", metavar="T", help="When replayed audio began, with its zone.")
@click.option("--learnt", type=Path, metavar="DIR", help="Use what learn learnt in this folder.")
@engine_options
def listen(
    sources: tuple[str, ...],
    list_inputs: bool,
    on_alarm: str | None,
    on_trouble: str | None,
    **options: Any,
) -> None:
    """Find killer whale calls in live audio, until Ctrl-C.

    SOURCE is the web address of an HLS or Icecast stream, or a sound card's number or part of its
    name; the default is the system's. - is a WAV stream on standard input, as from:
    ffmpeg -i SOURCE -f wav -

    Each of several sources is a site, as in: north=URL south=URL
    """
    from orca_plugin.live.hooks import Hook
    from orca_plugin.live.listener import Listener
    from orca_plugin.live.messages import on_message
    from orca_plugin.live.sources.sound_card import sound_cards

    if list_inputs:
        click.echo("\n".join(sound_cards()) or "There is no sound card input.")
        return
    named = [_named(source) for source in sources]
    if sum(source == "-" for _, source in named) > 1:
        raise click.UsageError("Standard input can be only one source.")
    listener = Listener([(n, _standard_input() if s == "-" else s) for n, s in named], **options)
    with (
        on_message(lambda time, message: _echo(f"{time}  {message}", err=True)),
        _on_interrupt(listener.stop),
        closing(Hook(on_alarm, "ORCA_ALARM")) as alarm,
        closing(Hook(on_trouble, "ORCA_TROUBLE")) as trouble,
    ):
        listener.run(_print, _ringing(alarm), trouble)


def _named(source: str) -> tuple[str, str]:
    """An address or a card's name may have an equals sign of its own, after a colon."""
    found = re.fullmatch(r"([^=:/]+)=(.+)", source)
    return (found[1], found[2]) if found else ("", source)


def _ringing[T](hook: Callable[[T], object]) -> Callable[[T], None]:
    def ring(notice: T) -> None:
        if sys.stderr.isatty():
            _echo("\a", err=True, nl=False)
        hook(notice)

    return ring


def _print(event: Event) -> None:
    assert event.start_utc
    site = f"{event.extra['site']}  " if event.extra else ""
    _echo(
        f"{clock.iso(event.start_utc)}  {site}channel {event.channel}  {event.duration_s:4.1f} s  "
        f"{event.low_hz:5.0f} to {event.high_hz:5.0f} Hz  {label_text(event)}"
    )


def _echo(text: str, **options: Any) -> None:
    """Output to a full disk or a closed pipe must not end the listening."""
    with suppress(OSError):
        click.echo(text, **options)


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
