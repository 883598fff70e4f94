"""Seconds in a file, seconds in a sequence of files, and clock time, each from the others."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from itertools import accumulate, pairwise
from operator import attrgetter
from typing import NamedTuple

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError

TOLERANCE_S = 0.001
CLOCK_SLIP_S = 2.0  # names hold whole seconds, so one recorder's files can seem to overlap


class _Stretch(NamedTuple):
    """Sound that was recorded without a pause, in seconds since 1970, and its place in the file."""

    start: float
    end: float
    recording: Recording
    offset_s: float
    stop_s: float


class Timeline:
    """Recordings laid end to end in the order given, as Raven lays them: gaps take no time.

    An event with a `sequence_s` that ends after its recording goes on in the next one.
    """

    def __init__(self, recordings: Iterable[Recording]) -> None:
        self.recordings = {str(recording.path): recording for recording in recordings}
        self._order = list(self.recordings.values())

    @cached_property
    def _starts(self) -> list[float]:
        return list(accumulate((r.duration_s for r in self._order), initial=0.0))

    @cached_property
    def _start_of(self) -> dict[str, float]:
        return dict(zip(self.recordings, self._starts, strict=False))

    @cached_property
    def _next(self) -> dict[Recording, Recording]:
        return dict(pairwise(self._order))

    @cached_property
    def _stretches(self) -> list[_Stretch]:
        return [stretch for recording in self._order for stretch in _stretches(recording)]

    @cached_property
    def _following(self) -> dict[int, _Stretch]:
        return dict(zip(map(id, self._stretches), self._stretches[1:], strict=False))

    @cached_property
    def _timed(self) -> list[_Stretch]:
        return sorted(self._stretches, key=attrgetter("start"))

    @cached_property
    def _longest(self) -> list[_Stretch]:
        """For each timed stretch, the one that lasts longest of all that have started by then."""
        return list(accumulate(self._timed, _later_end))

    def sequence_s(self, event: Event) -> float:
        return self._start_of[event.file] + event.start_s

    def within(self, recording: Recording, event: Event, start_s: float) -> Event:
        """The event at a time in a recording. It keeps a clock time that it already has."""
        file = str(recording.path)
        event = replace(
            event,
            file=file,
            start_s=start_s,
            end_s=event.end_s + (start_s - event.start_s),
            sequence_s=None if event.sequence_s is None else self._start_of[file] + start_s,
            clock_only=False,
        )
        return event if event.start_utc else replace(event, start_utc=recording.utc_at(start_s))

    def at_sequence(self, seconds: float) -> tuple[Recording, float] | None:
        """The recording at a time in the sequence, and the time within it."""
        index = bisect_right(self._starts, seconds + 1e-6) - 1
        if not 0 <= index < len(self._order):
            return None
        return self._order[index], max(0.0, seconds - self._starts[index])

    def spans(self, recording: Recording, seconds: float) -> bool:
        """Whether a time in the sequence lies in this recording."""
        offset = seconds - self._start_of[str(recording.path)]
        return -TOLERANCE_S <= offset <= recording.duration_s + TOLERANCE_S

    def by_clock(self, event: Event, start_utc: datetime) -> Event | None:
        """As much of an event as was recorded, or None if none of it was."""
        start = start_utc.timestamp()
        end = start + event.duration_s
        if (first := self._sounding(start, end)) is None:
            return None
        recording, last = first.recording, first
        start_s = round(first.offset_s + max(0.0, start - first.start), 6)
        end_s = 0.0
        while (after := self._following.get(id(last))) and (
            last.end - CLOCK_SLIP_S <= after.start < end - TOLERANCE_S
        ):
            if after.recording is not last.recording:
                if after.recording is not self._next[last.recording]:
                    break
                end_s += last.recording.duration_s
            last = after
        end_s = round(end_s + min(last.offset_s + end - last.start, last.stop_s), 6)
        sequence_s = None if last.recording is recording else 0.0
        part = replace(event, start_s=start_s, end_s=end_s, sequence_s=sequence_s, start_utc=None)
        return self.within(recording, part, start_s)

    def pieces(self, event: Event) -> Iterator[Event]:
        """An event's part in each recording that it runs through."""
        recording = self.recordings.get(event.file)
        while (
            event.sequence_s is not None
            and recording in self._next
            and event.end_s > recording.duration_s + TOLERANCE_S
        ):
            yield replace(event, end_s=recording.duration_s)
            rest = replace(
                event, start_s=0.0, end_s=event.end_s - recording.duration_s, start_utc=None
            )
            recording = self._next[recording]
            event = self.within(recording, rest, 0.0)
        yield event

    def with_gaps(self, event: Event) -> Event:
        """The event as long as it was by the clock, which runs between recordings and in pauses."""
        *earlier, last = self.pieces(event)
        recording = self.recordings.get(last.file)
        paused = (
            recording.on_the_clock(last.start_s, last.end_s)
            if recording and recording.pauses
            else []
        )
        if not ((earlier or paused[1:]) and event.start_utc and last.start_utc):
            return event
        last_s = paused[-1][1] - paused[0][0] if paused else last.duration_s
        seconds = (last.start_utc - event.start_utc).total_seconds() + last_s
        return replace(event, end_s=event.start_s + seconds) if seconds > 0 else event

    def _sounding(self, start: float, end: float) -> _Stretch | None:
        """The stretch that was running at `start`, or else the first to begin before `end`."""
        count = bisect_right(self._timed, start + TOLERANCE_S / 2, key=attrgetter("start"))
        latest = self._timed[count - 1] if count > 0 else None
        earlier = self._longest[count - 2] if count > 1 else None
        running = [stretch for stretch in (latest, earlier) if stretch and stretch.end > start]
        if len(running) == 2 and running[1].end - running[0].start > CLOCK_SLIP_S:
            raise InputError(
                f"{running[1].recording.path} and {running[0].recording.path} overlap by the "
                "clock, so an event then could be in either. Give the recordings of one recorder "
                "at a time."
            )
        upcoming = [stretch for stretch in self._timed[count : count + 1] if stretch.start < end]
        return next(iter(running + upcoming), None)


def _later_end(a: _Stretch, b: _Stretch) -> _Stretch:
    return b if b.end > a.end else a


def _stretches(recording: Recording) -> Iterator[_Stretch]:
    if recording.start_utc:
        origin, length_s = recording.start_utc.timestamp(), recording.duration_s
        for first, after, skipped in recording.unbroken(0.0, length_s):
            stop = min(after, length_s)
            yield _Stretch(
                origin + skipped + first, origin + skipped + stop, recording, first, stop
            )
