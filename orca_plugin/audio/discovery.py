"""Finding the recordings among files and folders."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from orca_integrations.annotations import Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.options import PathLike, TableOptions, paths_in
from orca_plugin.audio.reading import SUFFIXES, UNDECODABLE, probe
from orca_plugin.audio.segments import segments_in
from orca_plugin.audio.start_times import Starts

# The folders in which Windows and file servers keep deleted files and thumbnails.
_SYSTEM_FOLDERS = {
    *("$recycle.bin", "recycler", "system volume information"),
    *("#recycle", "@eadir", "lost+found"),
}
_RESULT_FOLDERS = ("clips", "records", "report")
SHEET, GROUPS = "sheet.png", "groups.csv"  # in a catalogue that the program drafted


def find_audio(paths: Iterable[PathLike], suffixes: Collection[str] = SUFFIXES) -> list[Path]:
    """The files named, and the audio at any depth in the folders named, each once.

    A folder of segments is listed in place of its segments. A folder that cannot be entered is
    listed too, so that it is reported.
    """
    return [folder / name for folder, name in _Search(suffixes).run(paths)]


def recordings_in(
    paths: Iterable[PathLike], out: Path | None = None, catalogue: PathLike | None = None
) -> list[Path]:
    """Full paths of the recordings, with any audio that cannot be decoded, so that it is named.

    The result folder `out` may lie among them. What the program wrote in it is not searched, and
    nor is the `catalogue`, or one that the program drafted.
    """
    paths = list(paths)
    ours, examples = _ours(out) if out else None, catalogue and os.path.realpath(catalogue)

    def skipped(real: str) -> bool:
        drafted = all(os.access(real + os.sep + name, os.F_OK) for name in (SHEET, GROUPS))
        return drafted or real == examples or bool(ours and ours(real))

    found = _Search(SUFFIXES | UNDECODABLE.keys(), skipped).run(paths)
    if not found:
        where = ", ".join(map(str, paths))
        raise InputError(f"There is no WAV, FLAC or other audio file in {where}. Check the path.")
    if undecodable := {pair for pair in found if _suffix(pair[1]) in UNDECODABLE}:
        decoded = {(f, _stem(name)) for f, name in found if (f, name) not in undecodable}
        found = [p for p in found if p not in undecodable or (p[0], _stem(p[1])) not in decoded]
    # Not the name: it may hold the time where a link's target does not.
    resolved = cache(Path.resolve)
    return [resolved(folder) / name for folder, name in found]


def _ours(out: Path) -> Callable[[str], bool]:
    """Tells, from its real path, whether a folder holds clips or other results in `out`."""
    top = os.path.realpath(out)

    def ours(real: str) -> bool:
        if not real.startswith(top + os.sep):
            return False
        folder = Path(real)
        if folder.name == "clips" or real.removeprefix(top + os.sep) in _RESULT_FOLDERS:
            return True
        try:
            with (folder / "index.csv").open("rb") as index:
                return b",clip_start_s," in index.readline()
        except OSError:
            return False

    return ours


class _Search:
    """Works on strings, because making a `Path` of every name takes most of the time."""

    def __init__(self, suffixes: Collection[str], skipped: Callable[[str], bool] | None = None):
        self._suffixes, self._skipped = suffixes, skipped
        self._entered: set[str] = set()

    def run(self, paths: Iterable[PathLike]) -> list[tuple[Path, str]]:
        """The folder and the name of each recording."""
        found: dict[str, tuple[Path, str]] = {}
        for path in map(Path, paths):
            real = os.path.realpath(path)
            named = self._within(path, real) if path.is_dir() else [(real, path.parent, path.name)]
            for target, folder, name in named:
                found.setdefault(target, (folder, name))
        return list(_joined(found).values())

    def _within(self, folder: Path, real: str) -> Iterator[tuple[str, Path, str]]:
        self._entered.add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: os.path.normcase(entry.name))
        except OSError:
            yield real, folder.parent, folder.name
            return
        for entry in entries:
            if (name := entry.name).startswith("."):
                continue
            target = os.path.realpath(entry) if entry.is_symlink() else real + os.sep + name
            if not entry.is_dir():
                if _suffix(name) in self._suffixes:
                    yield target, folder, name
            elif not (
                target in self._entered
                or name.lower() in _SYSTEM_FOLDERS
                or (self._skipped and self._skipped(target))
            ):
                yield from self._within(folder / name, target)


def _joined(found: dict[str, tuple[Path, str]]) -> dict[str, tuple[Path, str]]:
    """Where all the segments of a folder were found, the folder takes their place."""
    for folder in dict.fromkeys(f for f, name in found.values() if _suffix(name) == ".ts"):
        try:
            targets = [os.path.realpath(entry) for entry in segments_in(folder).values()]
        except OSError:
            continue
        if targets and all(target in found for target in targets):
            whole = Path(os.path.abspath(folder)) if folder.name in ("", "..") else folder  # noqa: PTH100
            found[targets[0]] = whole.parent, whole.name
            for target in targets[1:]:
                found.pop(target, None)
    return found


def _suffix(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _stem(name: str) -> str:
    return name.rpartition(".")[0]


def probe_all(options: TableOptions) -> tuple[list[Recording], list[str]]:
    """The recordings in `options.audio` with their clock times, and why any cannot be read."""
    recordings, failures = [], []
    starts = Starts(options.start, options.timezone, options.name_pattern)
    for path in find_audio(paths_in(options.audio)):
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
