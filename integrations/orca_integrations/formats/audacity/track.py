"""Reading Audacity label tracks."""

import re
from functools import partial
from itertools import islice
from unicodedata import normalize

from orca_integrations.annotations import Event
from orca_integrations.formats.audacity.audacity_writer import OUR_LABEL
from orca_integrations.formats.doubt_text import split_doubt
from orca_integrations.formats.score_text import ScoreFields, split_score_text
from orca_integrations.notes import Caution
from orca_integrations.options import TableOptions
from orca_integrations.source import Source
from orca_integrations.tabular import units
from orca_integrations.tabular.numbers import is_number, plain_number
from orca_integrations.tabular.sheet import lines, quoted, row_error, split_line

_OUR_TEXT = re.compile(rf"{OUR_LABEL}(?:\s+(\S+))?\s+(-?\d+\.\d\d)")
# Audacity exports six decimals. A spreadsheet drops zeros, quotes cells and doubles quotes.
_NOT_AS_EXPORTED = re.compile(r'^(?!\\|-?\d+[.,]\d{6}\t-?\d+[.,]\d{6}\t).|\t"[^\t\n]*""', re.M)
_TITLE_LINES = 20
_NO_LABEL = "is not a start, an end and a text, or their band"
_ADD_HEADER = "Add a first line that names the columns, such as start_s,end_s,low_hz,high_hz,label"


def read(name: str, text: str, options: TableOptions) -> Source | None:
    """A track's labels, or None if the text is no track. An empty text is an empty track."""
    resaved = '"' in text and bool(_NOT_AS_EXPORTED.search(text))
    top = islice((line for line in lines(text) if not _is_blank(line)), _TITLE_LINES + 1)
    delimiters = [_delimiter(line) for line in top]
    if not (delimiter := next(filter(None, delimiters), "")):
        return None if delimiters else Source(name)
    track = _Track(delimiter, options.time_unit or "")
    source = Source(name, track.events)
    for number, line in enumerate(lines(text), start=1):
        if _is_blank(line):
            continue
        fields = _fields(line, delimiter, resaved)
        if not track.events and not any(map(_is_time, fields[:2])):
            if len(fields) > 1:  # the header of some other table
                return None
            source.notes = ["The title above the first label was passed over."]
            continue
        try:
            track.add(fields)
        except ValueError as error:
            problem = f"{quoted(line.rstrip())} {error}"
            raise row_error(name, number, problem) from error
    if track.reversed:
        source.notes.append(Caution("A label with its end first was turned, as in Audacity."))
    return source


def _is_blank(line: str) -> bool:
    """Whether a line is empty or a comment. A spreadsheet's `#VALUE!` is neither."""
    if line.startswith(("#", "```")):
        return not re.match(r"#[^\s;,]+[\t;,] *\d", line)
    return not line.strip('\t\n ,;"')


def _is_time(text: str) -> bool:
    return is_number(text) or bool(re.fullmatch(r"\d+(:\d\d?){1,2}([.,]\d+)?", text))


def _number(text: str) -> float:
    try:
        return plain_number(text)
    except ValueError as error:
        raise ValueError(_NO_LABEL) from error


def _delimiter(line: str) -> str:
    """What separates the fields, if the line is a label."""
    if "\t" in line.strip():
        return "\t" if any(map(_is_time, _fields(line, "\t", resaved=True)[:2])) else ""
    for delimiter in "; ,":
        times = _fields(line, delimiter, resaved=True)[:2]
        if len(times) == 2 and all(map(_is_time, times)):
            return delimiter
    return ""


def _fields(line: str, delimiter: str, resaved: bool) -> list[str]:
    """Audacity knows no quoting, so quotes are text unless a spreadsheet has saved the line."""
    if delimiter == " ":
        cells = line.split(maxsplit=2)
    elif delimiter != "\t":
        cells = split_line(line, delimiter)
    else:
        unquoted = split_line(line, delimiter) if resaved else []
        cells = unquoted or line.split("\t")
    cells = list(map(str.strip, cells))
    while cells and not cells[-1]:
        cells.pop()
    return cells


class _Track:
    """Gathers labels, from Audacity itself or from any table of its form that has no header."""

    def __init__(self, delimiter: str, unit: str) -> None:
        self.events: list[Event] = []
        self.reversed = 0
        self._delimiter, self._unit = delimiter, unit

    def add(self, fields: list[str]) -> None:
        if len(fields) < 2:
            raise ValueError(_NO_LABEL)
        first, second, *rest = fields
        rest = list(filter(None, rest))
        if not second and (first == "\\" or _is_time(rest[0])):  # tabs typed to line things up
            second = rest.pop(0)
        if first == "\\":
            self._add_band([second, *rest])
            return
        if not rest and not _is_time(second):  # a point label with its time given once
            second, rest = first, [second]
        start, end = self._seconds(first), self._seconds(second)
        if end < start:
            self.reversed += 1
            if self.reversed > 1 or self._delimiter != "\t":  # these may be durations
                raise ValueError(f"ends before it starts. {_ADD_HEADER}")
        text, *rest = rest or [""]
        words, doubt = split_doubt(normalize("NFC", text))
        label, details = _split_text(words)
        if rest and not details and is_number(rest[0]) and 0 <= plain_number(rest[0]) <= 1:
            details = ScoreFields(score=plain_number(rest.pop(0)))  # BirdNET's place for it
            rest = [text, *rest] if is_number(text) else rest
        if rest and any(map(is_number, [text, *rest])):
            raise ValueError(f"has numbers of unknown meaning. {_ADD_HEADER}")
        extra = {f"Column {i}": cell for i, cell in enumerate(rest, start=4)} if rest else None
        self._last = partial(
            Event, min(start, end), max(start, end), label, extra=extra, doubt=doubt, **details
        )
        self.events.append(self._last())

    def _add_band(self, fields: list[str]) -> None:
        if not self.events or len(fields) != 2:
            raise ValueError(_NO_LABEL)
        low, high = map(_number, fields)
        if low > high >= 0:
            low, high = high, low
        self.events[-1] = self._last(
            low_hz=None if low < 0 else low, high_hz=None if high < 0 else high
        )

    def _seconds(self, text: str) -> float:
        if ":" in text and _is_time(text):
            seconds = units.with_colons(text, self._unit)
        else:
            seconds = _number(text) * units.SECONDS.get(self._unit, 1)
        if abs(seconds) >= units.MAX_SECONDS:
            raise ValueError(f"has a time of over 30 years. {_ADD_HEADER}")
        return seconds


def _split_text(text: str) -> tuple[str, ScoreFields]:
    """Undo `label_text`. Any other text is all label."""
    if ours := _OUR_TEXT.fullmatch(text):
        return OUR_LABEL, ScoreFields(score=float(ours[2]), call_type=ours[1] or "")
    label, bracket, inside = text.removesuffix("]").rpartition("[")
    if bracket and text.endswith("]"):
        details, rest = split_score_text(inside)
        if details and not rest:
            return label.rstrip(), details
    return text, {}
