"""What the writers of all formats share.

Writers work column by column, and remember how they have written a value. A year's events share
few different scores, bands and names, so most cells cost one look-up.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any, TypeVar

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import UsageError
from orca_integrations.notes import Caution, counted
from orca_integrations.recordings.timeline import Timeline

T = TypeVar("T")

STANDARD_STREAM = Path("-")
remembered = lru_cache(maxsize=8192, typed=True)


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


def column(events: Sequence[Event], convert: Callable[..., T], *names: str) -> Iterator[T]:
    """What `convert` makes of those attributes of each event."""
    return map(convert, *(map(attrgetter(name), events) for name in names))


def bands_of(
    events: Sequence[Event], recordings: Mapping[str, Recording]
) -> Iterator[tuple[float, float]]:
    """Bands for a format that needs them: all, or no more than, what each recording holds."""
    rates: Any = column(events, recordings.get, "file")
    lows, highs = (map(attrgetter(name), events) for name in ("low_hz", "high_hz"))
    return map(_band, lows, highs, (recording and recording.sample_rate for recording in rates))


@remembered
def _band(low: float | None, high: float | None, rate: int | None) -> tuple[float, float]:
    if rate:
        high = rate / 2 if high is None else min(high, rate / 2)
    if high is None:
        raise UsageError(
            "Some events have no frequency band, and this format needs one. Give --audio for "
            "the recording's whole band, or --band LOW HIGH in Hz."
        )
    return round(float(min(low or 0, high)), 3), round(float(high), 3)


def band_losses(events: Sequence[Event], timeline: Timeline) -> Iterator[str]:
    recordings = timeline.recordings
    if unbounded := recordings and sum(event.high_hz is None for event in events):
        yield f"Gave the recording's whole band to {counted(unbounded)} without one."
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
