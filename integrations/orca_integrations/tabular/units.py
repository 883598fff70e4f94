"""Units of time and frequency: in a column's name, or typed beside a number."""

import re
from collections.abc import Callable, Iterable, Mapping

# Over 30 years. Larger numbers are clock times or counts of samples.
MAX_SECONDS = 1e9

SECONDS: Mapping[str, float] = {"s": 1, "ms": 0.001, "min": 60, "h": 3600}
HERTZ: Mapping[str, float] = {"Hz": 1, "kHz": 1000}
SHARES: Mapping[str, float] = {"%": 0.01}

_SPELLINGS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|milliseconds?",
    "min": r"mins?|minutes?|mm?:ss(?:\.\w+)?",
    "h": r"h|hrs?|hours?|hh?:mm(?::ss(?:\.\w+)?)?",
    "Hz": "hz",
    "kHz": "khz",
    "%": "%",
}
_UNIT = "|".join(_SPELLINGS.values())
_NAME_AND_UNIT = re.compile(
    rf"(.+?)(?:[\s_.(\[]+|(?-i:(?<=[a-z])(?=[A-Z])))({_UNIT})[)\].\s]*", re.I | re.S
)
_NUMBER_AND_UNIT = re.compile(rf"(.*\d)\s*({_UNIT})", re.I)
_NUMBERS_AND_UNITS = re.compile(r"(?:(\d+) ?h ?)?(?:(\d+) ?m(?:in)? ?)(?:(\d+(?:\.\d+)?) ?s)?")
# pandas writes the days first.
_WITH_COLONS = re.compile(
    r"(?:(\d+) days?,? )?(?:(\d+):(?=[0-5]?\d:))?(\d+):([0-5]?\d(?:[.,]\d+)?)"
)


def split_unit(name: str) -> tuple[str, str]:
    """A column's name without its unit, and the unit or nothing: `Start (ms)`, `low_khz`."""
    match = _NAME_AND_UNIT.fullmatch(name[:100])
    # In `freq_min` and `t_min`, the last word is no unit.
    if not match or re.fullmatch(r"(f|freq|frequency|t|time)[\s_.]*min", name, re.I):
        return name, ""
    return match[1], _unit(match[2])


def is_unit(word: str) -> bool:
    return bool(re.fullmatch(_UNIT, word, re.I))


def with_unit(text: str, scales: Mapping[str, float], number: Callable[[str], float]) -> float:
    """A number with its unit, such as `1.5 kHz` or `1m23s`."""
    if scales is SECONDS and (match := _NUMBERS_AND_UNITS.fullmatch(text[:100])):
        return _seconds(match.groups("0"))
    match = _NUMBER_AND_UNIT.fullmatch(text[:100])
    if not match or (unit := _unit(match[2])) not in scales:
        raise ValueError("is not a number")
    return number(match[1]) * scales[unit]


def with_colons(text: str, unit: str) -> float:
    """The seconds in `1:02:03.5` or `2:03.5`. In `2:03`, `unit` is that of the first number."""
    if not (match := _WITH_COLONS.fullmatch(text[:100])):
        raise ValueError("is not a time")
    days, *parts = match.groups("0")
    total = 86_400 * int(days) + _seconds(parts)
    if ends_in_seconds(text) or unit in ("min", "s") or not total:
        return total
    if unit == "h":
        return 60 * total
    raise ValueError(
        "may be minutes and seconds, or hours and minutes. Give --time-unit min or h, "
        "for the first number"
    )


def ends_in_seconds(text: str) -> bool:
    """Whether a time with colons shows that its last number is seconds."""
    return bool(re.search(r":\d\d?[:.,]\d", text))


def _seconds(parts: Iterable[str]) -> float:
    hours, minutes, seconds = (float(part.replace(",", ".")) for part in parts)
    return 3600 * hours + 60 * minutes + seconds


def _unit(word: str) -> str:
    return next(unit for unit, forms in _SPELLINGS.items() if re.fullmatch(forms, word, re.I))
