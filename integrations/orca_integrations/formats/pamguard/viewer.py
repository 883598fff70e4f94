"""Sending events to the annotation table of a PAMGuard database, where Viewer shows them."""

import os
import sqlite3
import stat
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from copy import copy
from pathlib import Path
from typing import Any

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.formats.pamguard import acquisition, pamguard_writer, sent_rows
from orca_integrations.formats.pamguard.database import connect, identifier
from orca_integrations.formats.pamguard.sent_rows import Changes, Offer, SentRows
from orca_integrations.notes import Caution, counted
from orca_integrations.tabular.spreadsheet import one_line

MODULE = "Spectrogram Annotation"

_TYPES = {  # the others are DOUBLE
    "Id": "INTEGER NOT NULL PRIMARY KEY",
    "UID": "BIGINT",
    "UTCMilliseconds": "SMALLINT",
    **dict.fromkeys(["UTC", "PCLocalTime", "PCTime"], "TIMESTAMP"),
    **dict.fromkeys(["ChannelBitmap", "SequenceBitmap", "Sequence"], "INTEGER"),
    **dict.fromkeys(["Note", "Label"], f"CHAR({pamguard_writer.LONGEST_TEXT})"),
}
_NEEDED = ("Id", "UTC", "Duration", "f1", "f2")
_ACQUISITION = acquisition.TABLE.lower()
_MARKS = {"spectrogram_annotation", "pamguard_settings", "pamguardmodules", _ACQUISITION}
_REMEDIES = {
    "BUSY": "It is in use. Close PAMGuard and any other program that has it open.",
    "CORRUPT": "It is damaged. Use a backup of it.",
    "NOTADB": "Give the .sqlite3 file that PAMGuard made.",
    "FULL": "Make room on the disk.",
}

__all__ = ["MODULE", "AnnotationTable", "Changes", "original_of"]


