"""Turning a sheet's rows into events, once a format has said which column is which."""

import re
import sys
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping
from datetime import datetime, tzinfo
from functools import cached_property, partial
from unicodedata import normalize

from orca_integrations.annotations import Event
from orca_integrations.notes import Caution
from orca_integrations.options import TableOptions
from orca_integrations.source import Source
from orca_integrations.tabular import units
from orca_integrations.tabular.clock_column import ClockColumn
from orca_integrations.tabular.columns import ColumnMap
from orca_integrations.tabular.numbers import NumberParser, plain_number
from orca_integrations.tabular.sheet import MISSING, Row, Sheet, quoted
from orca_integrations.tabular.spreadsheet import distinct

MAX_CHANNEL = 1024
MAX_HZ = 5e6
_TOTALS = {"Total", "TOTAL", "total", "Totals", "Sum", "SUM", "Grand Total"}
_NO_DOUBT = {"0", "0.0", "no", "n", "false", "none"}
_DAY_S = 86_400


class Cells(Mapping[str, str]):
    """A row's pass-through cells, in a fraction of the memory that a dict of them would take."""

    __slots__ = ("_names", "_text")

    def __init__(self, names: tuple[str, ...], cells: Iterable[str]) -> None:
        self._names = names
        self._text = "\0".join(cells)

    def items(self) -> ItemsView[str, str]:
        return self._unpacked().items()

    def __getitem__(self, name: str) -> str:
        return self._unpacked()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __repr__(self) -> str:
        return repr(self._unpacked())

    def _unpacked(self) -> dict[str, str]:
        return dict(zip(self._names, self._text.split("\0"), strict=False))


