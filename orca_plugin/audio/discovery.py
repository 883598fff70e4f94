"""Finding the recordings among files and folders."""

import os
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from orca_plugin.audio.reading import SUFFIXES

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
