"""Clock times that a table gives coarsely or not at all, from the starts of its recordings."""

import math
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, timedelta, tzinfo
from functools import cache
from pathlib import Path

from orca_integrations import filename_times
from orca_integrations.annotations import Event, Recording, by_file, with_clock
from orca_integrations.notes import Caution
from orca_integrations.paths import path_parts
from orca_integrations.recordings.matching import is_named_after_recording
from orca_integrations.source import Source

_ZONE_STEP_S = 900  # all zones differ from UTC by quarters of an hour
_BY_RECORDING = "Clock times count from the time in the recording's name."
_BY_TABLE = Caution("Clock times count from the time in the table's name, as it is a recording's.")


def add_from_names(source: Source, zone: tzinfo | None, pattern: str | None) -> list[str]:
    """Dates events by the time in their recording's name, and returns notes on that.

    A table's own name may hold the time of its export. It counts only if a program made it from
    the recording's name.
    """
    table = Path(source.name)
    own = table.name if zone and is_named_after_recording(table) else ""
    start_of = cache(lambda file: filename_times.start_from_name(file or own, zone, pattern))
    notes: dict[str, None] = {}
    for index, event in enumerate(source.events):
        if not event.start_utc and not event.unplaced and (start := start_of(event.file)):
            source.events[index] = with_clock(event, start)
            notes[_BY_RECORDING if event.file else _BY_TABLE] = None
    return list(notes)


def sharpen(source: Source, recordings: Mapping[str, Recording]) -> None:
    """Makes clock times exact that the table cuts short, or gives for whole recordings."""
    if not (step := source.clock_step_s):
        return
    in_name = cache(lambda file: filename_times.start_from_name(path_parts(file)[-1], UTC))

    def slip_s(event: Event, seconds: float) -> float | None:
        """How much later a place in the recording is than the stated time, if within a step."""
        recording, named = recordings.get(event.file), in_name(event.file)
        exact = (recording and recording.utc_at(seconds)) or (
            named and named + timedelta(0, seconds)
        )
        if not exact or not event.start_utc:
            return None
        slip = math.remainder((exact - event.start_utc).total_seconds(), _ZONE_STEP_S)
        return slip if abs(slip) < step else None

    def gives_start(events: list[Event]) -> bool:
        starts = [event.start_s for event in events]
        at_start = slip_s(events[0], 0) is not None and slip_s(events[0], starts[0]) is None
        return at_start or bool(events[0].file and max(starts) - min(starts) > step)

    files = by_file(e for e in source.events if e.start_utc and not e.clock_only).values()
    one_each = all(len({event.start_utc for event in events}) == 1 for events in files)
    if one_each and any(map(gives_start, files)):
        source.events = [e if e.clock_only else with_clock(e, e.start_utc) for e in source.events]
        source.notes.append("The table's clock times are the starts of its recordings.")
        return
    coarse = False
    for index, event in enumerate(source.events):
        if event.start_utc and not event.clock_only:
            if (slip := slip_s(event, event.start_s)) is None:
                coarse = coarse or bool(event.start_s % step)
            else:
                source.events[index] = replace(
                    event, start_utc=event.start_utc + timedelta(0, slip)
                )
    if coarse:
        unit = "second" if step == 1 else "minute"
        source.notes.append(
            Caution(
                f"The clock times are taken for the events' own, and are right only to the {unit}."
            )
        )
