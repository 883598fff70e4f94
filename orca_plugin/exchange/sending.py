"""Sending calls to a PAMGuard database or to a running Audacity."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock

from orca_integrations.annotations import Event, by_file, merge_channels
from orca_integrations.errors import InputError, UsageError
from orca_integrations.filters import Filter, is_called
from orca_integrations.formats.audacity import scripting
from orca_integrations.formats.pamguard import viewer
from orca_integrations.notes import Caution, counted
from orca_integrations.options import PathLike, TableOptions, paths_in
from orca_plugin.audio.reading import probe
from orca_plugin.exchange.loading import Annotations, Loaded, Reader

_COPY_SUFFIX = ".orca.sqlite3"


def send_to_pamguard(
    results: PathLike,
    database: PathLike | None = None,
    *,
    out: PathLike | None = None,
    in_place: bool = False,
    module: str | None = None,
    ignore_offset: bool = False,
    skip_untimed: bool = False,
    force: bool = False,
    **options: Any,
) -> list[str]:
    """Brings a copy of a PAMGuard database up to date with a result folder or a table.

    Options have the names of the `send` command's. Returns notes on what was done.
    """
    if not isinstance(results, str | os.PathLike):
        raise UsageError("Give the path of a result folder or of a table. convert can write one.")
    source = Path(results)
    named = (Path(path) if path else None for path in (database, out))
    original, target = _databases(source, in_place, *named)
    was_there, only = target.exists(), Filter.take_from(options)
    settings = TableOptions(**options)
    loaded = Loaded(
        source, settings, Reader(paths_in(settings.audio), once=True), keep_outside=True
    )
    loaded.check()
    loaded.add_clock_times()
    events = list(map(loaded.timeline.with_gaps, loaded.merged()))
    wanted = loaded.chosen(only, events)
    notes = [*loaded.summary(), *_on_untimed(wanted, skip_untimed)]
    origin_of, scopes = _origins(loaded, source, settings)
    rows = viewer.AnnotationTable(module or viewer.MODULE, not ignore_offset, scopes)
    past = [e for folder in loaded.reader.folders.values() for e in folder.first_edition()]
    rows.offer(events, wanted, [*loaded.rejected, *past], loaded.timeline.recordings, origin_of)

    with _turn_at(target):
        if target.exists() and not in_place:
            _check_ours(original, target, force, named=bool(out) and was_there)
        if in_place or (target.exists() and not (force and was_there)):
            changes = rows.add_in_place(target)
        else:
            changes = rows.add_to_copy(original, target)
    copy = f", a copy of {original}" if original and not in_place else ""
    return [*notes, *rows.notes, *_on_changes(changes, f"{target}{copy}")]


def send_to_audacity(
    results: Annotations,
    recording: str | None = None,
    *,
    open_audio: bool = False,
    track: str | None = None,
    progress: Callable[[float], object] = float,
    **options: Any,
) -> list[str]:
    """Adds one recording's calls to the open project, as a label track. Returns notes on that."""
    only = Filter.take_from(options)
    loaded = Loaded(results, TableOptions(**options))
    loaded.check()
    if only.since or only.before:
        loaded.add_clock_times()
    events = [piece for event in loaded.merged() for piece in loaded.timeline.pieces(event)]
    file, events = _of_recording(loaded.chosen(only, events), loaded.timeline.recordings, recording)
    calls, track = merge_channels(events), track or "orca-plugin"
    if open_audio and not file:
        raise UsageError("The events name no recording to open. Give --audio.")
    if not calls and not open_audio:
        return [*loaded.summary(), "There is nothing to add."]
    audio = probe(Path(file)).path if open_audio else None
    notes = scripting.add_track(calls, track, audio, lambda: progress(1 / len(calls)))
    added = (
        f"Added the track {track!r}, with {counted(len(calls), 'label')}{file and f' of {file}'}."
    )
    return [*loaded.summary(), *notes, added]


def _databases(
    source: Path, in_place: bool, database: Path | None, out: Path | None
) -> tuple[Path | None, Path]:
    """The user's database if there is one, and the one to write."""
    if in_place and (out or not database):
        raise UsageError("--in-place needs --database, and takes no --out.")
    if database and database.exists():
        if not (out or in_place) and viewer.original_of(database) == "":
            return None, database  # we made it, so the same command brings it up to date
        return database, database if in_place else out or database.with_suffix(_COPY_SUFFIX)
    if database and (out or in_place):
        raise InputError(f"{database}: no such database. Check the path.")
    named = source / "detections" if source.is_dir() else source
    return None, database or out or named.with_suffix(_COPY_SUFFIX)


