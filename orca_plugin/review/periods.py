"""Hours and days on a local clock, and how much falls in each."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, time, timedelta, tzinfo

import numpy as np
from numpy.typing import NDArray

from orca_integrations import intervals
from orca_integrations.clock import EPOCH
from orca_integrations.intervals import Interval
from orca_plugin.review.survey import Call

Periods = NDArray[np.float64]  # [periods, 2]: the start and end of each, in seconds

HOUR_S, DAY_S = 3600, 86_400
LONGEST_BREAK_S = 366 * DAY_S  # one recorder with its clock at 1970 must not cost 50 years of rows


def moment(seconds: float, zone: tzinfo = UTC) -> datetime:
    """Unlike `datetime.fromtimestamp`, this works before 1970 on Windows too."""
    return (EPOCH + timedelta(seconds=seconds)).astimezone(zone)


def days(effort: Iterable[Interval], zone: tzinfo) -> Periods:
    """Every day from the first with effort to the last, but for breaks of over a year."""
    reached = intervals.union((start, end + LONGEST_BREAK_S) for start, end in effort)
    found = (day for start, end in reached for day in _days(start, end - LONGEST_BREAK_S, zone))
    return np.array(list(found)).reshape(-1, 2)


def hours(whole_days: Periods) -> Periods:
    """A day on which the clocks change has more or fewer than 24."""
    found = (
        (start, min(start + HOUR_S, last))
        for first, last in whole_days.astype(int).tolist()
        for start in range(first, last, HOUR_S)
    )
    return np.array(list(found), float).reshape(-1, 2)


def seconds_in(periods: Periods, spans: Iterable[Interval]) -> NDArray[np.float64]:
    """How much of each period the spans cover."""
    merged = np.array(intervals.union(spans)).reshape(-1, 2)
    if not len(merged):
        return np.zeros(len(periods))
    totals = np.cumsum(np.diff(merged), dtype=float)
    so_far = np.column_stack([np.append(0, totals[:-1]), totals])
    before_start, before_end = np.interp(periods, merged.ravel(), so_far.ravel()).T
    return np.asarray(before_end - before_start).round(3)


def minutes_in(periods: Periods, spans: Iterable[Interval]) -> NDArray[np.int64]:
    """How many of each period's clock minutes a span reaches into."""
    whole = ((round(a, 3) // 60 * 60, -(-round(b, 3) // 60) * 60) for a, b in spans)
    return (seconds_in(periods, whole) / 60).round().astype(np.int64)


def starts_in(periods: Periods, starts: Iterable[float]) -> NDArray[np.int64]:
    return np.diff(np.searchsorted(np.sort(np.fromiter(starts, float)), periods)).ravel()


def calls_in(periods: Periods, calls: Iterable[Call]) -> NDArray[np.int64]:
    """A call counts in the period in which it starts."""
    return starts_in(periods, (call.span[0] for call in calls))


def split(periods: Periods, calls: Sequence[Call]) -> Iterator[Sequence[Call]]:
    """The calls that start in each period, of calls that are in order."""
    places = np.searchsorted([call.span[0] for call in calls], periods)
    return (calls[first:stop] for first, stop in places.tolist())


def _days(start: float, end: float, zone: tzinfo) -> Iterator[Interval]:
    midnight = datetime.combine(moment(start, zone), time(), zone)
    while (first := midnight.timestamp()) < end:
        midnight += timedelta(days=1)
        yield first, midnight.timestamp()
