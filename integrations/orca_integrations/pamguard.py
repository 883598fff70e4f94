"""PAMGuard's tables as text: the two CSV files that we write, and dumps of its database."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from pathlib import Path

from orca_integrations import clock
from orca_integrations.annotations import Event, Recording, band
from orca_integrations.errors import UsageError
from orca_integrations.remarks import remark
from orca_integrations.spreadsheet import (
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

_LEVELS = ("snr", "RMS", "ZeroPeak", "PeakPeak", "SEL")
_COLUMNS = (
    *("Id", "UID", "UTC", "UTCMilliseconds", "PCLocalTime", "PCTime", "ChannelBitmap"),
    *("SequenceBitmap", "Sequence", "Duration", "f1", "f2", *_LEVELS, "Note", "Label"),
)


def write(events: Sequence[Event], recordings: Mapping[str, Recording]) -> str:
    """A CSV file with the columns of the table `Spectrogram_Annotation`."""
    extras = [n for n in extra_names(events) if n not in (*_LEVELS, "Note", "ChannelBitmap")]

    def rows() -> Iterator[Sequence[object]]:
        for number, event in enumerate(events, start=1):
            # PAMGuard misreads a T, or a fraction of any length but three.
            utc = clock.iso(_start(event)).replace("T", " ").removesuffix("Z")
            channels = _bitmap(event)
            yield (
                *(number, number, utc, int(utc[-3:]), utc, utc, channels, None, channels),
                rounded(event.duration_s),
                *band(event, recordings.get(event.file)),
                *extra_cells(event, _LEVELS),
                *(_note(event), event.label, *extra_cells(event, extras)),
            )

    return csv_text(distinct([*_COLUMNS, *extras]), rows())


def write_import(events: Sequence[Event], recordings: Mapping[str, Recording]) -> str:
    """A file for Viewer's "Import annotations from CSV", which takes no header and no quoting."""
    lines = []
    for event in events:
        low, high = band(event, recordings.get(event.file))
        texts = filter(None, (import_text(event.label) or "unlabelled", import_text(_note(event))))
        lines.append(
            f"{clock.epoch_ms(_start(event))},{_bitmap(event)},{event.duration_s:.6f},"
            f"{low},{high},{','.join(map(protect, texts))}\n"
        )
    return "".join(lines)


def import_path(table: Path) -> Path:
    return table.with_suffix(".import.csv")


def import_text(text: str) -> str:
    """As much of a text as Viewer's importer can take."""
    return re.sub(r', ?|^"+', " ", one_line(text)).strip()[:LONGEST_TEXT].rstrip()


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
    return f"{remark(event, places=3)} {event.extra.get('Note', '') if event.extra else ''}".strip()
