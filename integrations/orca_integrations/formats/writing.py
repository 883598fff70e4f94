"""What the writers of all formats share.

Writers work column by column, and remember how they have written a value. A year's events share
few different scores, bands and names, so most cells cost one look-up.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Any

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import UsageError
from orca_integrations.memo import Memo
from orca_integrations.notes import Caution, counted
from orca_integrations.recordings.timeline import Timeline

STANDARD_STREAM = Path("-")


@dataclass(frozen=True)
class Target:
    """Where a table goes. With `end_to_end`, its times run along all of the recordings."""

    path: Path
    timeline: Timeline
    end_to_end: bool = False
    bands: bool = True


@dataclass
class Written:
    """The text of each file, in pieces that are made as they are read. The table comes first."""

    files: dict[Path, Iterable[str]]
    notes: list[str] = field(default_factory=list)


def column[T](events: Iterable[Event], convert: Callable[[Any], T], *names: str) -> Iterator[T]:
    """What `convert` makes of an attribute of each event, or of a tuple of several."""
    return remembering(convert, map(attrgetter(*names), events))


def remembering[T](convert: Callable[[Any], T], values: Iterable[Any]) -> Iterator[T]:
    return map(Memo(convert).__getitem__, values)


def file_column[T](events: Iterable[Event], convert: Callable[[str], T]) -> Iterator[T]:
    """There are too many files to remember them all, but a file's events come together."""
    return map(lru_cache(maxsize=1024)(convert), map(attrgetter("file"), events))


def band_columns[T](
    events: Sequence[Event], recordings: Mapping[str, Recording], cell: Callable[[float], T]
) -> tuple[Iterator[T], Iterator[T]]:
    """Bands for a format that needs them: all, or no more than, what each recording holds."""
    named = filter(None, map(recordings.get, {event.file for event in events}))
    lowest = min((recording.sample_rate for recording in named), default=math.inf)
    lows: Iterable[float | None] = map(attrgetter("low_hz"), events)
    highs: Iterable[float | None] = map(attrgetter("high_hz"), events)
    if not all(
        e.high_hz is not None and (e.low_hz or 0) <= e.high_hz <= lowest / 2 for e in events
    ):
        bands = [_band(event, recordings.get(event.file)) for event in events]
        lows, highs = map(itemgetter(0), bands), map(itemgetter(1), bands)

    def rounded(hz: float | None) -> T:
        return cell(round(float(hz or 0), 3))

    return remembering(rounded, lows), remembering(rounded, highs)


def _band(event: Event, recording: Recording | None) -> tuple[float, float]:
    high = event.high_hz
    if recording:
        high = min(math.inf if high is None else high, recording.sample_rate / 2)
    if high is None:
        raise UsageError(
            "Some events have no frequency band, and this format needs one. Give --audio for "
            "the recording's whole band, or --band LOW HIGH in Hz."
        )
    return min(event.low_hz or 0, high), high


def band_losses(events: Sequence[Event], timeline: Timeline) -> Iterator[str]:
    recordings = timeline.recordings
    if unbounded := recordings and sum(event.high_hz is None for event in events):
        yield Caution(f"Gave the recording's whole band to {counted(unbounded)} without one.")
    too_high = recordings and sum(
        event.file in recordings and (event.high_hz or 0) > recordings[event.file].sample_rate / 2
        for event in events
    )
    if too_high:
        yield Caution(f"Lowered the band of {counted(too_high)} to half the sample rate.")


def sequence_time(events: Sequence[Event], timeline: Timeline) -> Callable[[Event], float]:
    """How to find an event's start along all the recordings."""
    if timeline.recordings:
        return timeline.sequence_s
    if all(event.sequence_s is not None for event in events):
        return attrgetter("sequence_s")
    raise UsageError(
        "One table over several recordings needs their lengths. Give --audio, or --split for "
        "a table for each recording."
    )
