"""Writing tables: cells, pass-through columns, and CSV that a spreadsheet can open safely."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, repeat
from operator import add
from typing import Any

from orca_integrations.annotations import Event

# Apostrophes already in front count too, so that taking one off again is never wrong.
_FORMULA = re.compile(r"'*(?![+-]\d+(\.\d*)?([eE][+-]?\d+)?\Z)\s*[=+@\t\r-]")


def protect(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if not text[:1].isalnum() and _FORMULA.match(text) else text


def unprotect(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    return "".join(csv_lines(header, rows))


def csv_lines(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> Iterator[str]:
    """A CSV file's lines. Strings stay text in a spreadsheet, and None is an empty cell."""
    for row in chain([header], rows):
        yield ",".join(map(csv_cell, row)) + "\n"


def joined_lines(columns: Iterable[Iterable[str]], separator: str = ",") -> Iterator[str]:
    """Lines from columns of finished cells, as many as the shortest column has."""
    return map(add, map(separator.join, zip(*columns, strict=False)), repeat("\n"))


def csv_cell(value: object) -> str:
    if not isinstance(value, str):
        return "" if value is None else str(value)
    text = protect(value.replace("\r", "\n"))
    return (
        '"' + text.replace('"', '""') + '"' if '"' in text or "," in text or "\n" in text else text
    )


def one_line(text: str) -> str:
    """Text for a format that cannot quote: tabs and line breaks become spaces."""
    return text if text.isprintable() else " ".join(text.replace("\t", " ").splitlines())


def rounded(value: float | None, places: int = 6) -> float | None:
    return None if value is None else round(float(value), places)


def extra_names(events: Iterable[Event]) -> list[str]:
    """The names of the events' pass-through columns, in the order in which they first appear."""
    layouts = dict.fromkeys(tuple(event.extra) for event in events if event.extra)
    return list(dict.fromkeys(name for layout in layouts for name in layout))


def extra_cells(event: Event, names: Sequence[str]) -> list[str]:
    if not event.extra:
        return [""] * len(names)
    cells = dict(event.extra.items())
    return [cells.get(name, "") for name in names]


def distinct(names: Iterable[str]) -> Iterator[str]:
    """Column names, with a number after each that is taken already: `Note`, `Note (2)`."""
    counts: dict[str, int] = {}
    for name in names:
        unused = name
        while unused.casefold() in counts:
            counts[name.casefold()] += 1
            unused = f"{name} ({counts[name.casefold()]})"
        counts[unused.casefold()] = 1
        yield unused
