"""Numbers with a decimal point or comma, and with or without thousands marks."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property

from orca_integrations.options import DecimalMark

_LARGEST = 1e15
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_WITH_DECIMAL = {
    ".": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}([,'\s]\d{3})+)(\.\d*)?([eE][+-]?\d+)?"),
    ",": re.compile(r"[+-]?(\d*|[1-9]\d{0,2}([.'\s]\d{3})+)(,\d*)?([eE][+-]?\d+)?"),
}
_TO_PYTHON = {".": str.maketrans("", "", ",'"), ",": str.maketrans(",", ".", ".'")}


def plain_number(text: str) -> float:
    """A number, where a lone mark of either kind is the decimal one."""
    try:
        value = float(text)
    except ValueError:
        value = _with_decimal(text, "," if text.rfind(",") > text.rfind(".") else ".")
    if not -_LARGEST < value < _LARGEST:
        raise ValueError("is not a usable number")
    return value


def is_number(text: str) -> bool:
    try:
        plain_number(text)
    except ValueError:
        return False
    return True


class NumberParser:
    """Reads a table's numbers. Its other `cells` settle what `1,234` or `1.234` means."""

    def __init__(
        self, cells: Callable[[], Iterable[str]], stated: DecimalMark | None, usual: str
    ) -> None:
        self._cells = cells
        self._stated = stated
        self._usual = usual

    def __call__(self, text: str) -> float:
        if either := _EITHER.fullmatch(text):
            marks = self._marks or {mark for mark in self._usual if mark == either[1]}
            if len(marks) != 1:
                raise ValueError(
                    "may have a decimal or a thousands mark. Give --decimal point or comma"
                )
            return _with_decimal(text, *marks)
        return plain_number(text)

    @cached_property
    def _marks(self) -> set[str]:
        """The decimal marks of the cells that can be read in one way only."""
        if self._stated:
            return {"." if self._stated == "point" else ","}
        marks = set()
        for cell in self._cells():
            fitting = [mark for mark, form in _WITH_DECIMAL.items() if form.fullmatch(cell)]
            if len(fitting) == 1:
                marks.add(fitting[0])
        return marks


def _with_decimal(text: str, mark: str) -> float:
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    for decimal in (mark, ".", ","):  # 1,234,567 has no decimal mark at all
        if _WITH_DECIMAL[decimal].fullmatch(text) and re.match(r"[+-]?[.,]?\d", text):
            return float("".join(text.split()).translate(_TO_PYTHON[decimal]))
    raise ValueError("is not a number")
