"""From the files and folders that a user names to annotated recordings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC
from functools import cached_property
from pathlib import Path

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.formats.reading import find_annotations
from orca_integrations.labels import read_mapping
from orca_integrations.notes import counted
from orca_integrations.paths import folded
from orca_integrations.recordings.sites import sites_of
from orca_plugin.audio.discovery import GROUPS, SHEET, find_audio
from orca_plugin.audio.reading import SUFFIXES, probe
from orca_plugin.audio.start_times import Starts
from orca_plugin.exchange.audio_paths import audio_named_in
from orca_plugin.exchange.loading import Reader
from orca_plugin.labelled.annotated import annotated_recordings, is_vouched_for, with_undecided
from orca_plugin.labelled.annotation_tables import detections_in, rows_by_recording
from orca_plugin.labelled.clip_folders import lists_clips, read_clips
from orca_plugin.labelled.corpus import MANIFEST, find_manifest, read_corpus
from orca_plugin.labelled.grouping import regrouped
from orca_plugin.labelled.recording import AnnotatedRecording, Timing
from orca_plugin.labelled.selection import Selection
from orca_plugin.results.decision_log import decision_files
from orca_plugin.results.paths import is_result_folder
from orca_plugin.vocabulary import Vocabulary


class Loader:
    """Reads a selection. `notes` tell the user what was assumed or left out.

    `unwanted` are files and folders that may lie among the data but are no annotations.
    """

    def __init__(self, selection: Selection, unwanted: Sequence[Path] = ()) -> None:
        self.selection = selection
        self.notes: list[str] = []
        self.vocabulary = Vocabulary(read_mapping(selection.rename) if selection.rename else {})
        self._recordings: list[Recording] = []
        others = (selection.rename, selection.corrected_from, *unwanted)
        self.unwanted = [path for path in others if path]

    def tracks(self) -> list[AnnotatedRecording]:
        """The annotated recordings, one for each channel, that the selection keeps."""
        return self._chosen(self.unfiltered)

    @cached_property
    def unfiltered(self) -> list[AnnotatedRecording]:
        """All of them, before `only` and `leave_out` are applied."""
        selection = self.selection
        given = (*selection.data, *selection.audio, *selection.clips)
        if not given:
            raise UsageError("There is no labelled audio. Name recordings and their annotations.")
        for path in (*given, *selection.reviewed_in):
            if not path.exists():
                raise InputError(f"{path}: no such file or folder. Check the path.")
        recordings, loose = [], []
        for path in dict.fromkeys(selection.data):
            if find_manifest(folder := path.parent if path.name == MANIFEST else path):
                recordings += read_corpus(folder, selection.split, self.vocabulary)
            else:
                loose.append(path)
        if selection.group_by in ("site", "file"):  # a corpus states its own days and tapes
            recordings = regrouped(recordings, selection.group_by)
        pattern = selection.tables.name_pattern
        recordings += regrouped(self._outside_corpora(loose), selection.group_by, pattern)
        self.vocabulary.check()
        self.notes += self.vocabulary.notes()
        if not recordings:
            raise InputError(
                f"There is no labelled audio in {', '.join(map(str, given))}. Give recordings "
                "and their annotations, or a folder with a folder of clips for each class."
            )
        return recordings

    def _outside_corpora(self, paths: Sequence[Path]) -> list[AnnotatedRecording]:
        """A folder holds clips if it has no tables and no table speaks of its audio."""
        selection = self.selection
        audio = {path: _audio_in(path) for path in paths}
        tables = {path: self._tables_in(path, audio[path]) for path in paths}
        every_table = find_annotations(table for own in tables.values() for table in own)
        given = find_audio([*(file for own in audio.values() for file in own), *selection.audio])
        rows = self._rows(every_table, given)
        annotated = {path.resolve() for path in rows}
        clips = {folder: _audio_in(folder) for folder in selection.clips} | {
            folder: files
            for folder, files in audio.items()
            if folder.is_dir()
            and not tables[folder]
            and not any(file.resolve() in annotated for file in files)
        }
        clipped = {file.resolve() for files in clips.values() for file in files}
        used = annotated | clipped
        unused = [path for path in given if path.resolve() not in used]
        if unused:
            self.notes.append(
                f"Left out {counted(len(unused), 'recording')} without annotations, such as "
                f"{unused[0]}. If they hold no calls, name them or their folder with --reviewed-in."
            )
        return [*self._annotated(rows), *self._clips(clips)]

    def _tables_in(self, path: Path, audio: Sequence[Path]) -> list[Path]:
        if not path.is_dir():
            return [] if audio else [path]
        if is_result_folder(path):
            if not (decisions := decision_files(path)):
                raise InputError(f"{path} has no decisions to go by. Review it with report first.")
            return decisions
        unwanted = [other.resolve() for other in self.unwanted]
        return [
            table
            for table in find_annotations([path])
            if not lists_clips(table, audio)
            and not (table.name == GROUPS and table.with_name(SHEET).exists())
            and not any(map(table.resolve().is_relative_to, unwanted))
        ]

    def _rows(self, tables: Sequence[Path], given: Sequence[Path]) -> dict[Path, list[Event]]:
        """The rows of each recording that has a table or is said to be reviewed."""
        selection = self.selection
        vouched = find_audio(selection.reviewed_in)
        reader = Reader(given)
        named = audio_named_in(tables, given, selection.tables, reader)
        for path in find_audio([*given, *named, *vouched] if tables else vouched):
            try:
                self._recordings.append(probe(path.parent.resolve() / path.name))
            except InputError as error:
                self.notes.append(str(error))
        rows: dict[Path, list[Event]] = {
            recording.path: []
            for recording in self._recordings
            if is_vouched_for(recording, selection)
        }
        if not tables:
            return rows
        if not (audio := [recording.path for recording in self._recordings]):
            raise InputError(
                f"Cannot find the recordings that {tables[0]} describes. "
                "Check that it has rows, and give the recordings or their folder with --audio."
            )
        return rows | rows_by_recording(tables, audio, selection.tables, self.notes, reader)

    def _annotated(self, rows: dict[Path, list[Event]]) -> Iterator[AnnotatedRecording]:
        selection, sites = self.selection, sites_of([str(path) for path in rows], "folders")
        original = {}
        if selection.corrected_from:
            original = detections_in([selection.corrected_from], list(rows), selection.tables, [])
        elif not selection.reviewed:
            rows = with_undecided(rows)
        tables, places = selection.tables, sites_of([str(path) for path in rows])
        # Hours and days can be told apart without a zone, so a time that names none is taken as is.
        starts = Starts(tables.start, tables.timezone or "UTC", tables.name_pattern)
        for recording in self._recordings:
            if (events := rows.get(path := recording.path)) is not None:
                start = starts.of(path)
                timed = replace(recording, start_utc=start.utc, pauses=start.pauses)
                timing = Timing(places[str(path)], timed, tables.zone or UTC) if start.utc else None
                own = original.get(path, [])
                for one in annotated_recordings(recording, events, own, selection, self.vocabulary):
                    yield replace(one, site=sites[str(path)], timing=timing)

    def _clips(self, folders: dict[Path, list[Path]]) -> Iterator[AnnotatedRecording]:
        for folder, files in folders.items():
            recordings = read_clips(folder, files, self.selection, self.vocabulary)
            if others := len(files) - len(recordings):
                clips, split = counted(others, "clip"), self.selection.split
                self.notes.append(f"Left out {clips} of {folder} that are not in --split {split}.")
            yield from recordings

    def _chosen(self, recordings: list[AnnotatedRecording]) -> list[AnnotatedRecording]:
        def names(recording: AnnotatedRecording) -> set[str]:
            own = recording.site, recording.group, recording.detail, recording.path.name
            return set(map(folded, own))

        selection = self.selection
        present = {name for recording in recordings for name in names(recording)}
        # What is to be left out of training need not occur in another split.
        for name in (*selection.only, *(selection.leave_out if selection.split == "train" else ())):
            if folded(name) not in present:
                sites = [site for site, _ in Counter(r.site for r in recordings).most_common(40)]
                raise UsageError(
                    f"No site, group, sound or file is called {name!r}. "
                    f"Check the name; the sites are {', '.join(sorted(sites))}."
                )
        only, unwanted = set(map(folded, selection.only)), set(map(folded, selection.leave_out))
        recordings = [
            r for r in recordings if not names(r) & unwanted and (not only or names(r) & only)
        ]
        if not recordings:
            raise UsageError("--leave-out and --only leave nothing. Name less to leave out.")
        return recordings


def _audio_in(path: Path) -> list[Path]:
    if is_result_folder(path):
        return []
    return find_audio([path]) if path.is_dir() or path.suffix.lower() in SUFFIXES else []
