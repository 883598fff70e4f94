"""Any table whose columns go by the usual names, our own `detections.csv` among them."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from orca_integrations.annotations import Event, by_file
from orca_integrations.errors import InputError
from orca_integrations.notes import Caution, counted
from orca_integrations.options import TableOptions
from orca_integrations.source import Source
from orca_integrations.tabular import time_columns
from orca_integrations.tabular.clock_column import ClockColumn
from orca_integrations.tabular.columns import (
    CALL_TYPE,
    FILE,
    LABEL,
    ColumnMap,
    candidates,
    first,
    usual_columns,
)
from orca_integrations.tabular.numbers import is_number
from orca_integrations.tabular.rows import RowReader
from orca_integrations.tabular.sheet import Row, Sheet, column_key
from orca_integrations.tabular.units import split_unit

_SEQUENCE = re.compile(r"sequence[ _]\(?s\)?", re.I)  # a bare `sequence` numbers bouts of calls
_LOWEST_TOP_HZ = 100
_MEASUREMENT = re.compile(
    r"(?<![a-z])(dur(ation)?|length|freq\w*|snr|spl|rms|db|peak|level|power|energy|amplitude|id"
    r"|index|number|count|n|depth|lat\w*|lon(gitude)?|rate|quality|offset|sequence|selec\w*|year"
    r"|month|day|hour|date|time|site|fold|unnamed|reviewed|checked|verified|valid\w*)(?![a-z])",
    re.I,
)


def is_header(keys: Collection[str], options: TableOptions) -> bool:
    return time_columns.has_start_and_end(keys, options)


def is_header_without_end(keys: Collection[str], options: TableOptions) -> bool:
    others = map(column_key, (*FILE, *LABEL, *CALL_TYPE))
    named = options.start_column and column_key(options.start_column) in keys
    return time_columns.has_start(keys, options) and bool(named or set(others) & set(keys))


def read(sheet: Sheet, options: TableOptions) -> Source:
    columns = usual_columns(sheet, options)
    columns.file = first(candidates(sheet, options, "file", FILE))
    columns.sequence = first(i for i, name in enumerate(sheet.header) if _SEQUENCE.fullmatch(name))
    time_columns.add_times(columns, sheet, options)
    unread = _leave_unreadable_clock(sheet, columns, options)

    reader: RowReader
    if "infile" in sheet.keys:
        reader = _KaleidoscopeReader(sheet, columns, options)
    elif options.label_column is None and (classes := _class_columns(sheet, columns, options)):
        reader = _ClipReader(sheet, columns, options, classes)
    else:
        reader = _Reader(sheet, columns, options)
    source = reader.read()
    _check_frequency_unit(sheet, columns, source.events)
    if reader.points:
        source.notes.append(Caution(f"Gave a length of 0 to {counted(reader.points)} with no end."))
    source.notes += unread
    return source


def _leave_unreadable_clock(sheet: Sheet, columns: ColumnMap, options: TableOptions) -> list[str]:
    """Rows with times in their recordings can do without a clock time whose zone is unknown."""
    if columns.utc is None or columns.start is None or not sheet.sample(columns.start):
        return []
    column = ClockColumn(sheet, columns.utc, columns.date, options)
    if column.named_zone or options.zone or column.is_readable():
        return []
    name = sheet.header[columns.utc]
    columns.utc, columns.utc_end, columns.date, columns.end_date = None, None, (), ()
    return [f'The column "{name}" gives clock times only with --timezone.']


def _check_frequency_unit(sheet: Sheet, columns: ColumnMap, events: list[Event]) -> None:
    if columns.high is None or columns.frequency_unit:
        return
    name = sheet.header[columns.high]
    if split_unit(name)[1] or name.lower().endswith("hz"):
        return
    if 0 < (top := max((event.high_hz or 0 for event in events), default=0)) < _LOWEST_TOP_HZ:
        raise InputError(
            f"{sheet.name}: {name} is at most {top:g}, which may be Hz or kHz. "
            "Give --frequency-unit Hz or kHz."
        )


def _class_columns(sheet: Sheet, columns: ColumnMap, options: TableOptions) -> list[int]:
    """In OpenSoundscape's tables, file, start and end are followed by a column for each class.

    Those hold ticks, or else the scores of clips that are all as long.
    """
    if {columns.file, columns.start, columns.end} != {0, 1, 2} or "starttime" not in sheet.keys:
        return []
    if columns.label is not None or columns.score is not None:
        return []
    names = {index: sheet.header[index] for index in columns.unused(sheet) if sheet.header[index]}
    classes = [i for i, name in names.items() if not _MEASUREMENT.search(name)]
    if not classes or not all(map(is_number, sheet.values(*classes))):
        return []
    return classes if _ticked(sheet, classes) or _clips_alike(sheet, columns, options) else []


def _ticked(sheet: Sheet, classes: list[int]) -> bool:
    return all(re.fullmatch(r"[01]([.,]0*)?", cell) for cell in sheet.values(*classes))


def _clips_alike(sheet: Sheet, columns: ColumnMap, options: TableOptions) -> bool:
    """Whether the rows are windows of one length. A file's last may be cut short."""
    clips = _Reader(sheet, columns, options).read().events
    longest = max(clip.duration_s for clip in clips)
    return all(
        longest - clip.duration_s < 0.01
        or (len(inside) > 1 and clip is inside[-1] and clip.start_s <= inside[-2].end_s + 0.01)
        for inside in by_file(clips).values()
        for clip in inside
    )


