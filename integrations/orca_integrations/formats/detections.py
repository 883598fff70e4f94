"""Writing our own table, `detections.csv`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, tee
from operator import attrgetter, itemgetter
from typing import Any

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.formats.writing import column, file_column, remembering
from orca_integrations.tabular.spreadsheet import (
    csv_cell,
    csv_lines,
    distinct,
    extra_cells,
    extra_names,
    joined_lines,
    rounded,
)

COLUMNS = (
    *("file", "channel", "start_s", "end_s", "low_hz", "high_hz", "label", "score"),
    *("call_type", "call_type_score", "start_utc"),
)
DOUBT = "doubt"  # which comes last, after a table's other columns


def write(events: Sequence[Event], doubts: bool = True) -> str:
    return "".join(lines(events, doubts))


def lines(events: Sequence[Event], doubts: bool = True) -> Iterator[str]:
    header, columns = _columns(events, csv_cell, doubts)
    return chain(csv_lines(header, ()), joined_lines(columns))


def tabulate(events: Sequence[Event]) -> tuple[list[str], Iterator[tuple[object, ...]]]:
    """The header and rows: our columns, those that keep unplaced times, the others, the doubt."""
    header, columns = _columns(events, lambda value: value, doubts=True)
    return header, zip(*columns, strict=True)


def _columns(
    events: Sequence[Event], cell: Callable[[object], Any], doubts: bool
) -> tuple[list[str], list[Iterable[Any]]]:
    times = []
    if any(map(attrgetter("clock_only"), events)):
        times.append("duration_s")
    if any(event.sequence_s is not None for event in events):
        times.append("sequence_s")
    extras, empty = extra_names(events), cell(None)

    def number(value: float | None) -> Any:
        return cell(rounded(value))

    def in_file(name: str) -> Iterator[Any]:
        if "duration_s" not in times:
            return column(events, number, name)
        return remembering(number, (None if e.clock_only else getattr(e, name) for e in events))

    others = tee((extra_cells(event, extras) for event in events), len(extras))
    last = [DOUBT] if doubts else []
    return list(distinct([*COLUMNS, *times, *extras, *last])), [
        file_column(events, cell),
        column(events, cell, "channel"),
        *(in_file(name) for name in ("start_s", "end_s")),
        *(column(events, lambda hz: cell(rounded(hz, 3)), name) for name in ("low_hz", "high_hz")),
        column(events, cell, "label"),
        column(events, number, "score"),
        column(events, cell, "call_type"),
        column(events, number, "call_type_score"),
        (clock.iso(event.start_utc) if event.start_utc else empty for event in events),
        *(column(events, number, name) for name in times),
        *(remembering(cell, map(itemgetter(index), rows)) for index, rows in enumerate(others)),
        *(column(events, cell, name) for name in last),
    ]
