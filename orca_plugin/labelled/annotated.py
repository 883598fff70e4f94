"""Recordings with annotations, review decisions or corrected detections."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple

from orca_integrations.annotations import ACCEPTED, REJECTED, Event, Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.intervals import touches, union
from orca_integrations.labels import is_decision
from orca_plugin.labelled.recording import AnnotatedRecording, Span
from orca_plugin.labelled.selection import Selection
from orca_plugin.results.decisions import decisions_in
from orca_plugin.vocabulary import (
    IGNORE,
    KILLER_WHALE,
    LONGEST_CALL_S,
    NOISE,
    OTHER_ANIMAL,
    OTHER_TYPE,
    Meaning,
    Vocabulary,
)

_POINT_REACH_S = 1.0  # how far a sound is taken to last on each side of a point label


def annotated_recordings(
    recording: Recording,
    events: Sequence[Event],
    original: Sequence[Event],
    site: str,
    selection: Selection,
    vocabulary: Vocabulary,
) -> Iterator[AnnotatedRecording]:
    """One for each annotated channel. `original` are the detections before correction."""
    spans: dict[int, set[Span]] = defaultdict(set)
    for event in events:
        meaning = _meaning(event, recording, vocabulary)
        spans[_channel(event.channel, recording, selection)].add(_span(event, meaning, recording))
    kept = union((span.start_s, span.end_s) for own in spans.values() for span in own)
    for event in original:
        if not touches((event.start_s, event.end_s), kept):
            deleted = _span(event, Meaning(NOISE), recording)
            spans[_channel(event.channel, recording, selection)].add(deleted)

    # Whoever judged detections has not listened to the time between them.
    reviewed = selection.reviewed and not any(map(is_decision, events))
    reviewed = reviewed or is_vouched_for(recording, selection)
    if reviewed and not spans:
        spans[_channel(None, recording, selection)] = set()
    path = recording.path
    for channel, own in sorted(spans.items()):
        ordered = tuple(sorted(own, key=astuple))
        yield AnnotatedRecording(
            path, recording.duration_s, path.stem, ordered, channel, reviewed, site
        )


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
    # A model's `other` only says that it would not choose. A person's is a verdict.
    abstained = event.call_type == OTHER_TYPE and event.call_type_score is not None
    return vocabulary.meaning(event.label, "" if abstained else event.call_type, where)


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
