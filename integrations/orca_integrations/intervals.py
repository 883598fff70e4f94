"""Sets of time, as sorted lists of (start, end) pairs that do not overlap."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from operator import itemgetter

Interval = tuple[float, float]

_LONG_S = 60  # the few spans that are longer than this would slow every search
_SLACK_S = 0.02  # for times that a table has rounded


def union(intervals: Iterable[Interval]) -> list[Interval]:
    merged: list[Interval] = []
    for start, end in sorted(intervals):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        elif end > start:
            merged.append((start, end))
    return merged


def subtract(intervals: Iterable[Interval], holes: Iterable[Interval]) -> list[Interval]:
    remaining, left = union(holes)[::-1], []
    for start, end in union(intervals):
        while remaining and remaining[-1][0] < end:
            hole_start, hole_end = remaining[-1]
            if hole_start > start:
                left.append((start, hole_start))
            start = max(start, hole_end)
            if hole_end > end:
                break
            remaining.pop()
        if start < end:
            left.append((start, end))
    return left


def length(intervals: Iterable[Interval]) -> float:
    return sum(end - start for start, end in union(intervals))


def shared_length(first: list[Interval], second: list[Interval]) -> float:
    return length(first) - length(subtract(first, second))


def within(time: Iterable[Interval], bounds: Iterable[Interval]) -> list[Interval]:
    time = union(time)
    return subtract(time, subtract(time, bounds))


def touches(box: Interval, time: Sequence[Interval]) -> bool:
    """Whether a box overlaps a set of time. One that only meets its edge does not."""
    index = bisect_right(time, box[0], key=lambda interval: interval[1])
    return index < len(time) and time[index][0] < box[1]


class SpanIndex[T]:
    """Finds the items that lie at a time, without looking at them all."""

    def __init__(self, items: Iterable[T], span_of: Callable[[T], Interval]) -> None:
        spans = sorted(
            ((span_of(item), n, item) for n, item in enumerate(items)), key=itemgetter(0, 1)
        )
        self._long = [entry for entry in spans if entry[0][1] - entry[0][0] > _LONG_S]
        self._short = [entry for entry in spans if entry[0][1] - entry[0][0] <= _LONG_S]
        self._starts = [start for (start, _), *_ in self._short]
        self._longest = max((end - start for (start, end), *_ in self._short), default=0)

    def at(self, span: Interval) -> list[T]:
        """The items that overlap a span or meet its edge, in order of time."""
        start, end = span[0] - _SLACK_S, span[1] + _SLACK_S
        near = self._short[
            bisect_left(self._starts, start - self._longest) : bisect_right(self._starts, end)
        ]
        near = sorted([*near, *self._long], key=itemgetter(0, 1)) if self._long else near
        return [item for (first, last), _, item in near if first <= end and last >= start]
