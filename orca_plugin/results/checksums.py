"""Writing a result folder's tables without ever replacing one that a user has edited."""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from orca_integrations.files import write_whole
from orca_integrations.formats.raven.raven_writer import list_path
from orca_integrations.paths import folded
from orca_plugin.results import paths

DIGITS = 16  # of a SHA-256 digest
WHOLE = "*"


class Table(NamedTuple):
    """A file to write. It is made again only if `content`, a digest of its sources, has changed.

    `scope` is the key of its recording, or `WHOLE`. It stays as it is if the table that it
    `follows` does.
    """

    name: str
    text: Callable[[], Iterable[str]]
    content: str = ""
    scope: str = WHOLE
    follows: str = ""


class Checksum(NamedTuple):
    """A table as we wrote it."""

    digest: str
    scope: str
    edition: str
    content: str


class Checksums:
    """Remembers the formats that a folder holds, and each table as it was written.

    A table's entry is added just before the table appears, so a run that is killed between the two
    still knows its own files.
    """

    def __init__(self, folder: Path, name: str = "tables") -> None:
        self._folder, self._file = folder, folder / paths.RECORDS / f"{name}.tsv"
        self.formats: set[str] = set()
        self._entries: dict[str, str] = {}  # as text, a line for each, since there may be 200 000
        with (
            suppress(FileNotFoundError),
            self._file.open(encoding="utf-8", errors="replace") as file,
        ):
            with suppress(KeyError, TypeError, ValueError):
                self.formats = set(json.loads(file.readline())["formats"])
            for line in file:
                if line.endswith("\n") and line.count("\t") == len(Checksum._fields):
                    self._add(*line.rstrip("\n").split("\t", 1))

    def names(self) -> Iterable[str]:
        return self._entries.keys()

    def entry(self, name: str) -> Checksum | None:
        """The last version that we wrote, which the user may have edited since."""
        return next(reversed(self._known(name)), None)

    def is_ours(self, name: str) -> bool:
        """Whether a table is there as we wrote it."""
        return digest_of(self._folder / name) in (entry.digest for entry in self._known(name))

    def adopt(self, name: str, digests: Iterable[str], scope: str, edition: int) -> None:
        for digest in digests:
            self._add(name, "\t".join([digest, scope, str(edition), ""]))

    def write(
        self, tables: Iterable[Table], force: bool, edition: int = 0, others: Iterable[str] = ()
    ) -> list[Path]:
        """Makes the folder hold these tables, and no older ones but `others`.

        Returns those that it had to spare.
        """
        spared, stale, root = {}, self._entries, f"{self._folder}{os.sep}"
        self._append([] if self._file.exists() else [self._heading()])
        self._entries = {name: stale.pop(name) for name in others if name in stale}
        spellings = cache(lambda: {folded(name): name for name in stale})
        for table in tables:
            present = os.access(root + table.name, os.F_OK)
            entry = stale.pop(table.name, "")
            if present and not entry:  # on Windows, it may be ours under other capitals
                entry = stale.pop(spellings().get(folded(table.name), ""), "")
            if entry:
                self._entries[table.name] = entry
            # Where a run was killed, there are two entries, and either may be the file's.
            current = table.content and entry.endswith(f"\t{table.content}") and "\n" not in entry
            if present and current and (not force or self.is_ours(table.name)):
                continue
            if table.follows in spared:
                continue
            if not self._write(table, force or not present, edition):
                spared[table.name] = self._folder / table.name
        self._entries |= stale
        # An edited Raven table that stays needs its list of sounds.
        edited = (
            name for name in stale if (self._folder / name).exists() and not self.is_ours(name)
        )
        for name in stale.keys() - {list_path(Path(name)).as_posix() for name in edited}:
            path = self._folder / name
            if self.is_ours(name) and path.resolve().is_relative_to(self._folder.resolve()):
                path.unlink()
            if not path.exists():
                del self._entries[name]
        self.save()
        return list(spared.values())

    def save(self) -> None:
        lines = (
            f"{name}\t{line}\n" for name, text in self._entries.items() for line in text.split("\n")
        )
        write_whole(self._file, _encoded(chain([self._heading()], lines)))

    def _write(self, table: Table, force: bool, edition: int) -> bool:
        path, text = self._folder / table.name, table.text()
        facts, hashed = [table.scope, str(edition), table.content], hashlib.sha256()

        def data() -> Iterator[bytes]:
            for block in _encoded(text):
                hashed.update(block)
                yield block
            entry = "\t".join([hashed.hexdigest()[:DIGITS], *facts])
            self._append([f"\n{table.name}\t{entry}\n"])

        if force or self.is_ours(table.name):
            write_whole(path, data())
            digest = hashed.hexdigest()[:DIGITS]
        elif table.name in self._entries or (digest := digest_of_text(text)) != digest_of(path):
            return False
        self._entries[table.name] = "\t".join([digest, *facts])
        return True

    def _known(self, name: str) -> list[Checksum]:
        return [Checksum(*line.split("\t")) for line in self._entries.get(name, "").splitlines()]

    def _add(self, name: str, entry: str) -> None:
        self._entries[name] = f"{self._entries[name]}\n{entry}" if name in self._entries else entry

    def _append(self, lines: list[str]) -> None:
        with self._file.open("ab") as file:
            file.writelines(_encoded(lines))

    def _heading(self) -> str:
        return json.dumps({"formats": sorted(self.formats)}) + "\n"


def digest_of(path: Path) -> str:
    """Empty if there is no such file."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:DIGITS]
    except FileNotFoundError:
        return ""


def digest_of_text(text: Iterable[str]) -> str:
    hashed = hashlib.sha256()
    for block in _encoded(text):
        hashed.update(block)
    return hashed.hexdigest()[:DIGITS]


def _encoded(text: Iterable[str]) -> Iterator[bytes]:
    pieces = iter(text)
    while some := list(islice(pieces, 2000)):
        yield "".join(some).encode(errors="replace")
