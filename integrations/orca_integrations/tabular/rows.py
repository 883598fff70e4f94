"""Turning a sheet's rows into events, once a format has said which column is which."""

import re
import sys
from collections.abc import Callable, ItemsView, Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.notes import counted
from orca_integrations.options import TableOptions
from orca_integrations.source import Source
from orca_integrations.tabular.columns import ColumnMap
from orca_integrations.tabular.numbers import NumberParser, is_number, plain_number
from orca_integrations.tabular.sheet import MISSING, Row, Sheet, quoted
from orca_integrations.tabular.spreadsheet import distinct

MAX_CHANNEL = 1024
_TOTALS = {"Total", "TOTAL", "total", "Totals", "Sum", "SUM", "Grand Total"}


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

    counts_channels_from_zero = False

    def __init__(self, sheet: Sheet, columns: ColumnMap, options: TableOptions) -> None:
        self.sheet, self.columns, self.options = sheet, columns, options
        self._reversed = 0
        self._to_number: Callable[[str], float] = plain_number
        if sheet.marks:
            numeric = (columns.start, columns.end, columns.duration, columns.low, columns.high)
            indices = [i for i in (*numeric, columns.score) if i is not None]
            self._to_number = NumberParser(
                lambda: sheet.values(*indices), options.decimal, sheet.marks
            )
        self._extras = [i for i in columns.unused(sheet) if sheet.header[i] or any(sheet.values(i))]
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
        channels = {event.channel for event in source.events} - {None}
        if 0 in channels or (channels and self.counts_channels_from_zero):
            source.notes.append("The table counts channels from 0, so each is now one higher.")
            for index, event in enumerate(source.events):
                if event.channel is not None:
                    source.events[index] = replace(event, channel=event.channel + 1)
        source.notes += self.notes()
        return source

    def notes(self) -> Iterator[str]:
        if self.columns.label is not None:
            yield f'Labels come from the column "{self.sheet.header[self.columns.label]}".'
        else:
            yield "No label column was found; --label-column names one."
        if self._reversed:
            yield f"Swapped start and end in {counted(self._reversed, 'row')} with the end first."

    def events(self, row: Row) -> Iterable[Event]:
        return (self.event(row),)

    def event(self, row: Row) -> Event:
        columns = self.columns
        utc = self.start_utc(row)
        start, end, sequence = self.times(row, utc)
        low, high = self.number(row, columns.low), self.number(row, columns.high)
        if low is not None and high is not None and low > high:
            low, high = high, low
        return Event(
            start or 0.0,
            end,
            "" if columns.label is None else row[columns.label],
            self.file(row),
            self.channel(row),
            low,
            high,
            self.number(row, columns.score),
            "" if columns.call_type is None else row[columns.call_type],
            self.number(row, columns.call_type_score),
            utc,
            self.extra(row) if self._extras else None,
            sequence,
            clock_only=start is None,
        )

    def times(self, row: Row, utc: datetime | None) -> tuple[float | None, float, float | None]:
        """Start, end and start in a sequence. With a clock time alone: None, duration, None."""
        columns = self.columns
        start = self.number(row, columns.start)
        if start is None:
            if utc is None:
                raise self.missing(row, columns.start, columns.utc)
            return None, self.duration(row, utc), None
        end = self.number(row, columns.end)
        if end is None:
            end = start + self.duration(row, utc)
        elif end < start:
            start, end = end, start
            self._reversed += 1
        return start, end, self.number(row, columns.sequence)

    def duration(self, row: Row, utc: datetime | None) -> float:
        columns = self.columns
        seconds = self.number(row, columns.duration)
        if seconds is None and utc and (end := self.moment(row, columns.utc_end)):
            seconds = (end - utc).total_seconds()
        if seconds is None:
            raise self.missing(row, columns.end, columns.duration, columns.utc_end)
        if seconds < 0:
            raise ValueError(f"{quoted(' '.join(row))} has a negative duration")
        return seconds

    def start_utc(self, row: Row) -> datetime | None:
        return self.moment(row, self.columns.utc)

    def file(self, row: Row) -> str:
        return "" if self.columns.file is None else sys.intern(row[self.columns.file])

    def channel(self, row: Row) -> int | None:
        number = self.number(row, self.columns.channel)
        if number is None:
            return None
        if number % 1 or not 0 <= number <= MAX_CHANNEL:
            raise ValueError(f"{number:g} is not a channel from 1 to {MAX_CHANNEL}")
        return int(number)

    def extra(self, row: Row) -> Mapping[str, str]:
        cells = [row[index] for index in self._extras]
        if self._decimal_commas:
            cells = [re.sub(r"^([+-]?\d+),(\d+([eE][+-]?\d+)?)$", r"\1.\2", cell) for cell in cells]
        return Cells(self._extra_names, cells)

    def number(self, row: Row, column: int | None) -> float | None:
        if column is None or row[column] in MISSING:
            return None
        try:
            return self._to_number(row[column])
        except ValueError as error:
            name = self.sheet.header[column]
            raise ValueError(f"{name} {quoted(row[column])} {error}") from error

    def moment(self, row: Row, column: int | None) -> datetime | None:
        """A clock time. It is in UTC if the column's name says so, or else in the zone given."""
        if column is None or (text := row[column]) in MISSING:
            return None
        # A spreadsheet's 1.68941E+12 has lost the time, so it is not taken for a count.
        if re.fullmatch(r"[\d.,'\s]+", text) and is_number(text):
            count = plain_number(text)
            if 1e8 < count < 5e9 or 1e11 < count < 5e12:  # seconds or milliseconds since 1970
                return clock.EPOCH + timedelta(seconds=count if count < 1e11 else count / 1000)
        zone = UTC if self.is_utc(column) else self.options.zone
        return clock.parse_time(text, zone, self._date_order)

    def is_utc(self, column: int) -> bool:
        return "utc" in self.sheet.keys[column]

    def missing(self, row: Row, *indices: int | None) -> ValueError:
        name = next((self.sheet.header[i] for i in indices if i is not None), "end or duration")
        return ValueError(f"{quoted(' '.join(row).strip())} has no {name}")

    @cached_property
    def _decimal_commas(self) -> bool:
        times = [i for i in (self.columns.start, self.columns.duration) if i is not None]
        return bool(self.sheet.marks) and any(
            re.search(r",\d+$", cell) for cell in self.sheet.values(*times)
        )

    @cached_property
    def _date_order(self) -> clock.DateOrder | None:
        """The order of day and month: as stated, or as the table's unambiguous dates all show."""
        if self.options.date_order or self.columns.utc is None:
            return self.options.date_order
        dates = (cell for cell in self.sheet.values(self.columns.utc) if not cell[:4].isdigit())
        orders = set(map(clock.date_order, dates)) - {None}
        return orders.pop() if len(orders) == 1 else None
