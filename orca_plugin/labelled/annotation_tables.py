"""Finding the recordings that tables speak of, and each recording's rows."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError, NoDetectionsError
from orca_integrations.formats.reading import find_annotations, read_file
from orca_integrations.options import TableOptions
from orca_integrations.paths import folded, path_parts
from orca_integrations.recordings.locating import listed_sounds
from orca_plugin.audio.reading import SUFFIXES
from orca_plugin.exchange.conversion import read_batch


def rows_by_recording(
    tables: Sequence[Path], audio: Sequence[Path], options: TableOptions, notes: list[str]
) -> dict[Path, list[Event]]:
    """There is a key for each recording that has a table, even an empty one."""
    batch = read_batch(list(tables), "raven", replace(options, audio=audio))
    if batch.failures:
        raise InputError("\n".join(batch.failures))
    rows = batch.by_recording()
    notes += batch.summary()
    return rows


def detections_in(
    paths: Sequence[Path], audio: Sequence[Path], options: TableOptions, notes: list[str]
) -> dict[Path, list[Event]]:
    """Each recording's detections. Those in any other recording are passed over."""
    if not (tables := find_annotations(paths)):
        raise InputError(f"There are no tables in {', '.join(map(str, paths))}. Check the path.")
    given = {path.resolve() for path in audio}
    # Were namesakes in other folders unknown, their rows would be taken for those of `audio`.
    others = {p for p in audio_named_in(tables, [], options) if p.resolve() not in given}
    namesakes = {folded(path.stem) for path in audio}
    recordings = [p for p in (*audio, *sorted(others)) if folded(p.stem) in namesakes]
    rows = rows_by_recording(tables, recordings, replace(options, drop_outside=True), notes)
    if not rows.keys() & set(audio):
        raise InputError(
            f"Nothing in {', '.join(map(str, paths))} is about the annotated recordings. "
            "Give the detections that were made on those."
        )
    return rows


def audio_named_in(
    tables: Sequence[Path], given: Sequence[Path], options: TableOptions
) -> list[Path]:
    """Recordings besides those given: where a table's rows say they are, or else beside it."""
    names = {folded(path.name) for path in given}
    found, folders = [], set()
    for table in tables:
        try:
            files = {event.file for event in read_file(table, options).events}
        except NoDetectionsError:
            continue
        files.update(listed_sounds(table))
        # A table's word is not enough to contact a server.
        local = (file for file in files if file and file[:2].strip("\\/"))
        named = [table.parent / file for file in local if folded(path_parts(file)[-1]) not in names]
        found += (present := [path for path in named if path.is_file()])
        if not given and not (files and len(present) == len(files)):
            folders.add(table.parent)
    beside = (path for folder in folders for path in folder.iterdir())
    found += [p for p in beside if p.suffix.lower() in SUFFIXES and not p.name.startswith(".")]
    return sorted(found)
