"""Finding a table's times, and telling times in a recording from clock times."""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from enum import Enum, auto

from orca_integrations import clock
from orca_integrations.errors import InputError
from orca_integrations.options import TableOptions
from orca_integrations.tabular.clock_column import ClockColumn, packed_times, zone_in
from orca_integrations.tabular.columns import ColumnMap, candidates, first
from orca_integrations.tabular.numbers import is_number, plain_number
from orca_integrations.tabular.sheet import MISSING, Row, Sheet, column_key, quoted
from orca_integrations.tabular.units import SECONDS, ends_in_seconds, split_unit

START = (
    *("start_s", "start_time", "FileBeginSec", "begin_time", "begin", "onset", "time_start"),
    *("t_start", "tmin", "time_min", "min_t", "time_min_offset", "OFFSET"),
)
END = (
    *("end_s", "end_time", "FileEndSec", "stop", "stop_time", "time_end", "t_end", "tmax"),
    *("time_max", "max_t", "time_max_offset", "OFFSET"),  # an offset that follows an onset
)
DURATION = ("duration_s", "dur", "Delta Time", "length")
CLOCK = (
    *("start_utc", "UTC", "utc_start", "start_time_utc", "start_datetime", "ISOStartTime"),
    *("datetime", "datetime_utc", "time_utc", "begin_utc"),
)
CLOCK_END = ("end_utc", "utc_end", "end_time_utc", "end_datetime", "ISOEndTime")
# These may hold either kind of time.
_ANY_START = ("start_utc", *START, *CLOCK, "start_timestamp", "time", "timestamp", "start_date")
_ANY_END = ("end_utc", *END, *CLOCK_END, "end_timestamp", "end_date")

_CLOCK_KEYS = {column_key(name) for name in CLOCK + CLOCK_END} - {"start", "end"}
_START_KEYS = set(map(column_key, _ANY_START))
_END_KEYS = set(map(column_key, _ANY_END + DURATION))
_DATE = re.compile(
    r"\d[-/.]\d\d?[-/.]\d|^\d{8}[T_ -]\d{6}|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)",
    re.I,
)
# A table of times in a recording would have some event in its first three hours.
_LATE_IN_THE_DAY = re.compile(r"(0?[3-9]|1\d|2[0-3]):\d\d:")


def has_start(keys: Collection[str], options: TableOptions) -> bool:
    return bool(_starts(keys, options)) or {"hour", "minute"}.issubset(keys)


def has_start_and_end(keys: Collection[str], options: TableOptions) -> bool:
    starts = _starts(keys, options)
    named = map(column_key, filter(None, (options.end_column, options.duration_column)))
    ends = _END_KEYS.union(named).intersection(keys)
    return bool(starts and ends and len(starts | ends) > 1)


def _starts(keys: Collection[str], options: TableOptions) -> set[str]:
    return {*_START_KEYS, column_key(options.start_column or "start")}.intersection(keys)


def with_time_of_day(sheet: Sheet, options: TableOptions) -> Sheet:
    """The sheet with one more column, if only columns of hour and minute give its starts."""
    names = [name.casefold().removesuffix("s") for name in sheet.header]
    parts = [names.index(name) for name in ("hour", "minute", "second") if name in names]
    if _starts(sheet.keys, options) or not {"hour", "minute"}.issubset(names):
        return sheet

    def rows() -> Iterator[tuple[int, Row]]:
        for line, row in sheet.rows():
            yield line, [*row, ":".join(re.sub(r"^\d\b", r"0\g<0>", row[i]) for i in parts)]

    return replace(sheet, header=[*sheet.header, "Time"], rows=rows)


