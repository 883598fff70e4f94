"""What libsndfile does not tell of FLAC: whether a header is true, and what a recorder wrote."""

import io
import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from orca_plugin.audio import wav

_STREAM_INFO, _APPLICATION, _COMMENTS = 0, 2, 4  # kinds of block
_MOST_BLOCKS = 1000
_TAG_BYTES = 128  # an ID3v1 tag may follow the last frame


@dataclass(frozen=True)
class Header:
    """`chunks` has those that `flac --keep-foreign-metadata` kept of a WAV file, and the tags."""

    chunks: wav.Chunks
    true_length: bool


def read_header(path: Path) -> Header | None:
    """None unless the file is FLAC."""
    with path.open("rb") as file:
        if file.read(4) != b"fLaC":
            return None
        info, chunks = b"", []
        for _ in range(_MOST_BLOCKS):
            if len(head := file.read(4)) < 4:
                break
            kind, length = head[0] & 127, int.from_bytes(head[1:])
            if kind == _STREAM_INFO:
                info = file.read(length)
            elif kind == _COMMENTS:
                chunks.append((b"LIST", length, file.read(length)))
            elif kind != _APPLICATION:
                file.seek(length, os.SEEK_CUR)
            elif (body := file.read(length)).startswith(b"riff") and body[4:8] != b"RIFF":
                chunks += wav.header_chunks(io.BytesIO(body[4:]), wav.RIFF)
            if head[0] & 128:  # the last block
                break
        return Header(wav.by_name(chunks), _ends_as_stated(file, info))


def _ends_as_stated(file: BinaryIO, info: bytes) -> bool:
    """Whether the number of the last frame is the one that the stated length calls for."""
    block, largest = int.from_bytes(info[2:4]), int.from_bytes(info[7:10])
    frames = int.from_bytes(info[13:18]) % 2**36
    if not (frames and block) or (last := (frames - 1) // block) >= sys.maxunicode:
        return False
    file.seek(max(file.tell(), os.fstat(file.fileno()).st_size - largest - _TAG_BYTES))
    tail = file.read()
    # A frame begins with FF F8, two bytes on its form, and its number, coded like UTF-8.
    this, following = (chr(n).encode(errors="surrogatepass") for n in (last, last + 1))
    heads = re.findall(rb"\xff\xf8(?=..(.{1,4}))", tail, re.S)
    return any(number.startswith(this) for number in heads) and not any(
        number.startswith(following) for number in heads
    )
