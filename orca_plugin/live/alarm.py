"""Counting live calls, and raising an alarm when enough come close together."""

from orca_integrations.annotations import Event, merge_channels
from orca_plugin.live.streaming import LONGEST_BLOCK_S, LONGEST_EVENT_S


class Alarm:
    """Goes off when `calls` calls begin within `seconds`, and not again for as long."""

    def __init__(self, calls: int, seconds: float) -> None:
        self._calls, self._seconds = calls, seconds
        self._events: list[Event] = []
        self._starts: list[float] = []
        self._raised_at = -float("inf")
        self.total = 0  # calls so far

    def add(self, event: Event) -> bool:
        """Whether this event, which has a clock time, sets it off."""
        assert event.start_utc
        # Channels report one by one, so an event may be a call that is already counted.
        recent_s = event.start_s - LONGEST_EVENT_S - LONGEST_BLOCK_S
        self._events = [other for other in self._events if other.end_s > recent_s]
        before = len(merge_channels(self._events))
        self._events.append(event)
        more = len(merge_channels(self._events)) - before
        self.total += more
        if more < 1:
            return False
        # By the clock, which also runs while the audio has stopped.
        now = event.start_utc.timestamp()
        self._starts = [start for start in self._starts if start >= now - self._seconds] + [now]
        if len(self._starts) < self._calls or now - self._raised_at < self._seconds:
            return False
        self._raised_at = now
        return True
