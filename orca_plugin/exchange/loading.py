"""The events in result folders and annotation files, each with the recording that it is in."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError
from orca_integrations.formats.reading import find_annotations
from orca_integrations.options import TableOptions
from orca_plugin.audio.discovery import find_audio
from orca_plugin.exchange.conversion import read_batch
from orca_plugin.labelled.annotation_tables import audio_named_in
from orca_plugin.results import records
from orca_plugin.results.decisions import read_decisions
from orca_plugin.review.sources import Sources
from orca_plugin.review.survey import survey


@dataclass
class Gathered:
    found: list[tuple[Recording, Event]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)

    def add_results(self, folder: Path, audio: Sequence[Path], decided: Path | None) -> None:
        """A result folder's calls, with its decisions."""
        stored = records.read_records(folder)
        analyses, sources = [record.analysis for record in stored], Sources(stored, audio)
        recordings = {str(a.recording.path): a.recording for a in analyses if a.events}
        self.failures += [
            f"{file} has moved or changed. Give --audio with its folder, or run detect again."
            for file in recordings
            if not sources.find(file)
        ]
        (site,) = survey(analyses, sources, read_decisions(folder, decided, sources), "one")
        for call in site.calls:
            if path := sources.find(call.detected.file):
                event = replace(call.event, decision=call.verdict)
                self.found.append((replace(recordings[event.file], path=path), event))

    def add_tables(
        self, paths: Sequence[Path], audio: Sequence[Path], options: TableOptions
    ) -> None:
        """Annotations in any format. Their audio is given, or named in them, or beside them."""
        tables, given = find_annotations(paths), find_audio(audio)
        if not tables:
            raise InputError(f"There are no annotations in {paths[0]}. Check the path.")
        if not (files := find_audio([*given, *audio_named_in(tables, given, options)])):
            raise InputError(f"The audio for {paths[0]} was not found. Give --audio.")
        batch = read_batch(tables, "raven", replace(options, audio=files))
        batch.keep(lambda event: event.decision != "rejected")
        self.notes += batch.summary()
        self.failures += batch.failures
        for path, events in batch.by_recording().items():
            self.found += [(batch.timeline.recordings[str(path)], event) for event in events]
