"""Audacity label tracks."""

from collections.abc import Iterable

from orca_integrations.annotations import Event
from orca_integrations.remarks import remark
from orca_integrations.spreadsheet import one_line

SUFFIX = ".orca.labels.txt"

_OUR_LABEL = "killer_whale"
_UNDEFINED_HZ = -1.0


def write(events: Iterable[Event], bands: bool = True) -> str:
    """A track's text. Without `bands` it has no frequency lines, which trip some other readers."""
    lines = []
    for event in events:
        lines.append(f"{event.start_s:.6f}\t{event.end_s:.6f}\t{label_text(event)}\n")
        if bands and (event.low_hz is not None or event.high_hz is not None):
            low = _UNDEFINED_HZ if event.low_hz is None else event.low_hz
            high = _UNDEFINED_HZ if event.high_hz is None else event.high_hz
            lines[-1] += f"\\\t{low:.6f}\t{high:.6f}\n"
    return "".join(lines)


def label_text(event: Event) -> str:
    """`killer_whale S01 0.93`, or `Song Sparrow [score=0.93]` where that form is ambiguous."""
    words = event.call_type.split()
    if event.label == _OUR_LABEL and event.score is not None and len(words) <= 1:
        return " ".join([event.label, *words, f"{event.score:.2f}"])
    details = remark(event, places=2)
    return one_line(f"{event.label} [{details}]".lstrip() if details else event.label)
