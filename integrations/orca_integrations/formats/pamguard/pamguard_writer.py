"""Writing PAMGuard's annotations: as the rows of its table, and for its importer."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import chain, count, repeat, tee
from operator import add, attrgetter, itemgetter
from pathlib import Path
from typing import Any

from orca_integrations import clock
from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.formats.doubt_text import with_doubt
from orca_integrations.formats.score_text import score_texts
from orca_integrations.formats.writing import (
    Target,
    Written,
    band_columns,
    band_losses,
    column,
    remembering,
)
from orca_integrations.notes import Caution, counted
from orca_integrations.recordings.timeline import Timeline
from orca_integrations.tabular.spreadsheet import (
    csv_cell,
    csv_text,
    distinct,
    extra_cells,
    extra_names,
    joined_lines,
    one_line,
    protect,
)

LONGEST_TEXT = 50
MAX_CHANNEL = 32  # a channel is a bit in one of Java's signed integers
LEVELS = ("snr", "RMS", "ZeroPeak", "PeakPeak", "SEL")
COLUMNS = (
    *("Id", "UID", "UTC", "UTCMilliseconds", "PCLocalTime", "PCTime", "ChannelBitmap"),
    *("SequenceBitmap", "Sequence", "Duration", "f1", "f2", *LEVELS, "Note", "Label"),
)

_IMPORTED = ("Note", "ChannelBitmap")  # the pass-through cells that both files hold
_PLAIN_NOTE = re.compile(rf"\w[\w=. ]{{0,{LONGEST_TEXT - 2}}}\w").fullmatch
_UNLABELLED = "unlabelled"  # the importer takes no empty label


def write(events: Sequence[Event], target: Target) -> Written:
    """A CSV file with the columns of the table `Spectrogram_Annotation`, and the import file."""
    timeline = target.timeline
    events = [e if e.sequence_s is None else timeline.with_gaps(e) for e in events]
    return Written(
        {
            target.path: chain([table_header(events)], table_lines(events, timeline.recordings)),
            import_path(target.path): import_lines(events, timeline.recordings),
        }
    )


def losses(events: Sequence[Event], timeline: Timeline, bands: bool) -> Iterator[str]:
    if any(event.file for event in events):
        yield "Left out, as PAMGuard goes by the clock: file names."
    if columns := [name for name in extra_names(events) if name not in _IMPORTED]:
        yield Caution(f"Left out of the import file only: {', '.join(columns)}.")
    texts = zip(_labels(events, str), _notes(events), strict=True)
    if changed := sum(any(text != _import_text(text) for text in pair) for pair in texts):
        yield Caution(
            f"In the import file, the texts of {counted(changed)} lost their commas or were "
            f"cut to {LONGEST_TEXT} characters."
        )
    yield from band_losses(events, timeline)


def import_path(table: Path) -> Path:
    return table.with_suffix(".import.csv")


def annotation_rows(
    events: Sequence[Event], recordings: Mapping[str, Recording]
) -> Iterator[tuple[object, ...]]:
    """The cells under `COLUMNS`."""
    return zip(*_columns(events, recordings, lambda value: value, count(1)), strict=False)


def table_header(events: Sequence[Event]) -> str:
    return csv_text(distinct([*COLUMNS, *_passed_through(events)]), ())


def table_lines(
    events: Sequence[Event], recordings: Mapping[str, Recording], first: int = 1
) -> Iterator[str]:
    """The rows under `table_header`. Their ids count from `first`."""
    columns = _columns(events, recordings, csv_cell, map(str, count(first)))
    if extras := _passed_through(events):
        columns.append(",".join(map(csv_cell, extra_cells(event, extras))) for event in events)
    yield from joined_lines(columns)


def _passed_through(events: Sequence[Event]) -> list[str]:
    return [name for name in extra_names(events) if name not in (*LEVELS, *_IMPORTED)]


def _columns(
    events: Sequence[Event],
    recordings: Mapping[str, Recording],
    cell: Callable[[object], Any],
    numbers: Iterable[Any],
) -> list[Iterable[Any]]:
    # PAMGuard misreads a T, or a fraction of any length but three.
    utc, *again = tee((clock.iso(start)[:-1].replace("T", " ") for start in _starts(events)), 4)
    milliseconds = remembering(lambda ms: cell(int(ms)), map(itemgetter(slice(-3, None)), again[0]))
    channels, sequence = tee(remembering(cell, _bitmaps(events)))
    levels: list[Iterable[Any]] = [repeat(cell(""))] * len(LEVELS)
    if _have_extras(events):
        rows = [extra_cells(event, LEVELS) for event in events]
        levels = [map(cell, map(itemgetter(index), rows)) for index in range(len(LEVELS))]
    return [
        *(*tee(numbers), utc, milliseconds, *again[1:], channels, repeat(cell(None)), sequence),
        remembering(lambda seconds: cell(round(float(seconds), 6)), _durations(events)),
        *band_columns(events, recordings, cell),
        *levels,
        map(cell, _notes(events)),
        _labels(events, cell),
    ]


def import_lines(events: Sequence[Event], recordings: Mapping[str, Recording]) -> Iterator[str]:
    """For Viewer's "Import annotations from CSV", which takes no header and no quoting."""
    labels = _labels(events, lambda label: protect(_import_text(label) or _UNLABELLED))
    # Most notes are short and plain already, and testing for that is quicker than mending them.
    notes = (f",{note}" if _PLAIN_NOTE(note) else _import_note(note) for note in _notes(events))
    yield from joined_lines(
        [
            map(str, map(clock.epoch_ms, _starts(events))),
            remembering(str, _bitmaps(events)),
            remembering("{:.6f}".format, _durations(events)),
            *band_columns(events, recordings, str),
            map(add, labels, notes, strict=True),
        ]
    )


