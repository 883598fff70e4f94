"""Working out which of a folder's tables an edited one began as, and where its rows lie."""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from orca_integrations import intervals
from orca_integrations.annotations import Event, Recording, merge_channels
from orca_integrations.errors import InputError
from orca_integrations.files import read_text
from orca_integrations.formats.audacity import track
from orca_integrations.formats.raven import raven_reader, raven_writer
from orca_integrations.formats.reading import open_sheet, read_sheet
from orca_integrations.intervals import SpanIndex
from orca_integrations.notes import Caution, counted
from orca_integrations.options import TableOptions
from orca_integrations.paths import folded, output_stems
from orca_integrations.recordings.matching import recording_name
from orca_integrations.recordings.timeline import Timeline
from orca_plugin.results import editions, paths
from orca_plugin.results.checksums import WHOLE, Checksums
from orca_plugin.results.exports import exports_of
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.records import Record, place_of
from orca_plugin.results.verdicts import SAME_S, index_of, span_of

Edition = dict[str, editions.Entry]  # by the key of each recording


class EditedTable:
    """Has, by recording's key, the table's `rows` and the events that were `written` in it.

    `uncertain` are events that it lacks, and may never have had. `cleared` are the ids of the
    rows from which a person has taken the doubt.
    """

    def __init__(self, results: ResultFolder, path: Path) -> None:
        self._results, self._path = results, path
        self.notes: list[str] = []
        self.is_raven, holds_doubts, self._events = _read(path)
        inside = path.resolve().is_relative_to(results.path.resolve())
        name = path.resolve().relative_to(results.path.resolve()).as_posix() if inside else ""
        self._entry = Checksums(results.path).entry(name)
        firsts = {_file(event): event for event in self._events if _file(event)}
        found = {file: results.resolver.named(replace(e, file=file)) for file, e in firsts.items()}
        self._keys = {file: record.key for file, record in found.items() if record}
        if strays := found.keys() - self._keys.keys():
            raise InputError(f"{path} has rows on {min(strays)}, which is not in {results.path}.")
        self._scope = self._entry.scope if self._entry else self._scope_of_copy()

        edition, earlier = self._editions()
        published = {key: entry.published() for key, entry in edition.items()}
        records = [r for r, _ in published.values() if not r.state and r.analysis.recording.frames]
        records.sort(key=lambda record: place_of(record.path))
        self.rows: dict[str, list[Event]] = defaultdict(list)
        records = self._place(records)
        self.written = {record.key: published[record.key][1] for record in records}
        others = [] if self._entry else self._exports()
        self.uncertain = {}
        self.cleared: set[int] = set()
        lacking_doubt: set[int] = set()
        for key in self.written:
            older = [entry.published()[1] if entry else [] for entry in earlier(key)]
            self.uncertain[key] = self._lacking(key, [*(e.get(key, []) for e in others), *older])
            if holds_doubts and any(event.doubt for event in self.written[key]):
                self.cleared.update(self._cleared(key, [self.written[key], *older]))
                lacking_doubt.update(self._cleared(key, [self.written[key]]))
        if unclear := len(lacking_doubt - self.cleared):
            self.notes.append(
                Caution(
                    f"{path} may be older than the doubt of {counted(unclear, 'row')}, so the lack "
                    "of a doubt there accepts nothing. Accept such calls in the report."
                )
            )

    def _scope_of_copy(self) -> str:
        name, keys = folded(self._path.name), set(self._keys.values())
        offsets = [abs(_begin(e) - e.start_s) > SAME_S for e in self._events if e.file]
        in_sequence = 2 * sum(offsets) > len(offsets)
        if self.is_raven and (
            name.startswith(paths.DETECTIONS.stem) or len(keys) > 1 or in_sequence
        ):
            return WHOLE
        readable = [record for record in self._results.records if not record.analysis.error]
        if keys:
            first = readable[0]
            if len(readable) > 1 and first.key in keys and folded(first.path.stem) not in name:
                self.notes.append(
                    Caution(
                        f"{self._path} was compared with the table of {first.path.name} alone. "
                        f"If it began as {paths.RAVEN}, begin its name with detections."
                    )
                )
            return keys.pop()
        stems = output_stems(record.path for record in readable)
        wanted = {name.partition(".orca.")[0], folded(recording_name(self._path))}
        named = [r for r in readable if folded(stems[r.path]) in wanted] or [
            r
            for r in readable
            if wanted & {folded(Path(p).stem) for p in (r.file, *r.history.paths)}
        ]
        if len(named := named or list(self._with_these_rows(readable))) != 1:
            raise InputError(
                f"Cannot tell which recording {self._path} is about. Give it the name of the table "
                f"in {self._results.path} that it began as."
            )
        return named[0].key

    def _with_these_rows(self, records: Sequence[Record]) -> Iterator[Record]:
        counts = Counter({r.key: self._matches(self._events, r.analysis.events) for r in records})
        best = max(counts.values(), default=0)
        return (record for record in records if best and counts[record.key] == best)

    def _editions(self) -> tuple[Edition, Callable[[str], list[editions.Entry | None]]]:
        """The last of the editions that fit best, and a recording's entries in the others."""
        rows = defaultdict(list)
        for event in self._events:
            rows[self._keys.get(_file(event), self._scope)].append(event)
        entries = [
            entry
            for entry in editions.entries(self._results.store.home)
            if self._scope in (WHOLE, entry.key)
        ]
        matches: Counter[str] = Counter()
        totals = {}
        for number, changed in groupby(entries, lambda entry: entry.edition):
            for entry in (entry for entry in changed if entry.key in rows):
                theirs, events = rows[entry.key], entry.published()[1]
                # `learn` changes doubts alone, so those tell its edition from the one before.
                doubted = ([e for e in some if e.doubt] for some in (theirs, events))
                matches[entry.key] = self._matches(theirs, events) + self._matches(*doubted)
            totals[number] = matches.total()
        most = max(totals.values(), default=0)
        best = [number for number, total in totals.items() if total == most]
        stated = int(self._entry.edition) if self._entry else None
        if not best or (stated == 0 and 1 in best):
            raise InputError(
                f"{self._path} was made with settings that {self._results.path} no longer has. "
                "Run detect with those settings again, and then give the table."
            )
        if not (most or self._entry or ".orca." in self._path.name or self._scope == WHOLE):
            raise InputError(
                f"{self._path} has no row that detect wrote, so it is not a corrected table. "
                "Other annotations can be decisions if they have a column called decision."
            )
        if stated and (own := max((n for n in totals if n <= stated), default=0)) in best:
            best = [own]
        histories = defaultdict(list)
        for entry in (entry for entry in entries if entry.edition <= best[-1]):
            histories[entry.key].append(entry)

        def earlier(key: str) -> list[editions.Entry | None]:
            numbers = [entry.edition for entry in histories[key]]
            places = {bisect_right(numbers, number) for number in best} - {len(numbers)}
            return [histories[key][place - 1] if place else None for place in places]

        return {key: history[-1] for key, history in histories.items()}, earlier

    def _exports(self) -> list[Mapping[str, list[Event]]]:
        """The filtered tables that this may be a copy of. If it is one, `written` is cut down."""
        likely = []
        for tables, events in exports_of(self._results.path):
            if str(self._path.resolve()) in tables:
                for key, written in self.written.items():
                    kept = index_of(events.get(key, ()))
                    self.written[key] = [event for event in written if same_box(event, kept)]
                return []
            if all(
                self._matches(rows, events.get(key, []))
                == self._matches(rows, self.written.get(key, []))
                for key, rows in self.rows.items()
            ):
                likely.append(events)
        return likely

    def _matches(self, rows: Sequence[Event], events: Sequence[Event]) -> int:
        ours = index_of(events if self.is_raven else merge_channels(events))
        return sum(bool(same_box(row, ours)) for row in rows)

    def _lacking(self, key: str, versions: Sequence[Sequence[Event]]) -> list[Event]:
        """The events without a row that some other version of the table did not have."""
        if not versions:
            return []
        rows, others = intervals.union(map(span_of, self.rows[key])), list(map(index_of, versions))
        return [
            event
            for event in self.written[key]
            if not intervals.touches(span_of(event), rows)
            and not all(same_box(event, o) for o in others)
        ]

    def _cleared(self, key: str, versions: Sequence[Sequence[Event]]) -> Iterator[int]:
        """A row without a doubt may only be older than the doubt, so every version must have it."""
        found = [index_of(own if self.is_raven else merge_channels(own)) for own in versions]
        for row in self.rows[key]:
            same = [event for events in found if (event := same_box(row, events))]
            if same and not row.doubt and all(event.doubt for event in same):
                yield id(row)

    def _place(self, records: list[Record]) -> list[Record]:
        """Fills in `rows`, and returns the recordings that the table covers."""
        choices = [records]
        if self._scope == WHOLE:
            choices = [self._of_one_kind(records), records]
        timelines = [Timeline(record.analysis.recording for record in own) for own in choices]
        files = {record.key: record.file for record in records}

        def agreeing(timeline: Timeline) -> int:
            named = (
                replace(e, file=files.get(self._keys.get(e.file, ""), "")) for e in self._events
            )
            return sum(
                e.file in timeline.recordings and abs(timeline.sequence_s(e) - _begin(e)) < SAME_S
                for e in named
            )

        counts = list(map(agreeing, timelines))
        chosen = counts.index(max(counts))
        timeline, keys = timelines[chosen], {record.file: record.key for record in records}
        # Begin Time is what Raven shows, unless the table was opened over other sounds.
        by_sequence = 2 * max(counts) >= sum(bool(event.file) for event in self._events)
        for event in self._events:
            if not by_sequence and event.file:
                self.rows[self._keys[event.file]].append(event)
            elif found := timeline.at_sequence(_begin(event)):
                moved = replace(event, start_utc=None, sequence_s=0.0)
                for piece in timeline.pieces(timeline.within(found[0], moved, found[1])):
                    self.rows[keys[piece.file]].append(piece)
            else:
                raise InputError(
                    f"{self._path} has a row at {_begin(event):g} s, after the end of its audio. "
                    "Correct its time, or delete it."
                )
        return choices[chosen]

    def _of_one_kind(self, records: Sequence[Record]) -> list[Record]:
        """Each sample rate and number of channels has a table of its own."""
        kinds: Mapping[Path, Timeline] = raven_writer.sequences(
            paths.RAVEN, Timeline(record.analysis.recording for record in records)
        )
        keys = set(self._keys.values())
        named = {record.file for record in records if record.key in keys}
        own = next((t for t in kinds.values() if named & t.recordings.keys()), None)
        sounds: Mapping[str, Recording] = (
            own or kinds.get(Path(self._path.name), kinds[paths.RAVEN])
        ).recordings
        return [record for record in records if record.file in sounds]


def same_box(row: Event, events: SpanIndex[Event]) -> Event | None:
    """The event with a row's times and channel. An Audacity label has no channel."""
    for event in events.at(span_of(row)):
        same_time = abs(row.start_s - event.start_s) < SAME_S > abs(row.end_s - event.end_s)
        if same_time and (row.channel is None or event.channel in (None, row.channel)):
            return event
    return None


def _read(path: Path) -> tuple[bool, bool, list[Event]]:
    """Whether it is a Raven table, whether it has a place for doubts, and its rows."""
    if sheet := open_sheet(path, raven_reader.is_header):
        return True, sheet.find("Doubt") is not None, read_sheet(sheet).events
    with path.open("rb") as stream:
        source = track.read(str(path), read_text(str(path), stream), TableOptions())
    if source is None:
        raise InputError(
            f"{path} has no header with the columns file and decision, and is no Raven table or "
            "Audacity track. Give the file that the report saved, or a table that you corrected."
        )
    return False, True, source.events


def _begin(event: Event) -> float:
    return event.start_s if event.sequence_s is None else event.sequence_s


def _file(event: Event) -> str:
    return event.file or (event.extra or {}).get(raven_writer.FILE_COLUMN, "")
