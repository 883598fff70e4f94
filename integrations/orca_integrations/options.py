"""The options for reading annotations and locating them in recordings."""

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Literal, get_args

from orca_integrations import clock
from orca_integrations.errors import UsageError

DecimalMark = Literal["point", "comma"]
TimeUnit = Literal["s", "ms", "min", "h", "days", "unix"]
FrequencyUnit = Literal["Hz", "kHz"]
PathLike = str | os.PathLike[str]

CHOICES = {
    "time_unit": get_args(TimeUnit),
    "frequency_unit": get_args(FrequencyUnit),
    "first_channel": (0, 1),
    "date_order": get_args(clock.DateOrder),
    "decimal": get_args(DecimalMark),
}


@dataclass(frozen=True)
class TableOptions:
    """How to read tables and locate their events. The names are those of `convert`'s options."""

    audio: PathLike | Sequence[PathLike] = ()
    timezone: str | None = None
    start_time: str | datetime | None = None
    name_pattern: str | None = None
    sequence: bool = False
    drop_outside: bool = False
    band: tuple[float, float] | None = None
    file_column: str | None = None
    channel_column: str | None = None
    start_column: str | None = None
    end_column: str | None = None
    duration_column: str | None = None
    date_column: str | None = None
    low_column: str | None = None
    high_column: str | None = None
    label_column: str | None = None
    score_column: str | None = None
    time_unit: TimeUnit | None = None
    frequency_unit: FrequencyUnit | None = None
    first_channel: Literal[0, 1] | None = None
    table: str | None = None
    date_order: clock.DateOrder | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    rename: PathLike | Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in (None, *choices):
                raise UsageError(f"{name} is one of: {', '.join(map(str, choices))}.")
        try:
            "".encode(self.encoding or "utf-8")
        except (LookupError, UnicodeError) as error:
            raise UsageError(
                f"{self.encoding!r} is not an encoding. Give one such as utf-8 or windows-1250."
            ) from error
        if self.band and not 0 <= self.band[0] < self.band[1] < math.inf:
            raise UsageError("--band takes the low and then the high frequency, in Hz.")
        if self.sequence and not self.audio:
            raise UsageError("--sequence needs the lengths of the recordings. Give --audio.")

    @cached_property
    def zone(self) -> tzinfo | None:
        return clock.parse_zone(self.timezone) if self.timezone else None

    @cached_property
    def start(self) -> datetime | None:
        if not self.start_time:
            return None
        return clock.parse_time(str(self.start_time), self.zone, self.date_order)


def paths_in(paths: PathLike | Iterable[PathLike]) -> list[Path]:
    return list(map(Path, [paths] if isinstance(paths, str | os.PathLike) else paths))
