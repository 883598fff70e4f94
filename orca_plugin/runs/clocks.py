"""Keeping recordings' clock times right from one run to the next."""

import re
from dataclasses import replace
from pathlib import Path

from orca_integrations import clock
from orca_plugin.audio.stamps import stamp_of
from orca_plugin.audio.start_times import GIVEN, Start, Starts
from orca_plugin.results.identity import same_bytes
from orca_plugin.results.records import Record

_SOUNDTRAP = re.compile(r"\d\.\d{12}\.")


def is_timed(record: Record, starts: Starts) -> bool:
    """Whether reading its start again would change nothing."""
    if starts.start_utc or record.clock_options != _options(record, starts):
        return False
    # A SoundTrap's log may be copied after its sound.
    if "log" in record.analysis.start.source or not _SOUNDTRAP.search(record.path.name):
        return True
    return not record.path.with_suffix(".log.xml").exists()


def timed(record: Record, starts: Starts, old: Record | None) -> Record:
    """The record with its start. What an earlier run was told about it still holds."""
    options = _options(old, starts)
    start = start_of(record.path, starts, old)
    return replace(record, analysis=record.analysis.starting_at(start), clock_options=options)


def start_of(path: Path, starts: Starts, old: Record | None) -> Start:
    options = _options(old, starts)
    if options != (starts.timezone, starts.name_pattern):
        starts = Starts(starts.start_time, *options)
    start = starts.of(path)
    before = old.analysis.start if old else Start()
    if starts.start_utc or not before.utc or not old:
        return start
    # A new name, format or header may lack the time that the old one had.
    changed = (
        old.path != path or bool(old.history.paths) or not same_bytes(old.stamp, stamp_of(path))
    )
    weaker = not start.utc or (start.source == "file name" != before.source)
    if before.source == GIVEN or (changed and weaker and not (start.zone and before.zone)):
        return replace(in_zone(before, starts.timezone), pauses=start.pauses or before.pauses)
    return start


def in_zone(start: Start, zone: str | None) -> Start:
    """A start that was read in the user's time zone, read in this one instead."""
    if not (start.utc and start.zone and zone) or zone == start.zone:
        return start
    written = start.utc.astimezone(clock.parse_zone(start.zone)).replace(tzinfo=None)
    return replace(Starts(timezone=zone).at(written, start.source), pauses=start.pauses)


def _options(old: Record | None, starts: Starts) -> tuple[str | None, str | None]:
    zone, pattern = (old.clock_options or (old.analysis.start.zone, None)) if old else (None, None)
    return starts.timezone or zone or None, starts.name_pattern or pattern
