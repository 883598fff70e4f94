"""Finding annotation files, and reading each by what it holds, whatever it is called."""

import os
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.files import HEAD_BYTES, read_text
from orca_integrations.formats import generic
from orca_integrations.formats.audacity import track
from orca_integrations.formats.pamguard import pamguard_reader, pamguard_writer, pgdf
from orca_integrations.formats.raven import raven_reader, raven_writer
from orca_integrations.options import TableOptions
from orca_integrations.source import Source
from orca_integrations.tabular import workbook
from orca_integrations.tabular.sheet import HeaderTest, Sheet, find_sheet, lines, quoted
from orca_plugin.results import host_tables

SUFFIXES = {".txt", ".csv", ".tsv", ".tab", ".selections", ".pgdf", ".sqlite3", ".sqlite", ".db"}

_DEFAULTS = TableOptions()
_SQLITE = b"SQLite format 3\0"


def read(path: str | os.PathLike[str], options: TableOptions = _DEFAULTS) -> list[Event]:
    """The events in a file of any format."""
    return read_file(Path(path), options).events


def read_file(path: Path, options: TableOptions = _DEFAULTS) -> Source:
    with _opened(path) as stream:
        head = stream.peek(HEAD_BYTES)
        if head.startswith(_SQLITE):
            from orca_integrations.formats.pamguard import database

            return database.read(path, options)
        if pgdf.recognises(head):
            return pgdf.read(path, head)
        return read_stream(str(path), stream, options)


def open_sheet(
    path: Path, is_header: HeaderTest, options: TableOptions = _DEFAULTS
) -> Sheet | None:
    """The table in a text file or workbook, under the first row whose keys pass the test."""
    with _opened(path) as stream:
        if workbook.recognises(stream.peek(HEAD_BYTES)):
            return workbook.find_sheet(str(path), stream, is_header, options.table)
        return find_sheet(str(path), read_text(str(path), stream), is_header)


@contextmanager
def _opened(path: Path) -> Iterator[BufferedReader]:
    try:
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def read_stream(name: str, stream: BinaryIO, options: TableOptions = _DEFAULTS) -> Source:
    """The events in any of the formats that are text."""
    text = read_text(name, stream)
    if sheet := find_sheet(name, text, _is_header) or pamguard_reader.import_sheet(name, text):
        return read_sheet(sheet, options)
    if source := track.read(name, text):
        return source
    first = next(line.strip() for line in lines(text) if line.strip())
    raise InputError(
        f"{name} starts with {quoted(first)}, and has neither Audacity labels nor a header with "
        "a start and an end. Name those columns start_s and end_s (or duration_s)."
    )


def read_sheet(sheet: Sheet, options: TableOptions = _DEFAULTS) -> Source:
    if pamguard_reader.is_header(sheet.keys):
        return pamguard_reader.read(sheet, options)
    if raven_reader.is_header(sheet.keys):
        return raven_reader.read(sheet, options)
    if generic.is_header(sheet.keys):
        return generic.read(sheet, options)
    raise InputError(f"{sheet.name} has no start and end. Name those columns start_s and end_s.")


def find_annotations(
    paths: Iterable[str | os.PathLike[str]], skip: Path | None = None
) -> list[Path]:
    """The files named, and the annotation files at any depth in the folders named, each once.

    `skip` is the file or folder for the output, which may lie among them from an earlier run.
    """
    found: dict[Path, Path] = {}
    for path in map(Path, paths):
        for file in _annotations_in(path, skip and skip.resolve()) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _is_header(keys: Collection[str]) -> bool:
    return pamguard_reader.is_header(keys) or generic.is_header(keys)


def _annotations_in(folder: Path, skip: Path | None) -> Iterator[Path]:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "$", "~")))
    copies = {folder / name for name in (host_tables.RAVEN, host_tables.PAMGUARD, "audacity")}
    if folder / host_tables.CSV in entries and copies.intersection(entries):
        raise InputError(
            f"{folder} holds the same detections in several formats. Name one of them, such as "
            f"{folder / host_tables.CSV} or the folder with the tables that you edited."
        )
    companions = {
        beside(path)
        for path in entries
        for beside in (raven_writer.list_path, pamguard_writer.import_path)
    }
    found = [path for path in entries if path.suffix.lower() in SUFFIXES and path not in companions]
    if folder.resolve() == skip:  # an earlier run's results lie beside what they came from
        found = [path for path in found if ".orca." not in path.name] or found
    wanted = set(found)
    for path in entries:
        if skip and path.name == skip.name and path.resolve() == skip:
            continue
        if path.is_dir():
            if not path.is_symlink():
                yield from _annotations_in(path, skip)
        elif path in wanted:
            yield path