class AnnotationTable:
    """Events on their way into the table of the annotation module with that name.

    `scopes` are as for `SentRows.update`.
    """

    def __init__(self, module: str, check_starts: bool, scopes: Collection[str]) -> None:
        self.notes: list[str] = []
        self._check_starts, self._scopes = check_starts, scopes
        self._events: list[Event] = []
        self._offers: list[Offer] = []
        self._cut: Counter[str] = Counter()
        self._table = module.strip().replace(" ", "_")
        if not self._table or not self._table.isprintable():
            raise UsageError(f"{module!r} is no name. Give --module as PAMGuard's menus show it.")

    def offer(
        self,
        standing: Sequence[Event],
        wanted: Sequence[Event],
        rejected: Sequence[Event],
        recordings: Mapping[str, Recording],
        origin_of: Callable[[Event], str],
    ) -> None:
        """Those of the standing events that are `wanted` are to be sent.

        `rejected` are events that may have been sent, and do not stand unless `standing` has them.
        """
        self._events = [event for event in wanted if event.start_utc]
        chosen = set(map(id, self._events))
        rejected = list(map(copy, rejected))
        others = (event for event in (*standing, *rejected) if id(event) not in chosen)
        events = [*self._events, *(e for e in others if _can_be_row(e, recordings))]
        gone = set(map(id, rejected))
        rows = pamguard_writer.annotation_rows(events, recordings)
        for event, row in zip(events, rows, strict=True):
            cells = dict(zip(pamguard_writer.COLUMNS, map(_cell, row), strict=True))
            start = (
                event.start_utc.timestamp()
                if event.clock_only and event.start_utc
                else event.start_s
            )
            span = start, start + max(event.duration_s, 0.001)
            self._offers.append(
                Offer(cells, origin_of(event), span, id(event) in chosen, id(event) in gone)
            )
            for name, text in zip(("Note", "Label"), row[-2:], strict=True):
                self._cut[name] += (
                    id(event) in chosen and len(str(text)) > pamguard_writer.LONGEST_TEXT
                )
        self._offers.sort(key=lambda offer: offer.cells["UTC"])

    def add_in_place(self, path: Path) -> Changes:
        if not path.stat().st_mode & stat.S_IWUSR:
            raise InputError(f"{path} is read-only. Make it writable, or send to a copy of it.")
        with _opened(path, "rw", path) as database:
            return self._add(database, path)

    def add_to_copy(self, source: Path | None, path: Path) -> Changes:
        """Makes `path` whole or not at all: a copy of `source`, or a new database, with the rows.

        A copy that would gain nothing is not made.
        """
        if any(Path(f"{path}{ending}").exists() for ending in ("-journal", "-wal")):
            raise InputError(f"{path} is in use, or was not closed. Close PAMGuard first.")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{os.urandom(8).hex()}.partial")
        try:
            with _opened(partial, "rwc", path) as made:
                if source:
                    with _opened(source, "ro", source) as original:
                        original.execute("BEGIN")
                        _tables(original)  # takes the lock, for which a backup would wait for ever
                        original.backup(made)
            with _opened(partial, "rw", source or path) as made:
                changes = self._add(made, source or path, str(source.resolve()) if source else "")
            if changes.added or changes.removed or not source or path.exists():
                partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        return changes

    def _add(
        self, database: sqlite3.Connection, path: Path, original: str | None = None
    ) -> Changes:
        """One transaction. Closing the connection undoes it if anything fails."""
        database.execute("BEGIN IMMEDIATE")
        if (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise InputError(f"{path} cannot be used ({one_line(verdict)}). {_REMEDIES['CORRUPT']}")
        tables, notes = _tables(database), self.notes
        if tables and tables.isdisjoint({*_MARKS, self._table.lower()}):
            raise InputError(f"{path} is not a PAMGuard database. {_REMEDIES['NOTADB']}")
        checked = self._check_starts and _ACQUISITION in tables
        if checked and (n := acquisition.check_starts(database, str(path), self._events)):
            notes.append(f"PAMGuard's log agrees on the start of {counted(n, 'recording')}.")
        if self._table.lower() not in tables:
            types = ", ".join(
                f"{name} {_TYPES.get(name, 'DOUBLE')}" for name in pamguard_writer.COLUMNS
            )
            database.execute(f"CREATE TABLE {identifier(self._table)} ({types})")
            module = self._table.replace("_", " ")
            notes.append(f"It had no annotation table. In Viewer, add the module {module}.")
        columns = self._columns(database, path)
        sent = SentRows(database, self._table, columns)
        changes = sent.update(self._offers, self._scopes)
        if original is not None:
            sent.mark_as_copy(original)
        if changes.added or changes.removed or original is not None:
            database.execute("COMMIT")
        notes += self._losses(changes.added, columns)
        return changes

    def _columns(self, database: sqlite3.Connection, path: Path) -> list[str]:
        """Those of our columns that the table has."""
        listed = database.execute("SELECT lower(name) FROM pragma_table_info(?)", [self._table])
        present = {name for (name,) in listed}
        if missing := [name for name in _NEEDED if name.lower() not in present]:
            raise InputError(
                f"The table {self._table} in {path} has no {', '.join(missing)}. "
                f"Give --module the name of a {MODULE} module."
            )
        return [name for name in pamguard_writer.COLUMNS if name.lower() in present]

    def _losses(self, rows: Sequence[Mapping[str, Any]], columns: list[str]) -> Iterator[str]:
        for name, held in {"Label": "labels", "Note": "scores, call types and notes"}.items():
            if name not in columns and any(row[name] for row in rows):
                yield Caution(f"The table has no {name} column, so {held} were left out.")
            elif rows and (cut := self._cut[name]):
                longest = pamguard_writer.LONGEST_TEXT
                yield Caution(f"Cut the {name} of {counted(cut, 'row')} to {longest} characters.")


def original_of(path: Path) -> str | None:
    """The database that we made this one from. Empty if from none. None if it is not ours."""
    with _opened(path, "ro", path) as database:
        return sent_rows.original_in(database, _tables(database))


def _can_be_row(event: Event, recordings: Mapping[str, Recording]) -> bool:
    has_band = event.high_hz is not None or event.file in recordings
    return (
        bool(event.start_utc) and has_band and (event.channel or 1) <= pamguard_writer.MAX_CHANNEL
    )


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = one_line(value).replace("\0", " ")[: pamguard_writer.LONGEST_TEXT]
    return text.encode(errors="replace").decode() or None


def _tables(database: sqlite3.Connection) -> set[str]:
    query = "SELECT lower(name) FROM sqlite_master WHERE type = 'table'"
    return {name for (name,) in database.execute(query)}


@contextmanager
def _opened(path: Path, mode: str, shown: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(connect(path, mode)) as database:
            yield database
    except sqlite3.Error as error:
        kind = getattr(error, "sqlite_errorname", "SQLITE_").split("_")[1]
        remedy = _REMEDIES.get(kind, "Check the path, or give --out a file in a writable folder.")
        raise InputError(
            f"{shown} cannot be used ({error}), so nothing was changed. {remedy}"
        ) from error