class RowReader:
    """Reads a sheet by a map of its columns. A format overrides the steps in which it differs."""

    first_channel: int | None = None  # where the format settles it
    zone: tzinfo | None = None  # likewise

    def __init__(self, sheet: Sheet, columns: ColumnMap, options: TableOptions) -> None:
        self.sheet, self.columns, self.options = sheet, columns, options
        self.points = 0
        self._units = _units(sheet, columns)
        self._scales = {i: s[unit] for i, (s, unit) in self._units.items() if s.get(unit, 1) != 1}
        self._to_number: Callable[[str], float] = plain_number
        if sheet.marks:
            cells = partial(sheet.values, *self._units)
            self._to_number = NumberParser(cells, options.decimal, sheet.marks)
        self._clock = self._end_clock = None
        if columns.utc is not None:
            self._clock = ClockColumn(sheet, columns.utc, columns.date, options, self.zone)
            if columns.utc_end is not None:
                dates, zone = columns.end_date or columns.date, self._clock.named_zone
                self._end_clock = ClockColumn(sheet, columns.utc_end, dates, options, zone)
        unused = columns.unused(sheet)
        self._extras = [i for i in unused if sheet.header[i] or any(sheet.values(i))]
        self._extra_names = tuple(
            distinct(sheet.header[i] or f"Column {i + 1}" for i in self._extras)
        )

    def read(self) -> Source:
        source = Source(self.sheet.name)
        for line, row in self.sheet.rows():
            if row[0] in _TOTALS and self.columns.label != 0:
                source.notes.append("A row of totals was passed over.")
                continue
            try:
                source.events += self.events(row)
            except ValueError as error:
                raise self.sheet.error(line, str(error)) from error
        if self._clock and any(e.start_utc and not e.clock_only for e in source.events):
            source.clock_step_s = self._clock.step_s()
        if self.columns.channel is not None and self._first_channel is None:
            source.open_channels = frozenset(self.sheet.keys)
            if any(event.channel == 0 for event in source.events):
                source.count_channels_from_zero()
        source.notes += self.notes()
        return source

    def notes(self) -> Iterator[str]:
        if self.columns.label is not None:
            yield f'Labels come from the column "{self.sheet.header[self.columns.label]}".'
        elif self.options.label_column is None:
            yield Caution("No label column was found; --label-column names one.")

    def events(self, row: Row) -> Iterable[Event]:
        return (self.event(row),)

    def event(self, row: Row) -> Event:
        columns = self.columns
        utc = self.start_utc(row) if self._clock else None
        start, end, sequence = self.times(row, utc)
        if not ((start or 0) > -units.MAX_SECONDS and end < units.MAX_SECONDS):
            raise ValueError(
                f"{quoted(' '.join(row))} has a time of over 30 years. Give --time-unit unix "
                "if it counts from 1970"
            )
        low, high = self.number(row, columns.low), self.number(row, columns.high)
        if low is not None and high is not None and low > high:
            low, high = high, low
        if high is not None and high > MAX_HZ:
            raise ValueError(f"{high:.0f} Hz is too high for sound. Give --frequency-unit")
        return Event(
            start or 0.0,
            end,
            "" if columns.label is None else normalize("NFC", row[columns.label]),
            self.file(row),
            self.channel(row),
            low,
            high,
            self.number(row, columns.score),
            "" if columns.call_type is None else normalize("NFC", row[columns.call_type]),
            self.number(row, columns.call_type_score),
            utc,
            self.extra(row) if self._extras else None,
            sequence,
            clock_only=start is None,
            doubt="" if columns.doubt is None else _doubt(row[columns.doubt]),
        )

    def times(self, row: Row, utc: datetime | None) -> tuple[float | None, float, float | None]:
        """Start, end and start in a sequence. With a clock time alone: None, duration, None."""
        columns = self.columns
        start, end = self.number(row, columns.start), self.number(row, columns.end)
        if start is None:
            if utc is None or end is not None:
                raise self.missing(row, columns.start, columns.utc)
            return None, self.duration(row, utc), None
        if end is None:
            end = start + self.duration(row, utc)
        elif end < start:
            self.on_end_first(row)
            start, end = end, start
        return start, end, self.number(row, columns.sequence)

    def duration(self, row: Row, utc: datetime | None) -> float:
        columns = self.columns
        seconds = self.number(row, columns.duration)
        if seconds is None and utc and self._end_clock and (end := self._end_clock(row)):
            seconds = (end - utc).total_seconds()
            if seconds < -_DAY_S / 2 and columns.date and not columns.end_date:  # past midnight
                seconds = ((self._end_clock(row, days_later=1) or end) - utc).total_seconds()
        if seconds is None:
            if not self.allows_points():
                raise self.missing(row, columns.end, columns.duration, columns.utc_end)
            self.points += 1
            return 0.0
        if seconds < 0:
            raise ValueError(f"{quoted(' '.join(row))} has a negative duration")
        return seconds

    def on_end_first(self, row: Row) -> None:
        """Refuses the row, unless a format is sure that both cells are times."""
        raise ValueError(
            f"{quoted(' '.join(row))} ends before it starts. Write the end last, or give "
            "--duration-column if that column holds durations"
        )

    def allows_points(self) -> bool:
        """Whether a row may lack its end."""
        return False

    def start_utc(self, row: Row) -> datetime | None:
        return self._clock(row) if self._clock else None

    def file(self, row: Row) -> str:
        return "" if self.columns.file is None else sys.intern(row[self.columns.file])

    def channel(self, row: Row) -> int | None:
        number = self.number(row, self.columns.channel)
        if number is None:
            return None
        first = self._first_channel
        if number % 1 or not (first or 0) <= number <= MAX_CHANNEL:
            raise ValueError(f"{number:g} is not a channel from 1 to {MAX_CHANNEL}")
        return int(number) + (first == 0)

    def extra(self, row: Row) -> Mapping[str, str]:
        cells = [row[index] for index in self._extras]
        if self._decimal_commas:
            cells = [re.sub(r"^([+-]?\d+),(\d+([eE][+-]?\d+)?)$", r"\1.\2", cell) for cell in cells]
        return Cells(self._extra_names, cells)

    def number(self, row: Row, column: int | None) -> float | None:
        """A cell's number. Times are in seconds, and frequencies in Hz."""
        if column is None or (text := row[column]) in MISSING:
            return None
        try:
            if ":" in text or not text[-1].isdigit():
                return self._spelt_number(text, column)
            if column in self._scales:
                return round(self._to_number(text) * self._scales[column], 9)
            return self._to_number(text)
        except ValueError as error:
            raise ValueError(f"{self.sheet.header[column]} {quoted(text)} {error}") from error

    def missing(self, row: Row, *indices: int | None) -> ValueError:
        name = next((self.sheet.header[i] for i in indices if i is not None), "end or duration")
        return ValueError(f"{quoted(' '.join(row).strip())} has no {name}")

    def _spelt_number(self, text: str, column: int) -> float:
        scales, unit = self._units.get(column, ({}, ""))
        if ":" in text and scales is units.SECONDS:
            return units.with_colons(text, unit or self._unit_before_colon)
        if text.endswith((".", ",")):
            return self._to_number(text) * self._scales.get(column, 1)
        return round(units.with_unit(text, scales, self._to_number), 9)

    @cached_property
    def _first_channel(self) -> int | None:
        return self.options.first_channel if self.first_channel is None else self.first_channel

    @cached_property
    def _unit_before_colon(self) -> str:
        """Where some times with colons plainly end in seconds, so does `2:03`."""
        times = (i for i, (scales, _) in self._units.items() if scales is units.SECONDS)
        return "min" if any(map(units.ends_in_seconds, self.sheet.values(*times))) else ""

    @cached_property
    def _decimal_commas(self) -> bool:
        times = [i for i in (self.columns.start, self.columns.duration) if i is not None]
        return bool(self.sheet.marks) and any(
            re.search(r",\d+$", cell) for cell in self.sheet.values(*times)
        )


def _doubt(cell: str) -> str:
    return "" if cell in MISSING or cell.casefold() in _NO_DOUBT else sys.intern(cell)


def _units(sheet: Sheet, columns: ColumnMap) -> dict[int, tuple[Mapping[str, float], str]]:
    """For each column of measurements, the units that it could have, and the one that it has.

    A start and an end have the same unit if only one of them names it. So do low and high.
    """
    kinds = (
        ((columns.start, columns.end), units.SECONDS, columns.time_unit),
        ((columns.duration,), units.SECONDS, columns.time_unit),
        ((columns.low, columns.high), units.HERTZ, columns.frequency_unit),
        ((columns.score,), units.SHARES, ""),
    )
    found: dict[int, tuple[Mapping[str, float], str]] = {}
    for indices, scales, stated in kinds:
        named = {i: units.split_unit(sheet.header[i])[1] for i in indices if i is not None}
        found |= {i: (scales, named[i] or stated or max(named.values())) for i in named}
    return found
