"""Adding events to the annotation table of a PAMGuard database, where Viewer shows them."""

import os
import sqlite3
import stat
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from orca_integrations.annotations import Event, Recording
from orca_integrations.errors import InputError, UsageError
from orca_integrations.formats.pamguard import acquisition, pamguard_writer
from orca_integrations.formats.pamguard.database import connect, identifier
from orca_integrations.notes import counted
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
_BOX = ("UTC", "ChannelBitmap", "Duration", "f1", "f2")
_ACQUISITION = acquisition.TABLE.lower()
_MARKS = {"spectrogram_annotation", "pamguard_settings", "pamguardmodules", _ACQUISITION}
_REMEDIES = {
    "BUSY": "It is in use. Close PAMGuard and any other program that has it open.",
    "CORRUPT": "It is damaged. Use a backup of it.",
    "NOTADB": "Give the .sqlite3 file that PAMGuard made.",
    "FULL": "Make room on the disk.",
}

Row = dict[str, Any]


@dataclass(frozen=True)
class Added:
    """How many rows were new and how many were there already, and notes for the user."""

    new: int
    present: int
    notes: list[str]


class Annotations:
    """Events on their way into the table of the annotation module with that name."""

    def __init__(
        self,
        events: Sequence[Event],
        recordings: Mapping[str, Recording],
        module: str = MODULE,
        check_starts: bool = True,
    ) -> None:
        self._events, self._check_starts = events, check_starts
        self._table = module.strip().replace(" ", "_")
        if not self._table or not self._table.isprintable():
            raise UsageError(f"{module!r} is no name. Give --module as PAMGuard's menus show it.")
        self._rows: list[Row] = [
            dict(
                zip(
                    pamguard_writer.COLUMNS,
                    pamguard_writer.annotation_row(e, 0, recordings),
                    strict=True,
                )
            )
            for e in events
        ]
        self._rows.sort(key=lambda row: row["UTC"])

    def add_in_place(self, path: Path) -> Added:
        if not path.stat().st_mode & stat.S_IWUSR:
            raise InputError(f"{path} is read-only. Make it writable, or send to a copy of it.")
        with _opened(path, "rw", path) as database:
            return self._add(database, path)

    def add_to_copy(self, source: Path | None, path: Path) -> Added:
        """Makes `path` whole or not at all: a copy of `source`, or a new database, with the rows.

        A copy that would gain nothing is not made.
        """
        if any(Path(f"{path}{ending}").exists() for ending in ("-journal", "-wal")):
            raise InputError(f"{path} is in use, or was not closed. Close PAMGuard first.")
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{os.urandom(8).hex()}.partial")
        try:
            with _opened(partial, "rwc", path) as copy:
                if source:
                    with _opened(source, "ro", source) as original:
                        original.execute("BEGIN")
                        _tables(original)  # takes the lock, for which a backup would wait for ever
                        original.backup(copy)
            with _opened(partial, "rw", source or path) as copy:
                added = self._add(copy, source or path)
            if added.new or not source or path.exists():
                partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        return added

    def _add(self, database: sqlite3.Connection, path: Path) -> Added:
        """One transaction. Closing the connection undoes it if anything fails."""
        database.execute("BEGIN IMMEDIATE")
        if (verdict := database.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise InputError(f"{path} cannot be used ({one_line(verdict)}). {_REMEDIES['CORRUPT']}")
        tables, notes = _tables(database), []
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
        rows = self._not_in(database, [name for name in _BOX if name in columns])
        self._insert(database, columns, rows)
        database.execute("COMMIT")
        return Added(len(rows), len(self._rows) - len(rows), [*notes, *_losses(rows, columns)])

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

    def _not_in(self, database: sqlite3.Connection, box: list[str]) -> list[Row]:
        """The rows whose boxes the table lacks. An operator may have relabelled the others."""

        def key(cells: Sequence[object]) -> tuple[object, ...]:
            # PAMGuard keeps milliseconds, and may write a row again.
            return tuple(round(c, 3) if isinstance(c, float) else c for c in cells)

        query = f"SELECT {', '.join(box)} FROM {identifier(self._table)}"
        present, rows = Counter(map(key, database.execute(query))), []
        for row in self._rows:
            cells = key([row[name] for name in box])
            present[cells] -= 1
            if present[cells] < 0:
                rows.append(row)
        return rows

    def _insert(self, database: sqlite3.Connection, columns: list[str], rows: list[Row]) -> None:
        table = identifier(self._table)
        last = {
            name: database.execute(f"SELECT max(0 + {name}) FROM {table}").fetchone()[0] or 0
            for name in ("Id", "UID")
            if name in columns
        }
        database.executemany(
            f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({','.join('?' * len(columns))})",
            (
                [last[name] + number if name in last else _cell(row[name]) for name in columns]
                for number, row in enumerate(rows, start=1)
            ),
        )


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return value
    text = one_line(value).replace("\0", " ")[: pamguard_writer.LONGEST_TEXT]
    return text.encode(errors="replace").decode() or None


def _losses(rows: list[Row], columns: list[str]) -> Iterator[str]:
    for name, held in {"Label": "labels", "Note": "scores, call types and notes"}.items():
        if name not in columns and any(row[name] for row in rows):
            yield f"The table has no {name} column, so {held} were left out."
        elif cut := sum(len(row[name]) > pamguard_writer.LONGEST_TEXT for row in rows):
            longest = pamguard_writer.LONGEST_TEXT
            yield f"Cut the {name} of {counted(cut, 'row')} to {longest} characters."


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
