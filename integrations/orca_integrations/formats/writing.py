"""The files that hold events in each format, and what the format makes of them on the way."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from operator import attrgetter
from pathlib import Path

from orca_integrations.annotations import Event, merge_channels
from orca_integrations.errors import UsageError
from orca_integrations.formats import detections
from orca_integrations.formats.audacity import track
from orca_integrations.formats.pamguard import pamguard_writer
from orca_integrations.formats.raven import raven_writer
from orca_integrations.notes import counted
from orca_integrations.recordings.timeline import Timeline
from orca_integrations.tabular.spreadsheet import extra_names, one_line

SUFFIXES = {
    "raven": raven_writer.SUFFIX,
    "audacity": track.SUFFIX,
    "pamguard": pamguard_writer.SUFFIX,
    "csv": detections.SUFFIX,
}


@dataclass
class Written:
    """The text of each file, the table itself first."""

    texts: dict[Path, str]
    notes: list[str] = field(default_factory=list)


def write(
    events: Sequence[Event],
    to: str,
    path: Path,
    timeline: Timeline,
    merged: bool,
    bands: bool,
) -> Written:
    """Events as one table: of one recording, or `merged` from all that there are."""
    recordings = timeline.recordings
    if to == "csv":
        return Written({path: detections.write(events)})
    if to == "pamguard":
        events = list(map(timeline.with_gaps, events))
        return Written(
            {
                path: pamguard_writer.write(events, recordings),
                pamguard_writer.import_path(path): pamguard_writer.write_import(events, recordings),
            }
        )
    if any(event.clock_only for event in events):
        raise UsageError(
            f"The events have clock times, and {to.title()} needs times in a recording. Give "
            "--audio (with --timezone), or --start-time for one recording."
        )
    end_to_end = merged and _over_several(events, to, timeline)
    begin_s = _sequence_time(events, timeline) if end_to_end else attrgetter("start_s")
    if to == "raven":
        written = Written({path: raven_writer.write(events, recordings, begin_s)})
        if end_to_end and recordings:
            written.texts.update([raven_writer.list_file(path, recordings.values())])
            written.notes.append(
                f"The table runs over {counted(len(recordings), 'recording')} end to end. In "
                "Raven, open it as a sound selection table, or first open the listed sounds."
            )
        return written

    notes = []
    if end_to_end:
        notes.append("The track runs over the recordings end to end; --split gives each its own.")
        events = [
            replace(e, file="", start_s=begin_s(e), end_s=begin_s(e) + e.duration_s) for e in events
        ]
    if len({event.channel for event in events} - {None}) > 1:
        calls = merge_channels(events)
        if len(calls) < len(events):
            notes.append("Events that overlap across channels share one label.")
        events = calls
    return Written({path: track.write(events, bands)}, notes)


def losses(events: Sequence[Event], to: str, timeline: Timeline, bands: bool) -> Iterator[str]:
    """A line for what the format cannot hold, and one for each thing that it changes."""

    def number(test: Callable[[Event], object]) -> int:
        return sum(1 for event in events if test(event))

    def nyquist(event: Event) -> float:
        recording = timeline.recordings.get(event.file)
        return recording.sample_rate / 2 if recording else float("inf")

    if unplaced := number(lambda event: event.unplaced):
        yield (
            f"The times of {counted(unplaced)} run over a sequence of files. For times within "
            "each file, give --audio."
        )
    if to == "audacity":
        if lost := track.left_out(events, bands):
            yield f"Left out, as the track has no place for them: {', '.join(lost)}."
    elif to == "pamguard":
        if any(event.file for event in events):
            yield "Left out, as PAMGuard goes by the clock: file names."
        if columns := [
            name for name in extra_names(events) if name not in pamguard_writer.IMPORTED
        ]:
            yield f"Left out of the import file only: {', '.join(columns)}."
        if changed := number(pamguard_writer.changed_for_import):
            yield (
                f"In the import file, the texts of {counted(changed)} lost their commas or were "
                f"cut to {pamguard_writer.LONGEST_TEXT} characters."
            )
    if to in ("raven", "audacity"):
        texts = (t for e in events for t in (e.label, *(_cells(e) if to == "raven" else ())))
        if any(text != one_line(text) for text in texts):
            yield "Tabs and line breaks within texts became spaces."
    if to in ("raven", "pamguard") and timeline.recordings:
        if unbounded := number(lambda event: event.high_hz is None):
            yield f"Gave the recording's whole band to {counted(unbounded)} without one."
        if too_high := number(lambda event: (event.high_hz or 0) > nyquist(event)):
            yield f"Lowered the band of {counted(too_high)} to half the sample rate."


def _cells(event: Event) -> Iterator[str]:
    return (cell for _, cell in event.extra.items()) if event.extra else iter(())


def _over_several(events: Sequence[Event], to: str, timeline: Timeline) -> bool:
    """Whether times must run over a sequence. A Raven table that had such times keeps them."""
    if len({event.file for event in events}) > 1:
        return True
    if to == "audacity":
        return False
    had_sequence = any(event.sequence_s is not None for event in events)
    if timeline.recordings:
        return len(timeline.recordings) > 1
    return had_sequence


def _sequence_time(events: Sequence[Event], timeline: Timeline) -> Callable[[Event], float]:
    if timeline.recordings:
        return timeline.sequence_s
    if all(event.sequence_s is not None for event in events):
        return attrgetter("sequence_s")
    raise UsageError(
        "One table over several recordings needs their lengths. Give --audio, or --split for "
        "a table for each recording."
    )
