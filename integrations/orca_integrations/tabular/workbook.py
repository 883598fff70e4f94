"""The sheets of Excel and OpenDocument workbooks."""

import os
import re
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import Any, BinaryIO

from orca_integrations.errors import InputError
from orca_integrations.files import check_size
from orca_integrations.paths import folded
from orca_integrations.tabular.sheet import (
    LINES_ABOVE_HEADER,
    HeaderTest,
    Row,
    Sheet,
    column_key,
)

SUFFIXES = {".xlsx", ".xlsm", ".xls", ".ods"}


def recognises(head: bytes) -> bool:
    return head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0"))


class Workbook:
    """The cells of every sheet, or of the one that is `wanted`."""

    def __init__(self, name: str, stream: BinaryIO, wanted: str | None) -> None:
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

        self._name = name
        check_size(name, os.fstat(stream.fileno()).st_size)
        try:
            book = CalamineWorkbook.from_filelike(stream)
            titles = [
                sheet.name
                for sheet in book.sheets_metadata
                if (
                    folded(sheet.name) == folded(wanted)
                    if wanted
                    else sheet.visible == SheetVisibleEnum.Visible
                )
            ]
            self._grids = {
                title: _grid(book.get_sheet_by_name(title, load_merged_cells=True))
                for title in titles
            }
        except CalamineError as error:
            raise InputError(
                f"{name} cannot be read as a workbook ({error}). Save the table in it as CSV."
            ) from error
        if wanted and not titles:
            known = ", ".join(book.sheet_names)
            raise InputError(f"{name} has no sheet {wanted!r}. Give --table one of: {known}.")

    def find_sheet(self, is_header: HeaderTest) -> Sheet | None:
        """The table under the first row whose column keys pass the test, if one sheet has it."""
        sheets = {
            title: sheet
            for title, grid in self._grids.items()
            if (sheet := _sheet(f"{self._name}, sheet {title}", grid, is_header))
        }
        sheets = {t: s for t, s in sheets.items() if any(s.rows())} or dict(
            list(sheets.items())[:1]
        )
        if len(sheets) > 1:
            raise InputError(
                f"{self._name} has several tables. Give --table one of: {', '.join(sheets)}."
            )
        return next(iter(sheets.values()), None)


def _grid(sheet: Any) -> list[Row]:
    """The text of every cell. A cell that is merged over several rows counts in each."""
    from python_calamine import MergedCellsNotSupported

    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    with suppress(MergedCellsNotSupported):
        for (top, column), (bottom, _) in sheet.merged_cell_ranges:
            for row in cells[top + 1 : bottom + 1]:
                row[column : column + 1] = cells[top][column : column + 1]
    # Midnight comes as a bare date, even among dates and times.
    timed = any(isinstance(cell, datetime) for row in cells for cell in row)
    # A spreadsheet takes a typed 2:03 for hours and minutes, whatever the person meant.
    times = [cell for row in cells for cell in row if isinstance(cell, time)]
    with_seconds = not times or any(cell.second or cell.microsecond for cell in times)
    return [[_text(cell, timed, with_seconds) for cell in row] for row in cells]


def _sheet(name: str, grid: list[Row], is_header: HeaderTest) -> Sheet | None:
    filled = [(number, row) for number, row in enumerate(grid, start=1) if any(row)]
    for first, header in filled[:LINES_ABOVE_HEADER]:
        if is_header(set(map(column_key, header))):
            rows = [(n, row) for n, row in filled if n > first and row != header]
            return Sheet(name, header, rows.__iter__, marks=".", unit="row")
    return None


def _text(cell: object, timed: bool, with_seconds: bool) -> str:
    """A cell as it would stand in a CSV file, had the spreadsheet not rounded it."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        text = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        return f"{text}:{seconds:09.6f}" if with_seconds or seconds else text
    if isinstance(cell, time) and not with_seconds:
        return f"{cell.hour}:{cell:%M}"
    if timed and type(cell) is date:
        return f"{cell} 00:00:00"
    text = str(getattr(cell, "value", cell))  # an error, such as #DIV/0!, has a value
    return re.sub(r"\r\n?", "\n", text).replace("\0", " ").strip()
