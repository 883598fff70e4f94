"""Files that are only added to. Each line has a checksum, so damage costs only its own line."""

import os
import time
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path


def unique_name() -> str:
    """A name that no other process will choose, and that sorts by time."""
    return f"{time.time_ns():020}-{os.urandom(4).hex()}"


def append(path: Path, lines: Iterable[str]) -> None:
    """Each line begins with its line break, in case a full disk cut the last one short."""
    with path.open("ab") as file:
        file.writelines(b"\n%08x %s" % (zlib.crc32(data), data) for data in map(str.encode, lines))


def read(path: Path, offset: int = 0) -> Iterator[str]:
    """The sound lines from `offset` on. A file that is not there has none."""
    try:
        with path.open("rb") as file:
            file.seek(offset)
            for line in file:
                data = line[9:].rstrip(b"\r\n")
                if data and line[:8] == b"%08x" % zlib.crc32(data):
                    yield data.decode()
    except FileNotFoundError, NotADirectoryError:
        return
