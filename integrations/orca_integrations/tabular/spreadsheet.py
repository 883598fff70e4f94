"""Writing tables: cells, pass-through columns, and CSV that a spreadsheet can open safely."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

from orca_integrations.annotations import Event

# Apostrophes already in front count too, so that taking one off again is never wrong.
_FORMULA = re.compile(r"'*(?![+-]\d+(\.\d*)?([eE][+-]?\d+)?\Z)\s*[=+@\t\r-]")


def protect(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if not text[:1].isalnum() and _FORMULA.match(text) else text


def unprotect(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


def csv_text(header: Iterable[str], rows: Iterable[Iterable[object]]) -> str:
    """A CSV file's text. Strings stay text in a spreadsheet, and None is an empty cell."""
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(protect, header))
    for row in rows:
        writer.writerow(
            [protect(c.replace("\r", "\n")) if c and isinstance(c, str) else c for c in row]
        )
    return out.getvalue()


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
