"""What the user is told beside a result."""

import logging
from collections.abc import Iterable


class Caution(str):
    """A note of a loss or an assumption. It is shown apart from routine remarks."""


def log_notes(notes: Iterable[str]) -> None:
    """For a function that returns no notes. Python shows warnings unless it is told not to."""
    for note in notes:
        level = logging.WARNING if isinstance(note, Caution) else logging.INFO
        logging.getLogger("orca_plugin").log(level, "%s", note)


def counted(number: int, noun: str = "event") -> str:
    return f"{number:,} ".replace(",", " ") + (noun if number == 1 else f"{noun}s")


def listed(names: Iterable[str], most: int = 10) -> str:
    """The first few names, and how many more there are."""
    names = list(names)
    more = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def duration(seconds: float) -> str:
    for unit, size in {"days": 86_400, "h": 3600, "min": 60}.items():
        if seconds >= 2 * size:
            return f"{seconds / size:.1f} {unit}"
    return f"{seconds:.1f} s"
