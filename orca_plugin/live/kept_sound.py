"""The WAV files of a live run, which stay within a limit on their size."""

import errno
import io
import os
import shutil
from contextlib import suppress
from pathlib import Path

import numpy as np
import soundfile

from orca_plugin.audio.reading import Floats

_HEADER_BYTES = 44
_LEFT_FREE = 20_000_000  # bytes of the disk, for the results


class KeptSound:
    """To make room, the oldest file goes. Those that hold an undoubted call go last."""

    def __init__(self, most_bytes: float) -> None:
        self._most_bytes, self._bytes = most_bytes, 0
        self._closed: dict[bool, dict[Path, int]] = {False: {}, True: {}}
        self._open: dict[Path, int] = {}
        self._given_up: set[Path] = set()
        self.has_overflowed = False

    def add(self, path: Path, samples: Floats, sample_rate: int, bits: int) -> None:
        """A file has all its samples so far, or else is deleted and gets no more."""
        if path in self._given_up:
            return
        size, added = self._open.get(path, 0), samples.size * bits // 8
        total, is_kept = max(size, _HEADER_BYTES) + added, False
        try:
            if is_room := self._make_room(total - size):
                _append(path, wav_bytes(samples, sample_rate, bits)[: _HEADER_BYTES + added], total)
                self._open[path], self._bytes = total, self._bytes + total - size
            is_kept = is_room
        finally:
            if not is_kept:
                self._given_up.add(path)
                self._delete(path, self._open.pop(path, 0))

    def close(self, path: Path, has_calls: bool) -> None:
        self._given_up.discard(path)
        if size := self._open.pop(path, 0):
            self._closed[has_calls][path] = size

    def _make_room(self, needed: int) -> bool:
        while self._bytes + needed > self._most_bytes:
            self.has_overflowed = self._most_bytes > 0
            if not (files := self._closed[False] or self._closed[True]):
                return False
            self._delete(oldest := next(iter(files)), files.pop(oldest))
        return True

    def _delete(self, path: Path, size: int) -> None:
        self._bytes -= size
        with suppress(OSError):  # on Windows, someone may be listening to it
            path.unlink()


def _append(path: Path, wav: bytes, total: int) -> None:
    """Adds the samples of one WAV file to another, which then has `total` bytes."""
    header, samples = bytearray(wav[:_HEADER_BYTES]), wav[_HEADER_BYTES:]
    path.parent.mkdir(parents=True, exist_ok=True)
    if shutil.disk_usage(path.parent).free < len(samples) + _LEFT_FREE:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
    header[4:8] = (total - 8).to_bytes(4, "little")
    header[-4:] = (total - _HEADER_BYTES).to_bytes(4, "little")
    with path.open("wb" if total == len(wav) else "r+b") as file:
        file.seek(total - len(samples))
        file.write(samples)
        file.seek(0)
        file.write(header)


def wav_bytes(samples: Floats, sample_rate: int, bits: int = 24) -> bytes:
    buffer = io.BytesIO()
    whole = np.round(np.nan_to_num(samples).clip(-1, 1) * np.float32(2 ** (bits - 1)))
    integers = whole.clip(max=2 ** (bits - 1) - 1).astype(np.int32) << (32 - bits)
    soundfile.write(buffer, integers, sample_rate, f"PCM_{bits}", format="WAV")
    return buffer.getvalue()
