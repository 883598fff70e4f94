"""A site's time on the local clock. The page is given every label, and knows no time zones."""

from datetime import datetime, time, tzinfo

import numpy as np

from orca_plugin.survey import periods
from orca_plugin.survey.site import UNTIMED_S, Indices, Site

_BEFORE_S = 600  # by which a view may begin before its recording does


class SiteClock:
    def __init__(self, site: Site, zone: tzinfo) -> None:
        self.site, self.zone = site, zone
        self.days = periods.days(site.effort, zone)
        self.hours = periods.hours(self.days)
        self.hours_of_day = np.array([self.local(at).hour for at in self.hours[:, 0].tolist()], int)

    def local(self, at: float) -> datetime:
        return periods.moment(at, self.zone)

    def hour_of(self, calls: Indices) -> Indices:
        """Each call's place among the `hours`. A recording with no clock time is one later hour."""
        starts, owners = self.site.rows["start"][calls], self.site.rows["owner"][calls]
        hours = (self.hours[:, 0].searchsorted(starts, "right") - 1).clip(0)
        return np.asarray(np.where(starts < UNTIMED_S, hours, len(self.hours) + owners))

    def label(self, start: float, end: float) -> str:
        """A stretch of site time in words, as in `Mon 14 Jul 2025, 22:53 to 23:11`."""
        if start >= UNTIMED_S - _BEFORE_S:
            return self._untimed_label(start, end)
        first, last = self.local(start), self.local(end)
        day, form = f"{first:%a %d %b %Y}", "%H:%M" if end - start >= 60 else "%H:%M:%S"
        if first.time() == last.time() == time():
            last = self.local(end - 1)
            return day if last.date() == first.date() else f"{day} to {last:%a %d %b %Y}"
        until = "" if last.date() == first.date() or last.time() == time() else f"{last:%d %b}, "
        if f"{first:%c}" == f"{last:%c}":
            return f"{day}, {first:{form}}"
        return f"{day}, {first:{form}} to {until}{last:{form}}"

    def zero_of(self, at: float) -> float:
        """The site time from which an axis counts: 1970, or the start of an untimed recording."""
        return 0 if at < UNTIMED_S - _BEFORE_S else float(self.site.origins[self._untimed_at(at)])

    def tick(self, at: float) -> str:
        zero = self.zero_of(at)
        return elapsed(max(0, at - zero)) if zero else f"{self.local(at):%H:%M:%S}"

    def _untimed_label(self, start: float, end: float) -> str:
        owners = self._untimed_at(start), self._untimed_at(end)
        first, last = (self.site.recorded[owner].analysis.recording for owner in owners)
        origin, last_origin = self.site.origins[list(owners)].tolist()
        if last is not first and end > last_origin:
            return f"{first.path.name} to {last.path.name}"
        since, until = max(0, start - origin), min(first.duration_s, end - origin)
        return f"{first.path.name}, {elapsed(since)} to {elapsed(until)}"

    def _untimed_at(self, at: float) -> int:
        origins = self.site.origins
        return int(np.argmax(np.where(origins <= at + _BEFORE_S, origins, -np.inf)))


def elapsed(seconds: float) -> str:
    return f"{seconds // 3600:.0f}:{seconds // 60 % 60:02.0f}:{seconds // 1 % 60:02.0f}"