def _starts(events: Sequence[Event]) -> Iterator[datetime]:
    return (event.start_utc or _no_clock_time() for event in events)


def _durations(events: Sequence[Event]) -> Iterator[float]:
    return (event.end_s - event.start_s for event in events)


def _have_extras(events: Sequence[Event]) -> bool:
    return any(map(attrgetter("extra"), events))


def _bitmaps(events: Sequence[Event]) -> Iterator[int]:
    if _have_extras(events):
        return (_bitmap(event.channel, event.extra) for event in events)
    return column(events, _bitmap, "channel")


def _labels(events: Sequence[Event], cell: Callable[[str], Any]) -> Iterator[Any]:
    """A doubt goes into the label, which PAMGuard shows. The note has no room for it."""
    return column(events, lambda texts: cell(with_doubt(*texts)), "label", "doubt")


def _notes(events: Sequence[Event]) -> Iterator[str]:
    scores = score_texts(events, 3)
    if not _have_extras(events):
        return scores
    pairs = zip(scores, events, strict=True)
    return (f"{text} {(event.extra or {}).get('Note', '')}".strip() for text, event in pairs)


def _no_clock_time() -> datetime:
    raise UsageError(
        "PAMGuard needs clock times. Give --timezone if the recordings' names hold their "
        "start times (with --audio if the table does not name them), or --start-time for "
        "one recording."
    )


def _bitmap(channel: int | None, extra: Mapping[str, str] | None = None) -> int:
    several = extra.get("ChannelBitmap", "") if extra else ""
    bitmap = int(several) if several.isdecimal() else 1 << ((channel or 1) - 1)
    if bitmap >> MAX_CHANNEL:
        raise InputError(
            f"An event is on channel {bitmap.bit_length()}, and PAMGuard has only {MAX_CHANNEL}. "
            "Leave the higher channels out, as with detect --channel."
        )
    return bitmap - 2 * (bitmap & 1 << (MAX_CHANNEL - 1))


def _import_text(text: str) -> str:
    """As much of a text as Viewer's importer can take."""
    text = one_line(text).replace(", ", " ").replace(",", " ")
    return text.lstrip('" ')[:LONGEST_TEXT].rstrip()


def _import_note(note: str) -> str:
    return f",{protect(text)}" if (text := _import_text(note)) else ""
