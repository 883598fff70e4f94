"""The sheets of Excel and OpenDocument workbooks."""

import os
import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from itertools import islice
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
                t: book.get_sheet_by_name(t).to_python(skip_empty_area=False) for t in titles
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
        if len(sheets) > 1:
            raise InputError(
                f"{self._name} has several tables. Give --table one of: {', '.join(sheets)}."
            )
        return next(iter(sheets.values()), None)


def _sheet(name: str, grid: list[list[Any]], is_header: HeaderTest) -> Sheet | None:
    # Midnight comes as a bare date, even among dates and times.
    timed = any(isinstance(cell, datetime) for cells in grid for cell in cells)

    def filled_rows() -> Iterator[tuple[int, Row]]:
        for number, cells in enumerate(grid, start=1):
            if any(row := [_text(cell, timed) for cell in cells]):
                yield number, row

    for first, header in islice(filled_rows(), LINES_ABOVE_HEADER):
        if is_header(set(map(column_key, header))):
            rows = [(n, row) for n, row in filled_rows() if n > first and row != header]
            return Sheet(name, header, rows.__iter__, marks=".", unit="row")
    return None


def _text(cell: object, timed: bool) -> str:
    """A cell as it would stand in a CSV file, had the spreadsheet not rounded it."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    if timed and type(cell) is date:
        return f"{cell} 00:00:00"
    return re.sub(r"\r\n?", "\n", str(cell)).replace("\0", " ").strip()
