"""Audacity label tracks."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from orca_integrations.annotations import Event
from orca_integrations.formats.score_text import ScoreFields, score_text, split_score_text
from orca_integrations.source import Source
from orca_integrations.tabular.numbers import is_number, plain_number
from orca_integrations.tabular.sheet import lines, quoted, row_error, split_line
from orca_integrations.tabular.spreadsheet import extra_names, one_line

SUFFIX = ".orca.labels.txt"

_OUR_LABEL = "killer_whale"
_OUR_TEXT = re.compile(rf"{_OUR_LABEL}(?:\s+(\S+))?\s+(-?\d+\.\d\d)")
# Audacity exports six decimals. A spreadsheet drops zeros, quotes cells and doubles quotes.
_NOT_AS_EXPORTED = re.compile(r'^(?!\\|-?\d+[.,]\d{6}\t-?\d+[.,]\d{6}\t).|\t"[^\t\n]*""', re.M)
_UNDEFINED_HZ = -1.0
_STARTS_WITH_TIME = re.compile(r'\s*"?[+-]?[.,]?\d')


def read(name: str, text: str) -> Source | None:
    """A track's labels, or None if the text is no track. An empty text is an empty track."""
    source = Source(name)
    delimiter = ""
    title = 0
    resaved = '"' in text and bool(_NOT_AS_EXPORTED.search(text))
    for number, line in enumerate(lines(text), start=1):
        if not line.strip('\t\n ,;"') or line.startswith("#"):
            continue
        delimiter = delimiter or _delimiter(line)
        if not delimiter:
            title += 1
            if re.search(r"\t\s*\S", line) or title > 20:
                return None
            continue
        try:
            _add(source.events, _fields(line, delimiter, resaved))
        except ValueError as error:
            problem = f"{quoted(line.strip())} is not a start, an end and a text, or their band"
            raise row_error(name, number, problem) from error
    if title and not source.events:
        return None
    if title:
        source.notes.append("The title above the first label was passed over.")
    return source


def _delimiter(line: str) -> str:
    """What separates the fields, if the line is a label."""
    if not _STARTS_WITH_TIME.match(line):
        return ""
    if "\t" in line.strip():
        return "\t"
    for delimiter in "; ,":
        times = _fields(line, delimiter, resaved=True)[:2]
        if len(times) == 2 and all(map(is_number, times)):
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
    return [text for cell in cells if (text := cell.strip())]


def _add(events: list[Event], fields: list[str]) -> None:
    first, second, *rest = fields
    if first == "\\":
        low, high = (None if hz < 0 else hz for hz in map(plain_number, [second, *rest]))
        if not events:
            raise ValueError("a band before any label")
        if low is not None and high is not None and low > high:
            low, high = high, low
        events[-1] = replace(events[-1], low_hz=low, high_hz=high)
        return
    if not rest and not is_number(second):  # a point label with its time given once
        second, rest = first, [second]
    start, end = sorted((plain_number(first), plain_number(second)))
    label, details = _split_text(rest.pop(0) if rest else "")
    if rest and not details and is_number(rest[0]):  # BirdNET's place for the score
        details = ScoreFields(score=plain_number(rest.pop(0)))
    extra = {f"Column {index}": cell for index, cell in enumerate(rest, start=4)}
    events.append(Event(start, end, label, extra=extra or None, **details))


def _split_text(text: str) -> tuple[str, ScoreFields]:
    """Undo `label_text`. Any other text is all label."""
    if ours := _OUR_TEXT.fullmatch(text):
        return _OUR_LABEL, ScoreFields(score=float(ours[2]), call_type=ours[1] or "")
    label, bracket, inside = text.removesuffix("]").rpartition("[")
    if bracket and text.endswith("]"):
        details, rest = split_score_text(inside)
        if details and not rest:
            return label.rstrip(), details
    return text, {}


def write(events: Iterable[Event], bands: bool = True) -> str:
    """A track's text. Without `bands` it has no frequency lines, which trip some other readers."""
    labels = []
    for event in events:
        labels.append(f"{event.start_s:.6f}\t{event.end_s:.6f}\t{label_text(event)}\n")
        if bands and (event.low_hz is not None or event.high_hz is not None):
            low = _UNDEFINED_HZ if event.low_hz is None else event.low_hz
            high = _UNDEFINED_HZ if event.high_hz is None else event.high_hz
            labels[-1] += f"\\\t{low:.6f}\t{high:.6f}\n"
    return "".join(labels)


def left_out(events: Sequence[Event], bands: bool) -> list[str]:
    """The names of what some of the events have, and a track does not hold."""
    tests: dict[str, Callable[[Event], object]] = {
        "file names": lambda e: e.file,
        "channels": lambda e: e.channel,
        "bands": lambda e: not bands and (e.low_hz is not None or e.high_hz is not None),
        "clock times": lambda e: e.start_utc,
        "scores' decimals after the second": lambda e: e.score and e.score != round(e.score, 2),
        "call type scores": lambda e: e.call_type_score is not None and _has_short_form(e),
    }
    return [name for name, test in tests.items() if any(map(test, events))] + extra_names(events)


def _has_short_form(event: Event) -> bool:
    return event.label == _OUR_LABEL and event.score is not None and " " not in event.call_type


def label_text(event: Event) -> str:
    """`killer_whale S01 0.93`, or `Song Sparrow [score=0.93]` where that form is ambiguous."""
    if _has_short_form(event):
        return " ".join([event.label, *event.call_type.split(), f"{event.score:.2f}"])
    details = score_text(event, places=2)
    return one_line(f"{event.label} [{details}]".lstrip() if details else event.label)
