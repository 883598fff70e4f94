"""What goes into and comes out of every reader."""

from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Literal

from orca_integrations.annotations import Event, Recording
from orca_integrations.clock import DateOrder

DecimalMark = Literal["point", "comma"]


@dataclass(frozen=True)
class ReadOptions:
    """Answers to what a file may leave open. `zone` is for times that name none."""

    label_column: str | None = None
    zone: tzinfo | None = None
    date_order: DateOrder | None = None
    decimal: DecimalMark | None = None
    table: str | None = None


@dataclass
class Source:
    """The events of one file, and notes for the user on how they were read.

    `recordings` are given if the events are located in them already.
    """

    name: str
    events: list[Event] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    recordings: list[Recording] | None = None
