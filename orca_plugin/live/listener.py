"""The live loop, over one source or several."""

import logging
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.errors import InputError, UsageError
from orca_integrations.notes import log_notes
from orca_integrations.paths import folded
from orca_plugin.engine import Engine, Settings
from orca_plugin.exchange.clips import safe_name
from orca_plugin.live.messages import on_message
from orca_plugin.live.notices import Notice
from orca_plugin.live.run_folder import RunFolder
from orca_plugin.live.sources.sound_card import sound_card
from orca_plugin.live.sources.source import Source
from orca_plugin.live.sources.wav_stream import wav_stream
from orca_plugin.live.station import Station, Watch
from orca_plugin.results.learnt import lesson_for

_IDLE_S = 0.1

Input = int | str | BinaryIO | None

log = logging.getLogger(__name__)


class Listener:
    """Finds calls in live audio, and keeps them in a new result folder within `out`.

    A source is a stream's web address, a sound card's number or part of its name, None for the
    system's default, or a binary stream of WAV. Several are given as a list, or as a mapping from
    the sites' names. `learnt` is a result folder in which `learn` was run. Other options are those
    of `Detector`.
    """

    def __init__(
        self,
        source: Input | Sequence[Input | tuple[str, Input]] | Mapping[str, Input] = None,
        out: str | os.PathLike[str] = "orca-live",
        *,
        sample_rate: int | None = None,
        clips: bool = False,
        keep_gb: float = 10,
        alarm: tuple[int, float] | None = None,
        alarm_doubtful: bool = False,
        start_time: str | datetime | None = None,
        learnt: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        if not keep_gb >= 0:
            raise UsageError("The limit on kept sound is a number of gigabytes, from 0 up.")
        start = clock.parse_time(str(start_time), None).timestamp() if start_time else None
        engine, given = Engine(Settings(**options)), _named(source)
        lesson = lesson_for(engine, Path(learnt)) if learnt else None
        if sample_rate and not any(_is_card(one) for _, one in given):
            raise UsageError("A stream gives its own sample rate. Leave the rate out.")
        self._sources: list[Source] = []
        for name, one in given:
            opened = _opened(one, engine, sample_rate, start is not None)
            site = safe_name(name or opened.site).strip("_") or "site"
            if folded(site) in (folded(other.site) for other in self._sources):
                raise UsageError(f"Two sources are called {site}. Name each, as in north=SOURCE.")
            self._sources.append(replace(opened, site=site))
        folder = RunFolder(Path(out), engine, keep_gb * 1e9)
        self._watch = Watch(engine, lesson, folder, start, clips, alarm, alarm_doubtful)
        folder.on_failure, self.folder = partial(self._watch.trouble, "disk"), folder.path
        named = len(given) > 1 or bool(given[0][0])
        self._stations = [Station(self._watch, one, named) for one in self._sources]

    def run(
        self,
        on_event: Callable[[Event], object] = id,
        on_alarm: Callable[[Notice], object] = id,
        on_trouble: Callable[[Notice], object] = id,
    ) -> None:
        """Listens until all the audio has ended, or `stop` is called."""
        watch, folder = self._watch, self._watch.folder
        watch.on_event, watch.on_alarm, watch.on_trouble = on_event, on_alarm, on_trouble
        with on_message(lambda time, message: folder.add_message(f"{time} {message}\n")):
            self._announce()
            try:
                self._listen()
            finally:
                for station in self._stations:
                    station.capture.close()
                folder.close()
        if error := next(filter(None, (station.capture.error for station in self._stations)), None):
            raise error

    def stop(self) -> None:
        """Lets `run` finish with what it has heard. Any thread or signal handler may call it."""
        for station in self._stations:
            station.capture.stop()

    def _listen(self) -> None:
        """A source that fails ends its own site alone."""
        running = self._stations[:]
        for station in running:
            station.capture.start()
        while running:
            is_busy = False
            for station in running[:]:
                try:
                    is_busy |= station.step()
                except InputError as error:
                    station.capture.fail(error)
                if station.capture.is_over:
                    running.remove(station)
                    station.end()
            self._watch.folder.keep_up()
            time.sleep(0 if is_busy or not running else _IDLE_S)

    def _announce(self) -> None:
        engine, names = self._watch.engine, ", ".join(source.name for source in self._sources)
        log.info(
            f"Listening to {names}, with {engine.model.name} at a threshold of "
            f"{engine.smoothing.on:g}. Results go to {self.folder}."
        )
        log_notes([*engine.notes, *engine.namer.notes])


def _named(sources: Any) -> list[tuple[str, Input]]:
    if isinstance(sources, Mapping):
        sources = list(sources.items())
    given = (sources or [None]) if isinstance(sources, list | tuple) else [sources]
    return [one if isinstance(one, tuple) else ("", one) for one in given]


def _is_card(source: Input) -> bool:
    if isinstance(source, str):
        return not re.search(r"://|^\S+[@.]\S+/", source)
    return source is None or isinstance(source, int)


def _opened(source: Any, engine: Engine, sample_rate: int | None, replay: bool) -> Source:
    if _is_card(source):
        return sound_card(source, sample_rate, max(engine.settings.channels, default=1))
    if not isinstance(source, str):
        return wav_stream(source)
    from orca_plugin.live.sources.web_stream import web_stream

    return web_stream(source, replay)
