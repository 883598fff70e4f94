"""Applying a recording's decisions to its events, whatever model or threshold found those.

A short decision is about one call. It settles the part of any event that lies on it, and a long
enough remainder is another call, still unreviewed. A long decision is about a stretch, and settles
all that lies there and has no decision of its own. That killer whales were `present` in a stretch
settles none of its calls.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from orca_integrations import intervals
from orca_integrations.annotations import (
    ACCEPTED,
    PRESENT,
    REJECTED,
    UNSURE,
    Event,
    Recording,
    merge_channels,
    with_decision,
)
from orca_integrations.intervals import Interval, SpanIndex
from orca_plugin.results.decisions import Decision
from orca_plugin.vocabulary import KILLER_WHALE, OTHER_TYPE

# Thresholds and models disagree by this much on where a call begins or ends.
EDGE_S = 0.5
SAME_S = 0.011  # a spreadsheet may round a time to two decimals


class Verdict(NamedTuple):
    """What the decisions on a call or a stretch come to. `word` is None if they disagree."""

    span: Interval
    word: str | None
    call_type: str
    decisions: Sequence[Decision]


Verdicts = tuple[list[Verdict], list[Verdict]]  # on calls, and on stretches


def coincide(first: Interval, second: Interval) -> bool:
    """Whether half of the shorter lies in the other."""
    shared = min(first[1], second[1]) - max(first[0], second[0])
    return shared >= min(first[1] - first[0], second[1] - second[0]) / 2


def span_of(event: Event) -> Interval:
    return event.start_s, event.end_s


def index_of(events: Iterable[Event]) -> SpanIndex[Event]:
    return SpanIndex(events, span_of)


def verdicts_of(decisions: Sequence[Decision]) -> Verdicts:
    """The verdicts on calls, and those on stretches, from decisions that come oldest first."""
    stretches = list(_stretch_verdicts([d for d in decisions if d.is_stretch]))
    short = sorted((d for d in decisions if not d.is_stretch), key=lambda d: d.span)
    calls_at = SpanIndex(short, attrgetter("span")).at
    stretches_at = SpanIndex(stretches, attrgetter("span")).at

    def beside(decision: Decision) -> list[Decision]:
        near = calls_at(decision.span)
        return [d for d in near if coincide(d.span, decision.span) and _share_channel(d, decision)]

    latest = {
        id(d) for d in short if not any(o.author == d.author and o.time > d.time for o in beside(d))
    }
    calls = []
    for decision in (d for d in short if id(d) in latest):
        own = [
            d
            for d in beside(decision)
            if id(d) in latest and (d.author != decision.author or _one_call(d, decision))
        ]
        if decision is max(own, key=_weight):
            authors = {d.author for d in own}
            near = stretches_at(decision.span)
            over = (d for v in near if coincide(v.span, decision.span) for d in v.decisions)
            # Whoever accepted a whole stretch did not vouch for each sound in it.
            against = (d for d in over if d.author not in authors and d.word == REJECTED)
            overruled = {identity for d in own for identity in d.replaces}
            own += [d for d in against if d.identity not in overruled]
            calls.append(_verdict(_bounds(decision, own), [decision, *own]))
    return calls, stretches


def contested(verdicts: Verdicts, applied: Sequence[Event]) -> Verdicts | None:
    """New verdicts, if others have rejected every call where someone confirmed presence.

    That reviewer vouched for no one call there, but did for some. `applied` is from `apply`.
    """
    (calls, stretches), changed = verdicts, False
    confirmations = {id(d): d for v in stretches if v.word == PRESENT for d in v.decisions}
    for confirmed in confirmations.values():
        if any(e.decision != REJECTED and coincide(span_of(e), confirmed.span) for e in applied):
            continue
        own = [v for v in calls if v.word == REJECTED and coincide(v.span, confirmed.span)]
        said = [decision for verdict in own for decision in verdict.decisions]
        if any(confirmed.identity in decision.replaces for decision in said):
            continue
        against = [v for v in own if all(d.author != confirmed.author for d in v.decisions)]
        changed |= bool(against)
        calls = [_verdict(v.span, [*v.decisions, confirmed]) if v in against else v for v in calls]
    return (calls, stretches) if changed else None


def apply(
    recording: Recording, events: Sequence[Event], verdicts: Verdicts, blur_s: float = 0
) -> list[Event]:
    """The events with their decisions, the rejected ones too, and the calls that people added."""
    calls, stretches = verdicts
    edge_s, ordered = EDGE_S + blur_s, sorted(events, key=span_of)
    events_at = index_of(ordered).at
    holes: dict[int, list[Interval]] = {}
    decided: list[Event] = []
    claimed: set[int] = set()  # the events of channels that have a verdict of their own
    for verdict in sorted(calls, key=lambda verdict: not verdict.decisions[0].only_channel):
        near, lead = events_at(verdict.span), verdict.decisions[0]
        under = [e for e in near if coincide(span_of(e), verdict.span) and _on_channel(lead, e)]
        under = [event for event in under if id(event) not in claimed]
        claimed.update(map(id, under if lead.only_channel else ()))
        same = _is_same_call(verdict.span, under) or _points_at(lead, under)
        for event in under:
            holes.setdefault(id(event), []).append(span_of(event) if same else verdict.span)
        decided += _call(verdict, under, same, recording)

    rest = []
    for event in ordered:
        parts = (
            intervals.subtract([span_of(event)], holes[id(event)]) if id(event) in holes else None
        )
        left = (
            [event] if parts is None else [_part(event, p) for p in parts if p[1] - p[0] > edge_s]
        )
        rest += [part for one in left for part in _in_stretches(one, stretches, edge_s)]
    heard = intervals.union(span_of(e) for e in (*decided, *rest) if e.decision != REJECTED)
    for verdict in stretches:
        if verdict.word == ACCEPTED and not intervals.touches(verdict.span, heard):
            decided += _call(verdict, [], False, recording)
        elif verdict.word == PRESENT and _is_alone(verdict, (*decided, *rest)):
            decided += _call(verdict._replace(word=ACCEPTED), [], False, recording)
    return sorted(
        (replace(e, start_utc=recording.utc_at(e.start_s)) for e in (*decided, *rest)),
        key=lambda event: (event.start_s, event.channel or 0),
    )


def _is_alone(verdict: Verdict, events: Sequence[Event]) -> bool:
    """Whether no event is left under any of a verdict's decisions, as after a new threshold."""
    spans = intervals.union(decision.span for decision in verdict.decisions)
    return not any(intervals.touches(span_of(event), spans) for event in events)


