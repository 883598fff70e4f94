"""When live calls are worth waking someone for."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from orca_integrations import clock
from orca_integrations.annotations import Event, merge_channels
from orca_integrations.notes import counted, duration
from orca_plugin import presence
from orca_plugin.live.streaming import LONGEST_BLOCK_S, LONGEST_EVENT_S
from orca_plugin.presence import DOUBTFUL, LIKELY
from orca_plugin.survey.periods import moment
from orca_plugin.vocabulary import ENCOUNTER_GAP_S

_DOUBTFUL_AFTER_S = 60  # every encounter is doubtful at its first call


class News(NamedTuple):
    """What has become of an encounter, with its calls so far."""

    status: Literal["likely", "doubtful", "over"]
    text: str
    calls: Sequence[Event]


class Calls:
    """A site's `recent` calls, with times in seconds since 1970. Channels report one by one."""

    def __init__(self) -> None:
        self.recent: list[Event] = []
        self._forgotten = [0, 0]  # the undoubted, and the doubted

    def add(self, event: Event) -> None:
        assert event.start_utc
        start = event.start_utc.timestamp()
        while self.recent and self.recent[0].start_s < start - presence.HORIZON_S:
            self._forgotten[bool(self.recent.pop(0).doubt)] += 1
        reach, near = start - LONGEST_EVENT_S - LONGEST_BLOCK_S, []
        while self.recent and self.recent[-1].end_s > reach:
            near.append(self.recent.pop())
        new = replace(event, start_s=start, end_s=start + event.duration_s, file="")
        self.recent += sorted(merge_channels([*near, new]), key=lambda call: call.start_s)

    def has(self, event: Event) -> bool:
        """Whether a call is known at that time. A stream's time is right to about half a second."""
        assert event.start_utc
        start = event.start_utc.timestamp()
        end = start + event.duration_s
        return any(call.start_s - 0.5 < end and start < call.end_s + 0.5 for call in self.recent)

    def total(self, doubted: bool) -> int:
        return self._forgotten[doubted] + sum(bool(call.doubt) == doubted for call in self.recent)


class CountAlarm:
    """Goes off when `count` undoubted calls begin within `seconds`, and not again for as long."""

    def __init__(self, count: int, seconds: float) -> None:
        self._count, self._seconds, self._raised_at = count, seconds, -math.inf

    def heard(self, calls: Sequence[Event]) -> News | None:
        if not (clear := [call for call in calls if not call.doubt]):
            return None
        last = clear[-1].start_s
        own = [call for call in clear if call.start_s >= last - self._seconds]
        if len(own) < self._count or last - self._raised_at < self._seconds:
            return None
        self._raised_at = last
        text = f"{counted(self._count, 'call')} within {self._seconds:g} s"
        return News("likely", f"{text}, the last at {_iso(last)}.", own)


class Encounters:
    """Follows a site's encounters, by the rule of the reports. Each is announced once.

    A likely one is over half an hour after its last likely call. Otherwise a false event now and
    then would keep it going, and the whales' next visit would not be announced.
    """

    def __init__(self) -> None:
        self.status: presence.Status | None = None
        self._after = -math.inf  # earlier calls are of encounters that are over
        self._first = self._last = -math.inf
        self.is_announced = True

    def heard(self, calls: Sequence[Event]) -> News | None:
        statuses = presence.statuses(calls, (call.start_s for call in calls))
        own = [(c, s) for c, s in zip(calls, statuses, strict=True) if c.start_s > self._after]
        likely = [call for call, status in own if status == LIKELY]
        if likely and self.status != LIKELY:
            self.status, self.is_announced = LIKELY, True
            self._first, self._last = likely[0].start_s, likely[-1].end_s
            text = f"{counted(len(likely), 'call')} since {_iso(self._first)}"
            return News("likely", f"Killer whales are likely: {text}.", likely)
        if own and not self.status:
            self.status, self._first, self.is_announced = DOUBTFUL, own[0][0].start_s, False
        lasting = likely if self.status == LIKELY else [call for call, _ in own]
        self._last = max([self._last, *(call.end_s for call in lasting)])
        return None

    def at(self, now: float, calls: Sequence[Event], ends: bool = False) -> list[News]:
        """What the passing of time brings. If listening `ends`, nothing is waited for."""
        is_due = not self.is_announced and (ends or now > self._first + _DOUBTFUL_AFTER_S)
        is_over = self.status and now > self._last + ENCOUNTER_GAP_S
        if not (is_due or is_over or (ends and self.status)):
            return []
        own, news = [call for call in calls if self._first <= call.start_s <= self._last], []
        if is_due:
            doubts = ", ".join(dict.fromkeys(call.doubt for call in own if call.doubt))
            text = f"{counted(len(own), 'call')} since {_iso(self._first)} ({doubts or 'too few'})."
            news.append(News("doubtful", f"A doubtful encounter: {text}", own))
            self.is_announced = True
        if is_over or ends:
            state = "is over" if is_over else "may not be over"
            text = f"It lasted {duration(self._last - self._first)}, until {_iso(self._last)}."
            news.append(News("over", f"The {self.status} encounter {state}. {text}", own))
            self.status, self._after = None, self._last
        return news


def _iso(seconds: float) -> str:
    return clock.iso(moment(seconds))
