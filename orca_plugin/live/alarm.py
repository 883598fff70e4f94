"""Counting live calls, and raising an alarm when enough come close together."""

import os
import subprocess

from orca_integrations import clock
from orca_integrations.annotations import Event, merge_channels
from orca_integrations.notes import counted
from orca_plugin.live.streaming import LONGEST_BLOCK_S, LONGEST_EVENT_S


class Tally:
    """Counts calls. Channels report one by one, so an event may be of a call that is counted."""

    def __init__(self) -> None:
        self._events: list[Event] = []
        self.total = 0

    def add(self, event: Event) -> bool:
        """Whether the event is a new call."""
        recent_s = event.start_s - LONGEST_EVENT_S - LONGEST_BLOCK_S
        self._events = [other for other in self._events if other.end_s > recent_s]
        before = len(merge_channels(self._events))
        self._events.append(event)
        more = len(merge_channels(self._events)) - before
        self.total += more
        return more > 0


class Alarm:
    """Goes off when `calls` undoubted calls begin within `seconds`, and not again for as long."""

    def __init__(self, calls: int, seconds: float) -> None:
        self._calls, self._seconds = calls, seconds
        self._all, self._undoubted = Tally(), Tally()
        self._starts: list[float] = []
        self._raised_at = -float("inf")

    @property
    def total(self) -> int:
        """The calls so far that are not doubted on every channel."""
        return self._undoubted.total

    @property
    def doubted(self) -> int:
        return max(0, self._all.total - self.total)

    def add(self, event: Event) -> str | None:
        """The alarm's message, if this event sets it off. The event must have a clock time."""
        assert event.start_utc
        self._all.add(event)
        if event.doubt or not self._undoubted.add(event):
            return None
        # By the clock, which also runs while the audio has stopped.
        now = event.start_utc.timestamp()
        self._starts = [start for start in self._starts if start >= now - self._seconds] + [now]
        if len(self._starts) < self._calls or now - self._raised_at < self._seconds:
            return None
        self._raised_at = now
        return (
            f"ALARM: {counted(self._calls, 'call')} within {self._seconds:g} s, "
            f"the last at {clock.iso(event.start_utc)}."
        )


def run_hook(command: str, message: str) -> None:
    """Starts a shell command. The message goes in its environment, where it stays text."""
    environment = {**os.environ, "ORCA_ALARM": message}
    subprocess.Popen(command, shell=True, stdin=subprocess.DEVNULL, env=environment)
