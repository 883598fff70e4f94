"""Finding recordings, and reading any stretch of one at a model's sample rate."""

import bisect
import math
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Protocol, Self

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from orca_integrations.annotations import Recording
from orca_integrations.errors import InputError
from orca_integrations.source import counted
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
# Samples, at the lower of the two rates, that the resampling filter needs on each side.
_FILTER_MARGIN = 512
# An MP3 frame may borrow bits from earlier ones, so decoding starts this many samples early.
_MP3_RUN_UP = 16 * 1152
_MP3_SLACK = 0.01  # of its length, by which an estimate may be out without anything being wrong
# The folders in which Windows and file servers keep deleted files and thumbnails.
_SYSTEM_FOLDERS = {"system volume information", "recycler", "#recycle", "@eadir", "lost+found"}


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


def read_resampled(audio: Audio, rate: int, start: int, stop: int, channel: int) -> Floats:
    """Samples `start` to `stop` of a channel, counted at `rate`, with zeros outside the sound."""
    return Stretch(audio, rate, start, stop, [channel]).resampled(0)


class Stretch:
    """The samples of `audio` that are needed to make samples `start` to `stop` at another rate.

    Reading starts where the two rates' samples coincide, so that the result is the same as a
    slice of the whole sound resampled at once. `samples` is [channel, time], with NaN and
    infinity turned to silence.
    """

    def __init__(
        self, audio: Audio, rate: int, start: int, stop: int, channels: Sequence[int]
    ) -> None:
        self._rates = audio.sample_rate, rate
        self._start, self._stop = start, stop
        period_in, period_out = (r // math.gcd(*self._rates) for r in self._rates)
        margin = math.ceil(_FILTER_MARGIN * max(1, rate / audio.sample_rate))
        periods = max(0, start - margin) // period_out
        self._offset = periods * period_out
        block = audio.read(periods * period_in, -(-(stop + margin) // period_out) * period_in)
        self.samples = block.T if audio.channels == 1 else block.T[np.subtract(channels, 1)]
        if not np.isfinite(self.samples).all():
            self.samples = np.nan_to_num(self.samples, nan=0, posinf=0, neginf=0)

    def index(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where in `samples` some positions at the new rate lie."""
        return (positions - self._offset) * self._rates[0] // self._rates[1]

    def resampled(self, row: int) -> Floats:
        samples = self.samples[row]
        if self._rates[0] != self._rates[1]:
            samples = soxr.resample(np.ascontiguousarray(samples), *self._rates)
        samples = samples[max(0, self._start - self._offset) : max(0, self._stop - self._offset)]
        before = min(max(0, -self._start), self._stop - self._start)
        return np.pad(samples, (before, self._stop - self._start - before - len(samples)))


def probe(path: Path) -> Recording:
    """What the header of an audio file says."""
    with AudioFile(path) as audio:
        return Recording(path, audio.sample_rate, audio.frames, audio.channels)


def find_audio(
    paths: Iterable[str | os.PathLike[str]],
    suffixes: Collection[str] = SUFFIXES,
    skip: Path | None = None,
) -> list[Path]:
    """The files named, and the audio at any depth in the folders named, each once.

    `skip` is a folder not to enter. One that cannot be entered is listed as if it were a file, so
    that it is reported.
    """
    found: dict[str, Path] = {}
    seen = {os.path.realpath(skip)} if skip else set()

    def audio_in(folder: Path) -> Iterator[tuple[str, Path]]:
        seen.add(real := os.path.realpath(folder))
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: os.path.normcase(entry.name))
        except OSError:
            yield real, folder
            return
        for entry in entries:
            if entry.name.startswith((".", "$")) or entry.name.lower() in _SYSTEM_FOLDERS:
                continue
            path = folder / entry.name
            target = os.path.realpath(path) if entry.is_symlink() else real + os.sep + entry.name
            if entry.is_dir():
                yield from () if target in seen else audio_in(path)
            elif path.suffix.lower() in suffixes:
                yield target, path

    for path in map(Path, paths):
        for target, file in audio_in(path) if path.is_dir() else [(os.path.realpath(path), path)]:
            found.setdefault(target, file)
    return list(found.values())
