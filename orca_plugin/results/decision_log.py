"""A result folder's decisions, in the files that hold them.

They are in the files called `decisions*.csv` that users put in the folder, and in the folder
`decisions`, to which we add. No row is ever changed or taken out.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_integrations.notes import Caution, counted
from orca_plugin.results import checksums, decisions, paths
from orca_plugin.results.decisions import Decision
from orca_plugin.results.resolver import stem_of

_SEEN = paths.RECORDS / "decisions-seen"
_REPLACED = paths.DECISION_LOG / "replaced"
_LONGEST_FILE = 60_000  # characters


def decision_files(folder: Path) -> list[Path]:
    def tables(place: Path, prefix: str) -> list[Path]:
        names = sorted(os.listdir(place)) if place.is_dir() else []  # noqa: PTH208
        return [
            place / name
            for name in names
            if name.lower().startswith(prefix)
            and name.lower().endswith(".csv")
            and name[0] not in ".~"
        ]

    return tables(folder / paths.DECISION_LOG, "") + tables(folder, paths.DECISIONS.stem)


def read_log(folder: Path, notes: list[str]) -> list[Decision]:
    log = []
    for path in decision_files(folder):
        if (found := _read(path)) is not None:
            if path.parent != folder:
                found = [replace(decision, logged=True) for decision in found]
            log += found + _of_other_authors(_vanished(path, found), found)
        elif path.name == paths.DECISIONS.name or path.parent != folder:
            raise InputError(
                f"{path} has no header with the columns file and decision. Put back the file "
                "that was saved there, or move this one out of the folder."
            )
        else:
            notes.append(f"{path} has no column called decision, so it was not read.")
    return [decision for decision in log if decision.word]


def add(folder: Path, new: Sequence[Decision]) -> Path:
    """Stores decisions as a file of their own."""
    return Appender(folder).add(new)


class Appender:
    """Stores decisions as they are made, in few files. Each is on the disk when `add` returns.

    A file is replaced whole by one with more rows, so no reader or crash meets half a row.
    """

    def __init__(self, folder: Path) -> None:
        self._folder, self._path, self._text = folder, Path(), ""

    def add(self, new: Sequence[Decision]) -> Path:
        text = decisions.text(new)
        # The file may have been deleted or edited, to take its decisions back. On Windows, another
        # program may have it open.
        with suppress(OSError):
            if 0 < len(self._text) < _LONGEST_FILE and self._path.read_bytes() == self._bytes():
                return self._write(self._path, self._text + text.partition("\n")[2])
        name = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{os.urandom(3).hex()}.csv"
        # The mark at the start tells Excel that it is UTF-8.
        return self._write(self._folder / paths.DECISION_LOG / name, "\ufeff" + text)

    def _bytes(self) -> bytes:
        return self._text.encode(errors="replace")

    def _write(self, path: Path, text: str) -> Path:
        write_whole(path, text, durable=True)
        self._path, self._text = path, text
        return path


def keep_replaced(folder: Path) -> Iterator[str]:
    """Keeps a copy of each of the user's decisions files, in case another is saved over it."""
    for path in (path for path in decision_files(folder) if path.parent == folder):
        seen = folder / _SEEN / path.name
        if (digest := checksums.digest_of(seen)) == checksums.digest_of(path):
            continue
        now = _read(path) or []
        gone = _vanished(path, now)
        if others := _of_other_authors(gone, now):
            add(folder, others)
            yield (
                f"{path} was replaced by another reviewer's file. What it had is now in "
                f"{folder / paths.DECISION_LOG}: {counted(len(others), 'decision')}."
            )
        if len(gone) > len(others):
            kept = folder / _REPLACED / f"{path.stem}-{digest[:8]}.csv"
            write_whole(kept, seen.read_bytes())
            yield Caution(
                f"{path} no longer has {counted(len(gone) - len(others), 'decision')} that it had. "
                f"If that is a mistake, give report the option --decisions {kept}"
            )
        write_whole(seen, path.read_bytes())


def _read(path: Path) -> list[Decision] | None:
    from orca_plugin.results.decision_reader import read_decisions  # detect seldom needs readers

    return read_decisions(path)


def _vanished(path: Path, now: Sequence[Decision]) -> list[Decision]:
    """The decisions that a file had when we last kept a copy of it, and has no longer."""
    seen = path.parent / _SEEN / path.name
    if not seen.exists() or checksums.digest_of(seen) == checksums.digest_of(path):
        return []
    present = {(stem_of(d.event.file), d.span, d.author) for d in now}
    before = _read(seen) or ()
    return [
        d for d in before if d.word and (stem_of(d.event.file), d.span, d.author) not in present
    ]


def _of_other_authors(gone: Sequence[Decision], now: Sequence[Decision]) -> list[Decision]:
    authors = {decision.author for decision in now}
    return [decision for decision in gone if now and decision.author not in authors]
