"""Writing Raven selection tables."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from operator import attrgetter
from pathlib import Path

from orca_integrations import clock
from orca_integrations.annotations import Event, Recording, band
from orca_integrations.paths import path_parts
from orca_integrations.tabular.spreadsheet import (
    distinct,
    extra_cells,
    extra_names,
    one_line,
    rounded,
)

SUFFIX = ".orca.selections.txt"
FILE_COLUMN = "Begin File"
_LEADING = (
    "Selection",
    "View",
    "Channel",
    "Begin Time (s)",
    "End Time (s)",
    "Low Freq (Hz)",
    "High Freq (Hz)",
)
DURATION_COLUMN = "Delta Time (s)"


def write(
    events: Sequence[Event],
    recordings: Mapping[str, Recording],
    begin_s: Callable[[Event], float] = attrgetter("start_s"),
) -> str:
    """A table's text. `begin_s` gives an event's time in the sound or sequence that Raven shows."""
    columns = _filled_columns(events)
    extras = extra_names(events)
    # PAMGuard's importer of Raven tables fails on a row whose last cell is empty.
    last_cell = (lambda e: extra_cells(e, extras)[-1]) if extras else [*columns.values()][-1]
    closing = [] if all(map(last_cell, events)) else [DURATION_COLUMN]
    extras = [name for name in extras if name not in closing]

    lines = ["\t".join(map(_cell, distinct([*_LEADING, *columns, *extras, *closing])))]
    for number, event in enumerate(events, start=1):
        begin = begin_s(event)
        low, high = band(event, recordings.get(event.file))
        cells = [
            f"{number}\tSpectrogram 1\t{event.channel or 1}\t{begin:.6f}"
            f"\t{begin + event.duration_s:.6f}\t{low}\t{high}",
            *[column(event) for column in columns.values()],
        ]
        if extras:
            cells += map(_cell, extra_cells(event, extras))
        if closing:
            cells.append(_cell(extra_cells(event, closing)[0]) or f"{event.duration_s:.6f}")
        lines.append("\t".join(cells))
    return "\n".join([*lines, ""])


def list_file(table: Path, recordings: Iterable[Recording]) -> tuple[Path, str]:
    """The path and text of the list of sounds that goes with a table over a sequence."""
    paths = (r.path if r.path.is_absolute() else r.path.resolve() for r in recordings)
    return list_path(table), "".join(f"{path}\n" for path in paths)


def list_path(table: Path) -> Path:
    return table.with_suffix(".list.txt")


def _filled_columns(events: Sequence[Event]) -> dict[str, Callable[[Event], str]]:
    """How to fill each of our columns that some event has a value for."""
    name = cache(lambda file: _cell(path_parts(file)[-1]))
    path = cache(lambda file: _cell(_full_path(file)))
    columns: dict[str, Callable[[Event], str]] = {
        FILE_COLUMN: lambda e: name(e.file),
        "Begin Path": lambda e: path(e.file),
        "File Offset (s)": lambda e: f"{e.start_s:.6f}" if e.file else "",
        "Annotation": lambda e: _cell(e.label),
        "Score": lambda e: "" if e.score is None else str(rounded(e.score)),
        "Call Type": lambda e: _cell(e.call_type),
        "Call Type Score": lambda e: (
            "" if e.call_type_score is None else str(rounded(e.call_type_score))
        ),
        "Start UTC": lambda e: clock.iso(e.start_utc) if e.start_utc else "",
    }
    return {
        title: column
        for title, column in columns.items()
        if title == "Annotation" or any(map(column, events))
    }


def _full_path(file: str) -> str:
    """Where Raven is to look for a sound. A bare name that is not found here gives no path."""
    if not file or file.startswith(("/", "\\")):
        return file
    try:
        return str(Path(file).resolve(strict=True))
    except OSError:
        return file if len(path_parts(file)) > 1 else ""


def _cell(text: str) -> str:
    """Raven does not quote, but other readers would take a leading `"` for a quotation."""
    text = one_line(text)
    return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text
