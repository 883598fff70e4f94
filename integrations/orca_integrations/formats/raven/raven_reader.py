"""Reading Raven selection tables."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import groupby
from operator import attrgetter

from orca_integrations.annotations import Event
from orca_integrations.formats.raven.raven_writer import DURATION_COLUMN, FILE_COLUMN
from orca_integrations.notes import Caution, counted
from orca_integrations.options import TableOptions
from orca_integrations.paths import path_parts
from orca_integrations.source import Source
from orca_integrations.tabular.columns import FILE, ColumnMap, candidates, usual_columns
from orca_integrations.tabular.numbers import is_number
from orca_integrations.tabular.rows import Cells, RowReader
from orca_integrations.tabular.sheet import MISSING, Row, Sheet, column_key
from orca_integrations.tabular.units import split_unit

_OFFSET_ROUNDING_S = 0.0009  # Raven rounds File Offset to three decimals
_NOT_A_LABEL = re.compile(r"^$|^(beg|end)\b|\(.*\)|note|comment|remark", re.I)
_box = attrgetter("file", "end_s", "low_hz", "high_hz")


def is_header(keys: Collection[str]) -> bool:
    if "begintime" not in keys or not ("endtime" in keys or "deltatime" in keys):
        return False
    return "view" in keys or not any(column_key(name) in keys for name in FILE)


def recognises(sheet: Sheet) -> bool:
    """A logbook may have a `Begin Time` too, so there must be another sign of Raven."""
    has_unit = any(split_unit(sheet.header[i])[1] for i in sheet.find_all(["Begin Time"]))
    own = sheet.find_all(("Selection", "View", "Begin Path", FILE_COLUMN))
    return is_header(sheet.keys) and bool(own or (has_unit and "date" not in sheet.keys))


def read(sheet: Sheet, options: TableOptions) -> Source:
    columns = usual_columns(sheet, options, label="Annotation")
    columns.start, columns.end = sheet.find("Begin Time (s)"), sheet.find("End Time (s)")
    if columns.end is None:
        columns.duration = sheet.find(DURATION_COLUMN)
    columns.time_unit = options.time_unit or ""
    columns.utc = sheet.find("Start UTC")
    if columns.utc is None and options.zone:
        columns.utc = sheet.find("Begin Date Time")
    return _Reader(sheet, columns, options).read()


class _Reader(RowReader):
    def __init__(self, sheet: Sheet, columns: ColumnMap, options: TableOptions) -> None:
        self._files = candidates(sheet, options, "file", ("Begin Path", FILE_COLUMN))
        self._offset = sheet.find("File Offset (s)")
        self._view = sheet.find("View")
        # Where there are two, the first only numbers the rows.
        self._ids = [i for i, key in enumerate(sheet.keys) if key.endswith("selection")][-1:]
        own = sheet.find_all(("Selection", "View", "File Offset (s)"))
        columns.skipped.update(own, self._ids, self._files)
        if columns.label is None and options.label_column is None:
            columns.label = _only_words(sheet, columns.unused(sheet))
        super().__init__(sheet, columns, options)
        self._selections: list[str] = []
        self._views: list[str] = []
        self._reversed = 0
        ends = sheet.find("End File")
        self._in_sequence = ends is not None and any(
            row[ends] and self.file(row) and row[ends] != path_parts(self.file(row))[-1]
            for _, row in sheet.rows()
        )

    def read(self) -> Source:
        source = super().read()
        if len(set(self._views)) > 1:
            self._merge_views(source)
        files = {event.file for event in source.events} - {""}
        if self._offset is None and len(files) > 1 and _laid_end_to_end(source.events):
            source.events = [_unplaced(event) for event in source.events]
        elif len(files) > 1 or self._in_sequence:
            for index, event in enumerate(source.events):
                if event.sequence_s is None:
                    source.events[index] = replace(event, sequence_s=event.start_s)
        return source

    def events(self, row: Row) -> Iterable[Event]:
        if self._view is not None:
            self._views.append(sys.intern(row[self._view]))
            self._selections.append(row[self._ids[0]] if self._ids else "")
        return (self.event(row),)

    def times(self, row: Row, utc: datetime | None) -> tuple[float | None, float, float | None]:
        begin, end, _ = super().times(row, utc)
        offset = self.number(row, self._offset)
        if begin is None or offset is None or abs(begin - offset) < _OFFSET_ROUNDING_S:
            return begin, end, None
        self._in_sequence = True
        return offset, offset + end - begin, begin

    def on_end_first(self, row: Row) -> None:
        self._reversed += 1

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if self._reversed:
            yield Caution(
                f"Swapped begin and end in {counted(self._reversed, 'row')} with the end first."
            )

    def file(self, row: Row) -> str:
        for index in self._files:
            if row[index] not in MISSING:
                return sys.intern(row[index])
        return ""

    def _merge_views(self, source: Source) -> None:
        """Raven lists a selection once for each view. Rows that differ in more stay apart."""
        events: list[Event] = []
        firsts: dict[tuple[str, float, int | None], tuple[int, str]] = {}
        clashes = 0
        for event, selection, view in zip(
            source.events, self._selections, self._views, strict=True
        ):
            key = selection, event.start_s, event.channel
            index, first_view = firsts.setdefault(key, (len(events), view))
            both = _joined(events[index], event) if view != first_view else None
            if both:
                events[index] = both
            else:
                clashes += index < len(events) and bool(selection)
                events.append(event)
        source.events = events
        if clashes:
            source.notes.append(
                Caution(
                    f"Kept {counted(clashes, 'row')} with another's selection number but not its "
                    "box or label."
                )
            )


def _only_words(sheet: Sheet, unused: list[int]) -> int | None:
    """The one column that an annotator seems to have added, if there is just one."""
    added = [
        index
        for index in unused
        if not _NOT_A_LABEL.search(sheet.header[index])
        and not all(map(is_number, sheet.values(index)))
    ]
    return added[0] if len(added) == 1 else None


def _joined(first: Event, second: Event) -> Event | None:
    """One event from two views of a selection, or None if they disagree."""
    if _box(first) != _box(second) or len({first.label, second.label} - {""}) > 1:
        return None
    cells = dict(first.extra.items()) if first.extra else {}
    for name, cell in second.extra.items() if second.extra else ():
        if cell and cell != cells[name]:  # each spectrogram view makes its own measurements
            cells[name] = f"{cells[name]}; {cell}" if cells[name] else cell
    return replace(
        first,
        label=first.label or second.label,
        score=second.score if first.score is None else first.score,
        call_type=first.call_type or second.call_type,
        doubt=first.doubt or second.doubt,
        extra=Cells(tuple(cells), cells.values()) if cells else None,
    )


def _laid_end_to_end(events: list[Event]) -> bool:
    """Whether times run on from file to file, as Raven's do, and do not start again in each."""
    files = (event.file for event in sorted(events, key=attrgetter("start_s")) if event.file)
    runs = [file for file, _ in groupby(files)]
    return len(runs) == len(set(runs))


def _unplaced(event: Event) -> Event:
    """An event whose time in its file is unknown until the lengths of the files are."""
    extra = {FILE_COLUMN: event.file, **(event.extra or {})}
    return replace(event, file="", sequence_s=event.start_s, extra=extra)
