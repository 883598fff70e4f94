"""Reading the tables of PAMGuard: from its database, as CSV dumps, or as we wrote them."""

import json
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cached_property

from orca_integrations.annotations import Event
from orca_integrations.errors import NoDetectionsError
from orca_integrations.formats.doubt_text import split_doubt
from orca_integrations.formats.pamguard.pamguard_writer import LEVELS
from orca_integrations.formats.score_text import split_score_text
from orca_integrations.options import TableOptions
from orca_integrations.source import Source
from orca_integrations.tabular.columns import ColumnMap, usual_columns
from orca_integrations.tabular.numbers import is_number, plain_number
from orca_integrations.tabular.rows import Cells, RowReader
from orca_integrations.tabular.sheet import (
    Row,
    Sheet,
    delimited_sheet,
    quoted,
    split_line,
    top_lines,
)

_IMPORT_COLUMNS = ["UTC", "ChannelBitmap", "Duration", "f1", "f2", "Label", "Note"]
_BOOKKEEPING = (
    *("Id", "UTCMilliseconds", "PCLocalTime", "PCTime", "ChannelBitmap", "SequenceBitmap"),
    *("Sequence", "UpdateOf", "Note"),
)
_ENDS = ("EventEnd", "EndTime")


def is_header(keys: Collection[str]) -> bool:
    marks = ("utcmilli", "channelbitmap", "pclocaltime", "f1", "startsample")
    return ("utc" in keys or "pclocaltime" in keys) and any(mark in keys for mark in marks)


def holds_sounds(sheet: Sheet) -> bool:
    """Whether a table's events are single sounds, and not encounters or groups of them."""
    return sheet.find("f1", "startSample", "Duration_millis") is not None


def holds_events(sheet: Sheet) -> bool:
    """Whether a table's rows have an extent in time. The acquisition log only seems to."""
    timed = sheet.find("Duration", "Duration_millis", *_ENDS) is not None
    return (
        is_header(sheet.keys) and "utc" in sheet.keys and timed and sheet.find("SystemType") is None
    )


def import_sheet(name: str, text: str) -> Sheet | None:
    """The text as a table, if it is a file for Viewer's importer, which has no header."""
    for above, line in top_lines(text):
        for delimiter in "\t;,":
            cells = split_line(line, delimiter)
            if len(cells) >= 6 and is_number(cells[0]) and plain_number(cells[0]) > 1e11:
                return delimited_sheet(name, text, delimiter, above, _IMPORT_COLUMNS)
        if line[0].isdigit():
            break
    return None


def read(sheet: Sheet, options: TableOptions, unlabelled: str = "") -> Source:
    """The events of a table. Where it has no labels, `unlabelled` stands in."""
    if not holds_events(sheet):
        held = "rows that lack a UTC time or a duration"
        if sheet.find("SystemType") is not None:
            held = "PAMGuard's log of the sound that it read (Sound_Acquisition)"
        elif sheet.find("Predicition") is not None:
            held = "the scores of every segment"
        raise NoDetectionsError(
            f"{sheet.name} holds {held}, not detections. Convert a table such as "
            "Spectrogram_Annotation or a detector's, or the DL_detection .pgdf files."
        )
    columns = usual_columns(sheet, options)
    columns.utc, columns.utc_end = sheet.find("UTC"), sheet.find(*_ENDS)
    columns.duration = sheet.find("Duration_millis", "Duration")
    columns.frequency_unit = "Hz"
    return _Reader(sheet, columns, options, unlabelled).read()


def channels(bitmap: int) -> tuple[int | None, dict[str, str]]:
    """The first channel of a bitmap, and a pass-through cell that keeps any others."""
    bitmap += 2**32 if bitmap < 0 else 0  # Java's integers are signed
    first = bitmap & -bitmap
    return first.bit_length() or None, {} if first == bitmap else {"ChannelBitmap": str(bitmap)}


