"""Uncompressed files and FLAC, which libsndfile reads fastest."""

import os
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

from orca_plugin.audio.decoding.byte_range import ByteRange
from orca_plugin.audio.wav import Layout

_DEEP = ("PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ALAC_20", "ALAC_24", "ALAC_32")


class SoundFileDecoder:
    """Each concurrent read borrows a handle of its own."""

    def __init__(self, path: Path, layout: Layout | None) -> None:
        self._path, self._layout = path, layout
        handle = self._open()
        self._idle = [handle]
        self.sample_rate: int = handle.samplerate
        self.channels: int = handle.channels
        self.frames: int = handle.frames
        self.bits = 24 if handle.subtype in _DEEP else 16
        self.seekable: bool = handle.seekable()

    def _open(self) -> soundfile.SoundFile:
        # soundfile cannot encode a name from an older system, which may not be UTF-8.
        handle = soundfile.SoundFile(self._path if os.name == "nt" else bytes(self._path))
        if not (self._layout and self._layout.overrun):
            return handle
        with handle:
            form = handle.samplerate, handle.channels, handle.subtype, self._layout.endian
        samples = ByteRange(self._path, self._layout.offset, self._path.stat().st_size)
        return soundfile.SoundFile(samples, "r", *form, "RAW")

    def read(self, start: int, stop: int) -> NDArray[np.float32]:
        try:
            handle = self._idle.pop()
        except IndexError:
            handle = self._open()
        # NumPy scales 16-bit samples three times as fast as libsndfile, to the same values.
        dtype = "int16" if handle.subtype == "PCM_16" else "float32"
        try:
            handle.seek(start)
            block: NDArray[np.float32] = handle.read(stop - start, dtype, always_2d=True)
        except soundfile.LibsndfileError:
            _close(handle)
            raise
        self._idle.append(handle)
        return block * np.float32(2**-15) if dtype == "int16" else block

    def close(self) -> None:
        while self._idle:
            _close(self._idle.pop())


def _close(handle: soundfile.SoundFile) -> None:
    handle.close()
    if isinstance(handle.name, ByteRange):
        handle.name.close()
