"""Clock times: zones, and dates as people write them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from typing import Literal

from orca_integrations.errors import UsageError

DateOrder = Literal["dmy", "mdy"]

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
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_TIME = (
    r"(?:T|,? +|_)(?P<H>\d\d?)[:.](?P<M>\d\d)(?:[:.](?P<S>\d\d)(?:[.,](?P<f>\d+))?)?"
    r" ?(?P<half>[AP]M)? ?(?P<zone>[A-Z+-].*)?"
)
_SPELLINGS = [
    re.compile(pattern, re.I)
    for pattern in (
        r"(?P<Y>\d{4})[-/. ](?P<m>\d\d?|[A-Z]{3,9})[-/. ](?P<d>\d\d?)" + _TIME,
        r"(?P<a>\d\d?)[-/.](?P<b>\d\d?)[-/.](?P<Y>\d{4})" + _TIME,
        r"(?P<d>\d\d?)[-/. ]+(?P<m>[A-Z]{3,9})[-/., ]+(?P<Y>\d{4})" + _TIME,
        r"(?P<m>[A-Z]{3,9})\.? (?P<d>\d\d?),? (?P<Y>\d{4})" + _TIME,
        r"(?P<Y>\d{4})(?P<m>\d\d)(?P<d>\d\d)[T_ -]?(?P<H>\d\d)(?P<M>\d\d)(?P<S>\d\d)"
        r"(?:\.(?P<f>\d+))? ?(?P<zone>[A-Z+-].*)?",
    )
]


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
        f"{text!r} is not a time zone. Give UTC, a region such as America/Vancouver, "
        "or an offset such as -07:00."
    )


def parse_time(text: str, zone: tzinfo | None, order: DateOrder | None = None) -> datetime:
    """A date and time, in UTC. `zone` applies unless the text names its own."""
    moment = written_time(text, order)
    if moment.tzinfo is None and zone is None:
        raise UsageError(f"{text!r} has no time zone. Give --timezone, or end it with Z for UTC.")
    utc = to_utc(moment, zone)
    if utc is None:
        raise UsageError(
            f"{text!r} comes twice or never in {zone}, as the clocks change then. "
            "Give the offset from UTC, such as -07:00, in place of the zone."
        )
    return utc


def written_time(text: str, order: DateOrder | None = None) -> datetime:
    """A date and time as it is written: naive unless the text names a zone."""
    parts = _parts(text)
    if "a" in parts:
        order = date_order(text) or order
        if order is None and int(parts["a"]) != int(parts["b"]):
            raise UsageError(
                f"Is the day or the month first in {text!r}? Write the year first, "
                "or for a table give --date-order dmy or mdy."
            )
        parts["d"], parts["m"] = (parts[key] for key in ("ab" if order == "dmy" else "ba"))
    moment = spelt_moment(parts)
    if moment is None:
        raise UsageError(f"{text!r} is not a date and time. Write it as 2023-07-15 08:30:00.")
    if "zone" not in parts:
        return moment
    zone = fixed_zone(parts["zone"]) or parse_zone(parts["zone"])
    return moment.replace(tzinfo=zone)


def date_order(text: str) -> DateOrder | None:
    """The order of day and month, if this date can be read in one order only."""
    parts = _parts(text)
    if int(parts.get("a", 0)) > 12:
        return "dmy"
    return "mdy" if int(parts.get("b", 0)) > 12 else None


def epoch_ms(moment: datetime) -> int:
    return (moment - EPOCH + _HALF_MILLISECOND) // _MILLISECOND


def iso(moment: datetime) -> str:
    """UTC to the nearest millisecond, as in `2023-07-15T08:30:00.250Z`."""
    rounded = moment.astimezone(UTC) + _HALF_MILLISECOND
    return rounded.isoformat("T", "milliseconds").removesuffix("+00:00") + "Z"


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


def groups_of(match: re.Match[str]) -> dict[str, str]:
    return {key: value for key, value in match.groupdict().items() if value}


def _parts(text: str) -> dict[str, str]:
    text = " ".join(text.split())
    return next((groups_of(match) for form in _SPELLINGS if (match := form.fullmatch(text))), {})


def spelt_moment(parts: dict[str, str]) -> datetime | None:
    """The naive time that a pattern's groups spell, if there is such a time."""
    try:
        year, month, hour = int(parts["Y"]), parts["m"], int(parts["H"])
        if len(parts["Y"]) == 2:
            year += 1900 if year >= 69 else 2000
        if "half" in parts:
            hour = hour % 12 + (12 if parts["half"].upper() == "PM" else 0)
        moment = datetime(  # noqa: DTZ001
            year,
            int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1,
            int(parts["d"]),
            hour,
            int(parts["M"]),
            int(parts.get("S", 0)),
        )
    except (KeyError, ValueError):
        return None
    fraction = timedelta(seconds=float("0." + parts.get("f", "0")))
    return moment + fraction if 1900 <= year < 2200 else None
