"""The live loop: from an input's audio to events, a logbook and alarms."""

import logging
import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any, BinaryIO

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.errors import UsageError
from orca_integrations.notes import counted, duration, log_notes
from orca_plugin.analysis import shortcomings
from orca_plugin.engine import Engine, Settings
from orca_plugin.live import inputs
from orca_plugin.live.alarm import Alarm
from orca_plugin.live.capture import Capture
from orca_plugin.live.logbook import Logbook
from orca_plugin.live.streaming import StreamingDetector
from orca_plugin.results.learnt import lesson_for

log = logging.getLogger(__name__)


class Listener:
    """Finds calls in live audio, and keeps them in a new folder within `out`.

    `source` is a sound card's number or part of its name, None for the system's default, or a
    binary stream of WAV. `learnt` is a result folder in which `learn` was run. Other options are
    those of `Detector`.
    """

    def __init__(
        self,
        source: int | str | BinaryIO | None = None,
        out: str | os.PathLike[str] = "orca-live",
        *,
        sample_rate: int | None = None,
        clips: bool = False,
        alarm: tuple[int, float] = (3, 60),
        start_time: str | datetime | None = None,
        learnt: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        start_utc = clock.parse_time(str(start_time), None) if start_time else None
        self._engine = engine = Engine(Settings(**options))
        lesson = lesson_for(engine, Path(learnt)) if learnt else None
        if source is None or isinstance(source, int | str):
            channels = max(engine.settings.channels, default=1)
            self._input = inputs.sound_card(source, sample_rate, channels)
        elif sample_rate:
            raise UsageError("A WAV stream gives its own sample rate. Leave the rate out.")
        else:
            self._input = inputs.wav_stream(source)
        self._detector = StreamingDetector(
            engine, self._input.sample_rate, self._input.channels, lesson
        )
        self._capture, self._alarm = Capture(self._input, start_utc), Alarm(*alarm)
        self._logbook = Logbook(Path(out), clips)
        self.folder = self._logbook.folder

    def run(
        self,
        on_event: Callable[[Event], object] = lambda event: None,
        on_alarm: Callable[[str], object] = lambda message: None,
    ) -> None:
        """Listens until the audio ends or `stop` is called."""
        with self._logbook.keeping_messages():
            self._announce()
            try:
                for event in self._events():
                    self._logbook.add(event, self._detector)
                    on_event(event)
                    if message := self._alarm.add(event):
                        log.warning(message)
                        on_alarm(message)
            finally:
                self.stop()
                self._logbook.flush()
            calls, heard = counted(self._alarm.total, "call"), duration(self._capture.heard_s)
            doubted = self._alarm.doubted
            besides = f", and {counted(doubted, 'doubted event')}" if doubted else ""
            log.info(f"Ended, with {calls} in {heard}{besides}.")
        if self._capture.error:
            raise self._capture.error

    def stop(self) -> None:
        """Lets `run` finish with what it has heard. Any thread or signal handler may call it."""
        self._capture.stop()

    def _announce(self) -> None:
        engine, source = self._engine, self._input
        log.info(
            f"Listening to {source.name}: {counted(source.channels, 'channel')} at "
            f"{source.sample_rate} Hz, {engine.model.name} at a threshold of "
            f"{engine.smoothing.on:g}. Results go to {self.folder}."
        )
        log_notes([*engine.notes, *engine.namer.notes])
        for note in shortcomings(engine, self._detector.audio):
            log.warning(f"The audio {note}.")

    def _events(self) -> Iterator[Event]:
        for block in self._capture.blocks():
            yield from map(self._timed, self._detector.add(block))
        yield from map(self._timed, self._detector.finish())

    def _timed(self, event: Event) -> Event:
        return replace(event, start_utc=self._capture.time_of(event.start_s))