def add_times(columns: ColumnMap, sheet: Sheet, options: TableOptions) -> None:
    """Fills in the columns of a table whose format is unknown. What is ambiguous is asked."""
    dates = _date_columns(sheet, options)
    end_dates = sheet.find_all(["end_date"]) if dates else []
    starts = candidates(sheet, options, "start", _ANY_START)
    ends = [i for i in candidates(sheet, options, "end", _ANY_END) if i not in starts[:1]]
    # A date column stands for the time only where no other column gives one.
    starts = [i for i in starts if i not in dates] or starts
    ends = [i for i in ends if i not in end_dates] or ends
    duration = first(candidates(sheet, options, "duration", DURATION))
    if options.duration_column and not options.end_column:
        ends = []
    elif duration is not None and "onset" not in sheet.keys and not options.end_column:
        ends = [i for i in ends if sheet.keys[i] != "offset"]
    if not starts:
        raise InputError(f"{sheet.name} has no start. Give --start-column.")

    kinds = _Kinds(sheet, options, has_date=bool(dates), has_file=columns.file is not None)
    # Beside a clock time, a column called `time` need not be a place in the recording.
    places = [i for i in starts if i == starts[0] or i in sheet.find_all(START)]
    columns.start = first(i for i in places if kinds.of(i) is _Kind.IN_RECORDING)
    columns.utc = kinds.clock_start(starts, dates)
    if columns.start is not None:
        kinds.check(columns.start)
        columns.end = first(
            i for i in ends if kinds.of(i) is _Kind.IN_RECORDING and i != columns.start
        )
    elif columns.utc is not None:
        kinds.check(columns.utc)
    if columns.utc is not None:
        zone = zone_in(sheet.header[columns.utc])
        for choices in ends, dates, end_dates:  # a log may have each in local time and in UTC
            choices.sort(key=lambda index: zone_in(sheet.header[index]) != zone)
        if kinds.of(columns.utc) is _Kind.TIME_OF_DAY:
            in_parts = sheet.keys[dates[0]] == "year" and not options.date_column
            columns.date, columns.end_date = dates if in_parts else dates[:1], end_dates[:1]
    clock_end = first(i for i in ends if kinds.of(i) in _ON_CLOCK)
    if clock_end is not None and _has_gaps(sheet, columns.start):
        columns.utc_end = clock_end
    if duration is not None and _has_gaps(sheet, columns.end):
        columns.duration = duration
    columns.time_unit = options.time_unit or ""
    _check_duration(sheet, columns, options)
    if {columns.end, columns.utc_end, columns.duration} == {None} and not options.end_column:
        _check_no_end(sheet, columns)


def _date_columns(sheet: Sheet, options: TableOptions) -> list[int]:
    """The columns that hold dates, or else those of year, month and day."""
    whole = candidates(sheet, options, "date", ("start_date", "date", "date_utc", "begin_date"))
    parts = [index for name in ("year", "month", "day") for index in sheet.find_all([name])[:1]]
    return parts if len(parts) == 3 and not (whole or options.date_column) else whole


class _Kind(Enum):
    IN_RECORDING = auto()
    DATED = auto()
    TIME_OF_DAY = auto()
    REPEATED = auto()  # day numbers that only say again what a column of dates says


_ON_CLOCK = (_Kind.DATED, _Kind.TIME_OF_DAY)


