"""When recordings began."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Self

from orca_integrations import clock
from orca_plugin import wav


@dataclass(frozen=True)
class Starts:
    """What the user has said about clock times."""

    start_utc: datetime | None = None
    zone: tzinfo | None = None

    @classmethod
    def parse(cls, start_time: str | datetime | None, timezone: str | None) -> Self:
        zone = clock.parse_zone(timezone) if timezone else None
        return cls(clock.parse_time(str(start_time), zone) if start_time else None, zone)

    def of(self, path: Path) -> tuple[datetime | None, str]:
        """A recording's start and the source of that, or None and how to get one."""
        if path.name.lower().endswith(".wav") and _is_harp(path):
            return None, "a HARP x.wav may have gaps inside it; split it into plain WAV files"
        if self.start_utc:
            return self.start_utc, "--start-time"
        if start := clock.start_from_name(path.name, self.zone):
            return start, "file name"
        if not clock.time_in_name(path.name):
            return None, "the file name holds no time; give --start-time, one recording at a time"
        if self.zone:
            return None, "the clocks change in that hour; give --timezone as an offset"
        return None, "the time in the file name has no zone; give --timezone"


def _is_harp(path: Path) -> bool:
    try:
        layout = wav.read_layout(path)
    except OSError:
        return False
    return bool(layout and layout.harp)
