"""Counting what a detector got right and wrong in one recording."""

import heapq
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

from orca_integrations.annotations import Event
from orca_integrations.intervals import Interval, length, shared_length, touches, union
from orca_plugin.evaluation.ground_truth import GroundTruth
from orca_plugin.evaluation.metrics import Counts, Metric
from orca_plugin.labelled.recording import AnnotatedRecording, Span
from orca_plugin.vocabulary import OTHER_TYPE, population, type_name


@dataclass(frozen=True)
class CallOutcome:
    """An annotated call and what became of it. `named_by` is its surest named event."""

    recording: AnnotatedRecording
    span: Span
    found: bool
    overlap: float
    named_by: Event | None

    @property
    def is_sampled(self) -> bool:
        """Whether the call was marked without a detector's help."""
        return self.span not in self.recording.detected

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
    flagged, false = union(boxes), [box for box in boxes if is_false(box, truth)]

    def time_flagged(time: list[Interval]) -> tuple[float, float]:
        return (shared_length(time, flagged), length(time)) if time else (0, 0)

    def false_events(time: list[Interval]) -> tuple[float, float]:
        return (sum(touches(box, time) for box in false), length(time)) if time else (0, 0)

    def found(calls: Sequence[Span]) -> int:
        return sum(touches((span.start_s, span.end_s), flagged) for span in calls)

    sampled = found(truth.sample)
    on_calls = sum(touches(box, truth.calling) for box in boxes)
    counts: Counts = {
        Metric.CALLS_FOUND: (sampled, len(truth.sample)),
        Metric.ACCEPTED_FOUND: (found(truth.calls) - sampled, len(truth.calls) - len(truth.sample)),
        Metric.UNJUDGED: (len(boxes) - on_calls - len(false), len(boxes)),
        Metric.NOISE_FLAGGED: time_flagged(truth.noise),
        Metric.OTHER_ANIMALS_FLAGGED: time_flagged(truth.other_animal),
        Metric.BETWEEN_CALLS_FLAGGED: time_flagged(truth.between),
        Metric.FALSE_PER_HOUR: false_events(truth.effort),
        Metric.FALSE_PER_HOUR_NOISE: false_events(truth.noise),
        Metric.FALSE_PER_HOUR_OTHER_ANIMALS: false_events(truth.other_animal),
        Metric.PRECISION: (on_calls, on_calls + len(false)),
    }
    if not truth.measures_boxes:
        return counts
    boxed = [(span.start_s, span.end_s) for span in truth.sample if span.extent == "exact"]
    paired = pairs(boxed, boxes) if boxed else 0
    on_boxed = sum(touches(box, truth.boxed) for box in boxes)
    right_s, boxed_s = time_flagged(truth.boxed)
    return counts | {
        Metric.PAIRED_RECALL: (paired, len(boxed)),
        Metric.PAIRED_PRECISION: (paired, on_boxed + len(false)),
        Metric.TIME_RECALL: (right_s, boxed_s),
        Metric.TIME_PRECISION: (right_s, right_s + time_flagged(truth.call_free)[0]),
    }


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
    for span in truth.calls if recording.judged else truth.sample:
        near = events[bisect_right(reach, span.start_s) : bisect_left(starts, span.end_s)]
        met = [event for event in near if event.end_s > span.start_s]
        named = [
            event
            for event in met
            if event.call_type not in ("", OTHER_TYPE) and event.start_s <= recording.type_before_s
        ]
        best = max(named, key=lambda event: event.call_type_score or 0, default=None)
        overlap = max((_overlap(span, event) for event in met), default=0.0)
        yield CallOutcome(recording, span, bool(met), overlap, best)


def _overlap(span: Span, event: Event) -> float:
    shared = min(span.end_s, event.end_s) - max(span.start_s, event.start_s)
    return shared / (max(span.end_s, event.end_s) - min(span.start_s, event.start_s))


def count_types(call: CallOutcome, types: Collection[str]) -> Counts:
    """`types` are those that the detector can name."""
    if not (true_type := call.span.call_type) or not types:
        return {}
    named, right = bool(call.name), call.name == true_type
    if not call.is_sampled:  # a reviewer saw the names that were given, and not those left out
        return {Metric.NAMES_RIGHT: (right, named)}
    if true_type in types:
        return {
            Metric.NAMES_RIGHT: (right, named),
            Metric.KNOWN_NAMES_RIGHT: (right, named),
            Metric.KNOWN_NAMED: (named, 1),
            Metric.KNOWN_NAMED_RIGHTLY: (right, 1),
        }
    own = population(true_type)
    is_other = own and own not in map(population, types)
    kind = Metric.OTHER_POPULATIONS_NAMED if is_other else Metric.SAME_POPULATION_NAMED
    return {Metric.NAMES_RIGHT: (right, named), Metric.UNKNOWN_NAMED: (named, 1), kind: (named, 1)}
