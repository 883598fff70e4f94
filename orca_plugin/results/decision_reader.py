"""Reading a file of decisions."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from orca_integrations.errors import InputError, UsageError
from orca_integrations.formats.reading import open_sheet, read_sheet
from orca_integrations.options import TableOptions
from orca_integrations.tabular import columns, time_columns
from orca_integrations.tabular.sheet import MISSING, Row, Sheet
from orca_plugin.results.decisions import (
    Decision,
    check_versions,
    decisions_in,
    on_unknown,
    word_in,
)
from orca_plugin.vocabulary import KILLER_WHALE

_FORM = (
    "Decisions have file, start_s and end_s in seconds, or start_utc and end_utc with a zone, "
    "as in 2025-05-01T09:00:00Z."
)
WHOLE_RECORDING_S = 1e8  # the end of a decision that has no start and no end


def read_decisions(path: Path, source: str = "") -> list[Decision] | None:
    """None if the file has no column `decision`. A row that leaves it empty has no word."""
    if (sheet := open_sheet(path, _is_header)) is None:
        return None
    check_versions(sheet.name, sheet.values(*sheet.find_all(["format_version"])))
    for line, row in sheet.rows():
        if (cell := row[sheet.keys.index("decision")]) not in MISSING and not word_in(cell):
            raise sheet.error(line, on_unknown(cell))
    # Otherwise a column of call types or of species would stand in for the labels.
    labelled = sheet.find("Label", "Annotation") is not None
    options = TableOptions(label_column=None if labelled else "none")
    try:
        events = read_sheet(_with_whole_recordings(sheet), options).events
    except (InputError, UsageError) as error:  # the options of convert are no remedy here
        problem, *remedies = str(error).split(". ")
        if not any("--" in remedy for remedy in remedies):
            raise
        raise InputError(f"{problem}. {_FORM}") from error
    events = [event if event.label else replace(event, label=KILLER_WHALE) for event in events]
    return list(decisions_in(events, source or path.name, path.stat().st_mtime))


def _is_header(keys: Collection[str]) -> bool:
    return "decision" in keys and len(keys) > 1


def _with_whole_recordings(sheet: Sheet) -> Sheet:
    """A row that names a file, and no time in it, is about all of that recording."""
    file, width = sheet.find(*columns.FILE), len(sheet.header)
    start, end = (
        sheet.find(*time_columns.START),
        sheet.find(*time_columns.END, *time_columns.DURATION),
    )
    header = sheet.header
    if file is not None and start is None and sheet.find(*time_columns.CLOCK) is None:
        header, start, end = [*header, "start_s", "end_s"], width, width + 1
    if file is None or start is None or end is None:
        return sheet

    def rows() -> Iterator[tuple[int, Row]]:
        for line, cells in sheet.rows():
            row = [*cells, *[""] * (len(header) - width)]
            if row[file] and row[start] in MISSING and row[end] in MISSING:
                row[start], row[end] = "0", f"{WHOLE_RECORDING_S:.0f}"
            yield line, row

    return replace(sheet, header=header, rows=rows)
