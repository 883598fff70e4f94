"""Files of compressed parts, for what is too large for a record.

Each process adds to a pack of its own. A record holds the place of its part: the pack's name, an
offset and a length.
"""

import threading
import zlib
from pathlib import Path

from orca_plugin.results.journal import unique_name

_PACK_BYTES = 100_000_000


class Packs:
    def __init__(self, folder: Path, suffix: str) -> None:
        self.folder, self._suffix = folder, suffix
        self._name, self._lock = unique_name() + suffix, threading.Lock()

    def add(self, part: bytes) -> str:
        data = zlib.compress(part, 1)
        with self._lock, (self.folder / self._name).open("ab") as file:
            place = f"{self._name} {file.tell()} {len(data)}"
            file.write(data)
            if file.tell() > _PACK_BYTES:
                self._name = unique_name() + self._suffix
        return place

    def part(self, place: str) -> bytes | None:
        """None if it is gone or damaged."""
        try:
            name, offset, length = place.split()
            with (self.folder / Path(name).name).open("rb") as file:
                file.seek(int(offset))
                return zlib.decompress(file.read(int(length)))
        except FileNotFoundError, ValueError, zlib.error:
            return None


def pack_of(place: str) -> str:
    return place.partition(" ")[0]
