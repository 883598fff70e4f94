"""Clock times in a table: in one cell, or with the date and the zone in others."""

import re
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from functools import cached_property

from orca_integrations import clock
from orca_integrations.options import TableOptions
from orca_integrations.tabular.numbers import is_number, plain_number
from orca_integrations.tabular.sheet import MISSING, Row, Sheet, quoted

_ZONE_IN_NAME = re.compile(
    r"(?:UTC|GMT)(?: ?[+-]\d\d?(?::?\d\d)?)?"
    rf"|(?<=[ _(\[])(?:{'|'.join(zone for zone in clock.ZONE_HOURS if zone != 'Z')})\b",
    re.I,
)
# A spreadsheet's 1.68941E+12 has lost the time, so it is not taken for a count.
_COUNT = re.compile(r"[\d.,'\s]+")


def zone_in(name: str) -> tzinfo | None:
    """The zone in a column's name: `start_utc`, `Time (PDT)`, `Start (UTC-7)`."""
    match = _ZONE_IN_NAME.search(name)
    return clock.fixed_zone(match[0]) if match else None


def packed_times(cells: Iterable[str]) -> dict[str, str]:
    """Each cell as a time of day, if all can be one without colons: `083000`, `830` or `8.30`."""
    digits = {}
    for cell in cells:
        if not re.fullmatch(r"\d{1,6}|[1-9]\.\d\d|\d\d\.\d\d", cell):
            return {}
        digits[cell] = cell.replace(".", "")
    longest = max(map(len, digits.values()), default=0)
    times = {
        cell: ":".join(re.findall("..", text.zfill(longest + longest % 2)))
        for cell, text in digits.items()
    }
    possible = all(re.fullmatch(r"([01]\d|2[0-4])(:[0-5]\d)+", time) for time in times.values())
    return times if possible else {}


class ClockColumn:
    """Reads the moments in a column. `dates` are one column, or those of year, month and day.

    The zone is the cell's own, or else that of the columns' names, the row or the options.
    """

    def __init__(
        self,
        sheet: Sheet,
        column: int,
        dates: Sequence[int],
        options: TableOptions,
        zone: tzinfo | None = None,
    ) -> None:
        self._sheet, self._column, self._dates, self._options = sheet, column, dates, options
        named = (zone_in(sheet.header[index]) for index in (column, *dates))
        is_local = "local" in sheet.header[column].casefold()
        self.named_zone = None if is_local else next(filter(None, named), zone)
        self._packed = packed_times(sheet.values(column)) if dates else {}
        self._zone_at = sheet.find("Time Zone", "TZ")

    def __call__(self, row: Row, days_later: int = 0) -> datetime | None:
        if (text := self.text(row)) in MISSING:
            return None
        if self._dates and clock.is_time_of_day(text):
            raise ValueError(f"{quoted(text)} has no date. Write the date in every row")
        if days_later:
            text = str(clock.written_time(text, self._date_order) + timedelta(days_later))
        zone = self.named_zone
        if zone is None and self._zone_at is not None and row[self._zone_at] not in MISSING:
            zone = clock.parse_zone(row[self._zone_at])
        return clock.parse_time(text, zone or self._options.zone, self._date_order)

    def text(self, row: Row) -> str:
        """The date and time as one text."""
        text = self._packed.get(row[self._column], row[self._column])
        if text not in MISSING and any(row[index] not in MISSING for index in self._dates):
            if is_number(text) and 0 <= (share := plain_number(text)) < 1:  # of a day
                text = str(timedelta(milliseconds=round(share * 86_400_000)))
            if clock.is_time_of_day(text):
                parts = (_spelt(row[index]) for index in self._dates)
                day = "-".join(re.sub(r"[T ]+\d\d?:.*|\.0$", "", part) for part in parts)
                return f"{day} {text}"
        return _spelt(text)

    def step_s(self) -> float:
        """To how many seconds the times are cut or rounded: 60, 1, or 0 if they have fractions."""
        step = 60.0
        for _, row in self._sheet.rows():
            text = self.text(row)
            if re.search(r"(:\d\d|\d{6})[.,]\d", text):
                return 0.0
            if re.search(r"\d[:.]\d\d[:.]\d\d(?!\d)|\d{6}", text):
                step = 1.0
        return step

    def is_readable(self) -> bool:
        """Whether the first time can be read as it stands, its zone included."""
        first = next((row for _, row in self._sheet.rows() if row[self._column] not in MISSING), [])
        try:
            return not first or self(first) is not None
        except ValueError:
            return False

    @cached_property
    def _date_order(self) -> clock.DateOrder | None:
        """The order of day, month and year: as stated, or the only one that fits every date."""
        if self._options.date_order:
            return self._options.date_order
        return clock.shared_date_order(self.text(row) for _, row in self._sheet.rows())


def _spelt(text: str) -> str:
    """A count of days, seconds or milliseconds as a date and time. Other text stays as it is."""
    if not (_COUNT.fullmatch(text) and is_number(text)):
        return text
    count = plain_number(text)
    if moment := clock.from_day_number(count):
        return moment.isoformat()
    if 1e8 < count < 5e9 or 1e11 < count < 5e12:  # since 1970
        return datetime.fromtimestamp(count if count < 1e11 else count / 1000, UTC).isoformat()
    return text