class _Kinds:
    """Tells by their names, their cells and the options which kind of time columns hold."""

    def __init__(self, sheet: Sheet, options: TableOptions, has_date: bool, has_file: bool) -> None:
        self._sheet, self._options = sheet, options
        self._has_date, self._has_file = has_date, has_file

    def of(self, column: int) -> _Kind:
        named_clock = self._is_named_clock(column)
        if named_clock and not self._has_date:
            return _Kind.DATED
        cell, unit = self._typical(column), self._unit(column)
        if is_number(cell):
            if (named_clock or self._options.date_column) and not unit and self._is_packed(column):
                return _Kind.TIME_OF_DAY
            if named_clock or unit in ("days", "unix"):
                return _Kind.TIME_OF_DAY if plain_number(cell) < 1 else _Kind.DATED
            return _Kind.REPEATED if self._repeats_dates(column) else _Kind.IN_RECORDING
        if self._has_date and (clock.is_time_of_day(cell) or not cell):
            in_file = unit == "s" and self._has_file and not self._options.date_column
            if named_clock or (cell and not in_file):
                return _Kind.TIME_OF_DAY
        return _Kind.DATED if named_clock or _DATE.search(cell) else _Kind.IN_RECORDING

    def clock_start(self, starts: list[int], dates: list[int]) -> int | None:
        """The column of clock times. Of one in local time and one in UTC, the second is certain."""
        header, keys = self._sheet.header, [key.removesuffix("utc") for key in self._sheet.keys]
        found = [i for i in starts if self.of(i) in _ON_CLOCK]
        twins = [i for i in found if keys[i] == keys[found[0]] and self._typical(i)]
        zoned = [i for i in twins if zone_in(header[i])]
        if len(zoned) in (0, len(twins)):
            return first(found)
        date_zones = [zone_in(header[i]) for i in dates]
        if self.of(zoned[0]) is _Kind.DATED or zone_in(header[zoned[0]]) in date_zones:
            return zoned[0]
        names = " or to ".join(header[i] for i in twins)
        raise InputError(
            f"{self._sheet.name}: the date may belong to {names}. Give --start-column that one."
        )

    def check(self, column: int) -> None:
        """Asks about a start that could be a time in a recording as well as a clock time."""
        if self._is_named_clock(column) or self._unit(column) not in ("", "h"):
            return
        cell, kind = self._typical(column), self.of(column)
        if kind is _Kind.TIME_OF_DAY:
            if self._has_file and not (self._options.date_column or cell[-1].isalpha()):
                raise self._question(column, "a time of day", "--date-column")
        elif kind is _Kind.DATED or self._options.time_unit or not cell:
            return
        elif ends_in_seconds(cell) and clock.is_time_of_day(cell):
            if self._all(column, lambda text: bool(_LATE_IN_THE_DAY.match(text))):
                raise self._question(column, "a time of day", "add a column Date")
        elif self._unit(column) or not is_number(cell):
            return
        elif (not self._has_file or re.match(r"0\d", cell)) and self._is_packed(column):
            raise self._question(column, "a time of day", "--date-column")
        elif self._all(column, _is_day_number):
            raise self._question(column, "a spreadsheet's day number", "--time-unit days")
        elif plain_number(cell) > 1e8:
            raise self._question(column, "a count since 1970", "--time-unit unix")
        elif self._has_date and not self._has_file and self._all(column, _is_share):
            raise self._question(column, "a share of a day", "--time-unit days")

    def _is_packed(self, column: int) -> bool:
        return self._has_date and bool(packed_times(self._sheet.values(column)))

    def _is_named_clock(self, column: int) -> bool:
        return self._sheet.keys[column] in _CLOCK_KEYS or bool(zone_in(self._sheet.header[column]))

    def _repeats_dates(self, column: int) -> bool:
        moment = clock.from_day_number(plain_number(self._typical(column)))
        if not moment or self._unit(column):
            return False
        others = map(self._typical, self._sheet.find_all(CLOCK + CLOCK_END))
        return any(cell.startswith(f"{moment:%Y-%m-%d}") for cell in others)

    def _unit(self, column: int) -> str:
        return split_unit(self._sheet.header[column])[1] or self._options.time_unit or ""

    def _typical(self, column: int) -> str:
        return next(
            (cell[:100] for cell in self._sheet.sample(column) if re.search(r"\d", cell)), ""
        )

    def _all(self, column: int, test: Callable[[str], bool]) -> bool:
        return all(map(test, self._sheet.values(column)))

    def _question(self, column: int, other: str, answer: str) -> InputError:
        return InputError(
            f"{self._sheet.name}: {self._sheet.header[column]} {quoted(self._typical(column))} may "
            f"be a time in a recording, or {other}. Give --time-unit s for the first, or {answer}."
        )


def _is_day_number(cell: str) -> bool:
    return is_number(cell) and bool(clock.from_day_number(plain_number(cell)))


def _is_share(cell: str) -> bool:
    return is_number(cell) and 0 <= plain_number(cell) < 1


def _check_duration(sheet: Sheet, columns: ColumnMap, options: TableOptions) -> None:
    """A table whose starts are not in seconds may not count its durations in seconds either."""
    if columns.duration is None or options.time_unit in SECONDS:
        return
    name = sheet.header[columns.duration]
    if split_unit(name)[1] or not any(map(is_number, sheet.sample(columns.duration))):
        return
    cells = sheet.sample(columns.duration)
    if columns.start is None and all(map(_is_share, cells)) and max(map(len, cells)) > 9:
        raise InputError(
            f"{sheet.name}: {name} {cells[0]!r} may be seconds, or a share of a day. "
            "Add (s) to its name for the first, or write it as 0:15:00."
        )
    if options.time_unit:
        return
    if columns.start is not None:
        in_seconds = split_unit(sheet.header[columns.start])[1] in ("", "s")
    else:
        in_seconds = ClockColumn(sheet, columns.utc or 0, columns.date, options).step_s() < 60
    if not in_seconds:
        raise InputError(f"{sheet.name}: {name} has no unit. Give --time-unit s, ms, min or h.")


def _has_gaps(sheet: Sheet, column: int | None) -> bool:
    return column is None or any(row[column] in MISSING for _, row in sheet.rows())


def _check_no_end(sheet: Sheet, columns: ColumnMap) -> None:
    """Events are taken for points only if no other column could be their end."""
    timelike = [
        sheet.header[index]
        for index in columns.unused(sheet)
        if re.fullmatch(r"[\d.,]+|.*\d:\d\d.*", "".join(sheet.sample(index)[:1])[:100])
    ]
    if timelike:
        raise InputError(
            f"{sheet.name} has no end or duration under a usual name. Give --end-column or "
            f"--duration-column one of: {', '.join(timelike)}; or --end-column none for points."
        )
