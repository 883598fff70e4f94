"""Finding a table's times, and telling times in a recording from clock times."""

import re
from collections.abc import Collection, Sequence
from itertools import chain, islice

from orca_integrations import clock
from orca_integrations.errors import InputError
from orca_integrations.options import TableOptions
from orca_integrations.tabular.clock_column import zone_in
from orca_integrations.tabular.columns import ColumnMap, candidates, first
from orca_integrations.tabular.numbers import is_number, plain_number
from orca_integrations.tabular.sheet import MISSING, Sheet, column_key, quoted
from orca_integrations.tabular.units import SECONDS, split_unit

START = (
    *("start_s", "start_time", "FileBeginSec", "begin_time", "begin", "onset", "time_start"),
    *("t_start", "tmin", "time_min", "OFFSET"),
)
END = (
    *("end_s", "end_time", "FileEndSec", "stop", "stop_time", "time_end", "t_end", "tmax"),
    *("time_max", "OFFSET"),  # an offset that follows an onset
)
DURATION = ("duration_s", "dur", "Delta Time", "length")
CLOCK = (
    *("start_utc", "UTC", "utc_start", "start_time_utc", "start_datetime", "ISOStartTime"),
    *("datetime", "datetime_utc", "time_utc"),
)
CLOCK_END = ("end_utc", "utc_end", "end_time_utc", "end_datetime", "ISOEndTime")
# These may hold either kind of time.
_ANY_START = ("start_utc", *START, *CLOCK, "time", "timestamp", "start_date")
_ANY_END = ("end_utc", *END, *CLOCK_END, "end_date")

_CLOCK_KEYS = {column_key(name) for name in CLOCK + CLOCK_END} - {"start", "end"}
_START_KEYS = set(map(column_key, _ANY_START))
_END_KEYS = set(map(column_key, _ANY_END + DURATION))
_DATE = re.compile(r"\d[-/.]\d\d?[-/.]\d|[a-z]{3}.*\d|^\d{8}[T_ -]\d{6}", re.I)


def has_start(keys: Collection[str], options: TableOptions) -> bool:
    return bool(_starts(keys, options))


def has_start_and_end(keys: Collection[str], options: TableOptions) -> bool:
    starts = _starts(keys, options)
    named = map(column_key, filter(None, (options.end_column, options.duration_column)))
    ends = _END_KEYS.union(named).intersection(keys)
    return bool(starts and ends and len(starts | ends) > 1)


def _starts(keys: Collection[str], options: TableOptions) -> set[str]:
    return {*_START_KEYS, column_key(options.start_column or "start")}.intersection(keys)


def add_times(columns: ColumnMap, sheet: Sheet, options: TableOptions) -> None:
    """Fills in the columns of a table whose format is unknown. What is ambiguous is asked."""
    starts = candidates(sheet, options, "start", _ANY_START)
    ends = candidates(sheet, options, "end", _ANY_END)
    ends = [index for index in ends if index not in starts[:1]]
    dates = candidates(sheet, options, "date", ("start_date", "date", "date_utc", "begin_date"))
    if not dates and not options.date_column:
        parts = [sheet.find_all([name])[:1] for name in ("year", "month", "day")]
        dates = list(chain(*parts)) if all(parts) else []
    else:
        dates = dates[:1]
    end_dates = sheet.find_all(["end_date"])[:1] if dates else []
    # A date column stands for the time only where no other column gives one.
    starts = [i for i in starts if i not in dates] or starts
    ends = [i for i in ends if i not in end_dates] or ends

    kinds = _Kinds(sheet, options, bool(dates), columns.file is not None, starts)
    columns.start = first(i for i in starts[:1] if kinds.in_recording(i))
    if columns.start is None:
        columns.start = first(i for i in starts[1:] if kinds.in_recording(i) and kinds.is_sure(i))
    columns.utc = first(i for i in starts if kinds.on_clock(i))
    if columns.start is not None:
        columns.end = first(i for i in ends if i != columns.start and not kinds.is_dated(i))
    if columns.start is None or _has_gaps(sheet, columns.start):
        columns.utc_end = first(i for i in ends if i != columns.end and kinds.on_clock(i))
    if columns.utc is not None and not kinds.is_dated(columns.utc):
        columns.date, columns.end_date = dates, end_dates
    if columns.end is None or _has_gaps(sheet, columns.end):
        columns.duration = first(candidates(sheet, options, "duration", DURATION))
    if options.duration_column and not options.end_column:
        columns.duration = first(candidates(sheet, options, "duration", ()))
        columns.end = columns.utc_end = None
    columns.time_unit = options.time_unit or ""
    if columns.start is None and columns.utc is None:
        raise InputError(f"{sheet.name} has no start. Give --start-column.")
    if {columns.end, columns.utc_end, columns.duration} == {None} and not options.end_column:
        _check_no_end(sheet, columns)