def _check_ours(original: Path | None, target: Path, force: bool, named: bool) -> None:
    """A database that the user `named` as --out must be one that we made from the same original."""
    if original and target.samefile(original):
        raise UsageError(f"--out is {original} itself. To add to it, give --in-place.")
    if force:
        return
    add = f'add to it as it is with --database "{target}" --in-place'
    if named and viewer.original_of(target) != (str(original.resolve()) if original else ""):
        what = f"a copy of {original}" if original else "a database"
        raise InputError(
            f"{target} exists, and is not {what} that send made, so nothing was changed. Give "
            f"another --out, or {add}."
        )
    if original and original.stat().st_mtime_ns > target.stat().st_mtime_ns:
        raise InputError(
            f"{original} has changed since {target} was written. Give --force to replace that with "
            f"a fresh copy, or {add}."
        )


def _turn_at(database: Path) -> FileLock:
    """Two sends that each made the database would lose one's rows."""
    name = hashlib.sha256(os.fsencode(database.resolve())).hexdigest()[:16]
    return FileLock(Path(tempfile.gettempdir(), f"orca-plugin-{name}.lock"))


def _origins(
    loaded: Loaded, source: Path, options: TableOptions
) -> tuple[Callable[[Event], str], set[str]]:
    """How to name the recording that an event comes from, and the names that `source` speaks for.

    A table that names no recordings may stand for another one at each --start-time.
    """
    table, keys = ascii(str(source.resolve())), dict[str, str]()
    nameless = f"{table} {options.start or ''}"
    scopes = {table, nameless}
    for folder in loaded.reader.folders.values():
        folder.trace(loaded.sources, [*loaded.merged(), *loaded.rejected])
        keys |= folder.keys
        scopes |= folder.covered
    return lambda e: keys.get(e.file) or (f"{table}\n{e.file!a}" if e.file else nameless), scopes


def _on_untimed(events: Collection[Event], skip: bool) -> Iterator[str]:
    if untimed := [event for event in events if not event.start_utc]:
        where = untimed[0].file and f", the first in {untimed[0].file}"
        if not skip:
            raise UsageError(
                f"PAMGuard needs clock times, and there is none for {counted(len(untimed))}"
                f"{where}. Give --timezone if the recordings' names hold their start times, or "
                "--start-time for one recording; for a result folder, give them to detect. "
                "--skip-untimed sends the rest."
            )
        yield Caution(f"Left out {counted(len(untimed))} with no clock time.")


def _on_changes(changes: viewer.Changes, database: str) -> Iterator[str]:
    if changes.present:
        yield f"{counted(changes.present, 'row')} had been sent before."
    if changes.spared:
        yield f"Left alone {counted(changes.spared, 'row')} that the operator changed or deleted."
    if changes.removed:
        rows = counted(changes.removed, "row")
        yield f"Removed {rows} of ours, now rejected, re-timed or changed, from {database}."
    if changes.added:
        rows = counted(len(changes.added), "row")
        yield f"Added {rows} to {database}. Open it in PAMGuard Viewer."
    else:
        yield "There is nothing to add."


def _of_recording(
    events: list[Event], recordings: Collection[str], name: str | None
) -> tuple[str, list[Event]]:
    """One recording's file and events. Without a name, there must be only one."""
    if any(event.clock_only or event.unplaced for event in events):
        raise UsageError("The events' places in the recordings are unknown. Give --audio.")
    groups = by_file(events)
    groups |= {file: [] for file in recordings if file not in groups}
    files = [file for file in groups if groups[file]]
    if name and set(groups) - {""}:
        files = [file for file in groups if is_called(file, name)]
        if not files:
            raise UsageError(f"{name} is not among the recordings. {_choose(groups)}")
    if len(files) > 1:
        raise UsageError(f"Audacity takes one recording of these {len(files)}. {_choose(files)}")
    return (files[0], groups[files[0]]) if files else (next(iter(groups), ""), [])


def _choose(files: Collection[str]) -> str:
    listed = "".join(f"\n  {file}" for file in [*islice(files, 5), *["..."] * (len(files) > 5)])
    return f"Give --recording a file's name, or the end of its path:{listed}"
