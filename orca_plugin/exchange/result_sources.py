"""A result folder, or one of its tables, as a source of events."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import takewhile
from pathlib import Path
from typing import Protocol

from orca_integrations import clock
from orca_integrations.annotations import PRESENT, REJECTED, Event, with_decision
from orca_integrations.errors import UsageError
from orca_integrations.formats.pamguard.pamguard_writer import import_path
from orca_integrations.formats.reading import read_file, read_stream
from orca_integrations.intervals import SpanIndex
from orca_integrations.options import TableOptions
from orca_integrations.source import Source
from orca_plugin.analysis import Analysis
from orca_plugin.exchange.decision_rows import settled
from orca_plugin.results import editions, exports, tables, version_1
from orca_plugin.results.checksums import WHOLE, Checksums
from orca_plugin.results.decision_log import decision_files
from orca_plugin.results.decision_reader import read_decisions
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.identity import AudioFinder
from orca_plugin.results.paths import DETECTIONS, PAMGUARD
from orca_plugin.results.records import Record
from orca_plugin.results.verdicts import coincide, index_of, span_of

_OF_EVERY_CALL = (DETECTIONS.name, PAMGUARD.name, import_path(PAMGUARD).name, "summary/calls.csv")

_ON_PRESENCE = (
    "Confirming presence accepts no single call, so the calls of confirmed encounters count as "
    "unreviewed here. To measure precision, review the random sample."
)


class Wishes(Protocol):
    """As `loading.Reader` describes them."""

    audio: Sequence[Path]
    raw: bool
    once: bool
    find_audio: bool
    failures: list[str]


class ResultSources:
    """`keys` has the key of the recording behind each file that the events name.

    `covered` has the keys of the recordings that were read whole.
    """

    def __init__(self, folder: Path, wishes: Wishes) -> None:
        self.folder, self._wishes = folder, wishes
        self.keys: dict[str, str] = {}
        self.covered: set[str] = set()
        self._text = cache(lambda name: "".join(self._texts[name]()))

    @cached_property
    def _texts(self) -> dict[str, Callable[[], Iterable[str]]]:
        return tables.reviewed_texts(self.results)

    @cached_property
    def _checksums(self) -> dict[str, Checksums]:
        return {
            kind: version_1.checksums_of(self.folder, kind, self.results.records)
            for kind in ("tables", "report")
        }

    @cached_property
    def _logs(self) -> set[Path]:
        return {file.resolve() for file in decision_files(self.folder)}

    @cached_property
    def _analyses(self) -> dict[str, Analysis]:
        return self._by_key(self.results.counted if self._wishes.once else self.results.analyses)

    def _by_key(self, analyses: Sequence[Analysis]) -> dict[str, Analysis]:
        return dict(zip((record.key for record in self.results.records), analyses, strict=True))

    @cached_property
    def _reviewed(self) -> dict[str, Analysis]:
        pairs = zip(self.results.records, self.results.analyses, strict=True)
        return {
            record.key: analysis
            for record, analysis in pairs
            if record.key in self.results.decisions
        }

    @cached_property
    def results(self) -> ResultFolder:
        return ResultFolder(self.folder)

    @property
    def notes(self) -> list[str]:
        if "results" not in vars(self):
            return []
        is_confirmed = (d.word == PRESENT for own in self.results.decisions.values() for d in own)
        return [*self.results.notes, *[_ON_PRESENCE] * any(is_confirmed)]

    def sites(self) -> dict[str, str]:
        records, sites = self.results.store.records, self.results.sites
        return sites | {file: sites.get(records[key].file, "") for file, key in self.keys.items()}

    def whole(self, options: TableOptions, scope: str = WHOLE) -> Source:
        """The folder's events, or those of the recording with the key `scope`."""
        if options.start_time or options.sequence or options.name_pattern:
            raise UsageError(
                f"{self.folder} is a result folder, which knows its own audio and times. To change "
                "its clock times, run detect again with --timezone or --start-time."
            )
        results, wishes = self.results, self._wishes
        source, recordings = Source(str(self.folder)), []
        analyses = self._by_key(results.detected) if wishes.raw else self._analyses
        self.covered.update(results.store.records if scope == WHOLE else [scope])
        for key in self._analyses if scope == WHOLE else [scope]:
            record, analysis = results.store.records[key], analyses[key]
            events = [*analysis.events, *analysis.rejected]
            if not analysis.error and (path := self._audio_of(record, needed=bool(events))):
                self.keys[file := str(path)] = record.key
                recordings.append(replace(analysis.recording, path=path))
                source.events += (
                    events if path == record.path else [replace(e, file=file) for e in events]
                )
        source.notes += results.on_repeats() if wishes.once and scope == WHOLE else ()
        return replace(source, recordings=recordings)

    def stands_for(self, path: Path) -> str:
        """The scope of a table that is as we wrote it, if its recordings all have clock times."""
        name = self._name(path)
        for checksums in self._checksums.values():
            entry = checksums.entry(name)
            if (
                entry
                and (entry.scope != WHOLE or name in _OF_EVERY_CALL)
                and checksums.is_ours(name)
            ):
                own = (
                    self._analyses.values()
                    if entry.scope == WHOLE
                    else [self._analyses.get(entry.scope)]
                )
                return entry.scope if all(a and (a.start.utc or not a.events) for a in own) else ""
        return ""

    def table(self, path: Path, options: TableOptions) -> Source:
        """Any other table in the folder is read as it is."""
        if path.resolve() in self._logs and (source := self._decisions(path)):
            return source
        name = self._name(path)
        checksums = (
            next((c for c in self._checksums.values() if c.entry(name)), None)
            if self._logs
            else None
        )
        if not checksums or not (entry := checksums.entry(name)):
            return read_file(path, options)
        # The folder's tables follow its decisions only when detect or report writes them.
        if name in self._texts and checksums.is_ours(name):
            text = self._text(name).encode(errors="replace")
            source = read_stream(str(path), io.BytesIO(text), options)
        else:
            source = read_file(path, options)
        source.events = list(self._tagged(source.events, entry.scope))
        source.notes.append(f"The decisions in {self.folder} are applied.")
        return source

    def trace(self, sources: Iterable[Source], events: Iterable[Event]) -> None:
        """Adds the recordings behind tables that were read as text to `keys` and `covered`."""
        names = (self._name(Path(s.name)) for s in sources if s.recordings is None)
        scopes = {entry.scope for name in names if (entry := self._checksums["tables"].entry(name))}
        firsts = {event.file: event for event in events} if scopes else {}
        for file, event in firsts.items():
            if record := self._record_of(event):
                self.keys[file] = record.key
            elif len(scopes) == 1 and WHOLE not in scopes:
                self.keys[file] = min(scopes)
        self.covered |= scopes - {WHOLE} | {key for key in self.keys.values() if WHOLE in scopes}

    def remember_export(
        self, tables: Iterable[Path], sources: Iterable[Source], events: Sequence[Event]
    ) -> None:
        self.trace(sources, events)
        if self.keys:
            exports.remember(
                self.folder, tables, ((self.keys[e.file], e) for e in events if e.file in self.keys)
            )

    def first_edition(self) -> list[Event]:
        """The events as release 0.1.0 had them, if it made the folder."""
        records, files = self.results.store.records, {key: file for file, key in self.keys.items()}
        if not any(map(version_1.marks_of, records.values())):
            return []
        entries = takewhile(
            lambda entry: entry.edition == 1, editions.entries(self.results.store.home)
        )
        first = [entry.published()[0] for entry in entries] or records.values()
        return [
            replace(e, file=files[r.key])
            for r in first
            if r.key in files
            for e in r.analysis.events
        ]

    def _record_of(self, row: Event) -> Record | None:
        results = self.results
        return (results.store.at(row.file) or results.resolver.named(row)) if row.file else None

    def _name(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.folder)).as_posix()

    def _decisions(self, path: Path) -> Source | None:
        """Its rows, at the recordings' present paths, settled with the folder's other decisions."""
        if (rows := read_decisions(path)) is None:
            return None
        placed = []
        for row in rows:
            found = self.results.resolver.place(row)
            for record, own in found:
                file = str(self._audio_of(record, needed=False))
                self.keys[file] = record.key
                placed.append(
                    (
                        record.key,
                        replace(own, event=replace(own.event, file=file, extra=row.event.extra)),
                    )
                )
            placed += [] if found else [(row.event.file, row)]
        return Source(str(path), settled(placed, self.results.log))

    def _tagged(self, rows: Iterable[Event], scope: str) -> Iterator[Event]:
        """Each row with the decision on the event that it lies on."""
        reviewed = self._reviewed
        by_clock = {
            clock.epoch_ms(event.start_utc): event.decision
            for analysis in (reviewed.values() if scope == WHOLE else ())
            for event in (*analysis.rejected, *analysis.events)
            if event.start_utc
        }
        events_of = cache(lambda key: index_of([*reviewed[key].events, *reviewed[key].rejected]))
        for row in rows:
            if row.clock_only and row.start_utc:
                yield with_decision(row, by_clock.get(clock.epoch_ms(row.start_utc)))
                continue
            record = self._record_of(row)
            key = record.key if record else scope
            yield (
                with_decision(row, _decision_on(row, events_of(key))) if key in reviewed else row
            )

    def _audio_of(self, record: Record, needed: bool) -> Path | None:
        wishes = self._wishes
        if not (wishes.audio or (wishes.find_audio and needed)):
            return record.path
        if (path := self._finder.find(record)) or not (wishes.find_audio and needed):
            return path or record.path
        wishes.failures.append(
            f"{record.path} has moved or changed. Give --audio with its folder, "
            "or run detect again."
        )
        return None

    @cached_property
    def _finder(self) -> AudioFinder:
        return AudioFinder(self._wishes.audio)


def _decision_on(row: Event, events: SpanIndex[Event]) -> str | None:
    """A row is rejected only if no event that stands lies on it."""
    own = (e for e in events.at(span_of(row)) if row.channel in (None, e.channel or row.channel))
    words = [event.decision for event in own if coincide(span_of(row), span_of(event))]
    return next((word for word in words if word != REJECTED), REJECTED if words else None)
