"""Writing PAMGuard's annotations: as the rows of its table, and for its importer."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import count
from pathlib import Path

from orca_integrations import clock
from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.formats.score_text import score_text
from orca_integrations.formats.writing import (
    Target,
    Written,
    band_losses,
    bands_of,
    column,
    remembered,
)
from orca_integrations.notes import Caution, counted
from orca_integrations.recordings.timeline import Timeline
from orca_integrations.tabular.spreadsheet import (
    csv_lines,
    distinct,
    extra_cells,
    extra_names,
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
_UNLABELLED = "unlabelled"  # the importer takes no empty label
_NO_LEVELS = [""] * len(LEVELS)


def write(events: Sequence[Event], target: Target) -> Written:
    """A CSV file with the columns of the table `Spectrogram_Annotation`, and the import file."""
    timeline = target.timeline
    events = [e if e.sequence_s is None else timeline.with_gaps(e) for e in events]
    return Written(
        {
            target.path: _table(events, timeline.recordings),
            import_path(target.path): _import_lines(events, timeline.recordings),
        }
    )


def losses(events: Sequence[Event], timeline: Timeline, bands: bool) -> Iterator[str]:
    if any(event.file for event in events):
        yield "Left out, as PAMGuard goes by the clock: file names."
    if columns := [name for name in extra_names(events) if name not in _IMPORTED]:
        yield Caution(f"Left out of the import file only: {', '.join(columns)}.")
    texts = zip((event.label for event in events), _notes(events), strict=True)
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
    for number, event, start, channels, band, note in zip(
        count(1), events, *_common(events, recordings), strict=False
    ):
        # PAMGuard misreads a T, or a fraction of any length but three.
        utc = clock.iso(start)[:-1].replace("T", " ")
        levels = extra_cells(event, LEVELS) if event.extra else _NO_LEVELS
        yield (
            *(number, number, utc, int(utc[-3:]), utc, utc, channels, None, channels),
            *(_duration(event.end_s - event.start_s), *band, *levels, note, event.label),
        )


def _table(events: Sequence[Event], recordings: Mapping[str, Recording]) -> Iterator[str]:
    extras = [name for name in extra_names(events) if name not in (*LEVELS, *_IMPORTED)]
    rows = annotation_rows(events, recordings)
    if extras:
        rows = ((*row, *extra_cells(e, extras)) for row, e in zip(rows, events, strict=True))
    yield from csv_lines(distinct([*COLUMNS, *extras]), rows)


def _import_lines(events: Sequence[Event], recordings: Mapping[str, Recording]) -> Iterator[str]:
    """For Viewer's "Import annotations from CSV", which takes no header and no quoting."""
    for event, start, channels, band, note in zip(
        events, *_common(events, recordings), strict=True
    ):
        yield (
            f"{clock.epoch_ms(start)},{channels},{event.end_s - event.start_s:.6f},"
            f"{_import_band(band)},{_import_label(event.label)}{_import_note(note)}\n"
        )


def _common(
    events: Sequence[Event], recordings: Mapping[str, Recording]
) -> tuple[Iterator[datetime], Iterator[int], Iterator[tuple[float, float]], Iterator[str]]:
    starts = (event.start_utc or _no_clock_time() for event in events)
    return (
        starts,
        column(events, _bitmap, "channel", "extra"),
        bands_of(events, recordings),
        _notes(events),
    )


def _notes(events: Sequence[Event]) -> Iterator[str]:
    for e in events:
        scores = score_text(e.score, e.call_type, e.call_type_score, 3)
        yield f"{scores} {e.extra.get('Note', '')}".strip() if e.extra else scores


def _no_clock_time() -> datetime:
    raise UsageError(
        "PAMGuard needs clock times. Give --timezone if the recordings' names hold their "
        "start times (with --audio if the table does not name them), or --start-time for "
        "one recording."
    )


def _bitmap(channel: int | None, extra: Mapping[str, str] | None) -> int:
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


_duration = remembered(lambda seconds: round(float(seconds), 6))
_import_band = remembered(lambda band: f"{band[0]},{band[1]}")
_import_label = remembered(lambda label: protect(_import_text(label) or _UNLABELLED))
_import_note = remembered(lambda note: f",{protect(text)}" if (text := _import_text(note)) else "")