def _verdict(span: Interval, decisions: Sequence[Decision]) -> Verdict:
    """Someone who is unsure leaves it to the others, and `other` is no type to disagree with."""
    words = {decision.word for decision in decisions} - {UNSURE} or {UNSURE}
    words -= {PRESENT} if ACCEPTED in words else set()
    types = {d.event.call_type for d in decisions if d.word == ACCEPTED} - {"", OTHER_TYPE}
    agreed = len(words) == 1 and len({name.casefold() for name in types}) < 2
    unique = list({id(decision): decision for decision in decisions}.values())
    return Verdict(span, words.pop() if agreed else None, min(types, default=""), unique)


def _stretch_verdicts(decisions: Sequence[Decision]) -> Iterator[Verdict]:
    """Stretches that do not overlap, each with the latest decision of each reviewer on it."""
    edges = sorted({edge for decision in decisions for edge in decision.span})
    waiting = sorted(decisions, key=lambda decision: decision.span, reverse=True)
    current: list[Decision] = []
    for start, end in pairwise(edges):
        while waiting and waiting[-1].span[0] <= start:
            current.append(waiting.pop())
        current = sorted((d for d in current if d.span[1] > start), key=lambda d: d.time)
        last = {decision.author: decision.time for decision in current}
        overruled = {identity for decision in current for identity in decision.replaces}
        if own := [d for d in current if d.time == last[d.author] and d.identity not in overruled]:
            yield _verdict((start, end), own)


