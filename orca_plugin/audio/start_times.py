"""When recordings began."""

from collections.abc import Sized
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from functools import cached_property
from pathlib import Path

from orca_integrations import clock, filename_times
from orca_integrations.annotations import Pauses
from orca_integrations.errors import InputError, UsageError
from orca_integrations.filename_times import Named
from orca_integrations.recordings.timeline import CLOCK_SLIP_S
from orca_plugin.audio import audiomoth
from orca_plugin.audio.harp import read_harp
from orca_plugin.audio.reading import AudioFile, read_header
from orca_plugin.audio.recorder_times import Stated, stated_start
from orca_plugin.audio.wav import Chunks

GIVEN = "given"  # the source of a clock time that the user has stated
_NAME = "file name"
_NO_HARP_HEADER = (
    "its HARP header is damaged or lost; use the original x.wav or, if the recorder never paused, "
    "a FLAC copy without .x in its name"
)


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
        _ = self.zone, self.start_utc  # a mistake is reported before any work is done
        filename_times.read_name("", self.name_pattern)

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
        """The start that was given, or else that the recorder states, or else that is in the name.

        A name comes before a recorder that names no zone, since an editor may have written that.
        """
        chunks = _chunks(path)
        harp = read_harp(chunks)
        if not harp.start if harp else filename_times.is_harp(path.name):
            return Start(remedy=_NO_HARP_HEADER)
        pauses = harp.pauses if harp else _silences(path, chunks)
        if self.start_utc:
            return Start(self.start_utc, GIVEN, pauses=pauses)
        stated = (
            Stated(harp.start, "HARP header") if harp and harp.start else stated_start(path, chunks)
        )
        named = filename_times.read_name(path.as_posix(), self.name_pattern)
        if stated and (stated.moment.tzinfo or not named):
            start = self.at(*stated)
        elif named:
            start = self.at(named.moment, _NAME)
            start = replace(start, notes=self._on_zone(named))
        else:
            start = Start(remedy="the file name holds no time; give --name-pattern or --start-time")
        if stated and named and (note := self._disagreement(stated, named.moment, start.source)):
            start = replace(start, notes=(*start.notes, note))
        return replace(start, pauses=pauses)

    def at(self, moment: datetime, source: str) -> Start:
        """The start at a time that `source` gives, in the user's zone if it names none."""
        zone = "" if moment.tzinfo else self.timezone or ""
        if utc := clock.to_utc(moment, self.zone):
            return Start(utc, source, zone=zone)
        if self.zone:
            remedy = "the clocks change in that hour; give --timezone as an offset"
            return Start(remedy=remedy, zone=zone)
        return Start(remedy=f"the time in the {source} has no zone; give --timezone")

    def _on_zone(self, named: Named) -> tuple[str, ...]:
        """A note, if what may be a zone in the name is not the one that the user gave."""
        if not (self.zone and named.zone_text):
            return ()
        if named.zone.utcoffset(None) == named.moment.replace(tzinfo=self.zone).utcoffset():
            return ()
        if named.moment.tzinfo:
            return (f"the zone {named.zone_text} in its name is used, and not --timezone",)
        return (f"--timezone is used; {named.zone_text} in its name is not taken for a zone",)

    def _disagreement(self, stated: Stated, named: datetime, used: str) -> str:
        """A time whose zone nobody has given is taken to be in the zone of the other."""
        zone = self.zone or stated.moment.tzinfo or named.tzinfo
        recorder, name = (t.replace(tzinfo=t.tzinfo or zone) for t in (stated.moment, named))
        if not used or abs(seconds := round((name - recorder).total_seconds())) <= CLOCK_SLIP_S:
            return ""
        return (
            f"the time in its name is {timedelta(seconds=abs(seconds))} "
            f"{'later' if seconds > 0 else 'earlier'} than in the {stated.source}; "
            f"the {used} is used"
        )


def _chunks(path: Path) -> Chunks:
    with suppress(OSError, ValueError):
        if header := read_header(path):
            return header.chunks
    return {}


def _silences(path: Path, chunks: Chunks) -> Pauses:
    if audiomoth.may_be_triggered(path.name, chunks):
        with suppress(InputError, OSError), AudioFile(path) as audio:
            return audio.pauses
    return ()
