"""When recordings began."""

from collections.abc import Sized
from dataclasses import dataclass
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Self

from orca_integrations import clock, filename_times
from orca_integrations.errors import UsageError
from orca_plugin.audio import wav
from orca_plugin.audio.harp import Harp

GIVEN = "given"  # the source of a clock time that the user has stated


@dataclass(frozen=True)
class Starts:
    """What the user has said about clock times."""

    start_utc: datetime | None = None
    zone: tzinfo | None = None

    @classmethod
    def parse(cls, start_time: str | datetime | None, timezone: str | None) -> Self:
        zone = clock.parse_zone(timezone) if timezone else None
        return cls(clock.parse_time(str(start_time), zone) if start_time else None, zone)

    def check(self, paths: Sized) -> None:
        if self.start_utc and len(paths) > 1:
            raise UsageError(f"--start-time is for one recording, and {len(paths)} were given.")

    def of(self, path: Path) -> tuple[datetime | None, str]:
        """A recording's start and the source of that, or None and how to get one."""
        name, harp = path.name, _harp(path)
        if not harp.continuous if harp else filename_times.is_harp(name):
            return None, "it is a HARP x.wav that may have gaps; split it into plain WAV files"
        if self.start_utc:
            return self.start_utc, GIVEN
        if start := filename_times.start_from_name(path.stem if harp else name, self.zone):
            return start, "file name"
        if not filename_times.time_in_name(name):
            return None, "the file name holds no time; give --start-time, one recording at a time"
        if self.zone:
            return None, "the clocks change in that hour; give --timezone as an offset"
        return None, "the time in the file name has no zone; give --timezone"


def _harp(path: Path) -> Harp | None:
    try:
        layout = wav.read_layout(path) if path.is_file() else None
    except OSError:
        return None
    return layout.harp if layout else None
