"""Seconds in a file, seconds in a sequence of files, and clock time, each from the others."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import accumulate, pairwise

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError

TOLERANCE_S = 0.001
CLOCK_SLIP_S = 2.0  # names hold whole seconds, so one recorder's files can seem to overlap


class Timeline:
    """Recordings laid end to end in the order given, as Raven lays them: gaps take no time.

    An event with a `sequence_s` that ends after its recording goes on in the next one.
    """

    def __init__(self, recordings: Iterable[Recording]) -> None:
        self.recordings = {str(recording.path): recording for recording in recordings}
        self._order = list(self.recordings.values())
        self._starts = list(accumulate((r.duration_s for r in self._order), initial=0.0))
        self._start_of = dict(zip(self.recordings, self._starts, strict=False))
        self._next = dict(pairwise(self._order))
        timed = [(r.start_utc.timestamp(), r) for r in self._order if r.start_utc]
        self._timed = sorted(timed, key=lambda pair: pair[0])
        # For each of those, the one that lasts longest of all that have started by then.
        self._longest = list(accumulate(self._timed, _later_end))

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
        found = self._sounding(start, end)
        if found is None:
            return None
        began, recording = found
        start_s = round(max(0.0, start - began), 6)
        end_s, last = 0.0, recording
        while (after := self._next.get(last)) and after.start_utc:
            begins = after.start_utc.timestamp()
            if not began + last.duration_s - CLOCK_SLIP_S <= begins < end - TOLERANCE_S:
                break
            end_s, began, last = end_s + last.duration_s, begins, after
        end_s = round(end_s + min(end - began, last.duration_s), 6)
        sequence_s = None if last is recording else 0.0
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
        """The event as long as it was by the clock, which also runs between recordings."""
        *earlier, last = self.pieces(event)
        if not (earlier and event.start_utc and last.start_utc):
            return event
        seconds = (last.start_utc - event.start_utc).total_seconds() + last.duration_s
        return replace(event, end_s=event.start_s + seconds) if seconds > 0 else event

    def _sounding(self, start: float, end: float) -> tuple[float, Recording] | None:
        """The recording that was running at `start`, or else the first to begin before `end`."""
        count = bisect_right(self._timed, start + TOLERANCE_S / 2, key=lambda pair: pair[0])
        latest = self._timed[count - 1] if count > 0 else None
        earlier = self._longest[count - 2] if count > 1 else None
        running = [pair for pair in (latest, earlier) if pair and _clock_end(pair) > start]
        if len(running) == 2 and _clock_end(running[1]) - running[0][0] > CLOCK_SLIP_S:
            raise InputError(
                f"{running[1][1].path} and {running[0][1].path} overlap by the clock, so an event "
                "then could be in either. Give the recordings of one recorder at a time."
            )
        upcoming = [pair for pair in self._timed[count : count + 1] if pair[0] < end]
        return next(iter(running + upcoming), None)


def _clock_end(timed: tuple[float, Recording]) -> float:
    return timed[0] + timed[1].duration_s


def _later_end(a: tuple[float, Recording], b: tuple[float, Recording]) -> tuple[float, Recording]:
    return max(a, b, key=_clock_end)
