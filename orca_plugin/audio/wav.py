"""What libsndfile does not tell of WAV, RF64, W64 and AIFF: whether a header is true, and what
the recorder wrote in it."""

import os
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

UNKNOWN_LENGTHS = (0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF, 2**63 - 25)  # as written to a pipe
_MOST_CHUNKS = 1000
_MOST_READ = 4_000_000  # bytes of one chunk of a header

Chunks = dict[bytes, bytes]  # the content of a header's chunks, by name


@dataclass(frozen=True)
class Container:
    """How a kind of file frames its chunks."""

    header: struct.Struct  # a chunk's name and length
    first: int  # where the first chunk starts
    counted: int  # bytes of the header that the length includes
    padding: int  # chunks start at multiples of this


RIFF = Container(struct.Struct("<4sI"), 12, 0, 2)
_AIFF = Container(struct.Struct(">4sI"), 12, 0, 2)
_W64 = Container(struct.Struct("<4s12xQ"), 40, 24, 8)
_CONTAINERS = {b"RIFF": RIFF, b"RF64": RIFF, b"FORM": _AIFF, b"riff": _W64}
_SAMPLES = (b"data", b"SSND")
_EXTENSIBLE_FLOAT = (0xFFFE, 3)  # a format and its subformat
_MPEG = (0x50, 0x55)  # formats


@dataclass(frozen=True)
class Layout:
    offset: int  # of the first sample
    endian: str
    cut_off: bool  # the file ends before the header says
    overrun: bool  # samples go on past the end that the header gives
    chunks: Chunks
    needs_ffmpeg: bool  # it holds MP3, or floats that libsndfile would take for integers


def header_chunks(file: BinaryIO, container: Container) -> Iterator[tuple[bytes, int, bytes]]:
    """Each chunk's name, length and content. The samples' chunk comes last, and is left unread."""
    for _ in range(_MOST_CHUNKS):
        if len(header := file.read(container.header.size)) < container.header.size:
            return
        name, length = container.header.unpack(header)
        length = max(0, length - container.counted)
        if name in _SAMPLES:
            yield name, length, b""
            return
        padded = length + -length % container.padding
        if length <= _MOST_READ:  # read without seeking, which a pipe cannot do
            yield name, length, file.read(padded)[:length]
        else:
            yield name, length, b""
            file.seek(min(file.tell() + padded, file.seek(0, os.SEEK_END)))


def read_layout(path: Path) -> Layout | None:
    """None unless the file is one of those kinds, and its header leads to samples."""
    with path.open("rb") as file:
        if not (container := _CONTAINERS.get(file.read(4))):
            return None
        file.seek(container.first)
        found = list(header_chunks(file, container))
        if not found or found[-1][0] not in _SAMPLES:
            return None
        bodies = by_name(found)
        length, offset, endian = found[-1][1], file.tell(), "LITTLE"
        if b"ds64" in bodies and length == 0xFFFFFFFF:
            length = number(bodies[b"ds64"], 8, 8)
        if container is _AIFF:
            skipped = 8 + int.from_bytes(file.read(4))
            length, offset = max(0, length - skipped), offset + skipped
            endian = "LITTLE" if bodies.get(b"COMM", b"")[18:22] == b"sowt" else "BIG"
        left = os.fstat(file.fileno()).st_size - offset - length
        # A recorder that never closed the file leaves too small a length, and past 4 GiB the
        # length wraps round. Either way no further chunk follows it.
        overrun = left > (4096 if length else container.header.size)
        if left > container.header.size:
            file.seek(after := offset + length + -length % container.padding)
            if _is_chunk(file.read(container.header.size), container, left):
                file.seek(after)
                overrun, bodies = False, by_name([*found, *header_chunks(file, container)])
    form = bodies.get(b"fmt ", b"")
    coding = number(form, 0, 2), number(form, 24, 2)
    needs_ffmpeg = coding[0] in _MPEG or (container is _W64 and coding == _EXTENSIBLE_FLOAT)
    cut_off = left < 0 and length not in UNKNOWN_LENGTHS
    return Layout(offset, endian, cut_off, overrun, bodies, needs_ffmpeg)


def by_name(chunks: Iterable[tuple[bytes, int, bytes]]) -> Chunks:
    """Chunks of the same name are joined."""
    bodies: Chunks = {}
    for name, _, body in chunks:
        bodies[name] = bodies.get(name, b"") + body
    return bodies


def number(body: bytes, place: int, size: int) -> int:
    return int.from_bytes(body[place : place + size], "little")


def _is_chunk(header: bytes, container: Container, room: int) -> bool:
    name, length = container.header.unpack(header)
    return name.startswith(b"ID3") or (all(32 <= byte < 127 for byte in name) and length <= room)
