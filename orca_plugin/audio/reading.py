"""Reading any stretch of a recording."""

import bisect
import os
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import soundfile
from numpy.typing import NDArray

from orca_integrations.annotations import Recording
from orca_integrations.errors import InputError
from orca_integrations.notes import counted
from orca_plugin.audio import wav

Floats = NDArray[np.float32]

SUFFIXES = {".wav", ".flac", ".aif", ".aiff", ".aifc", ".mp3", ".ogg", ".opus", ".w64", ".rf64"}
_USE_FFMPEG = "Convert it: ffmpeg -i FILE FILE.flac"
UNDECODABLE = {
    ".sud": "Expand it to WAV with SoundTrap Host.",
    ".dtg": "Expand it to WAV with the DTAG's own software.",
    ".wac": "Convert it to WAV with Kaleidoscope.",
    ".w4v": "Convert it to WAV with Kaleidoscope.",
    **dict.fromkeys([".m4a", ".aac", ".wma", ".wv"], _USE_FFMPEG),
}
_UNKNOWN_LENGTH = 2**40  # libsndfile gives more than this for a stream that has no length
MAX_SAMPLE_RATE = 2_000_000
MAX_CHANNELS = 256
# An MP3 frame may borrow bits from earlier ones, so decoding starts this many samples early.
_MP3_RUN_UP = 16 * 1152
_MP3_SLACK = 0.01  # of its length, by which an estimate may be out without anything being wrong


class Audio(Protocol):
    """Sound that can be read in any order, from several threads."""

    sample_rate: int
    channels: int
    frames: int

    def read(self, start: int, stop: int) -> Floats:
        """Samples as [time, channel]. There are fewer than asked for where the sound ends."""
        ...


class AudioArray:
    """Samples in memory, as [time] or [time, channel]. Integers are scaled by their type."""

    def __init__(self, samples: NDArray[np.generic], sample_rate: int) -> None:
        self._samples = samples[:, None] if samples.ndim == 1 else samples
        self.sample_rate = sample_rate
        self.frames, self.channels = self._samples.shape

    def read(self, start: int, stop: int) -> Floats:
        block = self._samples[start:stop].astype(np.float32)
        if self._samples.dtype.kind in "iu" and self._samples.itemsize < 8:
            half = 2.0 ** (8 * self._samples.itemsize - 1)
            block = block / half - (self._samples.dtype.kind == "u")
        return block


