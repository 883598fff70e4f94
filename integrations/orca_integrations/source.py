"""What every reader gives."""

from dataclasses import dataclass, field

from orca_integrations.annotations import Event, Recording


@dataclass
class Source:
    """The events of one file, and notes for the user on how they were read.

    `recordings` are given if the events are located in them already.
    """

    name: str
    events: list[Event] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    recordings: list[Recording] | None = None
