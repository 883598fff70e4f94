"""Locating events in their recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from orca_integrations import clock
from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.files import read_text
from orca_integrations.formats.raven import raven_writer
from orca_integrations.notes import Caution, counted
from orca_integrations.recordings.matching import Matcher
from orca_integrations.recordings.timeline import TOLERANCE_S, Timeline
from orca_integrations.source import Source

_DECODER_SLACK_S = 0.1  # programs disagree a little on the length of an MP3 file


@dataclass
class Located:
    """One table's events: those in the recordings, and those outside, of which `problem` tells."""

    covered: list[Recording]
    events: list[Event] = field(default_factory=list)
    outside: list[Event] = field(default_factory=list)
    problem: str = ""
    notes: list[str] = field(default_factory=list)


class Locator:
    """Puts events into recordings, by file name, by time in a sequence or by the clock.

    With `sequence`, times in a table that names no files run over all the recordings. The
    `only_table` belongs to the only recording, whatever their names.
    """

    def __init__(
        self, recordings: Sequence[Recording], only_table: bool, sequence: bool = False
    ) -> None:
        self.timeline = Timeline(recordings)
        self._matcher = Matcher(recordings)
        self._only = recordings[0] if only_table and len(recordings) == 1 else None
        self._sequence = sequence
        self._untimed = [recording for recording in recordings if not recording.start_utc]

    def locate(self, source: Source) -> Located:
        table = Path(source.name)
        events = source.events
        listed = listed_sounds(table)
        if self._sequence or len(listed) > 1:
            events = [
                replace(e, sequence_s=e.start_s) if e.sequence_s is None and not e.clock_only else e
                for e in events
            ]
        if any(event.clock_only for event in events):
            self._check_clocks()
        files = dict.fromkeys([*listed, *filter(None, map(_file_named, events))])
        named = self._matcher.named_in(table, files)
        nameless = not events or any(not (event.file or event.clock_only) for event in events)
        sequence = self.timeline
        if any(event.unplaced for event in events):
            sequence = self._sequence_of(source.name, events, named, bool(listed))
        elif nameless and (own := self._matcher.namesake(table) or self._only):
            named[""] = own

        located = Located(
            list(self.timeline.recordings.values() if self._sequence else named.values())
        )
        cut = 0
        for event in events:
            if inside := self._located(event, named, sequence):
                located.events.append(inside)
                cut += abs(event.duration_s - inside.duration_s) > TOLERANCE_S
            else:
                located.outside.append(event)
        if located.outside:
            located.problem = (
                f"{source.name} has {counted(len(located.outside))} outside the recordings given: "
                + _reason(located.outside[0], named)
            )
        if cut:
            located.notes.append(Caution(f"Cut {counted(cut)} down to the time that was recorded."))
        return located

    def _located(
        self, event: Event, named: dict[str, Recording], sequence: Timeline
    ) -> Event | None:
        if event.clock_only and event.start_utc:
            return self.timeline.by_clock(event, event.start_utc)
        if event.unplaced:
            found = sequence.at_sequence(event.sequence_s or 0.0)
            extra = {k: v for k, v in (event.extra or {}).items() if k != raven_writer.FILE_COLUMN}
            event = replace(event, extra=extra or None)
            return self.timeline.within(found[0], event, found[1]) if found else None
        recording = named.get(event.file)
        if recording is None or event.start_s > recording.duration_s + _DECODER_SLACK_S:
            return None
        return self.timeline.within(recording, event, event.start_s)

    def _sequence_of(
        self, name: str, events: list[Event], named: dict[str, Recording], listed: bool
    ) -> Timeline:
        """The files that were open in Raven: those listed, or all given, or else those named."""
        anchors = [
            (named.get(file), event.sequence_s)
            for event in events
            if event.sequence_s is not None and (file := _file_named(event))
        ]
        in_table = set(named.values())
        given = self.timeline.recordings.values()
        choices = [self.timeline, Timeline(r for r in given if r in in_table)]
        for timeline in [Timeline(named.values())] if listed else choices:
            if all(recording and timeline.spans(recording, at) for recording, at in anchors):
                return timeline
        raise InputError(
            f"{name} counts time along a sequence of files, and the recordings given do not add "
            "up to it. Give exactly the files that were open in Raven, in their order."
        )

    def _check_clocks(self) -> None:
        if self._untimed:
            raise UsageError(
                f"The events have clock times, but the start of {self._untimed[0].path} is "
                "unknown. Give --timezone if its name holds the time, or --start-time for one "
                "recording."
            )


def _file_named(event: Event) -> str:
    return (
        event.extra.get(raven_writer.FILE_COLUMN, "")
        if event.unplaced and event.extra
        else event.file
    )


def listed_sounds(table: Path) -> list[str]:
    """The sounds in the list file beside a table, which may have no row for some of them."""
    if not table.name or not (path := raven_writer.list_path(table)).is_file():
        return []
    with path.open("rb") as stream:
        return list(filter(None, read_text(str(path), stream).splitlines()))


def _reason(event: Event, named: dict[str, Recording]) -> str:
    if event.clock_only and event.start_utc:
        return f"none was running at {clock.iso(event.start_utc)}. Check --audio and --timezone."
    if event.unplaced:
        return f"together they end before {event.sequence_s:g} s. Check --audio."
    if event.file and event.file not in named:
        return f"{event.file} is not among them. Check --audio."
    remedy = "Check --audio, or give --sequence if the table runs over all the recordings."
    if recording := named.get(event.file):
        return f"{recording.path} ends before {event.start_s:g} s. {remedy}"
    return f"it names no recording, and is named after none. {remedy}"