def _in_stretches(event: Event, stretches: Sequence[Verdict], edge_s: float) -> list[Event]:
    """An event that runs from one verdict into another is divided there."""
    first = bisect_left(stretches, event.start_s, key=lambda verdict: verdict.span[1])
    stop = bisect_left(stretches, event.end_s, key=lambda verdict: verdict.span[0])
    over = [v for v in stretches[first:stop] if any(_on_channel(d, event) for d in v.decisions)]
    over = [verdict for verdict in over if verdict.word != PRESENT]
    if not over:
        return [event]
    pieces = [
        ((max(v.span[0], event.start_s), min(v.span[1], event.end_s)), v.word, v.call_type)
        for v in over
    ]
    outside = intervals.subtract([span_of(event)], (verdict.span for verdict in over))
    pieces = sorted([*pieces, *((span, None, "") for span in outside)], key=lambda piece: piece[0])
    runs = [
        ((run[0][0][0], run[-1][0][1]), word, call_type)
        for (word, call_type), same in groupby(pieces, lambda piece: (piece[1], piece[2]))
        for run in [list(same)]
    ]
    long = [run for run in runs if run[0][1] - run[0][0] > edge_s]
    if len(long) < 2:
        _, word, call_type = max(runs, key=lambda run: run[0][1] - run[0][0])
        return [_decided(event, word, call_type)]
    return [_decided(_part(event, span), word, call_type) for span, word, call_type in long]


def _call(
    verdict: Verdict, under: Sequence[Event], same: bool, recording: Recording
) -> Iterator[Event]:
    """The call that a verdict is about, with a row for each channel that it was found on."""
    marked, word = verdict.decisions[0].event, verdict.word
    start, end = verdict.span[0], min(verdict.span[1], recording.duration_s or verdict.span[1])
    # A model's `other` has a score, and only says that the model would not choose.
    call_type = verdict.call_type or ("" if marked.call_type_score else marked.call_type)
    best = {event.channel: event for event in sorted(under, key=lambda event: event.score or 0)}
    if not under and word in (ACCEPTED, None) and start <= end:
        channel = marked.channel or (1 if recording.channels == 1 else None)
        typed = marked if word == ACCEPTED else replace(marked, call_type="", call_type_score=None)
        best[channel] = Event(
            *(start, end, KILLER_WHALE, str(recording.path), channel, None, None, marked.score),
            *(typed.call_type, typed.call_type_score),
        )
    for event in under if same else best.values():
        if not same:
            event = replace(event, start_s=start, end_s=end)
        if word != REJECTED and len(best) == 1 and marked.high_hz is not None:
            event = replace(event, low_hz=marked.low_hz, high_hz=marked.high_hz)
        yield _decided(event, word, call_type)


def _decided(event: Event, word: str | None, call_type: str) -> Event:
    if word == ACCEPTED and call_type not in ("", event.call_type):
        event = replace(event, call_type=call_type, call_type_score=None)
    return with_decision(event, word)


def _part(event: Event, span: Interval) -> Event:
    """A type is that of the call with which an event begins."""
    if span[0] > event.start_s and event.call_type:
        event = replace(event, call_type="", call_type_score=None, likeliest_types=())
    return replace(event, start_s=span[0], end_s=span[1])


def _is_same_call(span: Interval, events: Sequence[Event]) -> bool:
    """Whether a decision was made on these very events: on one channel's, or on all as one."""
    spans = map(span_of, [*events, *merge_channels(events)])
    return any(abs(start - span[0]) < SAME_S > abs(end - span[1]) for start, end in spans)


def _points_at(decision: Decision, events: Sequence[Event]) -> bool:
    """Whether typed times mark a moment in an event, or take in several, and are no call's own."""
    typed = decision.event.score is None and decision.event.high_hz is None
    several = len(events) > len({event.channel for event in events})
    return bool(events) and (decision.event.duration_s == 0 or (typed and several))


def _one_call(first: Decision, second: Decision) -> bool:
    """For one reviewer's rows of the same moment. Other boxes on one channel are other calls."""
    return first.span == second.span or first.event.channel != second.event.channel


def _weight(decision: Decision) -> tuple[object, ...]:
    """Of the decisions on one call, the weightiest gives the call its box."""
    typed = decision.event.call_type not in ("", OTHER_TYPE)
    return (
        decision.word == ACCEPTED,
        decision.word != UNSURE,
        typed,
        decision.time,
        decision.identity,
        decision.author,
    )


def _bounds(lead: Decision, others: Iterable[Decision]) -> Interval:
    """One reviewer's rows for several channels are one call."""
    spans = [d.span for d in (lead, *others) if d.author == lead.author and not d.is_stretch]
    return min(start for start, _ in spans), max(end for _, end in spans)


def _share_channel(first: Decision, second: Decision) -> bool:
    limited = first.only_channel or second.only_channel
    return not limited or first.event.channel == second.event.channel


def _on_channel(decision: Decision, event: Event) -> bool:
    return not decision.only_channel or decision.event.channel == event.channel
