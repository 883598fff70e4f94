"""The options for reading annotations and locating them in recordings."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, tzinfo
from functools import cached_property
from typing import Literal

from orca_integrations import clock
from orca_integrations.errors import UsageError

DecimalMark = Literal["point", "comma"]
PathLike = str | os.PathLike[str]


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
    label_column: str | None = None
    table: str | None = None
    date_order: clock.DateOrder | None = None
    decimal: DecimalMark | None = None
    encoding: str | None = None
    rename: PathLike | Mapping[str, str] | None = None

    def __post_init__(self) -> None:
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
