"""Writing our own table, `detections.csv`."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.formats.writing import column, remembered
from orca_integrations.tabular.spreadsheet import (
    csv_lines,
    distinct,
    extra_cells,
    extra_names,
    rounded,
)

COLUMNS = (
    *("file", "channel", "start_s", "end_s", "low_hz", "high_hz", "label", "score"),
    *("call_type", "call_type_score", "start_utc"),
)

_number = remembered(rounded)
_hz = remembered(lambda hz: rounded(hz, 3))


def write(events: Sequence[Event]) -> str:
    return "".join(lines(events))


def lines(events: Sequence[Event]) -> Iterator[str]:
    yield from csv_lines(*tabulate(events))


def tabulate(events: Sequence[Event]) -> tuple[list[str], Iterator[tuple[object, ...]]]:
    """The header and rows: our columns, then those that keep unplaced times, then the others."""
    times = []
    if any(event.clock_only for event in events):
        times.append("duration_s")
    if any(event.sequence_s is not None for event in events):
        times.append("sequence_s")
    extras = extra_names(events)

    def in_file(name: str) -> Iterator[float | None]:
        if "duration_s" not in times:
            return column(events, _number, name)
        return (None if e.clock_only else _number(getattr(e, name)) for e in events)

    columns: list[Iterable[object]] = [
        *(map(attrgetter(name), events) for name in ("file", "channel")),
        *(in_file(name) for name in ("start_s", "end_s")),
        *(column(events, _hz, name) for name in ("low_hz", "high_hz")),
        map(attrgetter("label"), events),
        column(events, _number, "score"),
        map(attrgetter("call_type"), events),
        column(events, _number, "call_type_score"),
        (clock.iso(event.start_utc) if event.start_utc else None for event in events),
        *(column(events, _number, name) for name in times),
    ]
    rows = zip(*columns, strict=True)
    header = list(distinct([*COLUMNS, *times, *extras]))
    if not extras:
        return header, rows
    return header, ((*row, *extra_cells(e, extras)) for row, e in zip(rows, events, strict=True))
