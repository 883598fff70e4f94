"""Reading users' files within limits, and writing files whole."""

import codecs
import math
import os
import re
from pathlib import Path
from typing import BinaryIO

from orca_integrations.errors import InputError

MAX_BYTES = 500_000_000
HEAD_BYTES = 4096

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def write_whole(path: Path, data: str | bytes) -> None:
    """Write a file, and its folders, so that it appears whole or not at all. Text is UTF-8."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    try:
        partial.write_bytes(data.encode(errors="replace") if isinstance(data, str) else data)
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES // 10**6} MB. Split it first.")


def read_text(name: str, stream: BinaryIO) -> str:
    """The text of a stream in UTF-8, UTF-16 or Windows-1252, with `\\n` for every line end."""
    from charset_normalizer import from_bytes

    data = stream.read(HEAD_BYTES)
    _refuse_binary(name, data)
    if stream.seekable():
        check_size(name, stream.seek(0, os.SEEK_END))
        stream.seek(len(data))
    while block := stream.read(len(data)):
        data += block
        check_size(name, len(data))
    # Tables are not prose, so the first encoding that fits beats the one that reads best.
    matches = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf)
    match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if match is None or "\0" in (text := str(match)):
        raise InputError(f"{name} cannot be read as text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _refuse_binary(name: str, head: bytes) -> None:
    if re.match(rb"(RIFF|RF64|FORM)....(WAVE|AIF[FC])|fLaC|OggS|ID3[\2-\4]|\xff\xfb", head, re.S):
        raise InputError(f"{name} is audio, not annotations. Recordings go after --audio.")
    if head.startswith(b"SQLite") or b"PAMGUARDDATA" in head[:24]:
        raise InputError(f"{name} is a PAMGuard binary file or database. Give it by its path.")
    if head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{name} is a workbook or an archive. Save the table in it as CSV.")
    wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not wide and re.search(rb"[\0-\x08\x0e-\x19]", head):
        raise InputError(f"{name} is a binary file, not a table. Name a text file.")
