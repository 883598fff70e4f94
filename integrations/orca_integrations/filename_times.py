"""The time stamps in recorders' file names."""

import re
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from functools import cache
from typing import NamedTuple

from orca_integrations.clock import YEARS, ZONE_HOURS, fixed_zone, to_utc
from orca_integrations.errors import UsageError

_ABBREVIATION = "|".join(name for name in ZONE_HOURS if name != "Z")
_ZONE_BEFORE = re.compile(rf"(?<![A-Z])({_ABBREVIATION})[_ -]?$", re.I)
_ZONE_AFTER = re.compile(
    r"([_ ]?\(?(?:UTC|GMT)[+-](?:0?\d|1[0-4])(?::?(?:00|30|45))?(?!\d)"
    r"|(?!_?-0000)[_ ]?[+-](?:0\d|1[0-4])(?::?(?:00|30|45))?(?![\dA-Z])"
    rf"|(?:Z|[_ .-]?(?:{_ABBREVIATION}))(?![A-Z]))",
    re.I,
)
_FULL_DATE = r"(?P<Y>(?:19|20)\d\d)(?P<dash>[-_.]?)(?P<m>\d\d)(?P=dash)(?P<d>\d\d)"
_SHORT_DATE = r"(?P<y>\d\d)(?P<dash>\.?)(?P<m>\d\d)(?P=dash)(?P<d>\d\d)"
_FULL_TIME = r"(?P<H>\d\d)(?P<colon>[-_.:]?)(?P<M>\d\d)(?P=colon)(?P<S>\d\d)"
# Digits that a word follows are something else, as in `_384kHz`. So is a common sample rate.
_NO_RATE = r"(?!(?:128|144|192|256|288|384|512|576)000)"
_NO_WORD = rf"(?![ _]?k?Hz|(?!Z|{_ABBREVIATION})[A-Z])"
_FRACTION = rf"(?:(?:\.|_{_NO_RATE}(?=(?:\d{{3}}|\d{{6}})(?!\d)))(?P<f>\d{{1,6}}){_NO_WORD})?"
_STAMPS = [
    rf"(?i)(?<!\d){pattern}(?!\d)"
    for pattern in (
        rf"{_FULL_DATE}[-T_$ .]?{_FULL_TIME}{_FRACTION}",
        rf"(?<=\d\.){_SHORT_DATE}{_FULL_TIME}",  # SoundTrap: the serial number comes first
        # The same, renamed by SanctSound. Until 2012 it could also be a full year without seconds.
        rf"(?:(?<=\d{{8}}_)|(?<=\d{{4}}_)(?!20(?:0\d|1[0-2]))){_SHORT_DATE}{_FULL_TIME}",
        rf"{_FULL_DATE}T{_FULL_TIME}(?P<f>\d{{3}}|\d{{6}})(?=[Z+-])",  # Frontier Labs
        rf"{_SHORT_DATE}[-T_$]{_FULL_TIME}(?![-_]\d{{6}}){_FRACTION}",
        # Four bare digits after a date may be a running number, so minutes need a sign of time.
        rf"{_FULL_DATE}(?:T|[-_ ](?=\d\d[-.:]))(?P<H>\d\d)[-.:]?(?P<M>\d\d)(?![-.:]\d)",
        r"(?P<H>\d\d)_(?P<M>\d\d)_(?P<S>\d\d)__DMY_(?P<d>\d\d)_(?P<m>\d\d)_(?P<y>\d\d)",
        r"(?P<H>\d\d)h(?P<M>\d\d)m(?P<S>\d\d)s(?P<d>\d\d)(?P<b>[A-Z]{3})(?P<Y>\d{4})",
    )
]
# After a time, these would move it by 12 hours. They may be initials, so a pattern must decide.
_HALF_OF_DAY = [re.compile(rf"[-_ .]?{half}(?![A-Z\d])", re.I) for half in ("PM", "AM")]
# The first AudioMoths wrote Unix time in hexadecimal. Digits alone may be a serial number.
_HEXADECIMAL = re.compile(r"(?!\d{8})([56][\dA-F]{7})\.(?i:wav|flac)")
# What each code of a name pattern stands for. The codes are those of `strptime`, and `%s`.
_CODES = {
    **dict.fromkeys("ymdHIMS", r"\d\d?"),
    **{"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d{1,6}", "s": r"\d{9,10}", "p": "[AP]M"},
    **{"b": "[A-Z]{3}", "z": r"Z|[+-]\d\d:?\d\d"},
}


class Named(NamedTuple):
    """The time in a name. `moment` is naive unless the name certainly gives a zone.

    `zone_text` is a part of the name that could be a `zone`, but also something else.
    """

    moment: datetime
    zone_text: str = ""
    zone: tzinfo = UTC


