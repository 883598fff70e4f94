"""Counting what a detector got right and wrong in one recording."""

import heapq
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from orca_integrations.annotations import Event
from orca_integrations.intervals import Interval, length, shared_length, touches, union
from orca_plugin.evaluation.ground_truth import GroundTruth
from orca_plugin.labelled.corpus import opening_s
from orca_plugin.labelled.recording import AnnotatedRecording, Span
from orca_plugin.vocabulary import OTHER_TYPE, population, type_name

Counts = defaultdict[str, float]


@dataclass(frozen=True)
class CallOutcome:
    """An annotated call and what became of it. `named_by` is its surest named event."""

    recording: AnnotatedRecording
    span: Span
    found: bool
    overlap: float
    named_by: Event | None

    @property
    def name(self) -> str:
        return type_name(self.named_by.call_type) if self.named_by else ""


def boxes_of(events: Sequence[Event]) -> list[Interval]:
    return [(event.start_s, event.end_s) for event in events]


def is_false(box: Interval, truth: GroundTruth) -> bool:
    """An event that is neither on a call nor false is in time that nobody has judged."""
    may_be_call = touches(box, truth.calling) or touches(box, truth.ignored)
    return not may_be_call and touches(box, truth.call_free)


def count_detections(boxes: Sequence[Interval], truth: GroundTruth) -> Counts:
    flagged, counts = union(boxes), Counts(float)
    calls = [(span.start_s, span.end_s) for span in truth.calls]
    false = [box for box in boxes if is_false(box, truth)]
    counts["calls"] = len(calls)
    counts["found"] = sum(touches(call, flagged) for call in calls)
    counts["right"] = sum(touches(box, truth.calling) for box in boxes)
    counts["judged"] = counts["right"] + len(false)
    counts["events"] = len(boxes)
    for name in ("effort", "noise", "other_animal", "between", "call_free", "boxed"):
        if time := getattr(truth, name):
            counts[f"{name} s"] = length(time)
            counts[f"{name} flagged s"] = shared_length(time, flagged)
            counts[f"{name} false"] = sum(touches(box, time) for box in false)
    if truth.is_clip:  # its false events would be set against calls that have no boxes
        return counts
    counts["judged s"] = counts["boxed flagged s"] + counts["call_free flagged s"]
    counts["boxes"] = sum(span.extent == "exact" for span in truth.calls)
    if counts["boxes"]:
        counts["paired"] = pairs(
            [(s.start_s, s.end_s) for s in truth.calls if s.extent == "exact"], boxes
        )
    counts["pairable"] = len(false) + sum(touches(box, truth.boxed) for box in boxes)
    return counts


def pairs(first: Sequence[Interval], second: Sequence[Interval]) -> int:
    """The most pairs of overlapping intervals, one from each list, with none used twice.

    The interval that ends first loses nothing by taking the partner that ends first.
    """
    edges = sorted(
        (time, opens, side, (end, index))
        for side, intervals in enumerate((first, second))
        for index, (start, end) in enumerate(intervals)
        if end > start
        for time, opens in ((start, True), (end, False))
    )
    waiting: tuple[list[tuple[float, int]], ...] = [], []
    count = 0
    for _, opens, side, key in edges:
        own, other = waiting[side], waiting[1 - side]
        if opens:
            heapq.heappush(own, key)
        elif own and own[0] == key:
            heapq.heappop(own)
            if other:
                heapq.heappop(other)
                count += 1
    return count


def calls_of(
    recording: AnnotatedRecording, truth: GroundTruth, events: Sequence[Event]
) -> Iterator[CallOutcome]:
    events = sorted(events, key=lambda event: event.start_s)
    starts = [event.start_s for event in events]
    reach = list(accumulate((event.end_s for event in events), max))
    for span in truth.calls:
        near = events[bisect_right(reach, span.start_s) : bisect_left(starts, span.end_s)]
        met = [event for event in near if event.end_s > span.start_s]
        named = [
            event
            for event in met
            if event.call_type not in ("", OTHER_TYPE) and event.start_s <= opening_s(recording)
        ]
        best = max(named, key=lambda event: event.call_type_score or 0, default=None)
        overlap = max((_overlap(span, event) for event in met), default=0.0)
        yield CallOutcome(recording, span, bool(met), overlap, best)


def _overlap(span: Span, event: Event) -> float:
    shared = min(span.end_s, event.end_s) - max(span.start_s, event.start_s)
    return shared / (max(span.end_s, event.end_s) - min(span.start_s, event.start_s))


def count_types(call: CallOutcome, types: Collection[str]) -> Counts:
    """`types` are those that the detector can name."""
    counts, true_type = Counts(float), call.span.call_type
    if not true_type or not types:
        return counts
    kind = "known" if true_type in types else "unknown"
    kinds = ["typed", kind]
    if kind == "unknown":
        own = population(true_type)
        kinds.append("foreign" if own and own not in map(population, types) else "rare")
    for kind in kinds:
        counts[kind] = 1
        counts[f"{kind} named"] = bool(call.name)
    counts["named rightly"] = call.name == true_type
    return counts