class _Reader(RowReader):
    def allows_points(self) -> bool:
        """People log some calls by their start alone. In our own table, a lost end is damage."""
        return not {"start_s", "end_s", "start_utc"}.issubset(self.sheet.header)


class _KaleidoscopeReader(_Reader):
    """The file's folders have columns of their own. A manual label overrules the automatic one."""

    first_channel = 0

    def __init__(self, sheet: Sheet, columns: ColumnMap, options: TableOptions) -> None:
        self._folders = sheet.find_all(("INDIR", "FOLDER"))
        columns.skipped.update(self._folders)
        manual = columns.label == sheet.find("MANUAL ID") and not options.label_column
        self._automatic = sheet.find("AUTO ID", "TOP1MATCH") if manual else None
        if sheet.find("Fc", "PULSES") is not None:  # its mode for bats
            columns.frequency_unit = columns.frequency_unit or "kHz"
        super().__init__(sheet, columns, options)

    def events(self, row: Row) -> Iterable[Event]:
        event = self.event(row)
        if event.label or self._automatic is None:
            return [event]
        return [replace(event, label=row[self._automatic])]

    def file(self, row: Row) -> str:
        folders = (row[index].rstrip("/\\") for index in self._folders if row[index])
        return "/".join([*folders, super().file(row)])

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if self._automatic is not None:
            yield f'Where that is empty, they come from "{self.sheet.header[self._automatic]}".'


class _ClipReader(_Reader):
    """Class columns that hold 0 or 1 mark what is present. Others hold scores: the best wins."""

    def __init__(
        self, sheet: Sheet, columns: ColumnMap, options: TableOptions, classes: list[int]
    ) -> None:
        self._classes = classes
        self._ticked = _ticked(sheet, classes)
        super().__init__(sheet, columns, options)

    def events(self, row: Row) -> Iterable[Event]:
        event = self.event(row)
        values = {
            self.sheet.header[index]: value
            for index in self._classes
            if (value := self.number(row, index)) is not None
        }
        if self._ticked or not values:
            return [replace(event, label=name) for name in values if values[name]] or [event]
        best = max(values, key=values.__getitem__)
        return [replace(event, label=best, score=values[best])]

    def notes(self) -> Iterator[str]:
        yield Caution(
            "Labels are the names of the class columns, as in OpenSoundscape's tables. If those "
            "are not classes, give --label-column none."
        )
