"""Parts of a file, which a decoder can read as if they were a whole one."""

import io
import os
from pathlib import Path


class ByteRange(io.RawIOBase):
    """The bytes of a file from `begin` to `end`, after those of `header`."""

    def __init__(self, path: Path, begin: int, end: int, header: bytes = b"") -> None:
        self.name = ascii(path.suffix).strip("'")  # FFmpeg takes a hint from it
        self.shift = begin - len(header)  # from a position here to the same byte in the file
        self._header, self._size, self._position = header, end - self.shift, 0
        self._file = path.open("rb", buffering=0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, position: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = max(0, position + (0, self._position, self._size)[whence])
        return self._position

    def readinto(self, buffer: memoryview, /) -> int:  # type: ignore[override]
        room = memoryview(buffer)[: max(0, self._size - self._position)]
        count = len(header := self._header[self._position : self._position + len(room)])
        room[:count] = header
        if count < len(room):
            self._file.seek(self._position + count + self.shift)
            count += self._file.readinto(room[count:]) or 0
        self._position += count
        return count

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()
