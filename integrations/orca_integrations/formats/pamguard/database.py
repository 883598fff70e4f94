"""Reading PAMGuard's SQLite databases."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from urllib.parse import quote

from orca_integrations.errors import InputError, NoDetectionsError
from orca_integrations.formats.pamguard import pamguard_reader
from orca_integrations.notes import Caution, counted
from orca_integrations.options import TableOptions
from orca_integrations.source import Source
from orca_integrations.tabular.sheet import Row, Sheet

MAX_ROWS = 5_000_000


def connect(path: Path, mode: str) -> sqlite3.Connection:
    """`mode` is SQLite's: `ro`, `rw`, or `rwc` to create the file."""
    uri = f"file:///{quote(path.resolve().as_posix().removeprefix('/'), safe='/:')}?mode={mode}"
    return sqlite3.connect(uri, uri=True, timeout=2, isolation_level=None)


def read(path: Path, options: TableOptions) -> Source:
    try:
        with closing(connect(path, "ro")) as database:
            database.text_factory = partial(str, errors="replace")
            return _read(str(path), database, options)
    except (sqlite3.Error, UnicodeDecodeError) as error:
        raise InputError(
            f"{path} cannot be read ({error}). Close PAMGuard, or use a sound copy of the file."
        ) from error


def _read(name: str, database: sqlite3.Connection, options: TableOptions) -> Source:
    query = "SELECT name FROM sqlite_master WHERE type = 'table'"
    sheets = {table: _sheet(name, database, table) for (table,) in database.execute(query)}
    sizes = {
        table: database.execute(f"SELECT count(*) FROM {identifier(table)}").fetchone()[0]
        for table in sheets
    }
    readable = [table for table, sheet in sheets.items() if pamguard_reader.holds_events(sheet)]
    if not readable:
        raise NoDetectionsError(
            f"{name} holds no table of detections or annotations, only: "
            f"{', '.join(table for table in sheets if sizes[table]) or 'empty tables'}. "
            "PAMGuard keeps deep-learning detections in the .pgdf files of its binary folder."
        )
    if options.table:
        wanted = options.table.casefold().replace(" ", "_")
        chosen = [table for table in readable if table.casefold() == wanted]
        if not chosen:
            raise InputError(
                f"{name} has no events in {options.table!r}. Give --table one of: "
                f"{', '.join(readable)}."
            )
    else:  # Tables of encounters span the very sounds that the other tables list.
        filled = [table for table in readable if sizes[table]]
        chosen = [
            table for table in filled if pamguard_reader.holds_sounds(sheets[table])
        ] or filled
    if sum(sizes[table] for table in chosen) > MAX_ROWS:
        raise InputError(f"{name} is over the limit of {MAX_ROWS} events. Give --table.")

    source = Source(name)
    for table in chosen:
        part = pamguard_reader.read(sheets[table], options, unlabelled=table)
        source.events += part.events
        source.notes += [f"Events come from the table {table}.", *part.notes]
    if others := [f"{t} ({counted(sizes[t], 'row')})" for t in readable if t not in chosen]:
        source.notes.append(Caution(f"Left out unless --table names one: {', '.join(others)}."))
    return source


def _sheet(name: str, database: sqlite3.Connection, table: str) -> Sheet:
    query = f"SELECT * FROM {identifier(table)}"

    def rows() -> Iterator[tuple[int, Row]]:
        for number, row in enumerate(database.execute(query), start=1):
            yield number, ["" if c is None else str(c).replace("\0", " ").strip() for c in row]

    header = [column[0] for column in database.execute(f"{query} LIMIT 0").description]
    return Sheet(f"{name}, table {table}", header, rows, unit="row")


def identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
