"""The formats that events can be written in."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from orca_integrations.annotations import Event
from orca_integrations.errors import UsageError
from orca_integrations.formats import detections
from orca_integrations.formats.audacity import audacity_writer
from orca_integrations.formats.pamguard import pamguard_writer
from orca_integrations.formats.raven import raven_writer
from orca_integrations.formats.writing import Target, Written
from orca_integrations.recordings.timeline import Timeline


@dataclass(frozen=True)
class Format:
    """`suffix` ends the name of one recording's table.

    `losses` gives a line for what the format cannot hold or must change. A format `in_recording`
    counts seconds within recordings, so it cannot take an event that has only a clock time.
    """

    suffix: str
    write: Callable[[Sequence[Event], Target], Written]
    losses: Callable[[Sequence[Event], Timeline, bool], Iterator[str]] = lambda *_: iter(())
    in_recording: bool = False
    holds_clock_times: bool = True
    holds_decisions: bool = False


FORMATS = {
    "raven": Format(".orca.selections.txt", raven_writer.write, raven_writer.losses, True),
    "audacity": Format(
        ".orca.labels.txt", audacity_writer.write, audacity_writer.losses, True, False
    ),
    "pamguard": Format(".orca.pamguard.csv", pamguard_writer.write, pamguard_writer.losses),
    "csv": Format(
        ".orca.csv",
        lambda events, target: Written({target.path: detections.lines(events)}),
        holds_decisions=True,
    ),
}
HOSTS = tuple(name for name in FORMATS if name != "csv")


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise UsageError(f"{name!r} is not a format. Choose from {', '.join(FORMATS)}.")
    return FORMATS[name]
