"""Many tables at once: reading them, and locating their events in recordings and in time."""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from orca_integrations import clock
from orca_integrations.annotations import Event, Recording, by_file, with_clock
from orca_integrations.errors import InputError, NoDetectionsError, UsageError
from orca_integrations.formats.dataframe import read_frame
from orca_integrations.formats.reading import read_file, read_stream
from orca_integrations.formats.writing import STANDARD_STREAM
from orca_integrations.labels import read_mapping, renamed
from orca_integrations.notes import Caution, counted
from orca_integrations.options import TableOptions
from orca_integrations.paths import output_stems, path_parts
from orca_integrations.recordings import clock_times
from orca_integrations.recordings.locating import Locator
from orca_integrations.recordings.matching import recording_name
from orca_integrations.recordings.timeline import Timeline
from orca_integrations.source import Source


class AnnotationSet:
    """The tables that could be read, a message for each that could not, and notes for the user.

    `inputs` are paths, sources or DataFrames, and `read` reads a path. With `keep_outside`, events
    that have a clock time but lie in no recording are kept as they are.
    """

    def __init__(
        self,
        inputs: Sequence[Any],
        recordings: Sequence[Recording],
        options: TableOptions,
        keep_outside: bool = False,
        read: Callable[[Path, TableOptions], Source] = read_file,
    ) -> None:
        self.sources: list[Source] = []
        self.failures: list[str] = []
        self.notes: Counter[str] = Counter()
        self._options, self._keep_outside, self._read_path = options, keep_outside, read
        self._covered: list[Recording] = []
        if options.start and len(recordings) > 1:
            raise UsageError(_ONE_START)
        self._locator = Locator(recordings, len(inputs) == 1, options.sequence)
        self.timeline = self._locator.timeline
        rename = options.rename or {}
        mapping = rename if isinstance(rename, Mapping) else read_mapping(rename)

        self._read_all(inputs)
        if not recordings:
            self._keep_namesakes_apart()
            if options.start:
                self._count_from(options.start)
        if mapping:
            self._change(lambda events: renamed(events, mapping))
        if options.band:
            self._fill_band(*options.band)

    def events(self) -> list[Event]:
        return [event for source in self.sources for event in source.events]

    def keep(self, test: Callable[[Event], bool]) -> int:
        """Leaves out the events that fail the test, and returns how many did."""
        before = len(self.events())
        self._change(lambda events: list(filter(test, events)))
        return before - len(self.events())

    def add_clock_times(self) -> None:
        """Without the audio, a clock time may still follow from a recording's name."""
        options = self._options
        for source in () if self.timeline.recordings or options.start else self.sources:
            self.notes.update(
                clock_times.add_from_names(source, options.zone, options.name_pattern)
            )

    def summary(self) -> list[str]:
        return [n if k == 1 else type(n)(f"{n} ({k} files)") for n, k in self.notes.items()]

    def by_recording(self) -> dict[Path, list[Event]]:
        """Each recording's events. A table that names no recording stands for one."""
        groups: dict[Path, list[Event]] = {recording.path: [] for recording in self._covered}
        for source in self.sources:
            pieces = [piece for event in source.events for piece in self.timeline.pieces(event)]
            if len(pieces) > len(source.events):
                self.notes["Events that run on into the next recording are divided there."] += 1
            for file, events in by_file(pieces).items():
                groups.setdefault(self._home(source, file), []).extend(events)
            if not source.events and not self.timeline.recordings:
                groups.setdefault(self._home(source, ""), [])
        return groups

    def merged(self) -> list[Event]:
        """All the events. If there are several tables, each event says which recording it is in."""
        if len(self.sources) == 1 or self.timeline.recordings:
            return self.events()
        stems = output_stems(self._home(source, "") for source in self.sources)
        events = []
        for source in self.sources:
            stem = stems[self._home(source, "")] if len(stems) > 1 else ""
            # Each table's sequence is its own, so its times mean nothing beside another's.
            events += [
                event
                if event.clock_only
                else replace(event, file=event.file or stem, sequence_s=None)
                for event in source.events
            ]
        return events

    def _home(self, source: Source, file: str) -> Path:
        if file in self.timeline.recordings:
            return self.timeline.recordings[file].path
        if file:
            return Path(*path_parts(file))
        table = Path(source.name)
        return table.parent / f"{recording_name(table)}.wav"

    def _read_all(self, inputs: Sequence[Any]) -> None:
        other_data = []
        for item in inputs:
            try:
                source = self._read(item)
                if source.recordings is not None:
                    self._covered += source.recordings
                elif self.timeline.recordings:
                    self._locate(source, only=len(inputs) == 1)
                clock_times.sharpen(source, self.timeline.recordings)
            except NoDetectionsError as error:
                other_data.append(str(error))
            except InputError as error:
                self.failures.append(str(error))
            else:
                self.sources.append(source)
        self._count_channels_alike()
        self._gather_notes()
        # PAMGuard's folders hold every module's files side by side.
        if other_data and self.sources:
            files = counted(len(other_data), "PAMGuard file")
            self.notes[f"Passed over {files} without detections. {other_data[0]}"] += 1
        else:
            self.failures += other_data

    def _count_channels_alike(self) -> None:
        """A channel 0 in one table shows how all tables with the same columns count."""
        from_zero = {source.open_channels for source in self.sources if source.from_zero} - {None}
        for source in self.sources:
            if source.open_channels in from_zero:
                source.count_channels_from_zero()

    def _gather_notes(self) -> None:
        """Say each thing once. Among many files, what holds for just one comes with its name."""
        names = defaultdict(set)
        for source in self.sources:
            for note in source.notes:
                names[note].add(source.name)
        for note, (name, *others) in names.items():
            named = len(self.sources) > 1 and not others and not note.startswith(name)
            self.notes[type(note)(f"{name}: {note}") if named else note] = 1 + len(others)

    def _read(self, item: Any) -> Source:
        options = self._options
        if isinstance(item, Source):
            return item
        if not isinstance(item, Path):
            return read_frame(item, options)
        if item == STANDARD_STREAM:
            return read_stream("standard input", sys.stdin.buffer, options)
        return self._read_path(item, options)

    def _locate(self, source: Source, only: bool) -> None:
        if self._options.start:  # it overrules the table's own clock times
            source.events = [
                e if e.clock_only else replace(e, start_utc=None) for e in source.events
            ]
        located = self._locator.locate(source)
        nameless = not any(e.file or e.clock_only or e.unplaced for e in source.events)
        if only and nameless and len(located.covered) == 1:  # the other recordings play no part
            self.timeline = Timeline(located.covered)
        source.events = located.events
        source.notes += located.notes
        by_clock = self._keep_outside and all(e.clock_only for e in located.outside)
        if located.outside and self._options.drop_outside:
            source.notes.append(Caution(f"{located.problem} They are left out."))
        elif located.outside and by_clock:
            source.events += located.outside
            source.notes.append(Caution(f"{located.problem} They keep their clock times."))
        elif located.outside:
            raise InputError(f"{located.problem} With --drop-outside they are left out.")
        self._covered += located.covered

    def _keep_namesakes_apart(self) -> None:
        """Tables in different folders that give the same bare name may mean different files."""
        folders = defaultdict(set)
        for source in self.sources if len(self.sources) > 1 else ():
            for file in {event.file for event in source.events}:
                if file and len(path_parts(file)) == 1:
                    folders[file].add(Path(source.name).parent)
        if shared := {file for file in folders if len(folders[file]) > 1}:
            note = "Recordings of the same name are told apart by their tables' folders."
            self.notes[Caution(note)] += 1
            for source in self.sources:
                folder = Path(source.name).parent
                source.events = [
                    replace(e, file=str(folder / e.file)) if e.file in shared else e
                    for e in source.events
                ]

    def _count_from(self, start: datetime) -> None:
        timed = [(s, e) for s in self.sources for e in s.events if not e.clock_only]
        homes = {self._home(source, event.file) for source, event in timed}
        if len(homes) > 1 or any(event.unplaced for _, event in timed):
            raise UsageError(_ONE_START)
        self._change(lambda events: self._counted_from(start, events))

    def _counted_from(self, start: datetime, events: list[Event]) -> list[Event]:
        located = []
        for event in events:
            if not (event.clock_only and event.start_utc):
                located.append(with_clock(event, start))
            elif (seconds := (event.start_utc - start).total_seconds()) >= 0:
                end_s = seconds + event.duration_s
                located.append(replace(event, start_s=seconds, end_s=end_s, clock_only=False))
            elif not self._options.drop_outside:
                raise UsageError(
                    f"An event at {clock.iso(event.start_utc)} comes before --start-time. Check "
                    "that and --timezone. With --drop-outside such events are left out."
                )
        self._note_dropped(len(events) - len(located), "before the start time")
        return located

    def _fill_band(self, low: float, high: float) -> None:
        def filled(event: Event) -> Event:
            if event.high_hz is not None:
                return event
            return replace(event, low_hz=event.low_hz or low, high_hz=high)

        self._change(lambda events: list(map(filled, events)))

    def _note_dropped(self, number: int, which: str) -> None:
        if number:
            self.notes[Caution(f"Left out {counted(number)} {which}.")] += 1

    def _change(self, change: Callable[[list[Event]], list[Event]]) -> None:
        for source in self.sources:
            source.events = change(source.events)


_ONE_START = (
    "--start-time is for one recording, and there are several. Give --audio and --timezone, "
    "so that each start is read from its name."
)