def best_class(segments: Iterable[Iterable[float]]) -> tuple[str, dict[str, float]]:
    """The best class in a detection's segments, and each class's best score.

    PAMGuard stores no names with the scores, so classes are counted from `class_1`.
    """
    scores = {
        f"class_{number}": round(float(max(values)), 4)
        for number, values in enumerate(zip(*segments, strict=True), start=1)
    }
    return max(scores, key=scores.__getitem__, default=""), scores


class _Reader(RowReader):
    zone = UTC

    def __init__(
        self, sheet: Sheet, columns: ColumnMap, options: TableOptions, unlabelled: str
    ) -> None:
        self._unlabelled = unlabelled if columns.label is None else ""
        self._millis = sheet.find("UTCMilliseconds")
        self._bitmap = sheet.find("ChannelBitmap")
        self._note = sheet.find("Note")
        # Detectors count durations in samples; annotations, which have an f1, in seconds.
        self._sample = None if "f1" in sheet.keys else sheet.find("startSample")
        self._seconds = sheet.find("startSeconds")
        self._in_ms = sheet.find("Duration_millis") is not None
        self._predicted = columns.label is not None and columns.label == sheet.find("Prediction")
        columns.skipped.update(sheet.find_all(_BOOKKEEPING))
        if columns.label == self._note:
            self._note = None
        # Our own files, like PAMGuard's, have columns that are empty or that repeat the Id.
        levels = sheet.find_all(LEVELS)
        some = any(sheet.values(*levels)) if levels else False
        columns.skipped.update(i for i in levels if not (some and any(sheet.values(i))))
        uid, row_id = sheet.find("UID"), sheet.find("Id")
        rows = (row for _, row in sheet.rows())
        if uid is not None and row_id is not None and all(r[uid] == r[row_id] for r in rows):
            columns.skipped.add(uid)
        super().__init__(sheet, columns, options)

    def notes(self) -> Iterator[str]:
        if not self._unlabelled:
            yield from super().notes()

    def event(self, row: Row) -> Event:
        event = super().event(row)
        channel, cells = channels(int(self.number(row, self._bitmap) or 0))
        details, note = split_score_text("" if self._note is None else row[self._note])
        if note:
            cells["Note"] = note
        label, doubt = split_doubt(event.label or self._unlabelled)
        if self._predicted and label.startswith("{"):
            label, scores = _prediction(label)
            details["score"] = scores.get(label)
        cells.update(event.extra.items() if event.extra else ())
        extra = Cells(tuple(cells), cells.values()) if cells else None
        channel, doubt = channel or event.channel, doubt or event.doubt
        return replace(event, label=label, channel=channel, extra=extra, doubt=doubt, **details)

    def start_utc(self, row: Row) -> datetime | None:
        utc = super().start_utc(row)
        text = row[self.columns.utc or 0]
        if utc and text.count(":") == 1:
            raise ValueError(f"UTC {quoted(text)} has lost its seconds. Write the table out again")
        if utc and not utc.microsecond:
            utc += timedelta(milliseconds=(self.number(row, self._millis) or 0) % 1000)
        return utc

    def duration(self, row: Row, utc: datetime | None) -> float:
        duration = super().duration(row, utc)
        if self._in_ms:
            return duration / 1000
        if self._sample is None or self.columns.duration is None:
            return duration
        rate = self._rate(row) or self._usual_rate
        if not rate:
            raise ValueError(
                "the duration is in samples, and nothing gives their rate. "
                "Write the table out with its startSample and startSeconds columns"
            )
        return duration / rate

    def _rate(self, row: Row) -> float | None:
        """A detector counts samples at its own rate, which may not be the recording's."""
        sample, seconds = self.number(row, self._sample), self.number(row, self._seconds)
        return sample / seconds if sample and seconds else None

    @cached_property
    def _usual_rate(self) -> float | None:
        return next(filter(None, (self._rate(row) for _, row in self.sheet.rows())), None)


def _prediction(text: str) -> tuple[str, dict[str, float]]:
    try:
        return best_class(json.loads(text)["predictions"])
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(f"Prediction {quoted(text)} is not a list of scores") from error
