"""A sound card's input, through PortAudio."""

import queue
import threading
import time
from contextlib import suppress
from typing import Any

from orca_integrations.errors import InputError
from orca_integrations.notes import counted, listed
from orca_plugin.audio.reading import Floats
from orca_plugin.extras import needs_extra
from orca_plugin.live.sources.source import BLOCK_S, RETRY_S, Block, Blocks, Fault, Source

_REMEDY = "--list shows the inputs, with their channels and sample rates."


def sound_card(device: int | str | None, sample_rate: int | None, channels: int) -> Source:
    """An input by its number or by part of its name, or else the system's default."""
    sounddevice, arrived = _sounddevice(), queue.Queue[Block | Fault](8)

    # Some of Windows' inputs cannot be read from, and can only call us.
    def take(samples: Floats, frames: int, times: object, status: Any) -> None:
        with suppress(queue.Full):
            if status.input_overflow:
                arrived.put(Fault("Some audio was lost. Close other programs."), timeout=1)
            arrived.put(Block(samples.copy(), rate, time.time()), timeout=1)

    def opened() -> Any:
        size = round(BLOCK_S * rate)
        return sounddevice.InputStream(
            rate, size, card["index"], channels, "float32", "high", callback=take
        )

    try:
        card = sounddevice.query_devices(_number(sounddevice, device), "input")
        rate = sample_rate or round(card["default_samplerate"])
        unused = [opened()]
    except (ValueError, sounddevice.PortAudioError) as error:
        which, cause = "the default input" if device is None else device, str(error).split()
        raise InputError(f"Cannot record from {which} ({' '.join(cause)}). {_REMEDY}") from error

    def blocks(stopped: threading.Event) -> Blocks:
        while not stopped.is_set():
            with suppress(sounddevice.PortAudioError), unused.pop() if unused else opened() as line:
                while line.active and not stopped.is_set():
                    with suppress(queue.Empty):
                        yield arrived.get(timeout=BLOCK_S)
            if not stopped.is_set():
                yield Fault(f"{card['name']} has failed. Check its cable.")
                stopped.wait(RETRY_S)

    return Source(card["name"], card["name"], blocks, must_close=True)


def sound_cards() -> list[str]:
    """A line for each input, with its number, name, channels and sample rate."""
    sounddevice = _sounddevice()
    return [
        f"{card['index']:3}  {card['name']} "
        f"({sounddevice.query_hostapis(card['hostapi'])['name']}): "
        f"{counted(card['max_input_channels'], 'channel')}, {card['default_samplerate']:.0f} Hz"
        for card in _inputs(sounddevice)
    ]


def _number(sounddevice: Any, device: int | str | None) -> int | None:
    """Windows lists a card once for each of its ways to reach it. The first way is its default."""
    if not isinstance(device, str) or device.isdecimal():
        return None if device is None else int(device)

    def title(card: Any) -> str:
        return f"{card['name']} {sounddevice.query_hostapis(card['hostapi'])['name']}".casefold()

    cards, words = _inputs(sounddevice), device.casefold().replace(",", " ").split()
    found = [card for card in cards if card["name"].casefold() == device.casefold()]
    found = found or [card for card in cards if all(word in title(card) for word in words)]
    if not found:
        raise ValueError("no input has that name")
    first, *others = (card for card in found if card["hostapi"] == found[0]["hostapi"])
    if others:
        raise ValueError(f"it could be {listed(card['name'] for card in (first, *others))}")
    return int(first["index"])


def _inputs(sounddevice: Any) -> list[Any]:
    return [card for card in sounddevice.query_devices() if card["max_input_channels"]]


def _sounddevice() -> Any:
    try:
        with needs_extra("listen"):
            import sounddevice
    except OSError as error:
        raise InputError(f"{error}. On Debian or Ubuntu: apt install libportaudio2") from error
    return sounddevice