def read_name(path: str, pattern: str | None = None) -> Named | None:
    """The time in a recording's name, by the user's `pattern` or else in a form that we know."""
    steps = path.replace("\\", "/").split("/")
    name = steps[-1]
    if pattern and (moment := _by_pattern(steps, pattern.replace("\\", "/"))):
        return Named(moment)
    if match := _HEXADECIMAL.fullmatch(name):
        return Named(datetime.fromtimestamp(int(match[1], 16), UTC))
    if not (match := stamp_in(name)) or not (moment := _moment(match)):
        return None
    if _HALF_OF_DAY[moment.hour // 12].match(name, match.end()) and moment.hour <= 12:
        return None
    found = _ZONE_AFTER.match(name, match.end()) or _ZONE_BEFORE.search(name, 0, match.start())
    text = re.sub(r"^([_ .(]+|-(?=\D))", "", found[1]) if found else ""
    if not (zone := fixed_zone(text)):
        return Named(moment)
    if text.upper() in ("Z", "UTC", "GMT") or not re.fullmatch(r"-\d+|[A-Z]+", text, re.I):
        return Named(moment.replace(tzinfo=zone))
    return Named(moment.replace(tzinfo=zone if _is_zone(text, match[0]) else None), text, zone)


def _is_zone(text: str, stamp: str) -> bool:
    """`Est` may be a site. `-0100` may be a running number, except in the form of ISO 8601."""
    if text.isalpha():
        return text.isupper()
    return "T" in stamp and (len(text) == len("-0100") or "-" in stamp)


def _by_pattern(steps: list[str], pattern: str) -> datetime | None:
    """A pattern with a `/` in it takes in the folders above the file."""
    for match in _compiled(pattern).finditer("/".join(steps[-1 - pattern.count("/") :])):
        if "s" in match.groupdict():
            return datetime.fromtimestamp(int(match["s"]), UTC)
        with suppress(ValueError):
            return _by_codes(match.groupdict())
    return None


@cache
def _compiled(pattern: str) -> re.Pattern[str]:
    pieces = re.findall(r"%.?|\*+|.", pattern, re.S)
    codes = "".join(piece[1:] or "%" for piece in pieces if piece[0] == "%")
    whole = re.match(r"(?=.*[Yy])(?=.*j|.*[mb].*d|.*d.*[mb])(?=.*H|.*I.*p|.*p.*I)|.*s", codes)
    if not whole or len(set(codes) & _CODES.keys()) < len(codes):
        raise UsageError(
            f"--name-pattern {pattern!r} must spell a year, a day and an hour, each once, with "
            "codes such as %Y %m %d %H %M %S. For 15-07-23_0830.wav, give %d-%m-%y_%H%M."
        )
    parts = []
    for before, piece, after in zip(["", *pieces], pieces, [*pieces[1:], ""], strict=False):
        if piece[0] == "%":  # a leading zero can be left out only between separators
            packed = "%" in (before[:1], after[:1])
            form = _CODES[piece[1]].removesuffix("?") if packed else _CODES[piece[1]]
            parts.append(f"(?P<{piece[1]}>{form})")
        else:
            parts.append(r"[^/]*?(?<!\d(?=\d))" if piece[0] == "*" else re.escape(piece))
    return re.compile(rf"(?<!\d(?=\d)){''.join(parts)}(?<!\d(?=\d))", re.I)


def time_in_name(name: str) -> datetime | None:
    """The time stamp in a recording's file name: naive unless the name gives a zone."""
    return named.moment if (named := read_name(name)) else None


def stamp_in(name: str) -> re.Match[str] | None:
    """The part of a file name that spells a date and time."""
    matches = (match for pattern in _STAMPS for match in re.finditer(pattern, name))
    return next((match for match in matches if _moment(match)), None)


def _moment(stamp: re.Match[str]) -> datetime | None:
    """The naive time that a stamp's groups spell, if there is such a time."""
    parts = {code: text for code, text in stamp.groupdict().items() if text and code in _CODES}
    with suppress(ValueError):
        moment = _by_codes(parts)
        return moment if moment.year in YEARS else None
    return None


def _by_codes(parts: dict[str, str]) -> datetime:
    return datetime.strptime(" ".join(parts.values()), "%" + " %".join(parts))  # noqa: DTZ007


def start_from_name(name: str, zone: tzinfo | None, pattern: str | None = None) -> datetime | None:
    """A recording's start in UTC, from its file name. A zone in the name overrules `zone`.

    None if the name has no time, no zone is known, or the clocks change in that hour. Also None
    for a kind of file that leaves time out, so that times in it do not count from its start.
    """
    named = None if is_harp(name) or is_triggered(name) else read_name(name, pattern)
    return to_utc(named.moment, zone) if named else None


def is_harp(name: str) -> bool:
    return bool(re.search(r"\.x\.(wav|flac)\b", name, re.I))


def is_triggered(name: str) -> bool:
    """Whether it is named like the file of an AudioMoth that records only when triggered."""
    return bool(re.search(r"(?<!\d)\d{6}T\.(?i:wav|flac)\b", name))
