"""Our own table, `detections.csv`."""

from collections.abc import Iterator, Sequence

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.tabular.spreadsheet import (
    csv_text,
    distinct,
    extra_cells,
    extra_names,
    rounded,
)

SUFFIX = ".orca.csv"
COLUMNS = (
    *("file", "channel", "start_s", "end_s", "low_hz", "high_hz", "label", "score"),
    *("call_type", "call_type_score", "start_utc"),
)


def write(events: Sequence[Event]) -> str:
    return csv_text(*tabulate(events))


def tabulate(events: Sequence[Event]) -> tuple[list[str], Iterator[list[object]]]:
    """The header and rows: our columns, then those that keep unplaced times, then the others."""
    times = []
    if any(event.clock_only for event in events):
        times.append("duration_s")
    if any(event.sequence_s is not None for event in events):
        times.append("sequence_s")
    extras = extra_names(events)

    def row(event: Event) -> list[object]:
        cells: list[object] = [
            event.file,
            event.channel,
            None if event.clock_only else rounded(event.start_s),
            None if event.clock_only else rounded(event.end_s),
            rounded(event.low_hz, 3),
            rounded(event.high_hz, 3),
            event.label,
            rounded(event.score),
            event.call_type,
            rounded(event.call_type_score),
            clock.iso(event.start_utc) if event.start_utc else None,
        ]
        if times or extras:
            cells += [rounded(getattr(event, name)) for name in times]
            cells += extra_cells(event, extras)
        return cells

    return list(distinct([*COLUMNS, *times, *extras])), map(row, events)
