"""The annotation model that every format is read into and written from."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Recording:
    """An audio file. `start_utc` is None unless its clock time is known."""

    path: Path
    sample_rate: int
    frames: int
    channels: int
    start_utc: datetime | None = None

    @property
    def duration_s(self) -> float:
        return self.frames / self.sample_rate


@dataclass(frozen=True, slots=True)
class Event:
    """A box around one sound. Times are seconds within `file`; channels count from 1."""

    start_s: float
    end_s: float
    label: str = ""
    file: str = ""
    channel: int | None = None
    low_hz: float | None = None
    high_hz: float | None = None
    score: float | None = None
    call_type: str = ""
    call_type_score: float | None = None
    start_utc: datetime | None = None
    extra: Mapping[str, str] | None = None
