"""Writing a result folder's tables without ever replacing one that a user has edited."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path

from orca_integrations.files import write_whole
from orca_plugin.results.records import FOLDER, FORMAT_VERSION


class Ledger:
    """Remembers the formats that a folder holds, and a digest of each table as it was written.

    A digest is appended before its table is written, so a run that is killed between the two
    still knows its own files.
    """

    def __init__(self, folder: Path, name: str = "tables") -> None:
        self._folder, self._file = folder, folder / FOLDER / f"{name}.jsonl"
        self.formats: set[str] = set()
        self._digests: dict[str, set[str]] = {}
        for line in self._file.read_bytes().splitlines() if self._file.exists() else []:
            if line.endswith(b"}"):  # a full disk may have cut the last one short
                entry = json.loads(line)
                self.formats.update(entry.get("formats", ()))
                if "table" in entry:
                    self._digests.setdefault(entry["table"], set()).add(entry["sha256"])

    def write(self, tables: Iterable[tuple[Path, str]], force: bool) -> list[Path]:
        """Makes the folder hold these tables and no older ones. Returns those it had to spare."""
        spared, current = [], set()
        self._rewrite()
        with self._file.open("a", encoding="ascii", buffering=1) as log:
            for relative, text in tables:
                name, data = relative.as_posix(), text.encode(errors="replace")
                digest, found = hashlib.sha256(data).hexdigest(), self._digest_on_disk(name)
                current.add(name)
                if found not in (None, digest, *self._digests.get(name, ())) and not force:
                    spared.append(self._folder / relative)
                    continue
                if found != digest:
                    log.write(_entry(name, digest))
                    write_whole(self._folder / relative, data)
                self._digests[name] = {digest}
        for name in self._digests.keys() - current:
            inside = (self._folder / name).resolve().is_relative_to(self._folder.resolve())
            if self._digest_on_disk(name) in self._digests.pop(name) and inside:
                (self._folder / name).unlink()
        self._rewrite()
        return spared

    def _digest_on_disk(self, name: str) -> str | None:
        try:
            return hashlib.sha256((self._folder / name).read_bytes()).hexdigest()
        except FileNotFoundError:
            return None

    def _rewrite(self) -> None:
        head = json.dumps({"format_version": FORMAT_VERSION, "formats": sorted(self.formats)})
        entries = (_entry(name, one) for name, digests in self._digests.items() for one in digests)
        write_whole(self._file, head + "\n" + "".join(entries))


def _entry(name: str, digest: str) -> str:
    return json.dumps({"table": name, "sha256": digest}) + "\n"
