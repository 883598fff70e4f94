"""Writing PAMGuard's annotations: as the rows of its table, and for its importer."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from pathlib import Path

from orca_integrations import clock
from orca_integrations.annotations import Event, Recording, band
from orca_integrations.errors import UsageError
from orca_integrations.formats.score_text import score_text
from orca_integrations.tabular.spreadsheet import (
    csv_text,
    distinct,
    extra_cells,
    extra_names,
    one_line,
    protect,
    rounded,
)

SUFFIX = ".orca.pamguard.csv"
LONGEST_TEXT = 50
IMPORTED = ("Note", "ChannelBitmap")  # the pass-through cells that both files hold
LEVELS = ("snr", "RMS", "ZeroPeak", "PeakPeak", "SEL")
COLUMNS = (
    *("Id", "UID", "UTC", "UTCMilliseconds", "PCLocalTime", "PCTime", "ChannelBitmap"),
    *("SequenceBitmap", "Sequence", "Duration", "f1", "f2", *LEVELS, "Note", "Label"),
)
_UNLABELLED = "unlabelled"  # the importer takes no empty label


def write(events: Sequence[Event], recordings: Mapping[str, Recording]) -> str:
    """A CSV file with the columns of the table `Spectrogram_Annotation`."""
    extras = [n for n in extra_names(events) if n not in (*LEVELS, *IMPORTED)]
    rows = (
        (*annotation_row(event, number, recordings), *extra_cells(event, extras))
        for number, event in enumerate(events, start=1)
    )
    return csv_text(distinct([*COLUMNS, *extras]), rows)


def annotation_row(
    event: Event, number: int, recordings: Mapping[str, Recording]
) -> tuple[object, ...]:
    """The cells under `COLUMNS`."""
    # PAMGuard misreads a T, or a fraction of any length but three.
    utc = clock.iso(_start(event)).replace("T", " ").removesuffix("Z")
    channels = _bitmap(event)
    return (
        *(number, number, utc, int(utc[-3:]), utc, utc, channels, None, channels),
        rounded(event.duration_s),
        *band(event, recordings.get(event.file)),
        *extra_cells(event, LEVELS),
        *(_note(event), event.label),
    )


def write_import(events: Sequence[Event], recordings: Mapping[str, Recording]) -> str:
    """A file for Viewer's "Import annotations from CSV", which takes no header and no quoting."""
    lines = []
    for event in events:
        low, high = band(event, recordings.get(event.file))
        texts = filter(None, (_import_text(event.label) or _UNLABELLED, _import_text(_note(event))))
        lines.append(
            f"{clock.epoch_ms(_start(event))},{_bitmap(event)},{event.duration_s:.6f},"
            f"{low},{high},{','.join(map(protect, texts))}\n"
        )
    return "".join(lines)


def import_path(table: Path) -> Path:
    return table.with_suffix(".import.csv")


def changed_for_import(event: Event) -> bool:
    return any(text != _import_text(text) for text in (event.label, _note(event)))


def _import_text(text: str) -> str:
    """As much of a text as Viewer's importer can take."""
    text = one_line(text).replace(", ", " ").replace(",", " ")
    return text.lstrip('" ')[:LONGEST_TEXT].rstrip()


def _start(event: Event) -> datetime:
    if event.start_utc is None:
        raise UsageError(
            "PAMGuard needs clock times. Give --timezone if the recordings' names hold their "
            "start times (with --audio if the table does not name them), or --start-time for "
            "one recording."
        )
    return event.start_utc


def _bitmap(event: Event) -> int:
    several = event.extra.get("ChannelBitmap", "") if event.extra else ""
    return int(several) if several.isdecimal() else 1 << ((event.channel or 1) - 1)


def _note(event: Event) -> str:
    note = event.extra.get("Note", "") if event.extra else ""
    return f"{score_text(event, places=3)} {note}".strip()
