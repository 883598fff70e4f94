"""When recordings began."""

from collections.abc import Sized
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path

from orca_integrations import clock, filename_times
from orca_integrations.annotations import Pauses
from orca_integrations.errors import UsageError
from orca_plugin.audio import wav
from orca_plugin.audio.harp import Harp

GIVEN = "given"  # the source of a clock time that the user has stated


@dataclass(frozen=True, slots=True)
class Start:
    """When a recording began, and the `source` of that. Otherwise `remedy` says how to find out.

    `zone` is the user's time zone, if the start depends on it.
    """

    utc: datetime | None = None
    source: str = ""
    remedy: str = ""
    zone: str = ""
    pauses: Pauses = ()
    notes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Starts:
    """What the user has said about clock times, as the options spell it."""

    start_time: str | datetime | None = None
    timezone: str | None = None
    name_pattern: str | None = None

    def __post_init__(self) -> None:
        _ = self.zone, self.start_utc  # a mistake in either is reported before any work is done

    @cached_property
    def zone(self) -> tzinfo | None:
        return clock.parse_zone(self.timezone) if self.timezone else None

    @cached_property
    def start_utc(self) -> datetime | None:
        return clock.parse_time(str(self.start_time), self.zone) if self.start_time else None

    def check(self, paths: Sized) -> None:
        if self.start_utc and len(paths) > 1:
            raise UsageError(f"--start-time is for one recording, and {len(paths)} were given.")

    def of(self, path: Path) -> Start:
        name, harp = path.name, _harp(path)
        if not harp.continuous if harp else filename_times.is_harp(name):
            return Start(remedy="it is a HARP x.wav that may have gaps; split it into WAV files")
        if self.start_utc:
            return Start(self.start_utc, GIVEN)
        if not (written := filename_times.time_in_name(name)):
            return Start(
                remedy="its name holds no time; give --start-time, one recording at a time"
            )
        zone = "" if written.tzinfo else self.timezone or ""
        if start := filename_times.start_from_name(path.stem if harp else name, self.zone):
            return Start(start, "file name", zone=zone)
        if self.zone:
            remedy = "the clocks change in that hour; give --timezone as an offset"
            return Start(remedy=remedy, zone=zone)
        return Start(remedy="the time in the file name has no zone; give --timezone")


def _harp(path: Path) -> Harp | None:
    try:
        layout = wav.read_layout(path) if path.is_file() else None
    except OSError:
        return None
    return layout.harp if layout else None
