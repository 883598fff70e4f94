"""Reading users' files within limits, and writing files whole."""

import codecs
import io
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from orca_integrations.errors import InputError
from orca_integrations.notes import Caution

MAX_BYTES = 500_000_000
HEAD_BYTES = 4096

_WESTERN = "Windows-1252"
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", _WESTERN, "Windows-1251", "cp932", "gb18030", "cp949"]
# chardet is given the cells with a letter in UTF-8, a byte order mark or a word in another script.
# Numbers, lone accents and stray bytes only mislead it.
_TELLING = re.compile(
    rb"(?<![^\t\n\r,;])[^\t\n\r,;]*?"
    rb"(?:[\xc2-\xf4][\x80-\xbf]|[\xfe\xff]{2}|[^\0-\x7f\xa0]{3})[^\t\n\r,;]*"
)


def write_whole(path: Path, data: str | bytes | Iterable[bytes], durable: bool = False) -> None:
    """Write a file, and its folders, so that it appears whole or not at all. Text is UTF-8.

    A `durable` one reaches the disk before it takes the place of an older one.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}.partial")
    data = data.encode(errors="replace") if isinstance(data, str) else data
    try:
        with partial.open("wb") as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is over the limit of {MAX_BYTES // 10**6} MB. Split it first.")


def read_text(name: str, stream: BinaryIO, encoding: str | None = None) -> str:
    """The text of a stream, with `\\n` for every line end."""
    return decode(name, stream, encoding)[0]


def decode(name: str, stream: BinaryIO, encoding: str | None) -> tuple[str, list[str]]:
    """The text of a stream, and a caution if the bytes leave its encoding open."""
    data = stream.read(HEAD_BYTES)
    _refuse_binary(name, data, wide=b"\0" in "\n".encode(encoding or "ascii"))
    # The size is not found by seeking: on Windows a pipe claims that it can seek, and loses bytes.
    with suppress(io.UnsupportedOperation):
        check_size(name, os.fstat(stream.fileno()).st_size)
    while block := stream.read(len(data)):
        data += block
        check_size(name, len(data))
    chosen = encoding or ("utf-8" if data.isascii() else _detected(data))
    try:
        text = data.decode(chosen).removeprefix("\N{BYTE ORDER MARK}")
    except UnicodeError as error:
        before = data[: getattr(error, "start", 0)].decode(chosen, "ignore")
        raise InputError(
            f"{name}, line {_last_line(before)}: a character is not in the encoding "
            f"{chosen}. Type it again, or give --encoding."
        ) from error
    if "\0" in text:
        line = _last_line(text[: text.index("\0")])
        raise InputError(f"{name}, line {line}: there is a NUL character. Remove it.")
    caution = Caution(f"The text was read as {chosen}. If letters look wrong, give --encoding.")
    is_sure = encoding or chosen.lower().startswith("utf")
    return text.replace("\r\n", "\n").replace("\r", "\n"), [] if is_sure else [caution]


def _last_line(text: str) -> int:
    return len(re.findall(r"\r\n?|\n", text)) + 1


def _detected(data: bytes) -> str:
    import chardet

    sample = b" ".join(dict.fromkeys(cell[0] for cell in islice(_TELLING.finditer(data), 1000)))
    found = chardet.detect(sample, include_encodings=_ENCODINGS, empty_input_encoding=_WESTERN)
    return found["encoding"] or _WESTERN


def _refuse_binary(name: str, head: bytes, wide: bool) -> None:
    if re.match(rb"(RIFF|RF64|FORM)....(WAVE|AIF[FC])|fLaC|OggS|ID3[\2-\4]|\xff\xfb", head, re.S):
        raise InputError(f"{name} is audio, not annotations. Recordings go after --audio.")
    if head.startswith(b"SQLite") or b"PAMGUARDDATA" in head[:24]:
        raise InputError(f"{name} is a PAMGuard binary file or database. Give it by its path.")
    if head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{name} is a workbook or an archive. Save the table in it as CSV.")
    wide = wide or head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if not wide and len(re.findall(rb"[\0-\x08\x0e-\x19]", head)) > 4:
        raise InputError(f"{name} is a binary file, not a table. Name a text file.")
