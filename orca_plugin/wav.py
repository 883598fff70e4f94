"""What libsndfile does not tell of a WAV file: whether its header is true, and who wrote it."""

import io
import os
import struct
from dataclasses import dataclass
from pathlib import Path

_MOST_CHUNKS = 1000
_UNKNOWN = (0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF)  # lengths that programs write to a pipe


@dataclass(frozen=True)
class Layout:
    offset: int  # of the first sample
    cut_off: bool  # the file ends before the header says
    overrun: bool  # samples go on past the end that the header gives
    harp: bool  # a HARP x.wav, which may join stretches recorded at different times


def read_layout(path: Path) -> Layout | None:
    """None unless the file is a plain RIFF WAV with samples."""
    with path.open("rb") as file:
        size, head, harp = os.fstat(file.fileno()).st_size, file.read(12), False
        if head[:4] != b"RIFF" or head[8:] != b"WAVE":
            return None
        for _ in range(_MOST_CHUNKS):
            if len(header := file.read(8)) < 8:
                break
            name, length = struct.unpack("<4sI", header)
            if name == b"data":
                offset = file.tell()
                left = size - offset - length
                # A recorder that never closed the file leaves too small a length, and past
                # 4 GiB the length wraps round. Either way no further chunk follows it.
                file.seek(length + length % 2, os.SEEK_CUR)
                overrun = left > (4096 if length else 8) and not _is_chunk(file.read(8), left)
                return Layout(offset, left < 0 and length not in _UNKNOWN, overrun, harp)
            harp |= name == b"harp"
            file.seek(length + length % 2, os.SEEK_CUR)
    return None


def _is_chunk(header: bytes, room: int) -> bool:
    name, length = struct.unpack("<4sI", header)
    return name.startswith(b"ID3") or (all(32 <= byte < 127 for byte in name) and length <= room)


class Samples(io.FileIO):
    """A file from `offset` on, so that its samples can be read without its header."""

    def __init__(self, path: Path, offset: int) -> None:
        super().__init__(path)
        self._offset = super().seek(offset)

    def seek(self, position: int, whence: int = os.SEEK_SET, /) -> int:
        return (
            super().seek(position + self._offset * (whence == os.SEEK_SET), whence) - self._offset
        )

    def tell(self) -> int:
        return super().tell() - self._offset
