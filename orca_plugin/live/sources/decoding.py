"""Decoding a stream through PyAV, which is given the bytes and may open nothing itself."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av
import numpy as np

from orca_plugin.audio.reading import Floats
from orca_plugin.live.sources.source import BLOCK_S

_OPTIONS = {"protocol_whitelist": "none", "probesize": "32768", "analyzeduration": "500000"}


class Decoder:
    """It keeps its state from one file to the next, since a packet depends on the one before.

    `start_s` is the time stamp of the last file's first packet, if it has one.
    """

    def __init__(self) -> None:
        self.start_s: float | None = None
        self._codec: Any = None
        self._form: object = None

    def samples(self, file: Any) -> Iterator[tuple[Floats, int]]:
        """Pieces of about `BLOCK_S` as [time, channel], each with its sample rate."""
        with av.open(file, "r", options=_OPTIONS) as container:
            if not container.streams.audio:
                raise av.InvalidDataError(0, "it has no sound")
            stream = container.streams.audio[0]
            codec, begins = stream.codec_context, stream.start_time
            is_stamped = begins is not None and container.format.name not in ("aac", "mp3")
            self.start_s = float((begins or 0) * (stream.time_base or 0)) if is_stamped else None
            if (form := (codec.name, codec.sample_rate, codec.layout.name)) != self._form:
                self._codec, self._form = codec, form
            yield from self._joined(container.demux(stream))

    def _joined(self, packets: Iterator[Any]) -> Iterator[tuple[Floats, int]]:
        planes, form = list[Floats](), None
        for frame in self._frames(packets):
            if form != (now := (frame.rate, frame.layout.name, frame.format.name)):
                yield from _piece(planes, form)
                form, converter = now, av.AudioResampler("fltp")
            planes += (converted.to_ndarray() for converted in converter.resample(frame))  # type: ignore[misc]
            if sum(plane.shape[1] for plane in planes) >= BLOCK_S * frame.rate:
                yield from _piece(planes, form)
        yield from _piece(planes, form)

    def _frames(self, packets: Iterator[Any]) -> Iterator[Any]:
        """A damaged packet is left out, and so is the empty one that would end the decoder."""
        with suppress(av.FFmpegError):
            for packet in packets:
                with suppress(av.FFmpegError):
                    yield from self._codec.decode(packet) if packet.size else ()


def _piece(planes: list[Floats], form: Any) -> Iterator[tuple[Floats, int]]:
    if planes:
        samples = np.hstack(planes).T
        planes.clear()
        yield samples, form[0]
