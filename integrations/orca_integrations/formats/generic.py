"""Any table whose columns go by the usual names, our own `detections.csv` among them."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.errors import UsageError
from orca_integrations.options import TableOptions
from orca_integrations.source import Source
from orca_integrations.tabular.columns import ColumnMap, usual_columns
from orca_integrations.tabular.numbers import is_number
from orca_integrations.tabular.rows import RowReader
from orca_integrations.tabular.sheet import MISSING, Row, Sheet, column_key

FILE = (
    *("file", "filename", "wav_filename", "Soundfile", "sound_files", "IN FILE", "audio_file"),
    *("recording", "file_path", "path", "Input file", "wav", "wav_file"),
)
START = (
    *("start_s", "start_time", "FileBeginSec", "begin_time", "begin", "onset", "time_start"),
    *("t_start", "tmin", "OFFSET"),
)
END = (
    *("end_s", "end_time", "FileEndSec", "stop", "stop_time", "time_end", "t_end", "tmax"),
    "OFFSET",  # after an onset
)
DURATION = ("duration_s", "dur", "Delta Time", "length")
CLOCK = ("start_utc", "UTC", "utc_start", "start_time_utc", "start_datetime", "datetime")
CLOCK_END = ("end_utc", "utc_end", "end_time_utc", "end_datetime")

_STARTS = {column_key(name) for name in START + CLOCK}
_ENDS = {column_key(name) for name in END + DURATION + CLOCK_END}


def is_header(keys: Collection[str]) -> bool:
    starts, ends = _STARTS.intersection(keys), _ENDS.intersection(keys)
    return bool(starts and ends and len(starts | ends) > 1)


def read(sheet: Sheet, options: TableOptions) -> Source:
    columns = usual_columns(sheet, options)
    columns.file = sheet.find(*FILE)
    columns.start = sheet.find(*START)
    columns.end = next((i for i in sheet.find_all(END) if i != columns.start), None)
    columns.utc, columns.utc_end = sheet.find(*CLOCK), sheet.find(*CLOCK_END)
    columns.sequence = sheet.find("sequence_s")
    duration, end = sheet.find(*DURATION), columns.end
    if duration is not None and (end is None or any(r[end] in MISSING for _, r in sheet.rows())):
        columns.duration = duration
    if columns.start is not None and _holds_dates(sheet, columns.start):
        columns.utc, columns.utc_end, columns.start, columns.end = (
            columns.start,
            columns.end,
            None,
            None,
        )
    elif columns.start is not None and any(sheet.values(columns.start)):
        columns.utc_end = None  # the row's own times say it; the column passes through
        if columns.utc is not None and _lacks_zone(sheet, columns.utc) and not options.zone:
            columns.utc = None

    if "infile" in sheet.keys:
        return _KaleidoscopeReader(sheet, columns, options).read()
    if classes := _class_columns(sheet, columns):
        return _ClipReader(sheet, columns, options, classes).read()
    return RowReader(sheet, columns, options).read()


def _holds_dates(sheet: Sheet, column: int) -> bool:
    return bool(re.search(r"\d{4}.*\d:\d", next(sheet.values(column), "")[:60]))


def _lacks_zone(sheet: Sheet, column: int) -> bool:
    if "utc" in sheet.keys[column]:
        return False
    try:
        return clock.written_time(next(sheet.values(column), ""), "dmy").tzinfo is None
    except UsageError:
        return True


def _class_columns(sheet: Sheet, columns: ColumnMap) -> list[int]:
    """In OpenSoundscape's clip tables, file, start and end are followed by a column per class."""
    clips = {columns.file, columns.start, columns.end} == {0, 1, 2} and "starttime" in sheet.keys
    classes = [index for index in columns.unused(sheet) if sheet.header[index]]
    plain = columns.label is None and columns.score is None
    return classes if clips and plain and all(map(is_number, sheet.values(*classes))) else []


class _KaleidoscopeReader(RowReader):
    """The file's folders have columns of their own."""

    counts_channels_from_zero = True

    def __init__(self, sheet: Sheet, columns: ColumnMap, options: TableOptions) -> None:
        self._folders = sheet.find_all(("INDIR", "FOLDER"))
        columns.skipped.update(self._folders)
        super().__init__(sheet, columns, options)

    def file(self, row: Row) -> str:
        folders = (row[index].rstrip("/\\") for index in self._folders if row[index])
        return "/".join([*folders, super().file(row)])


class _ClipReader(RowReader):
    """Class columns that hold 0 or 1 mark what is present. Others hold scores: the best wins."""

    def __init__(
        self, sheet: Sheet, columns: ColumnMap, options: TableOptions, classes: list[int]
    ) -> None:
        self._classes = classes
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
        yield "Labels are the names of the class columns."

    @cached_property
    def _ticked(self) -> bool:
        return all(re.fullmatch(r"[01]([.,]0*)?", v) for v in self.sheet.values(*self._classes))
