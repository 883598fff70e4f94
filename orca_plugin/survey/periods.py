"""Hours and days on a local clock, and how much of each is covered."""

from collections.abc import Iterator
from datetime import UTC, datetime, time, timedelta, tzinfo

import numpy as np
from numpy.typing import NDArray

from orca_integrations.clock import EPOCH
from orca_integrations.intervals import Interval

Periods = NDArray[np.float64]  # [periods, 2]: the start and end of each, in seconds

HOUR_S, DAY_S = 3600, 86_400
LONGEST_BREAK_S = 366 * DAY_S  # one recorder with its clock at 1970 must not cost 50 years of rows


def moment(seconds: float, zone: tzinfo = UTC) -> datetime:
    """Unlike `datetime.fromtimestamp`, this works before 1970 on Windows too."""
    return (EPOCH + timedelta(seconds=seconds)).astimezone(zone)


def days(effort: Periods, zone: tzinfo) -> Periods:
    """Every day from the first with effort to the last, but for breaks of over a year."""
    longer = np.array([0, LONGEST_BREAK_S])
    reached = (merged(effort + longer) - longer).tolist()
    return np.array([day for a, b in reached for day in _days(a, b, zone)]).reshape(-1, 2)


def hours(whole_days: Periods) -> Periods:
    """A day on which the clocks change has more or fewer than 24."""
    starts = whole_days[:, :1] + HOUR_S * np.arange(26)
    spans = np.stack([starts, np.minimum(starts + HOUR_S, whole_days[:, 1:])], 2)
    return np.asarray(spans[starts < whole_days[:, 1:]])


def merged(spans: Periods) -> Periods:
    """Spans in order of their starts, with those that meet joined."""
    if not len(spans):
        return spans
    ends = np.maximum.accumulate(spans[:, 1])
    apart = spans[1:, 0] > ends[:-1]
    return np.column_stack([spans[np.append(True, apart), 0], ends[np.append(apart, True)]])


def seconds_in(periods: Periods, spans: Periods) -> NDArray[np.float64]:
    """How much of each period is covered by spans that are in order."""
    if not len(spans := merged(spans)):
        return np.zeros(len(periods))
    totals = np.cumulative_sum(np.diff(spans).ravel(), include_initial=True)
    so_far = np.column_stack([totals[:-1], totals[1:]])
    before_start, before_end = np.interp(periods, spans.ravel(), so_far.ravel()).T
    return np.asarray(before_end - before_start).round(3)


def minutes_in(periods: Periods, spans: Periods) -> NDArray[np.int64]:
    """How many of each period's clock minutes a span reaches into."""
    starts, ends = spans.round(3).T / 60
    whole = 60 * np.column_stack([np.floor(starts), np.ceil(ends)])
    return (seconds_in(periods, whole) / 60).round().astype(np.int64)


def _days(start: float, end: float, zone: tzinfo) -> Iterator[Interval]:
    midnight = datetime.combine(moment(start, zone), time(), zone)
    while (first := midnight.timestamp()) < end:
        midnight += timedelta(days=1)
        yield first, midnight.timestamp()
