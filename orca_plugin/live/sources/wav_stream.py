"""A WAV stream of any length. libsndfile would stop at the length that its header states."""

import io
import re
import struct
import threading
import time
from typing import BinaryIO, NamedTuple

import soundfile

from orca_integrations.errors import InputError
from orca_plugin.audio import wav
from orca_plugin.audio.reading import check_limits
from orca_plugin.live.sources.source import BLOCK_S, Block, Blocks, Source

_STDIN = "standard input"
_REMEDY = "Capture it like this: ffmpeg -i SOURCE -f wav - | orca-plugin listen -"
_FORMAT = struct.Struct("<HHI4xH")  # encoding, channels, sample rate, bytes in a frame
_EXTENSIBLE = 0xFFFE
_SUBTYPES = {
    **{(1, 1): "PCM_U8", (1, 2): "PCM_16", (1, 3): "PCM_24", (1, 4): "PCM_32"},
    **{(3, 4): "FLOAT", (3, 8): "DOUBLE"},
}
_RIFF = (b"RIFF", b"RF64")
_CHUNK = re.compile(rb"[A-Za-z_][\w ]{3}...\0", re.S)  # its name, and a length under 16 MB


class _Header(NamedTuple):
    """`length` is in bytes, and is 0 if it is not known."""

    sample_rate: int
    channels: int
    subtype: str
    frame_bytes: int
    length: int


def wav_stream(stream: BinaryIO) -> Source:
    first = _header(stream, stream.read(8))

    def blocks(_: threading.Event) -> Blocks:
        header, following = first, b""
        while True:
            yield from _samples(stream, header, following)
            # After the stated length come remarks, another file, or simply more samples.
            following = stream.read(header.length % 2 + 8)
            while _CHUNK.fullmatch(chunk := following[-8:]) and chunk[:4] not in _RIFF:
                length = int.from_bytes(chunk[4:], "little")
                stream.read(length + length % 2)
                following = stream.read(8)
            if len(following) < 8:
                return
            if chunk[:4] in _RIFF:
                header, following = _header(stream, chunk), b""
            else:
                header = header._replace(length=0)

    return Source(_STDIN, "stream", blocks, 16 if first.frame_bytes <= 2 * first.channels else 24)


def _header(stream: BinaryIO, opening: bytes) -> _Header:
    is_wav = opening[:4] in _RIFF and stream.read(4)
    chunks = wav.header_chunks(stream, wav.RIFF) if is_wav else ()
    found = {name: (length, body) for name, length, body in chunks}
    length, form = found.get(b"data", (None,))[0], found.get(b"fmt ", (0, b""))[1]
    if length is None or len(form) < _FORMAT.size:
        raise InputError(f"There is no WAV header on {_STDIN}. {_REMEDY}")
    encoding, channels, rate, frame_bytes = _FORMAT.unpack_from(form)
    check_limits(_STDIN, rate, channels)
    if encoding == _EXTENSIBLE:
        encoding = int.from_bytes(form[24:26], "little")
    if not (subtype := _SUBTYPES.get((encoding, frame_bytes // channels))):
        raise InputError(f"The audio on {_STDIN} is compressed. {_REMEDY}")
    is_known = length < min(wav.UNKNOWN_LENGTHS) and not length % frame_bytes
    return _Header(rate, channels, subtype, frame_bytes, length * is_known)


def _samples(stream: BinaryIO, header: _Header, taken: bytes) -> Blocks:
    """`taken` are the first bytes, which have been read already."""
    rate, channels, subtype, frame_bytes, length = header
    size, left = max(9, round(BLOCK_S * rate)) * frame_bytes, length or float("inf")
    while data := taken + stream.read(int(min(size, left)) - len(taken)):
        left, taken = left - len(data), b""
        raw = io.BytesIO(data), "r", rate, channels, subtype, "LITTLE", "RAW"
        with soundfile.SoundFile(*raw) as decoder:
            yield Block(decoder.read(dtype="float32", always_2d=True), rate, time.time())
