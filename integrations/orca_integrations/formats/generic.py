"""Any table whose columns go by the usual names, our own `detections.csv` among them."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import partial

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
from orca_integrations.tabular.numbers import is_number, plain_number
from orca_integrations.tabular.rows import RowReader
from orca_integrations.tabular.sheet import Row, Sheet, column_key
from orca_integrations.tabular.units import split_unit

_SEQUENCE = re.compile(r"sequence[ _]\(?s\)?", re.I)  # a bare `sequence` numbers bouts of calls
_LOWEST_TOP_HZ = 100
_AUDIO_NAME = re.compile(r".+\.(wav|flac|aiff?|mp3|ogg|m4a|w64)", re.I)
_TICK = re.compile(r"(?P<present>1([.,]0*)?|true)|0([.,]0*)?|false", re.I)
_MEASUREMENT = re.compile(
    r"(?<![a-z])(dur(ation)?|length|freq\w*|snr|spl|rms|db|peak|level|power|energy|amplitude|id"
    r"|index|number|count|n|depth|lat\w*|lon(gitude)?|rate|quality|offset|sequence|selec\w*|year"
    r"|gain|temp\w*|distance|range|bearing|angle|station|hydrophone|recorder|ici|bandwidth"
    r"|month|day|hour|date|time|site|fold|unnamed|reviewed|checked|verified|valid\w*)(?![a-z])",
    re.I,
)


def is_header(keys: Collection[str], options: TableOptions) -> bool:
    return time_columns.has_start_and_end(keys, options)


def is_header_without_end(keys: Collection[str], options: TableOptions) -> bool:
    others = map(column_key, (*FILE, *LABEL, *CALL_TYPE, "Date", "Year"))
    named = options.start_column and column_key(options.start_column) in keys
    return time_columns.has_start(keys, options) and bool(named or set(others) & set(keys))


def read(sheet: Sheet, options: TableOptions) -> Source:
    sheet = time_columns.with_time_of_day(sheet, options)
    columns = usual_columns(sheet, options)
    columns.file = _file_column(sheet, columns, options)
    if columns.high is None and "isbox" in sheet.keys:  # APLOSE's earlier names for the band
        columns.low, columns.high = sheet.find("start_frequency"), sheet.find("end_frequency")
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
    _check_time_unit(sheet, columns, source.events)
    _check_frequency_unit(sheet, columns, source.events)
    if reader.points:
        source.notes.append(Caution(f"Gave a length of 0 to {counted(reader.points)} with no end."))
    source.notes += unread
    return source


def _file_column(sheet: Sheet, columns: ColumnMap, options: TableOptions) -> int | None:
    """Under any other name it must still be found, or the events of all files would be mixed."""
    if (named := candidates(sheet, options, "file", FILE)) or options.file_column:
        return first(named)
    found = [
        index
        for index in columns.unused(sheet)
        if re.search("file|path|wav|audio|sound|record", sheet.keys[index])
        and _AUDIO_NAME.fullmatch("".join(sheet.sample(index)[:1]))
    ]
    if len(found) > 1:
        names = ", ".join(sheet.header[index] for index in found)
        raise InputError(
            f"{sheet.name} names recordings twice. Give --file-column one of: {names}."
        )
    return first(found)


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


def _check_time_unit(sheet: Sheet, columns: ColumnMap, events: list[Event]) -> None:
    """Long events at large whole numbers are usually counted in milliseconds or in samples."""
    if columns.start is None or columns.time_unit or split_unit(sheet.header[columns.start])[1]:
        return
    name, cells = sheet.header[columns.start], sheet.values(columns.start)
    long = all(event.duration_s >= 100 and event.duration_s.is_integer() for event in events)
    large = long and max((event.end_s for event in events), default=0) > 10_000
    if "sample" in name.casefold() or (large and all(map(str.isdigit, cells))):
        raise InputError(
            f"{sheet.name}: {name} may count seconds, milliseconds or samples. "
            "Give --time-unit s or ms, or divide samples by the sample rate."
        )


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
    if not classes or _ticked(sheet, classes):
        return classes
    cells = partial(sheet.values, *classes)
    scored = all(map(is_number, cells())) and any(plain_number(cell) % 1 for cell in cells())
    return classes if scored and _clips_alike(sheet, columns, options) else []


def _ticked(sheet: Sheet, classes: list[int]) -> bool:
    return all(_TICK.fullmatch(cell) for cell in sheet.values(*classes))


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
        event, names = self.event(row), self.sheet.header
        if self._ticked:
            ticked = [i for i in self._classes if (m := _TICK.fullmatch(row[i])) and m["present"]]
            return [replace(event, label=names[index]) for index in ticked] or [event]
        scores = {names[i]: s for i in self._classes if (s := self.number(row, i)) is not None}
        best = max(scores, key=scores.__getitem__, default="")
        return [replace(event, label=best, score=scores.get(best))]

    def notes(self) -> Iterator[str]:
        yield Caution(
            "Labels are the names of the class columns, as in OpenSoundscape's tables. If those "
            "are not classes, give --label-column none."
        )
