"""The sheets of Excel and OpenDocument workbooks."""

import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import Any, BinaryIO

from orca_integrations.errors import InputError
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


def find_sheet(
    name: str, stream: BinaryIO, is_header: HeaderTest, wanted: str | None
) -> Sheet | None:
    """The one sheet, or the one `wanted`, with a row whose column keys pass the test."""
    grids = _grids(name, stream)
    titles = [title for title in grids if not wanted or title.casefold() == wanted.casefold()]
    if wanted and not titles:
        raise InputError(
            f"{name} has no sheet {wanted!r}. Give --table one of: {', '.join(grids)}."
        )
    sheets = {
        title: sheet
        for title in titles
        if (sheet := _sheet(f"{name}, sheet {title}", grids[title], is_header))
    }
    if len(sheets) > 1:
        raise InputError(f"{name} has several tables. Give --table one of: {', '.join(sheets)}.")
    return next(iter(sheets.values()), None)


def _grids(name: str, stream: BinaryIO) -> dict[str, list[list[Any]]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(stream)
        return {
            title: book.get_sheet_by_name(title).to_python(skip_empty_area=False)
            for title in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(
            f"{name} cannot be read as a workbook ({error}). Save the table in it as CSV."
        ) from error


def _sheet(name: str, grid: list[list[Any]], is_header: HeaderTest) -> Sheet | None:
    def filled_rows() -> Iterator[tuple[int, Row]]:
        for number, cells in enumerate(grid, start=1):
            if any(row := list(map(_text, cells))):
                yield number, row

    for first, header in islice(filled_rows(), LINES_ABOVE_HEADER):
        if is_header(set(map(column_key, header))):
            rows = [(n, row) for n, row in filled_rows() if n > first and row != header]
            return Sheet(name, header, rows.copy, unit="row")
    return None


def _text(cell: object) -> str:
    """A cell as it would stand in a CSV file, had the spreadsheet not rounded it."""
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
    return re.sub(r"\r\n?", "\n", str(cell)).replace("\0", " ").strip()
