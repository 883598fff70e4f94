"""The time stamps in recorders' file names."""

import re
from datetime import datetime, tzinfo

from orca_integrations.clock import ZONE_HOURS, fixed_zone, groups_of, spelt_moment, to_utc

_ABBREVIATION = "|".join(name for name in ZONE_HOURS if name != "Z")
_ZONE_BEFORE = re.compile(rf"(?<![A-Z])({_ABBREVIATION})[_ -]?$", re.I)
_ZONE_AFTER = re.compile(
    r"([_ ]?(?:UTC|GMT)[+-](?:0?\d|1[0-4])(?::?(?:00|30|45))?(?!\d)"
    r"|(?!-0000)[+-](?:0\d|1[0-4]):?(?:00|30|45)(?!\d)"
    rf"|(?:Z|[_ .-]?(?:{_ABBREVIATION}))(?![A-Z]))",
    re.I,
)
_FULL_DATE = r"(?P<Y>(?:19|20)\d\d)(?P<dash>[-_.]?)(?P<m>\d\d)(?P=dash)(?P<d>\d\d)"
_SHORT_DATE = r"(?P<Y>\d\d)(?P<dash>\.?)(?P<m>\d\d)(?P=dash)(?P<d>\d\d)"
_FULL_TIME = r"(?P<H>\d\d)(?P<colon>[-_.:]?)(?P<M>\d\d)(?P=colon)(?P<S>\d\d)"
_FRACTION = r"(?:(?:\.|_(?=(?:\d{3}|\d{6})(?!\d)))(?P<f>\d{1,6}))?"
_STAMPS = [
    re.compile(rf"(?<!\d){pattern}(?!\d)", re.I)
    for pattern in (
        rf"{_FULL_DATE}[-T_$ .]?{_FULL_TIME}{_FRACTION}",
        rf"(?<=\d\.){_SHORT_DATE}{_FULL_TIME}",  # SoundTrap: the serial number comes first
        rf"{_SHORT_DATE}[-T_$]{_FULL_TIME}(?![-_]\d{{6}}){_FRACTION}",
        # Four bare digits after a date may be a running number, so minutes need a sign of time.
        rf"{_FULL_DATE}(?:T|[-_ ](?=\d\d[-.:]))(?P<H>\d\d)[-.:]?(?P<M>\d\d)(?![-.:]\d)",
        r"(?P<H>\d\d)_(?P<M>\d\d)_(?P<S>\d\d)__DMY_(?P<d>\d\d)_(?P<m>\d\d)_(?P<Y>\d\d)",
        r"(?P<H>\d\d)h(?P<M>\d\d)m(?P<S>\d\d)s(?P<d>\d\d)(?P<m>[A-Z]{3})(?P<Y>\d{4})",
    )
]


def time_in_name(name: str) -> datetime | None:
    """The time stamp in a recording's file name: naive unless the name gives a zone."""
    if not (match := stamp_in(name)) or not (moment := spelt_moment(groups_of(match))):
        return None
    named = _ZONE_AFTER.match(name, match.end()) or _ZONE_BEFORE.search(name, 0, match.start())
    zone = fixed_zone(re.sub(r"^([_ .]|-(?=\D))", "", named[1])) if named else None
    return moment.replace(tzinfo=zone)


def stamp_in(name: str) -> re.Match[str] | None:
    """The part of a file name that spells a date and time."""
    matches = (match for pattern in _STAMPS for match in pattern.finditer(name))
    return next((match for match in matches if spelt_moment(groups_of(match))), None)


def start_from_name(name: str, zone: tzinfo | None) -> datetime | None:
    """A recording's start in UTC, from its file name. A zone in the name overrules `zone`.

    None if the name has no time, no zone is known, or the clocks change in that hour. Also None
    for a HARP x.wav: it may have gaps inside it, so that times in it do not count from its start.
    """
    moment = None if is_harp(name) else time_in_name(name)
    return to_utc(moment, zone) if moment else None


def is_harp(name: str) -> bool:
    return bool(re.search(r"\.x\.(wav|flac)\b", name, re.I))
