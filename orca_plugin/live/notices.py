"""What a hook is told of an alarm or of trouble."""

import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, NamedTuple

from PIL import Image, ImageDraw

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_plugin.audio import previews
from orca_plugin.audio.reading import AudioArray
from orca_plugin.audio.spectrogram import TOP_HZ
from orca_plugin.survey.periods import moment

FORMAT_VERSION = 1
EXCERPT_S = 20

_MOST_CALLS = 50
_COLUMNS, _INK, _BOX = 900, "#c9d8e4", "#ffb454"


@dataclass(frozen=True)
class Notice:
    """`facts` has the `message` too, and can be written as JSON."""

    message: str
    facts: dict[str, Any] = field(repr=False)

    def __str__(self) -> str:
        return self.message


def notice(message: str, **facts: object) -> Notice:
    opening = {"format_version": FORMAT_VERSION, "utc": clock.iso(datetime.now(UTC))}
    return Notice(message, opening | {"message": message} | facts)


def facts_of(calls: Sequence[Event]) -> dict[str, object]:
    return {
        "start_utc": clock.iso(moment(calls[0].start_s)),
        "calls": len(calls),
        "scores": [call.score for call in calls[-_MOST_CALLS:]],
        "call_types": dict(Counter(call.call_type for call in calls if call.call_type)),
        "doubts": dict(Counter(call.doubt for call in calls if call.doubt)),
    }


class Excerpt(NamedTuple):
    """One channel's last seconds up to a call. `start` is in seconds since 1970."""

    audio: AudioArray
    start: float

    @property
    def _view(self) -> previews.View:
        rate = self.audio.sample_rate
        return previews.View(0, self.audio.frames / rate, min(TOP_HZ, rate / 2))

    def clip(self) -> bytes:
        return previews.sound(self.audio, self._view, 1, "WAV")

    def picture(self, calls: Sequence[Event]) -> bytes:
        """A spectrogram as JPEG, with its scales and a box around each call."""
        view, buffer = self._view, io.BytesIO()
        image = Image.open(io.BytesIO(previews.picture(self.audio, view, 1, _COLUMNS)))
        pen = ImageDraw.Draw(image := image.resize((_COLUMNS, _COLUMNS // 2)))  # type: ignore[assignment]

        def point(seconds: float, hz: float) -> tuple[float, float]:
            return seconds / view.end_s * image.width, max(0, 1 - hz / view.top_hz) * image.height

        for call in (call for call in calls if call.end_s > self.start):
            top_left = point(call.start_s - self.start, call.high_hz or view.top_hz)
            pen.rectangle([top_left, point(call.end_s - self.start, call.low_hz or 0)], None, _BOX)
        for hz in range(2000, int(view.top_hz), 2000):
            pen.text(point(0, hz), f"- {hz // 1000} kHz", _INK, anchor="lm", font_size=16)
        for seconds in range(5, int(view.end_s), 5):
            pen.text(point(seconds, 0), f"{seconds} s", _INK, anchor="md", font_size=16)
        began = f"From {moment(self.start):%Y-%m-%d %H:%M:%S} UTC"
        pen.text((image.width - 6, 4), began, _INK, anchor="ra", font_size=16)
        image.save(buffer, "JPEG", quality=85)
        return buffer.getvalue()
