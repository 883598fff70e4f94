"""Reading any stretch of a recording."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

import numpy as np
import soundfile
from numpy.typing import NDArray

from orca_integrations import intervals
from orca_integrations.annotations import Pauses, Recording
from orca_integrations.errors import InputError
from orca_integrations.notes import counted
from orca_plugin.audio import audiomoth, flac, wav
from orca_plugin.audio.decoding.libsndfile import SoundFileDecoder
from orca_plugin.audio.harp import read_harp
from orca_plugin.audio.segments import segments_in

if TYPE_CHECKING:
    from orca_plugin.audio.decoding.ffmpeg import FFmpegDecoder

Floats = NDArray[np.float32]

SUFFIXES = {
    *(".wav", ".wave", ".bwf", ".w64", ".rf64", ".aif", ".aiff", ".aifc", ".caf", ".au", ".snd"),
    *(".flac", ".wv", ".mp3", ".mp2", ".ogg", ".oga", ".opus", ".spx", ".m4a", ".m4b", ".aac"),
    *(".wma", ".amr", ".ac3", ".weba", ".mka", ".ts", ".mts", ".m2ts", ".mp4", ".m4v", ".mov"),
    *(".3gp", ".webm", ".mkv", ".avi", ".wmv"),
}
UNDECODABLE = {
    ".sud": "Expand it to WAV with SoundTrap Host.",
    ".dtg": "Expand it to WAV with the DTAG's own software.",
    **dict.fromkeys([".wac", ".w4v"], "Convert it to WAV with Kaleidoscope."),
    ".dsg": "Convert it to WAV with the recorder's own software.",
    ".pcm": "It has no header. Open it in Audacity with Import > Raw Data, and save it as WAV.",
    **dict.fromkeys([".mseed", ".miniseed", ".msd"], "Convert it to WAV with ObsPy or ooipy."),
    **dict.fromkeys([".ape", ".tta", ".mpg", ".flv", ".ogv"], "Convert it to WAV with FFmpeg."),
}
MAX_SAMPLE_RATE = 2_000_000
MAX_CHANNELS = 256
# How the files begin that are given to libsndfile, besides FLAC.
_UNCOMPRESSED = (b"RIFF", b"RIFX", b"RF64", b"riff", b"FORM", b"caff", b".snd", b"dns.")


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
    """A recording: one file, or a folder of segments. `frames` counts what can really be read.

    A stretch that is damaged or missing keeps its place, and its samples are NaN. `bits` is 24
    if 16 would not hold the samples.
    """

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.Lock()
        self._sndfile: SoundFileDecoder | None = None
        self._ffmpeg: FFmpegDecoder | None = None
        _check_present(path)
        self._header = header = read_header(path)
        self._chunks = header.chunks if header else {}
        try:
            self._sndfile = _open_with_libsndfile(path, header)
            decoder = self._sndfile or self._with_ffmpeg()
        except (InputError, soundfile.SoundFileError, TypeError, ValueError) as error:
            cause = str(getattr(error, "error_string", error)).rstrip(".")
            remedy = "Copy it from the recorder again, or convert it to WAV or FLAC."
            raise InputError(f"{path}: cannot be read as audio ({cause}). {remedy}") from error
        self._harp = read_harp(self._chunks)
        self.sample_rate = (self._harp and self._harp.sample_rate) or decoder.sample_rate
        self.channels, self.frames, self.bits = decoder.channels, decoder.frames, decoder.bits
        try:
            check_limits(path, self.sample_rate, self.channels)
        except InputError:
            self.close()
            raise

    def _with_ffmpeg(self) -> FFmpegDecoder:
        from orca_plugin.audio.decoding.ffmpeg import FFmpegDecoder

        with self._lock:
            self._ffmpeg = self._ffmpeg or FFmpegDecoder(self.path)
        return self._ffmpeg

    @cached_property
    def pauses(self) -> Pauses:
        """Where the recorder stopped for a while, and left that time out of the file."""
        if audiomoth.may_be_triggered(self.path.name, self._chunks) and self.channels == 1:
            return audiomoth.pauses(self.read, self.frames, self.sample_rate)
        return self._harp.pauses if self._harp else ()

    def faults(self, damaged: Sequence[intervals.Interval] = ()) -> list[str]:
        """Notes for the user on what is wrong with a file that can still be read.

        Some damage shows only when it is read. `damaged` has the seconds where it did.
        """
        notes, layout = [], self._header if isinstance(self._header, wav.Layout) else None
        ends = layout or self._ffmpeg
        if ends and ends.overrun:
            notes.append("its header gives too short a length, so it is read to its real end")
        elif ends and ends.cut_off:
            notes.append("cut off, and read as far as it goes")
        if not damaged and self._ffmpeg:
            damaged = [(a / self.sample_rate, b / self.sample_rate) for a, b in self._ffmpeg.gaps]
        if damaged:
            notes.append(
                f"{max(0.1, intervals.length(damaged)):.1f} s is damaged or missing, first at "
                f"{damaged[0][0]:.1f} s, and is not analysed"
            )
        return notes

    def read(self, start: int, stop: int) -> Floats:
        stop = min(stop, self.frames)
        if stop <= start:
            return np.empty((0, self.channels), np.float32)
        if not self._sndfile:
            return self._with_ffmpeg().read(start, stop)
        try:
            return self._sndfile.read(start, stop)
        except soundfile.LibsndfileError as error:
            if isinstance(self._header, flac.Header):  # libsndfile gives up at a damaged frame
                with suppress(InputError):
                    if (decoder := self._with_ffmpeg()).channels == self.channels:
                        return decoder.read(start, stop)
            raise InputError(
                f"{self.path}: damaged after {start / self.sample_rate:.0f} s "
                f"({error.error_string.rstrip('.')}). Copy it from the recorder again."
            ) from error

    def close(self) -> None:
        for decoder in self._sndfile, self._ffmpeg:
            if decoder:
                decoder.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def read_header(path: Path) -> wav.Layout | flac.Header | None:
    """None for a kind of file in which recorders write nothing about themselves."""
    return (wav.read_layout(path) or flac.read_header(path)) if path.is_file() else None


def _check_present(path: Path) -> None:
    if path.is_dir():
        try:
            segments = segments_in(path)
        except OSError as error:
            raise InputError(
                f"{path}: this folder cannot be opened. Check its permissions."
            ) from error
        if not segments:
            raise InputError(
                f"{path}: this is a folder, and one recording is needed here. Name a file in it. "
                "The detect command and Detector.run take whole folders."
            )
    elif not path.is_file():
        raise InputError(f"{path}: no such file. Check the path.")
    elif remedy := UNDECODABLE.get(path.suffix.lower()):
        raise InputError(f"{path}: this kind of file cannot be read. {remedy}")
    elif path.stat().st_size == 0:
        raise InputError(f"{path}: the file is empty. Copy it from the recorder again.")


def _open_with_libsndfile(
    path: Path, header: wav.Layout | flac.Header | None
) -> SoundFileDecoder | None:
    """None for a file that it cannot read, or would read wrongly."""
    if isinstance(header, flac.Header):
        return SoundFileDecoder(path, None) if header.true_length else None
    if path.is_dir() or (header and header.needs_ffmpeg):
        return None
    with path.open("rb") as file:
        head = file.read(12)
    if not head.startswith(_UNCOMPRESSED) or head.endswith(b"AVI "):
        return None
    try:
        decoder = SoundFileDecoder(path, header)
    except soundfile.LibsndfileError:
        if head.startswith(b"caff"):  # it may hold AAC or Opus
            return None
        raise
    if not decoder.seekable:  # GSM and some kinds of ADPCM
        decoder.close()
    return decoder if decoder.seekable else None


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