class AudioFile:
    """A file that libsndfile decodes. Each concurrent read borrows a handle of its own.

    `frames` counts what can really be read, and `cut_off` says that the header promised more.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.is_dir():
            raise InputError(f"{path}: this folder cannot be opened. Check its permissions.")
        if not path.is_file():
            raise InputError(f"{path}: no such file. Check the path.")
        if path.stat().st_size == 0:
            raise InputError(f"{path}: the file is empty. Copy it from the recorder again.")
        self.layout = wav.read_layout(path)
        handle = self._open()
        self._idle = [handle]
        harp = self.layout and self.layout.harp
        self.sample_rate: int = (harp and harp.sample_rate) or handle.samplerate
        self.channels: int = handle.channels
        self.frames: int = handle.frames
        self._run_up = _MP3_RUN_UP if handle.format == "MP3" else 0
        self.cut_off = bool(self.layout and self.layout.cut_off)
        try:
            check_limits(path, self.sample_rate, self.channels)
            if not self.layout:
                self.cut_off = "lacks an end-of-stream bit" in handle.extra_info  # an Ogg file
                self._find_end(handle.format == "MP3")
        except InputError:
            self.close()
            raise

    def _find_end(self, estimated: bool) -> None:
        """A compressed file's length is a promise, or in an MP3 file often an estimate."""
        promised = self.frames
        if not self._holds(promised):
            ends = range(1, min(promised, _UNKNOWN_LENGTH))
            self.frames = bisect.bisect(ends, False, key=lambda end: not self._holds(end))
            slack = _MP3_SLACK * promised + self._run_up if estimated else 0
            self.cut_off = self.frames + slack < promised < _UNKNOWN_LENGTH
        elif estimated and _goes_on(self.path):
            raise InputError(
                f"{self.path}: its header gives no true length, so only the first "
                f"{promised / self.sample_rate:.0f} s can be read. {_USE_FFMPEG}"
            )

    def _open(self) -> soundfile.SoundFile:
        try:
            # soundfile cannot encode a name from an older system, which may not be UTF-8.
            handle = soundfile.SoundFile(self.path if os.name == "nt" else bytes(self.path))
            if self.layout and self.layout.overrun:
                with handle:
                    form = handle.samplerate, handle.channels, handle.subtype, self.layout.endian
                samples = wav.Samples(self.path, self.layout.offset)
                handle = soundfile.SoundFile(samples, "r", *form, "RAW")
        except (soundfile.SoundFileError, TypeError, ValueError) as error:
            cause = getattr(error, "error_string", "it has no usable header").rstrip(".")
            remedy = UNDECODABLE.get(self.path.suffix.lower(), "Convert it to WAV or FLAC.")
            raise InputError(f"{self.path}: cannot be read as audio ({cause}). {remedy}") from error
        return handle

    def faults(self) -> list[str]:
        """Notes for the user on what is wrong with a file that can still be read."""
        if self.layout and self.layout.overrun:
            return ["its header gives too short a length, so it is read to its real end"]
        return ["cut off, and read as far as it goes"] if self.cut_off else []

    def _holds(self, frames: int) -> bool:
        try:
            return frames == 0 or len(self.read(frames - 1, frames)) == 1
        except InputError:
            return False

    def read(self, start: int, stop: int) -> Floats:
        stop = min(stop, self.frames)
        if stop <= start:
            return np.empty((0, self.channels), np.float32)
        run_up = min(start, self._run_up)
        try:
            handle = self._idle.pop()
        except IndexError:
            handle = self._open()
        # NumPy scales 16-bit samples three times as fast as libsndfile, to the same values.
        dtype = "int16" if handle.subtype == "PCM_16" else "float32"
        try:
            handle.seek(start - run_up)
            block: Floats = handle.read(run_up + stop - start, dtype, always_2d=True)
        except soundfile.LibsndfileError as error:
            handle.close()
            raise InputError(
                f"{self.path}: damaged after {start / self.sample_rate:.0f} s "
                f"({error.error_string.rstrip('.')}). Copy it from the recorder again."
            ) from error
        self._idle.append(handle)
        return block * np.float32(2**-15) if dtype == "int16" else block[run_up:]

    def close(self) -> None:
        while self._idle:
            handle = self._idle.pop()
            handle.close()
            if isinstance(handle.name, wav.Samples):
                handle.name.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _goes_on(mp3: Path) -> bool:
    """Whether much of a file lies past the last sample that libsndfile will give."""
    with mp3.open("rb") as file, soundfile.SoundFile(file) as handle:
        handle.seek(max(0, handle.frames - 1))
        handle.read(1)
        return file.tell() < (1 - _MP3_SLACK) * mp3.stat().st_size - 4096


def why_unreadable(path: Path, error: InputError | OSError) -> str:
    """The cause and the remedy, without the path."""
    if isinstance(error, OSError):
        return f"cannot be read ({error.strerror}). Check the drive and permissions."
    return str(error).removeprefix(f"{path}: ")


def check_limits(name: object, sample_rate: int, channels: int) -> None:
    if not (0 < sample_rate <= MAX_SAMPLE_RATE and 0 < channels <= MAX_CHANNELS):
        raise InputError(
            f"{name}: its header claims {counted(channels, 'channel')} at {sample_rate} Hz. "
            f"The limits are {MAX_CHANNELS} and {MAX_SAMPLE_RATE} Hz. Repair the header."
        )


def probe(path: Path) -> Recording:
    """What the header of an audio file says."""
    with AudioFile(path) as audio:
        return Recording(path, audio.sample_rate, audio.frames, audio.channels)
