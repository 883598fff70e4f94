"""What a live run leaves on disk: a table of its detections, its messages and clips."""

import io
import logging
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import numpy as np
import soundfile

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.files import write_whole
from orca_integrations.formats import detections
from orca_plugin.live.messages import on_message
from orca_plugin.live.streaming import StreamingDetector

CLIP_MARGIN_S = 1.0
_TABLE = "detections.csv"
_COLUMNS = (*detections.COLUMNS, "duration_s", "clip", detections.DOUBT)
_MESSAGES = "messages.log"

log = logging.getLogger(__name__)


class Logbook:
    """A folder of its own within `out`. A failure to write is a warning: listening goes on."""

    def __init__(self, out: Path, clips: bool) -> None:
        out.mkdir(parents=True, exist_ok=True)
        name = f"live_{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
        for number in count(1):
            self.folder = out / (name if number == 1 else f"{name}_{number}")
            try:
                self.folder.mkdir()
                break
            except FileExistsError:
                continue
        self._clips = clips
        self._unwritten: dict[str, bytes] = {}
        self._append(_TABLE, ",".join(_COLUMNS) + "\n")

    def keeping_messages(self) -> AbstractContextManager[None]:
        return on_message(lambda time, message: self._append(_MESSAGES, f"{time} {message}\n"))

    def add(self, event: Event, detector: StreamingDetector) -> None:
        clip = self._save_clip(event, detector) if self._clips else ""
        table = detections.write([replace(event, clock_only=True, extra={"clip": clip})])
        self._append(_TABLE, table.partition("\n")[2])

    def flush(self) -> None:
        for name in list(self._unwritten):
            self._append(name, "")

    def _append(self, name: str, text: str) -> None:
        """What cannot be written now, as when Excel has the file open, is written later."""
        data = self._unwritten.pop(name, b"") + text.encode(errors="replace")
        try:
            with (self.folder / name).open("ab", buffering=0) as file:
                while data:
                    data = data[file.write(data) :]
        except OSError as error:
            self._unwritten[name] = data
            if name != _MESSAGES:
                log.warning("Cannot write %s (%s). Will try again.", name, error.strerror)

    def _save_clip(self, event: Event, detector: StreamingDetector) -> str:
        """The event's channel, named after its own first sample so that its times can be read."""
        assert event.start_utc and event.channel
        audio, start_s = detector.audio, event.start_s - detector.origin_s
        first = max(0, round((start_s - CLIP_MARGIN_S) * audio.sample_rate))
        stop = round((start_s + event.duration_s + CLIP_MARGIN_S) * audio.sample_rate)
        began = event.start_utc - timedelta(seconds=start_s - first / audio.sample_rate)
        stamp = clock.iso(began).replace("-", "").replace(":", "")
        name, sound = f"clips/ch{event.channel}_{stamp}.wav", io.BytesIO()
        samples = np.nan_to_num(audio.read(first, stop)[:, event.channel - 1])
        soundfile.write(sound, samples, audio.sample_rate, "PCM_24", format="WAV")
        try:
            write_whole(self.folder / name, sound.getvalue())
        except OSError as error:
            log.warning("Cannot write %s (%s).", error.filename, error.strerror)
            return ""
        return name
