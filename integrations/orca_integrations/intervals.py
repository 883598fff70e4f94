"""Sets of time, as sorted lists of (start, end) pairs that do not overlap."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

Interval = tuple[float, float]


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
