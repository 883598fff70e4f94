"""Any table whose columns go by the usual names, our own `detections.csv` among them."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.errors import UsageError
from orca_integrations.source import ReadOptions, Source
from orca_integrations.tabular.columns import Layout, RowReader, usual_layout
from orca_integrations.tabular.numbers import is_number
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


def read(sheet: Sheet, options: ReadOptions) -> Source:
    layout = usual_layout(sheet, options)
    layout.file = sheet.find(*FILE)
    layout.start = sheet.find(*START)
    layout.end = next((i for i in sheet.find_all(END) if i != layout.start), None)
    layout.utc, layout.utc_end = sheet.find(*CLOCK), sheet.find(*CLOCK_END)
    layout.sequence = sheet.find("sequence_s")
    duration, end = sheet.find(*DURATION), layout.end
    if duration is not None and (end is None or any(r[end] in MISSING for _, r in sheet.rows())):
        layout.duration = duration
    if layout.start is not None and _holds_dates(sheet, layout.start):
        layout.utc, layout.utc_end, layout.start, layout.end = layout.start, layout.end, None, None
    elif layout.start is not None and any(sheet.values(layout.start)):
        layout.utc_end = None  # the row's own times say it; the column passes through
        if layout.utc is not None and _lacks_zone(sheet, layout.utc) and not options.zone:
            layout.utc = None

    if "infile" in sheet.keys:
        return _KaleidoscopeReader(sheet, layout, options).read()
    if classes := _class_columns(sheet, layout):
        return _ClipReader(sheet, layout, options, classes).read()
    return RowReader(sheet, layout, options).read()


def _holds_dates(sheet: Sheet, column: int) -> bool:
    return bool(re.search(r"\d{4}.*\d:\d", next(sheet.values(column), "")[:60]))


def _lacks_zone(sheet: Sheet, column: int) -> bool:
    if "utc" in sheet.keys[column]:
        return False
    try:
        return clock.written_time(next(sheet.values(column), ""), "dmy").tzinfo is None
    except UsageError:
        return True


def _class_columns(sheet: Sheet, layout: Layout) -> list[int]:
    """In OpenSoundscape's clip tables, file, start and end are followed by a column per class."""
    clips = {layout.file, layout.start, layout.end} == {0, 1, 2} and "starttime" in sheet.keys
    classes = [index for index in layout.unused(sheet) if sheet.header[index]]
    plain = layout.label is None and layout.score is None
    return classes if clips and plain and all(map(is_number, sheet.values(*classes))) else []


class _KaleidoscopeReader(RowReader):
    """The file's folders have columns of their own."""

    counts_channels_from_zero = True

    def __init__(self, sheet: Sheet, layout: Layout, options: ReadOptions) -> None:
        self._folders = sheet.find_all(("INDIR", "FOLDER"))
        layout.skipped.update(self._folders)
        super().__init__(sheet, layout, options)

    def file(self, row: Row) -> str:
        folders = (row[index].rstrip("/\\") for index in self._folders if row[index])
        return "/".join([*folders, super().file(row)])


class _ClipReader(RowReader):
    """Class columns that hold 0 or 1 mark what is present. Others hold scores: the best wins."""

    def __init__(
        self, sheet: Sheet, layout: Layout, options: ReadOptions, classes: list[int]
    ) -> None:
        self._classes = classes
        super().__init__(sheet, layout, options)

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
