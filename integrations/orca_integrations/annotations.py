"""The annotation model that every format is read into and written from."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from operator import itemgetter
from pathlib import Path

from orca_integrations.intervals import Interval

ACCEPTED, REJECTED, UNSURE, WITHDRAWN = "accepted", "rejected", "unsure", "withdrawn"
PRESENT = "present"  # killer whales called in a stretch, but no one call there is vouched for

# For each pause of a recorder: its place in the file, and all the time skipped by then, in seconds.
Pauses = tuple[tuple[float, float], ...]
# Call types, each with its chance, the likeliest first.
Likeliest = tuple[tuple[str, float], ...]


@dataclass(frozen=True, slots=True)
class Recording:
    """An audio file. `start_utc` is None unless its clock time is known.

    A file with `pauses` joins stretches that were recorded at different times.
    """

    path: Path
    sample_rate: int
    frames: int
    channels: int
    start_utc: datetime | None = None
    pauses: Pauses = ()

    @property
    def duration_s(self) -> float:
        return self.frames / self.sample_rate

    def utc_at(self, seconds: float) -> datetime | None:
        """The clock time of a place in the file."""
        if self.start_utc is None:
            return None
        passed = bisect_right(self.pauses, seconds, key=itemgetter(0)) if self.pauses else 0
        return self.start_utc + timedelta(
            0, seconds + (self.pauses[passed - 1][1] if passed else 0)
        )

    def on_the_clock(self, start_s: float, end_s: float) -> list[Interval]:
        """When a stretch of the file was recorded, in seconds since 1970. Empty if unknown."""
        if self.start_utc is None:
            return []
        origin = self.start_utc.timestamp()
        return [
            (origin + skipped + max(start_s, first), origin + skipped + min(end_s, stop))
            for first, stop, skipped in self.unbroken(start_s, end_s)
        ]

    def recorded_in(self, start: float, end: float) -> Interval | None:
        """The stretch of the file that was recorded between two times, in seconds since 1970."""
        if self.start_utc is None:
            return None
        origin = self.start_utc.timestamp()
        parts = [
            (
                max(first, start - origin - skipped),
                min(stop, self.duration_s, end - origin - skipped),
            )
            for first, stop, skipped in self.unbroken(0, self.duration_s)
        ]
        parts = [part for part in parts if part[0] < part[1]]
        return (round(parts[0][0], 3), round(parts[-1][1], 3)) if parts else None

    def unbroken(self, start_s: float, end_s: float) -> Iterator[tuple[float, float, float]]:
        """The stretches between pauses that meet a stretch of the file.

        Each is its start and end in the file, and all the time skipped before it.
        """
        passed = bisect_right(self.pauses, start_s, key=itemgetter(0))
        first, skipped = self.pauses[passed - 1] if passed else (0.0, 0.0)
        for index in range(passed, len(self.pauses) + 1):
            after = self.pauses[index] if index < len(self.pauses) else (math.inf, 0.0)
            if first >= end_s:
                return
            yield first, after[0], skipped
            first, skipped = after


@dataclass(frozen=True, slots=True)
class Event:
    """A box around one sound. Times are seconds within `file`; channels count from 1.

    `extra` holds the cells of columns that have no field here. `sequence_s` is the start in a
    sequence of files laid end to end, for an event that came from one. A `clock_only` event has
    a clock time but no known place in a recording: its times count from `start_utc`.
    `decision` is what its reviewers made of it: accepted, rejected, unsure or nothing yet. It is
    None for an event that was never up for review. `doubt` is empty, or a few words on why this
    may not be a killer whale. `likeliest_types` are the first three that naming weighed. No table
    has them.
    """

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
    sequence_s: float | None = None
    clock_only: bool = False
    decision: str | None = None
    doubt: str = ""
    likeliest_types: Likeliest = field(default=(), compare=False)

    @property
    def duration_s(self) -> float:
        return self.end_s - self.start_s

    @property
    def unplaced(self) -> bool:
        """Whether its times are those of a sequence, because its file or place there is unknown."""
        return not self.file and self.sequence_s is not None


def with_clock(event: Event, file_start: datetime | None) -> Event:
    """The event with its clock time, if the start of its recording is known."""
    if file_start is None:
        return event
    return replace(event, start_utc=file_start + timedelta(seconds=event.start_s))


def with_decision(event: Event, decision: str | None) -> Event:
    """A call that a person has accepted is doubted no longer."""
    return replace(event, decision=decision, doubt="" if decision == ACCEPTED else event.doubt)


def by_file(events: Iterable[Event]) -> dict[str, list[Event]]:
    groups = defaultdict(list)
    for event in events:
        groups[event.file].append(event)
    return dict(groups)


def merge_channels(events: Iterable[Event]) -> list[Event]:
    """Make one call of the events of a file and label that overlap across channels.

    A call is the box around its events, with the channel and score of the best of them and the
    most confident of their call types. It is doubted only if they all are. Calls come file by
    file, in order of time.
    """
    return [
        _one_call(group)
        for in_file in by_file(events).values()
        for group in _overlapping(sorted(in_file, key=lambda event: event.start_s))
    ]


def _overlapping(events: list[Event]) -> Iterator[list[Event]]:
    """Group events, sorted by start, that a chain of overlaps across channels joins."""
    leaders = list(range(len(events)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    sounding: dict[str, dict[int | None, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, event in enumerate(events):
        channels = sounding[event.label]
        for channel, earlier in channels.items():
            if channel != event.channel and earlier:
                met = [other for other in earlier if events[other].end_s > event.start_s]
                for other in met:
                    leaders[leader(other)] = index
                # They are one group now, so the last to end can stand for all.
                earlier[:] = sorted(met, key=lambda other: events[other].end_s)[-1:]
        channels[event.channel].append(index)

    groups = defaultdict(list)
    for index, event in enumerate(events):
        groups[leader(index)].append(event)
    yield from groups.values()


def _one_call(events: list[Event]) -> Event:
    if len(events) == 1:
        return events[0]
    first = events[0]
    typed = max(events, key=lambda e: (e.call_type not in ("", "other"), e.call_type_score or 0))
    best = max(events, key=lambda event: event.score or 0)
    return replace(
        best,
        start_s=first.start_s,
        start_utc=first.start_utc,
        sequence_s=first.sequence_s,
        end_s=max(event.end_s for event in events),
        low_hz=min((e.low_hz for e in events if e.low_hz is not None), default=None),
        high_hz=max((e.high_hz for e in events if e.high_hz is not None), default=None),
        call_type=typed.call_type,
        call_type_score=typed.call_type_score,
        likeliest_types=typed.likeliest_types,
        doubt=best.doubt if all(event.doubt for event in events) else "",
    )
