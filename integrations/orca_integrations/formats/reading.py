"""Finding annotation files, and reading each by what it holds, whatever it is called."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO

from orca_integrations.annotations import Event
from orca_integrations.errors import InputError
from orca_integrations.files import HEAD_BYTES, decode, read_text
from orca_integrations.formats import generic
from orca_integrations.formats.audacity import track
from orca_integrations.formats.pamguard import pamguard_reader, pamguard_writer, pgdf
from orca_integrations.formats.raven import raven_reader, raven_writer
from orca_integrations.options import TableOptions
from orca_integrations.source import Source
from orca_integrations.tabular import workbook
from orca_integrations.tabular.sheet import HeaderTest, Sheet, find_sheet, lines, quoted

SUFFIXES = {
    ".txt",
    ".csv",
    ".tsv",
    ".tab",
    ".selections",
    ".pgdf",
    ".sqlite3",
    ".sqlite",
    ".db",
    *workbook.SUFFIXES,
}

_DEFAULTS = TableOptions()
_NAME_THEM = "Give --start-column and --end-column, or name those columns start_s and end_s."
_OTHER_FORMATS = {"detections.selections.txt", "detections.pamguard.csv", "audacity"}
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
        if workbook.recognises(head):
            return _read_workbook(str(path), stream, options)
        return read_stream(str(path), stream, options)


def open_sheet(
    path: Path, is_header: HeaderTest, options: TableOptions = _DEFAULTS
) -> Sheet | None:
    """The table in a text file or workbook, under the first row whose keys pass the test."""
    with _opened(path) as stream:
        if workbook.recognises(stream.peek(HEAD_BYTES)):
            return workbook.Workbook(str(path), stream, options.table).find_sheet(is_header)
        return find_sheet(str(path), read_text(str(path), stream, options.encoding), is_header)


@contextmanager
def _opened(path: Path) -> Iterator[BufferedReader]:
    try:
        with path.open("rb") as stream:
            yield stream
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Check the path.") from error


def read_stream(name: str, stream: BinaryIO, options: TableOptions = _DEFAULTS) -> Source:
    """The events in any of the formats that are text."""
    text, notes = decode(name, stream, options.encoding)
    source = _read_text(name, text, options)
    source.notes += notes
    return source


def read_sheet(sheet: Sheet, options: TableOptions = _DEFAULTS) -> Source:
    """The events in a table. Options that name its times overrule what it looks like."""
    sheet = sheet.with_units_in_header()
    if not (options.start_column or options.end_column or options.duration_column):
        if pamguard_reader.is_header(sheet.keys):
            return pamguard_reader.read(sheet, options)
        if raven_reader.recognises(sheet):
            return raven_reader.read(sheet, options)
    return generic.read(sheet, options)


def _read_text(name: str, text: str, options: TableOptions) -> Source:
    whole, endless = _header_tests(options)
    if sheet := find_sheet(name, text, whole) or pamguard_reader.import_sheet(name, text):
        return read_sheet(sheet, options)
    if source := track.read(name, text, options):
        return source
    if sheet := find_sheet(name, text, endless):
        return read_sheet(sheet, options)
    first = next(line.strip() for line in lines(text) if line.strip())
    raise InputError(
        f"{name} starts with {quoted(first)}, and has neither Audacity labels nor a header with "
        f"a start and an end. {_NAME_THEM}"
    )


def _read_workbook(name: str, stream: BinaryIO, options: TableOptions) -> Source:
    book = workbook.Workbook(name, stream, options.table)
    for is_header in _header_tests(options):
        if sheet := book.find_sheet(is_header):
            return read_sheet(sheet, options)
    raise InputError(f"{name} has no sheet with a header that has a start and an end. {_NAME_THEM}")


def _header_tests(options: TableOptions) -> tuple[HeaderTest, HeaderTest]:
    """The test for a header with a start and an end, and the one for a header with no end."""
    return (
        lambda keys: pamguard_reader.is_header(keys) or generic.is_header(keys, options),
        lambda keys: generic.is_header_without_end(keys, options),
    )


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


def _annotations_in(folder: Path, skip: Path | None) -> Iterator[Path]:
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "$", "~")))
    names = {path.name for path in entries}
    if "detections.csv" in names and names & _OTHER_FORMATS:
        raise InputError(
            f"{folder} holds the same detections in several formats. Name one of them, such as "
            f"{folder / 'detections.csv'} or the folder with the tables that you edited."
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
