"""Where a site is, and when it is night there."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from orca_integrations.errors import UsageError

_SUNSET_DEGREES = -0.833  # of the sun's centre, with refraction
_J2000_S = 946_728_000
_ANGLE = r"\s*([+-]?\d+(?:\.\d+)?)\s*°?\s*([{}]?)\s*"
_POSITION = re.compile(rf"(?:(.*)=)?{_ANGLE.format('NS')}[,; ]{_ANGLE.format('EW')}", re.I)


class Position(NamedTuple):
    """In degrees north and east."""

    latitude: float
    longitude: float


def read_positions(texts: Iterable[str]) -> dict[str, Position]:
    """From `SITE=LAT,LON`. A position without a name is that of every other site."""
    positions = {}
    for text in texts:
        found = _POSITION.fullmatch(text.replace("\N{MINUS SIGN}", "-"))
        if not found or any(found[n][0] == "-" and found[n + 1] for n in (2, 4)):
            raise UsageError(
                f"{text!r} is no position. Give degrees north and east with decimal points, as in "
                "48.56,-123.17 or north=48.56N,123.17W."
            )
        north, east = (
            float(found[n]) * (-1 if found[n + 1].upper() in ("S", "W") else 1) for n in (2, 4)
        )
        if abs(north) > 90 or abs(east) > 180:
            raise UsageError(f"{text!r} is not on the Earth. Give the latitude first.")
        positions[(found[1] or "").strip()] = Position(north, east)
    return positions


def is_night(times: NDArray[np.float64], position: Position) -> NDArray[np.bool_]:
    """From sunset to sunrise, to about a minute. Times are seconds since 1970."""
    days = (times - _J2000_S) / 86_400
    anomaly, tilt = np.radians(357.529 + 0.98560028 * days), np.radians(23.439 - 3.6e-7 * days)
    along = 280.459 + 0.98564736 * days + 1.915 * np.sin(anomaly) + 0.02 * np.sin(2 * anomaly)
    sine, cosine = np.sin(np.radians(along)), np.cos(np.radians(along))
    declination, ascension = np.arcsin(np.sin(tilt) * sine), np.arctan2(np.cos(tilt) * sine, cosine)
    hour_angle = np.radians(280.46061837 + 360.98564737 * days + position.longitude) - ascension
    latitude = np.radians(position.latitude)
    height = np.sin(latitude) * np.sin(declination)
    height += np.cos(latitude) * np.cos(declination) * np.cos(hour_angle)
    return np.asarray(height < np.sin(np.radians(_SUNSET_DEGREES)))
