"""Clock times that a table gives coarsely or not at all, from the starts of its recordings."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cache
from pathlib import Path

from orca_integrations import filename_times
from orca_integrations.annotations import Event, by_file, with_clock
from orca_integrations.notes import Caution
from orca_integrations.paths import path_parts
from orca_integrations.recordings.matching import is_named_after_recording
from orca_integrations.source import Source

_ZONE_STEP_S = 900  # all zones differ from UTC by quarters of an hour


def add_from_names(source: Source, zone: tzinfo | None) -> list[str]:
    """Dates events by the time in their recording's name, and returns notes on that.

    A table's own name may hold the time of its export. It counts only if a program made it from
    the recording's name.
    """
    table = Path(source.name)
    own = table.name if zone and is_named_after_recording(table) else ""
    start_of = cache(lambda file: filename_times.start_from_name(path_parts(file or own)[-1], zone))
    notes: dict[str, None] = {}
    for index, event in enumerate(source.events):
        if not event.start_utc and not event.unplaced and (start := start_of(event.file)):
            source.events[index] = with_clock(event, start)
            notes[_BY_RECORDING if event.file else _BY_TABLE] = None
    return list(notes)


_BY_RECORDING = "Clock times count from the time in the recording's name."
_BY_TABLE = Caution("Clock times count from the time in the table's name, as it is a recording's.")


def sharpen(source: Source, recorded: Callable[[Event], datetime | None]) -> None:
    """Makes clock times exact that the table cuts short, or gives for whole recordings.

    `recorded` gives an event's time by its recording's own clock, where that is known.
    """
    if not (step := source.clock_step_s):
        return
    in_name = cache(lambda file: filename_times.start_from_name(path_parts(file)[-1], UTC))
    files = by_file(event for event in source.events if event.start_utc and not event.clock_only)
    gives_starts = _gives_starts(list(files.values()), step)
    coarse = False
    for index, event in enumerate(source.events):
        if event.clock_only or not event.start_utc:
            continue
        exact = (
            recorded(event)
            or with_clock(replace(event, start_utc=None), in_name(event.file)).start_utc
        )
        slip = _slip_s(exact, event.start_utc) if exact else None
        if gives_starts:
            source.events[index] = with_clock(event, event.start_utc)
        elif slip is not None and abs(slip) < step:
            utc = event.start_utc + timedelta(seconds=slip)
            source.events[index] = replace(event, start_utc=utc)
        else:
            coarse = coarse or bool(event.start_s % step)
    if gives_starts:
        source.notes.append("The table's clock times are the starts of its recordings.")
    if coarse:
        unit = "second" if step == 1 else "minute"
        source.notes.append(Caution(f"The table's clock times are right only to the {unit}."))


def _gives_starts(files: list[list[Event]], step: float) -> bool:
    """Whether the events of each recording share a clock time, though they lie far apart."""
    shared = all(len({event.start_utc for event in events}) == 1 for events in files)
    starts = ([event.start_s for event in events] for events in files if events[0].file)
    return shared and any(max(times) - min(times) > step for times in starts)


def _slip_s(exact: datetime, stated: datetime) -> float:
    """How much later one time is than another, whatever their zones."""
    return ((exact - stated).total_seconds() + _ZONE_STEP_S / 2) % _ZONE_STEP_S - _ZONE_STEP_S / 2
