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
        self._cut_short: set[Path] = set()
        self.has_overflowed = False

    def add(self, path: Path, samples: Floats, sample_rate: int, bits: int) -> None:
        """A file that has once missed some samples gets no more. Each is whole at all times."""
        if path in self._cut_short:
            return
        self._cut_short.add(path)
        size = self._open.get(path, 0)
        data = wav_bytes(samples, sample_rate, bits)
        added = len(samples) * samples.shape[1] * bits // 8
        if not self._make_room(added + _HEADER_BYTES):
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        if shutil.disk_usage(path.parent).free < added + _LEFT_FREE:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))
        header, total = bytearray(data[:_HEADER_BYTES]), max(size, _HEADER_BYTES) + added
        header[4:8] = (total - 8).to_bytes(4, "little")
        header[-4:] = (total - _HEADER_BYTES).to_bytes(4, "little")
        with path.open("r+b" if size else "wb") as file:
            file.seek(total - added)
            file.write(data[_HEADER_BYTES:][:added])
            file.seek(0)
            file.write(header)
        self._open[path], self._bytes = total, self._bytes + total - size
        self._cut_short.remove(path)

    def close(self, path: Path, has_calls: bool) -> None:
        self._cut_short.discard(path)
        if size := self._open.pop(path, 0):
            self._closed[has_calls][path] = size

    def _make_room(self, needed: int) -> bool:
        while self._bytes + needed > self._most_bytes:
            self.has_overflowed = self._most_bytes > 0
            if not (files := self._closed[False] or self._closed[True]):
                return False
            self._bytes -= files.pop(oldest := next(iter(files)))
            with suppress(OSError):  # on Windows, someone may be listening to it
                oldest.unlink()
        return True


def wav_bytes(samples: Floats, sample_rate: int, bits: int = 24) -> bytes:
    buffer = io.BytesIO()
    whole = np.round(np.nan_to_num(samples).clip(-1, 1) * np.float32(2 ** (bits - 1)))
    integers = whole.clip(max=2 ** (bits - 1) - 1).astype(np.int32) << (32 - bits)
    soundfile.write(buffer, integers, sample_rate, f"PCM_{bits}", format="WAV")
    return buffer.getvalue()
