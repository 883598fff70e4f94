"""The one loader of events, with their recordings and with reviewers' decisions applied.

A result folder gives the same calls however it is named: as the folder, by one of its own tables,
or by one of its decisions files.
"""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from orca_integrations.annotations import REJECTED, WITHDRAWN, Event, Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.filters import Filter
from orca_integrations.formats.reading import find_annotations, read_file
from orca_integrations.labels import is_decision
from orca_integrations.loading import AnnotationSet
from orca_integrations.notes import counted
from orca_integrations.options import PathLike, TableOptions, paths_in
from orca_integrations.recordings.sites import sites_of
from orca_integrations.source import Source
from orca_plugin.results.paths import is_result_folder, result_folder_of

if TYPE_CHECKING:
    import pandas as pd

    from orca_plugin.analysis import Analysis
    from orca_plugin.exchange.result_sources import ResultSources

type Annotations = (
    PathLike | Iterable[PathLike] | Iterable[Event] | Analysis | Iterable[Analysis] | pd.DataFrame
)


class Reader:
    """Reads a result folder or a table.

    With `raw`, a folder's events are the model's own. With `once`, a call that several recordings
    of a site have is given once. With `find_audio`, a folder's recordings must be found, at their
    paths or in `audio`. `failures` then has a line for each that is not.
    """

    def __init__(
        self,
        audio: Sequence[Path] = (),
        *,
        raw: bool = False,
        once: bool = False,
        find_audio: bool = False,
    ) -> None:
        self.audio, self.raw, self.once, self.find_audio = audio, raw, once, find_audio
        self.folders: dict[Path, ResultSources] = {}
        self.failures: list[str] = []
        self._folder_of = cache(result_folder_of)

    def __call__(self, path: Path, options: TableOptions) -> Source:
        if source := self.located(path, options):
            return source
        folder = None if self.raw else self._folder_of(path.parent)
        return self.results(folder).table(path, options) if folder else read_file(path, options)

    def located(self, path: Path, options: TableOptions) -> Source | None:
        """A result folder's events. With `once`, its unedited tables stand for those too."""
        if is_result_folder(path):
            return self.results(path).whole(options)
        plain = options == TableOptions(
            audio=options.audio, timezone=options.timezone, rename=options.rename
        )
        if self.once and plain and (folder := self._folder_of(path.parent)):
            scope = self.results(folder).stands_for(path)
            return self.results(folder).whole(options, scope) if scope else None
        return None

    def results(self, folder: Path) -> ResultSources:
        from orca_plugin.exchange.result_sources import ResultSources

        if (place := folder.resolve()) not in self.folders:
            self.folders[place] = ResultSources(folder, self)
        return self.folders[place]