class _Kinds:
    """Tells by their names and cells which columns hold which kind of time."""

    def __init__(
        self, sheet: Sheet, options: TableOptions, has_date: bool, has_file: bool, starts: list[int]
    ) -> None:
        self._sheet, self._options = sheet, options
        self._has_date, self._has_file, self._starts = has_date, has_file, starts
        self._named = sheet.find_all(START)

    def in_recording(self, column: int) -> bool:
        return not self.on_clock(column) and not self._repeats_clock(column)

    def is_sure(self, column: int) -> bool:
        """Beside a clock time, a column called `time` need not be a place in the recording."""
        return column in self._named

    def is_dated(self, column: int) -> bool:
        """Whether the cells hold dates, and are not only times of day."""
        cell = self._first(column)
        if is_number(cell):
            return plain_number(cell) >= 1 and (
                self._is_named_clock(column) or self._counts_from_epoch(column)
            )
        if not cell:
            return self._is_named_clock(column)
        return bool(_DATE.search(cell)) and not clock.is_time_of_day(cell)

    def on_clock(self, column: int) -> bool:
        if self._repeats_clock(column):
            return False
        if self.is_dated(column) or self._is_named_clock(column):
            return True
        cell, unit = self._first(column), self._options.time_unit
        if not self._has_date or self._unit(column) in ("s", "ms", "min") or unit in SECONDS:
            return False
        if not clock.is_time_of_day(cell):
            if not cell or not all(0 <= number < 1 for number in self._numbers(column) or [1]):
                return False
            if not unit and not self._has_file:
                raise self._question(column, "a share of a day", "--time-unit days")
            return unit == "days"
        is_start = column in self._starts[:1]
        if is_start and self._has_file and not (self._options.date_column or cell[-1].isalpha()):
            raise self._question(column, "a time of day", "--date-column")
        return True

    def _is_named_clock(self, column: int) -> bool:
        return self._sheet.keys[column] in _CLOCK_KEYS or bool(zone_in(self._sheet.header[column]))

    def _counts_from_epoch(self, column: int) -> bool:
        """Whether numbers are a spreadsheet's day numbers, or seconds since 1970."""
        unit = self._options.time_unit
        if unit == "unix" or (unit == "days" and not self._unit(column)):
            return True
        if not unit and not self._unit(column) and column in self._starts[:1]:
            if self._like_day_numbers(column):
                raise self._question(column, "a spreadsheet's day number", "--time-unit days")
            if plain_number(self._first(column)) > 1e8:
                raise self._question(column, "a count since 1970", "--time-unit unix")
        return False

    def _like_day_numbers(self, column: int) -> bool:
        cell = self._first(column)
        if not (is_number(cell) and clock.from_day_number(plain_number(cell))):
            return False
        return not self._unit(column) and all(map(clock.from_day_number, self._numbers(column)))

    def _repeats_clock(self, column: int) -> bool:
        """Whether day numbers only say again what a column of dates says."""
        if not self._like_day_numbers(column):
            return False
        moment = clock.from_day_number(plain_number(self._first(column)))
        others = (self._first(index) for index in self._sheet.find_all(CLOCK + CLOCK_END))
        return any(cell.startswith(f"{moment:%Y-%m-%d}") for cell in others)

    def _unit(self, column: int) -> str:
        return split_unit(self._sheet.header[column])[1]

    def _first(self, column: int) -> str:
        """A typical cell: the first that has a digit."""
        cells = islice(self._sheet.values(column), 20)
        return next((cell[:100] for cell in cells if re.search(r"\d", cell)), "")

    def _numbers(self, column: int) -> Sequence[float]:
        return [plain_number(cell) for cell in self._sheet.values(column) if is_number(cell)]

    def _question(self, column: int, other: str, answer: str) -> InputError:
        return InputError(
            f"{self._sheet.name}: {self._sheet.header[column]} {quoted(self._first(column))} may "
            f"be a time in a recording, or {other}. Give --time-unit s for the first, or {answer}."
        )


def _has_gaps(sheet: Sheet, column: int) -> bool:
    return any(row[column] in MISSING for _, row in sheet.rows())


def _check_no_end(sheet: Sheet, columns: ColumnMap) -> None:
    """Events are taken for points only if no other column could be their end."""
    timelike = [
        sheet.header[index]
        for index in columns.unused(sheet)
        if re.fullmatch(r"[\d.,]+|.*\d:\d\d.*", next(sheet.values(index), "")[:100])
    ]
    if timelike:
        raise InputError(
            f"{sheet.name} has no end or duration under a usual name. Give --end-column or "
            f"--duration-column one of: {', '.join(timelike)}; or --end-column none for points."
        )
