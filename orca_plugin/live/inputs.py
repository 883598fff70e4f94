"""Where live audio comes from: a WAV stream, or a sound card."""

import io
import logging
import struct
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any, BinaryIO

import soundfile

from orca_integrations.errors import InputError
from orca_integrations.notes import counted
from orca_plugin.audio import wav
from orca_plugin.audio.reading import Floats, check_limits
from orca_plugin.extras import needs_extra

BLOCK_S = 0.25

_STDIN = "standard input"
_FORMAT = struct.Struct("<HHI4xH")  # encoding, channels, sample rate, bytes in a frame
_EXTENSIBLE = 0xFFFE
_SUBTYPES = {
    **{(1, 1): "PCM_U8", (1, 2): "PCM_16", (1, 3): "PCM_24", (1, 4): "PCM_32"},
    **{(3, 4): "FLOAT", (3, 8): "DOUBLE"},
}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LiveInput:
    """`blocks` waits for each [time, channel] block of about `BLOCK_S` to arrive."""

    name: str
    sample_rate: int
    channels: int
    blocks: Generator[Floats]


def wav_stream(stream: BinaryIO) -> LiveInput:
    """Not read by libsndfile, which would stop at the 4 GiB that a WAV header can count."""
    riff = stream.read(wav.RIFF.first)
    chunks = wav.header_chunks(stream, wav.RIFF) if riff[:4] in (b"RIFF", b"RF64") else ()
    header = {name: (length, body) for name, length, body in chunks}
    length, form = header.get(b"data", (None,))[0], header.get(b"fmt ", (0, b""))[1]
    remedy = "Capture it like this: ffmpeg -i SOURCE -f wav - | orca-plugin listen -"
    if length is None or len(form) < _FORMAT.size:
        raise InputError(f"There is no WAV header on {_STDIN}. {remedy}")
    encoding, channels, rate, frame_bytes = _FORMAT.unpack_from(form)
    check_limits(_STDIN, rate, channels)
    if encoding == _EXTENSIBLE:
        encoding = int.from_bytes(form[24:26], "little")
    if not (subtype := _SUBTYPES.get((encoding, frame_bytes // channels))):
        raise InputError(f"The audio on {_STDIN} is compressed. {remedy}")

    def blocks(left: float) -> Generator[Floats]:
        size = max(1, round(BLOCK_S * rate)) * frame_bytes
        while data := stream.read(int(min(size, left))):
            left -= len(data)
            raw = io.BytesIO(data), "r", rate, channels, subtype, "LITTLE", "RAW"
            with soundfile.SoundFile(*raw) as decoder:
                yield decoder.read(dtype="float32", always_2d=True)

    endless = not 0 < length < min(wav.UNKNOWN_LENGTHS) - frame_bytes
    return LiveInput(_STDIN, rate, channels, blocks(float("inf") if endless else length))


def sound_card(device: int | str | None, sample_rate: int | None, channels: int) -> LiveInput:
    """An input by its number or by part of its name, or else the system's default."""
    sounddevice = _sounddevice()
    wanted = int(device) if isinstance(device, str) and device.isdecimal() else device
    try:
        card = sounddevice.query_devices(wanted, "input")
        rate = sample_rate or round(card["default_samplerate"])
        stream = sounddevice.InputStream(
            rate, device=wanted, channels=channels, dtype="float32", latency="high"
        )
    except (ValueError, sounddevice.PortAudioError) as error:
        cause = " ".join(str(error).split())
        raise InputError(
            f"Cannot record from {'the default input' if device is None else device} ({cause}). "
            "--list shows the inputs, with their channels and sample rates."
        ) from error

    def blocks() -> Generator[Floats]:
        try:
            with stream:
                while True:
                    block, overflowed = stream.read(round(BLOCK_S * rate))
                    if overflowed:
                        log.warning("Some audio was lost. Close other programs.")
                    yield block
        except sounddevice.PortAudioError as error:
            raise InputError(f"{card['name']} has failed ({error}). Check its cable.") from error

    return LiveInput(card["name"], rate, channels, blocks())


def sound_cards() -> list[str]:
    """A line for each input, with its number, name, channels and sample rate."""
    sounddevice = _sounddevice()
    return [
        f"{card['index']:3}  {card['name']} "
        f"({sounddevice.query_hostapis(card['hostapi'])['name']}): "
        f"{counted(card['max_input_channels'], 'channel')}, {card['default_samplerate']:.0f} Hz"
        for card in sounddevice.query_devices()
        if card["max_input_channels"]
    ]


def _sounddevice() -> Any:
    try:
        with needs_extra("listen"):
            import sounddevice
    except OSError as error:
        raise InputError(f"{error}. On Debian or Ubuntu: apt install libportaudio2") from error
    return sounddevice
