"""What every reader gives."""

from dataclasses import dataclass, field, replace

from orca_integrations.annotations import Event, Recording
from orca_integrations.notes import Caution


@dataclass
class Source:
    """The events of one file, and notes for the user on how they were read.

    `recordings` are given if the events are located in them already. `clock_step_s` is how
    coarse the clock times of events with a place in a recording are. `open_channels` is the header
    of a table that does not say whether its channels count from 0 or from 1.
    """

    name: str
    events: list[Event] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    recordings: list[Recording] | None = None
    clock_step_s: float = 0.0
    open_channels: frozenset[str] | None = None
    from_zero: bool = False

    def count_channels_from_zero(self) -> None:
        """Makes each channel one higher, unless that is done."""
        if self.from_zero:
            return
        self.from_zero = True
        self.events = [
            event if event.channel is None else replace(event, channel=event.channel + 1)
            for event in self.events
        ]
        self.notes.append(
            Caution("There is a channel 0, so each channel is now one higher. See --first-channel.")
        )
