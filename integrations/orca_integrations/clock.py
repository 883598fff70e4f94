"""Clock times: zones, and dates as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Literal

from orca_integrations.errors import UsageError
from orca_integrations.memo import Memo

DateOrder = Literal["dmy", "mdy", "ymd"]

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_HALF_MILLISECOND = _MILLISECOND / 2

# Abbreviations with several meanings, such as CST, BST and IST, are left out.
ZONE_HOURS = {
    **{"Z": 0, "UTC": 0, "GMT": 0, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9},
    **{"AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13, "HST": -10},
    **{"AKST": -9, "AKDT": -8, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "EST": -5, "EDT": -4},
}
_OFFSET = re.compile(r"(?:UTC|GMT)? ?([+-])(0?\d|1[0-4])(?::?([0-5]\d))?", re.I)

YEARS = range(1900, 2200)
_ISO = re.compile(r"\d{4}-\d\d-\d\d[T ](?!24)\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?", re.A)
_TIME = r"\d\d?(?:-\d\d-\d\d|[:.h]\d\d(?:[:.]\d\d(?:[.,]\d+|:\d{3})?)?)(?: ?[AP]\.?M\b\.?)?"
_ZONE = r" ?(?P<zone>[A-Z+-].*)?"
_DATE_AND_TIME = [
    re.compile(rf"(?P<date>.{{4,40}}?\d)(?:T|,? |_)(?P<time>{_TIME}){_ZONE}", re.I),
    re.compile(rf"(?P<date>\d{{8}})[T_ -]?(?P<time>\d{{6}}(?:\.\d+)?){_ZONE}", re.I),
]
_WEEKDAY_OR_ORDINAL = re.compile(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)", re.I)
# Dates that show their own order, and those that are numbers which may stand in any.
_PLAIN_DATES = ("%Y %m %d", "%Y %b %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y")
_ORDERED_DATES: dict[DateOrder, tuple[str, ...]] = {
    "dmy": ("%d %m %Y", "%d %m %y"),
    "mdy": ("%m %d %Y", "%m %d %y"),
    "ymd": ("%y %m %d",),
}
# The day numbers of 1 January 1970 in a spreadsheet and in MATLAB.
_DAYS_AT_EPOCH = (25_569, 719_529)


@lru_cache
def parse_zone(text: str) -> tzinfo:
    """The zone that `UTC`, `America/Vancouver`, `PDT`, `-07:00` or `UTC+2` names."""
    text = text.strip()
    zone = fixed_zone(text)
    if zone is not None and text.upper() not in ("CET", "EET"):  # these two also name regions
        return zone
    import zoneinfo

    for name in zoneinfo.available_timezones():
        if name.lower() == text.lower().replace(" ", "_"):
            return zoneinfo.ZoneInfo(name)
    raise UsageError(
        f"{text[:80]!r} is not a time zone. Give UTC, a region such as America/Vancouver, "
        "or an offset such as -07:00."
    )


def parse_time(text: str, zone: tzinfo | None, order: DateOrder | None = None) -> datetime:
    """A date and time, in UTC. `zone` applies unless the text names its own."""
    moment = written_time(text, order)
    if moment.tzinfo is None and zone is None:
        raise UsageError(
            f"{text[:80]!r} has no time zone. Give --timezone, or end it with Z for UTC."
        )
    utc = to_utc(moment, zone)
    if utc is None:
        raise UsageError(
            f"{text[:80]!r} comes twice or never in {zone}, as the clocks change then. "
            "Give the offset from UTC, such as -07:00, in place of the zone."
        )
    return utc


def written_time(text: str, order: DateOrder | None = None) -> datetime:
    """A date and time as it is written: naive unless the text names a zone."""
    try:
        moment = datetime.fromisoformat(text) if _ISO.fullmatch(text) else _spelt(text, order)
    except UsageError:
        raise
    except ValueError:
        moment = None
    if moment is None or moment.year not in YEARS:
        raise UsageError(f"{text[:80]!r} is not a date and time. Write it as 2023-07-15 08:30:00.")
    return moment


def shared_date_order(texts: Iterable[str]) -> DateOrder | None:
    """The order of day, month and year, if just one fits all of these dates and times."""
    orders = set(_ORDERED_DATES)
    for text in texts:
        if not _ISO.match(text) and (parts := _split(text)):
            orders &= _readings(parts["date"]).keys() or orders
    return orders.pop() if len(orders) == 1 else None


def is_time_of_day(text: str) -> bool:
    return bool(re.search("[:h]", text) and re.fullmatch(_TIME + _ZONE, text, re.I))


def from_day_number(days: float) -> datetime | None:
    """The naive time that a spreadsheet or MATLAB means, if it lies between 1980 and 2050."""
    for origin in _DAYS_AT_EPOCH:
        if 3652 <= days - origin < 29_220:
            return EPOCH.replace(tzinfo=None) + round((days - origin) * 86_400_000) * _MILLISECOND
    return None


def epoch_ms(moment: datetime) -> int:
    since = moment - _ROUNDING_EPOCH
    return since.days * 86_400_000 + since.seconds * 1000 + since.microseconds // 1000


def iso(moment: datetime) -> str:
    """UTC to the nearest millisecond, as in `2023-07-15T08:30:00.250Z`."""
    since = moment - _ROUNDING_EPOCH
    return (
        f"{_DAYS[since.days]}T{_TIMES[since.seconds]}.{_THOUSANDTHS[since.microseconds // 1000]}Z"
    )


_ROUNDING_EPOCH = EPOCH - _HALF_MILLISECOND
_DAYS = Memo(lambda day: str((EPOCH + timedelta(day)).date()))
_TIMES = Memo(lambda s: f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}")
_THOUSANDTHS = Memo("{:03}".format)


def fixed_zone(text: str) -> tzinfo | None:
    if text.upper() in ZONE_HOURS:
        return timezone(timedelta(hours=ZONE_HOURS[text.upper()]))
    if match := _OFFSET.fullmatch(text):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        return timezone(-offset if match[1] == "-" else offset)
    return None


def to_utc(moment: datetime, zone: tzinfo | None) -> datetime | None:
    """None unless the time is one certain instant."""
    moment = moment.replace(tzinfo=moment.tzinfo or zone)
    if moment.tzinfo is None or moment.utcoffset() != moment.replace(fold=1).utcoffset():
        return None
    return moment.astimezone(UTC)


def _split(text: str) -> re.Match[str] | None:
    text = " ".join(unicodedata.normalize("NFKC", text).split())
    return next(filter(None, (form.fullmatch(text) for form in _DATE_AND_TIME)), None)


def _spelt(text: str, order: DateOrder | None) -> datetime | None:
    if not (parts := _split(text)) or not (readings := _readings(parts["date"])):
        return None
    if order and order not in readings:
        raise UsageError(f"{text[:80]!r} is not a date in the order {order}. Write the year first.")
    if not order and len(set(readings.values())) > 1:
        first = "the day, the month or the year" if "ymd" in readings else "the day or the month"
        raise UsageError(
            f"Is {first} first in {text[:80]!r}? Write the year first and in full, or for a table "
            f"give --date-order {' or '.join(readings)}."
        )
    zone = parts["zone"] and (fixed_zone(parts["zone"]) or parse_zone(parts["zone"]))
    day = readings[order or next(iter(readings))]
    if re.fullmatch(r"24(\D00)+", parts["time"]):
        return datetime.combine(day + timedelta(1), time(), zone or None)
    return datetime.combine(day, _time_of_day(parts["time"]), zone or None)


@lru_cache(maxsize=4096)
def _readings(text: str) -> dict[DateOrder, date]:
    """The day that a date means in each order in which it can be read."""
    text = re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", _WEEKDAY_OR_ORDINAL.sub("", text))
    words = " ".join(w if w.isdigit() else w[:3] for w in re.findall(r"\d+|[^\W\d_]+", text))
    readings = {}
    for order, forms in _ORDERED_DATES.items():
        for form in (*_PLAIN_DATES, *forms):
            with suppress(ValueError):
                readings[order] = datetime.strptime(words, form).date()  # noqa: DTZ007
                break
    return readings


def _time_of_day(text: str) -> time:
    numbers = re.findall(r"\d+", text)
    if len(numbers[0]) == 6:
        return time.fromisoformat(text)
    hour, minute, second, fraction = [*numbers, "0", "0"][:4]
    if half := re.search("[AP]", text.upper()):
        hour = str(int(hour) % 12 + 12 * (half[0] == "P"))
    return time.fromisoformat(f"{hour:0>2}:{minute}:{second:0>2}.{fraction}")