class Loaded(AnnotationSet):
    """The events in `annotations`. `rejected` has those that reviewers rejected.

    They are among the events only with `keep_rejected`. With `keep_log`, every row of a decisions
    file stays, also one that was withdrawn. `skip` is a command's own output.
    """

    def __init__(
        self,
        annotations: Annotations,
        options: TableOptions,
        reader: Reader | None = None,
        *,
        keep_rejected: bool = False,
        keep_log: bool = False,
        keep_outside: bool = False,
        skip: Path | None = None,
    ) -> None:
        self.reader = reader = reader or Reader(paths_in(options.audio))
        inputs = inputs_of(annotations, skip)
        inputs = [(isinstance(i, Path) and reader.located(i, options)) or i for i in inputs]
        located = [i for i in inputs if isinstance(i, Source) and i.recordings is not None]
        recordings = [r for source in located for r in source.recordings or ()]
        failures: list[str] = []
        if options.audio and len(located) < len(inputs):
            from orca_plugin.audio.discovery import probe_all

            probed, failures = probe_all(options)
            recordings = list({r.path: r for r in (*probed, *recordings)}.values())
        super().__init__(inputs, recordings, options, keep_outside, reader)
        self.failures += [*failures, *dict.fromkeys(reader.failures)]
        for folder in reader.folders.values():
            self.notes.update(dict.fromkeys(folder.notes, 1))
        if any(is_decision(source.events[0]) for source in self.sources if source.events):
            from orca_plugin.exchange.decision_rows import settle

            self.notes.update(settle(self.sources, strict=not keep_log))
            self.keep(lambda event: keep_log or event.decision != WITHDRAWN)
        self.filtered = False
        self.rejected = [event for event in self.events() if event.decision == REJECTED]
        if self.rejected and not keep_rejected:
            # Without its column `decision`, a rejected row would pass for a call.
            number = self.keep(lambda e: e.decision != REJECTED or (keep_log and is_decision(e)))
            if number:
                self.notes[f"Left out {counted(number)} that a reviewer rejected."] += 1

    def chosen(self, only: Filter, events: list[Event]) -> list[Event]:
        """Those of the events that pass a filter. What became of the others is noted."""
        if not only:
            return events
        kept = list(filter(only.test(self.sites() if only.site else {}), events))
        self.notes.update(only.notes(events, len(kept)))
        return kept

    def choose(self, only: Filter) -> None:
        if only:
            kept = set(map(id, self.chosen(only, self.events())))
            self.filtered = bool(self.keep(lambda event: id(event) in kept))

    def remember_export(self, tables: Iterable[Path]) -> None:
        """Tells each result folder which of its events these tables hold."""
        for folder in self.reader.folders.values():
            folder.remember_export(tables, self.sources, self.merged())

    def sites(self) -> dict[str, str]:
        """The site of each file. A result folder's recordings have the sites that it gives them."""
        files = {event.file for event in self.events()}.union(self.timeline.recordings) - {""}
        sites = sites_of(files)
        for folder in self.reader.folders.values():
            sites |= folder.sites()
        return sites

    def check(self) -> None:
        if self.failures:
            raise InputError("\n".join(self.failures))


def inputs_of(annotations: Annotations, skip: Path | None = None) -> list[Any]:
    """The result folders and tables among paths, or else one DataFrame or one list of events."""
    if hasattr(annotations, "columns"):
        return [annotations]
    single = isinstance(annotations, str | os.PathLike) or hasattr(annotations, "events")
    items: list[Any] = [annotations] if single else list(annotations)  # type: ignore[arg-type]
    if all(isinstance(item, Event) for item in items):
        return [Source("events", items)]
    if all(isinstance(item, Source) for item in items):
        return items
    if all(hasattr(item, "events") for item in items):
        events = [event for analysis in items for event in analysis.events]
        recordings: list[Recording] = [a.recording for a in items if a.recording.frames]
        named = all(recording.path.name for recording in recordings)
        return [Source("events", events, recordings=recordings if named else None)]
    if not (found := tables_in(map(Path, items), skip)):
        raise InputError(f"There are no annotation files in {', '.join(map(str, items))}.")
    return found


def tables_in(paths: Iterable[Path], skip: Path | None = None) -> list[Path]:
    """As `find_annotations`, except that a result folder stands for itself."""
    given = list(paths)
    folders = {path.resolve(): path for path in given if is_result_folder(path)}
    return [
        *folders.values(),
        *find_annotations((p for p in given if p.resolve() not in folders), skip),
    ]


def with_decisions(inputs: Iterable[Path], files: Sequence[PathLike], **options: Any) -> list[str]:
    """Adds the `--decisions` of a command to the one result folder among its inputs."""
    if not files:
        if any(options.values()):
            raise UsageError("--reviewer and --reviewed describe the files given as --decisions.")
        return []
    from orca_plugin.results.reviewing import add_decisions

    folders = {result_folder_of(path if path.is_dir() else path.parent) for path in inputs}
    if len(folders) != 1 or not (folder := folders.pop()):
        raise UsageError(
            f"--decisions needs one result folder. Give one, or give {files[0]} itself."
        )
    return add_decisions(folder, files, **options)
