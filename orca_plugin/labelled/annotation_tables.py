"""Finding the recordings that tables speak of, and each recording's rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.options import TableOptions
from orca_integrations.paths import folded
from orca_plugin.exchange.audio_paths import audio_named_in
from orca_plugin.exchange.loading import Loaded, Reader, tables_in


def rows_by_recording(
    tables: Sequence[Path],
    audio: Sequence[Path],
    options: TableOptions,
    notes: list[str],
    reader: Reader,
) -> dict[Path, list[Event]]:
    """There is a key for each recording that has a table, even an empty one."""
    loaded = Loaded(tables, replace(options, audio=audio), reader, keep_rejected=True)
    loaded.check()
    rows = loaded.by_recording()
    notes += loaded.summary()
    return rows


def detections_in(
    paths: Sequence[Path], audio: Sequence[Path], options: TableOptions, notes: list[str]
) -> dict[Path, list[Event]]:
    """Each recording's detections. Those in any other recording are passed over."""
    if not (tables := tables_in(paths)):
        raise InputError(f"There are no tables in {', '.join(map(str, paths))}. Check the path.")
    reader = Reader(audio, raw=True)  # a reviewer's corrections are not the detector's work
    given = {path.resolve() for path in audio}
    # Were namesakes in other folders unknown, their rows would be taken for those of `audio`.
    others = {p for p in audio_named_in(tables, [], options, reader) if p.resolve() not in given}
    namesakes = {folded(path.stem) for path in audio}
    recordings = [p for p in (*audio, *sorted(others)) if folded(p.stem) in namesakes]
    rows = rows_by_recording(tables, recordings, replace(options, drop_outside=True), notes, reader)
    if not rows.keys() & set(audio):
        raise InputError(
            f"Nothing in {', '.join(map(str, paths))} is about the annotated recordings. "
            "Give the detections that were made on those."
        )
    return rows
