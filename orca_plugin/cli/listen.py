"""`orca-plugin listen`"""

import logging
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.formats.audacity.track import label_text
from orca_integrations.notes import counted
from orca_plugin.cli.options import engine_options, say
from orca_plugin.extras import needs_extra

if TYPE_CHECKING:
    from orca_plugin.live.inputs import Source

log = logging.getLogger("orca_plugin.live")


@click.command()
@click.argument("source", required=False, metavar="[INPUT|-]")
@click.option("--list", "list_inputs", is_flag=True, help="Only list the sound card inputs.")
@click.option("--rate", type=click.IntRange(1), metavar="HZ", help="The sound card's sample rate.")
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
@engine_options
def listen(
    source: str | None,
    list_inputs: bool,
    rate: int | None,
    out: Path,
    clips: bool,
    alarm: tuple[int, float],
    on_alarm: str | None,
    start_time: str | None,
    **settings: Any,
) -> None:
    """Find killer whale calls in live audio, until Ctrl-C.

    INPUT is a sound card's number or part of its name; the default is the system's. - is a WAV
    stream on standard input, as from: ffmpeg -i SOURCE -f wav -
    """
    from orca_integrations.notes import duration
    from orca_plugin.analysis import shortcomings
    from orca_plugin.engine import Engine, Settings
    from orca_plugin.live.alarm import Alarm
    from orca_plugin.live.capture import Feed
    from orca_plugin.live.logbook import Journal
    from orca_plugin.live.streaming import Follower

    if list_inputs:
        click.echo("\n".join(_inputs()) or "There is no sound card input.")
        return
    if source == "-" and rate:
        raise click.UsageError("A WAV stream gives its own sample rate. Leave --rate out.")
    start_utc = clock.parse_time(start_time, None) if start_time else None
    engine = Engine(Settings(**settings))
    sound = _open(source, rate, max(engine.settings.channels, default=1))
    follower = Follower(engine, sound.sample_rate, sound.channels)
    feed, counter, journal = Feed(sound, start_utc), Alarm(*alarm), Journal(out, clips)

    def report(events: list[Event]) -> None:
        for event in events:
            event = replace(event, start_utc=(began := feed.time_of(event.start_s)))
            journal.add(event, follower)
            click.echo(f"{clock.iso(began)}  {_described(event)}")
            if counter.add(event):
                message = f"ALARM: {counted(alarm[0], 'call')} within {alarm[1]:g} s"
                _raise_alarm(f"{message}, the last at {clock.iso(began)}.", on_alarm)

    with _messages(journal.note), _on_interrupt(feed.stop):
        log.info(
            f"Listening to {sound.name}: {counted(sound.channels, 'channel')} at "
            f"{sound.sample_rate} Hz, {engine.model.name} at a threshold of "
            f"{engine.smoothing.on:g}. Results go to {journal.folder}."
        )
        for note in shortcomings(engine, follower.audio):
            log.warning(f"The audio {note}.")
        for block in feed.blocks():
            report(follower.add(block))
        report(follower.finish())
        journal.flush()
        log.info(f"Ended, with {counted(counter.total, 'call')} in {duration(feed.heard_s)}.")
    if feed.error:
        raise feed.error


def _described(event: Event) -> str:
    return (
        f"channel {event.channel}  {event.duration_s:4.1f} s  "
        f"{event.low_hz:5.0f} to {event.high_hz:5.0f} Hz  {label_text(event)}"
    )


def _raise_alarm(message: str, command: str | None) -> None:
    log.warning(message)
    if sys.stderr.isatty():
        click.echo("\a", err=True, nl=False)
    if command:  # the message goes in the environment, where it stays text
        environment = {**os.environ, "ORCA_ALARM": message}
        subprocess.Popen(command, shell=True, stdin=subprocess.DEVNULL, env=environment)


def _open(source: str | None, rate: int | None, channels: int) -> "Source":
    from orca_plugin.live import inputs

    if source == "-":
        if sys.stdin.isatty():
            raise click.UsageError("Nothing is piped in. Try: ffmpeg -i SOURCE -f wav - | ...")
        # Not sys.stdin itself: Python aborts on exit if a thread is still waiting on that.
        return inputs.wav_stream(open(sys.stdin.fileno(), "rb", closefd=False))
    _sounddevice()
    return inputs.sound_card(source, rate, channels)


def _sounddevice() -> Any:
    try:
        with needs_extra("listen"):
            import sounddevice
    except OSError as error:
        raise InputError(f"{error}. On Debian or Ubuntu: apt install libportaudio2") from error
    return sounddevice


def _inputs() -> Iterator[str]:
    sounddevice = _sounddevice()
    for card in sounddevice.query_devices():
        if channels := card["max_input_channels"]:
            system = sounddevice.query_hostapis(card["hostapi"])["name"]
            yield (
                f"{card['index']:3}  {card['name']} ({system}): {counted(channels, 'channel')}, "
                f"{card['default_samplerate']:.0f} Hz"
            )


@contextmanager
def _messages(keep: Callable[[str], None]) -> Iterator[None]:
    """Shows and keeps what the live modules log."""

    class Handler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            keep(record.getMessage())
            say(f"{clock.iso(datetime.now(UTC))}  {record.getMessage()}")

    log.setLevel(logging.INFO)
    log.addHandler(handler := Handler())
    try:
        yield
    finally:
        log.removeHandler(handler)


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
