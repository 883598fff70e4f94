"""Recordings with annotations, review decisions or corrected detections."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple, replace
from pathlib import Path

from orca_integrations.annotations import ACCEPTED, REJECTED, Event, Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.intervals import SpanIndex, subtract, touches, union
from orca_integrations.labels import is_decision
from orca_plugin.labelled.recording import AnnotatedRecording, Span
from orca_plugin.labelled.selection import Selection
from orca_plugin.results.decisions import decisions_in
from orca_plugin.results.verdicts import coincide, index_of, span_of
from orca_plugin.vocabulary import (
    IGNORE,
    KILLER_WHALE,
    LONGEST_CALL_S,
    NOISE,
    OTHER_ANIMAL,
    Meaning,
    Vocabulary,
    stated_type,
)

_POINT_REACH_S = 1.0  # how far a sound is taken to last on each side of a point label


def annotated_recordings(
    recording: Recording,
    events: Sequence[Event],
    original: Sequence[Event],
    selection: Selection,
    vocabulary: Vocabulary,
) -> Iterator[AnnotatedRecording]:
    """One for each annotated channel. `original` are the detections before correction."""
    decisions = list(filter(is_decision, events))
    # Whoever judged detections has not listened to the time between them.
    reviewed = (selection.reviewed and not decisions) or is_vouched_for(recording, selection)
    answers = index_of(list(filter(_is_answered, decisions)))
    spans: dict[int, set[Span]] = defaultdict(set)
    annotated: set[Span] = set()
    for event in events:
        # A doubted detection says nothing, until a person has decided on it or has let it stand.
        unsettled = event.doubt and not (event.decision or original)
        meaning = Meaning(IGNORE) if unsettled else _meaning(event, recording, vocabulary)
        span = _span(event, meaning, recording)
        parts = _standing(span, event, answers) if is_decision(event) else [span]
        spans[_channel(event.channel, recording, selection)].update(parts)
        if reviewed or not (original or _is_detection(event)):
            annotated.update(parts)
    kept = union((span.start_s, span.end_s) for own in spans.values() for span in own)
    for event in original:
        if not touches((event.start_s, event.end_s), kept):
            deleted = _span(event, Meaning(NOISE), recording)
            spans[_channel(event.channel, recording, selection)].add(deleted)

    if reviewed and not spans:
        spans[_channel(None, recording, selection)] = set()
    path = recording.path
    for channel, own in sorted(spans.items()):
        yield AnnotatedRecording(
            *(path, recording.duration_s, path.stem, tuple(sorted(own, key=astuple))),
            *(channel, reviewed),
            detected=frozenset(span for span in own - annotated if span.label == KILLER_WHALE),
            judged=bool(decisions or original),
        )


def with_undecided(rows: dict[Path, list[Event]]) -> dict[Path, list[Event]]:
    """Once a result folder has decisions, its tables' other detections count as undecided."""
    if not any(e.decision and not is_decision(e) for own in rows.values() for e in own):
        return rows
    return {
        path: [replace(e, decision=e.decision or "") if _is_detection(e) else e for e in own]
        for path, own in rows.items()
    }


def _is_detection(event: Event) -> bool:
    """Whether it is a decision on an event, or a row as `detect` writes them."""
    return is_decision(event) or (event.label == KILLER_WHALE and event.score is not None)


def _standing(span: Span, event: Event, answers: SpanIndex[Event]) -> list[Span]:
    """What is left of a decision's span, beside the others on its recording.

    A stretch gives way to shorter decisions that say something else. A row that its reviewer left
    empty gives way to any decision on the same sound.
    """
    own = span.start_s, span.end_s
    if not _is_answered(event):
        return [] if any(coincide(span_of(other), own) for other in answers.at(own)) else [span]
    if event.duration_s <= LONGEST_CALL_S:
        return [span]
    shorter = (other for other in answers.at(own) if other.duration_s < event.duration_s)
    holes = (span_of(other) for other in shorter if other.decision != event.decision)
    return [replace(span, start_s=start, end_s=end) for start, end in subtract([own], holes)]


def _is_answered(event: Event) -> bool:
    """A row that reviewers disagree on has no decision, but it was answered."""
    return bool(event.decision or next(decisions_in([event], "")).word)


def is_vouched_for(recording: Recording, selection: Selection) -> bool:
    path = recording.path
    return any(path.resolve().is_relative_to(place.resolve()) for place in selection.reviewed_in)


def _meaning(event: Event, recording: Recording, vocabulary: Vocabulary) -> Meaning:
    where = f"at {event.start_s:g} s in {recording.path}"
    if event.decision == REJECTED:
        row = next(decisions_in([event], "")) if is_decision(event) else None
        return Meaning(OTHER_ANIMAL if row and row.species else NOISE)
    if event.decision not in (None, ACCEPTED):
        return Meaning(IGNORE)
    return vocabulary.meaning(event.label, stated_type(event), where)


def _span(event: Event, meaning: Meaning, recording: Recording) -> Span:
    start, end = event.start_s, event.end_s
    if start == end:
        end = min(recording.duration_s, end + _POINT_REACH_S)
        return Span(max(0, start - _POINT_REACH_S), end, *meaning, extent="clip")
    is_bout = meaning.label == KILLER_WHALE and end - start > LONGEST_CALL_S
    return Span(start, end, *meaning, extent="somewhere" if is_bout else "exact")


def _channel(stated: int | None, recording: Recording, selection: Selection) -> int:
    path, count = recording.path, recording.channels
    channel = stated or (1 if count == 1 else selection.annotated_channel)
    if channel is None:
        raise UsageError(
            f"{path} has {count} channels, and its annotations do not say which one was heard. "
            "Give --annotated-channel N."
        )
    if channel > count:
        raise InputError(
            f"{path} is annotated on channel {channel}, but has only {count}. "
            "Give the recording that was annotated, or correct the channel."
        )
    return channel
