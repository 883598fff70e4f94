"""Writing Audacity label tracks."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from orca_integrations.annotations import Event, merge_channels
from orca_integrations.formats.doubt_text import with_doubt
from orca_integrations.formats.score_text import score_texts
from orca_integrations.formats.writing import Target, Written, sequence_time
from orca_integrations.notes import Caution
from orca_integrations.recordings.timeline import Timeline
from orca_integrations.tabular.spreadsheet import extra_names, one_line

OUR_LABEL = "killer_whale"
_UNDEFINED_HZ = -1.0


def write(events: Sequence[Event], target: Target) -> Written:
    notes = []
    if target.end_to_end:
        notes.append("The track runs over the recordings end to end; --split gives each its own.")
        begin_s = sequence_time(events, target.timeline)
        events = [
            replace(e, file="", start_s=begin_s(e), end_s=begin_s(e) + e.duration_s) for e in events
        ]
    if len({event.channel for event in events} - {None}) > 1:
        calls = merge_channels(events)
        if len(calls) < len(events):
            notes.append("Events that overlap across channels share one label.")
        events = calls
    return Written({target.path: [_track(events, target.bands)]}, notes)


def losses(events: Sequence[Event], timeline: Timeline, bands: bool) -> Iterator[str]:
    if lost := _left_out(events, bands):
        yield Caution(f"Left out, as the track has no place for them: {', '.join(lost)}.")
    if any(event.label != one_line(event.label) for event in events):
        yield Caution("Tabs and line breaks within texts became spaces.")


def _track(events: Sequence[Event], bands: bool) -> str:
    """Without `bands` it has no frequency lines, which trip some other readers."""
    labels = []
    for event, details in zip(events, score_texts(events, 2), strict=True):
        labels.append(f"{event.start_s:.6f}\t{event.end_s:.6f}\t{label_text(event, details)}\n")
        if bands and (event.low_hz is not None or event.high_hz is not None):
            low = _UNDEFINED_HZ if event.low_hz is None else event.low_hz
            high = _UNDEFINED_HZ if event.high_hz is None else event.high_hz
            labels[-1] += f"\\\t{low:.6f}\t{high:.6f}\n"
    return "".join(labels)


def _left_out(events: Sequence[Event], bands: bool) -> list[str]:
    """The names of what some of the events have, and a track does not hold."""
    tests: dict[str, Callable[[Event], object]] = {
        "file names": lambda e: e.file,
        "channels": lambda e: e.channel,
        "bands": lambda e: not bands and (e.low_hz is not None or e.high_hz is not None),
        "clock times": lambda e: e.start_utc,
        "scores' decimals after the second": lambda e: e.score and e.score != round(e.score, 2),
        "call type scores": lambda e: e.call_type_score is not None and _has_short_form(e),
    }
    return [name for name, test in tests.items() if any(map(test, events))] + extra_names(events)


def _has_short_form(event: Event) -> bool:
    return event.label == OUR_LABEL and event.score is not None and " " not in event.call_type


def label_text(event: Event, details: str | None = None) -> str:
    """`killer_whale S01 0.93`, or `Song Sparrow [score=0.93]` where that form is ambiguous.

    Any doubt follows.
    """
    if _has_short_form(event):
        text = " ".join([event.label, *event.call_type.split(), f"{event.score:.2f}"])
    else:
        details = next(score_texts([event], 2)) if details is None else details
        text = f"{event.label} [{details}]".lstrip() if details else event.label
    return one_line(with_doubt(text, event.doubt))
