"""Finding the recordings among files and folders."""

import os
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from orca_integrations.annotations import Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.options import PathLike, TableOptions
from orca_plugin.audio.reading import SUFFIXES, UNDECODABLE, probe
from orca_plugin.audio.start_times import Starts

# The folders in which Windows and file servers keep deleted files and thumbnails.
_SYSTEM_FOLDERS = {"system volume information", "recycler", "#recycle", "@eadir", "lost+found"}


def find_audio(
    paths: Iterable[str | os.PathLike[str]],
    suffixes: Collection[str] = SUFFIXES,
    skip: Path | None = None,
) -> list[Path]:
    """The files named, and the audio at any depth in the folders named, each once.

    `skip` is a folder not to enter. One that cannot be entered is listed as if it were a file, so
    that it is reported.
    """
    found: dict[str, Path] = {}
    seen = {os.path.realpath(skip)} if skip else set()

    def audio_in(folder: Path) -> Iterator[tuple[str, Path]]:
        seen.add(real := os.path.realpath(folder))
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: os.path.normcase(entry.name))
        except OSError:
            yield real, folder
            return
        for entry in entries:
            if entry.name.startswith((".", "$")) or entry.name.lower() in _SYSTEM_FOLDERS:
                continue
            path = folder / entry.name
            target = os.path.realpath(path) if entry.is_symlink() else real + os.sep + entry.name
            if entry.is_dir():
                yield from () if target in seen else audio_in(path)
            elif path.suffix.lower() in suffixes:
                yield target, path

    for path in map(Path, paths):
        for target, file in audio_in(path) if path.is_dir() else [(os.path.realpath(path), path)]:
            found.setdefault(target, file)
    return list(found.values())


def recordings_in(paths: Iterable[PathLike], out: Path | None = None) -> list[Path]:
    """Full paths of the recordings, with any audio that cannot be decoded, so that it is named.

    The result folder `out` may lie among them and hold clips, so it is not searched.
    """
    paths = list(paths)
    found = find_audio(paths, SUFFIXES | UNDECODABLE.keys(), skip=out)
    if undecodable := {path for path in found if path.suffix.lower() in UNDECODABLE}:
        decoded = {path.with_suffix("") for path in found if path not in undecodable}
        found = [p for p in found if p not in undecodable or p.with_suffix("") not in decoded]
    if not found:
        where = ", ".join(map(str, paths))
        raise InputError(
            f"There is no WAV, FLAC, AIFF, MP3 or Ogg file in {where}. Check the path."
        )
    # Not the name: it may hold the time where a link's target does not.
    resolved = cache(Path.resolve)
    return [resolved(path.parent) / path.name for path in found]


def probe_all(options: TableOptions) -> tuple[list[Recording], list[str]]:
    """The recordings in `options.audio` with their clock times, and why any cannot be read."""
    recordings, failures, paths = [], [], options.audio
    starts = Starts(options.start, options.timezone, options.name_pattern)
    for path in find_audio([paths] if isinstance(paths, str | os.PathLike) else paths):
        start = starts.of(path)
        if options.start and not start.utc:
            raise UsageError(f"--start-time cannot be used for {path}: {start.remedy}.")
        try:
            recordings.append(replace(probe(path), start_utc=start.utc, pauses=start.pauses))
        except InputError as error:
            failures.append(str(error))
    if not recordings:
        raise InputError("\n".join(failures) or "--audio names no recordings. Check the folder.")
    return recordings, failures
