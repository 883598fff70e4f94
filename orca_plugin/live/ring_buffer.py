"""The last stretch of an endless sound."""

import numpy as np

from orca_plugin.audio.reading import Floats


class RingBuffer:
    """A ring of samples. As `Audio` it is the sound from sample `origin` up to the present."""

    def __init__(self, sample_rate: int, channels: int, capacity: int) -> None:
        self.sample_rate, self.channels = sample_rate, channels
        self.origin = self.frames = 0
        self._ring = np.zeros((capacity, channels), np.float32)

    def append(self, block: Floats) -> None:
        assert self.frames + len(block) <= len(self._ring)
        first, second = self._parts(self.frames, self.frames + len(block))
        first[:], second[:] = block[: len(first)], block[len(first) :]
        self.frames += len(block)

    def forget(self, frames: int) -> None:
        self.origin += frames
        self.frames -= frames

    def read(self, start: int, stop: int) -> Floats:
        return np.concatenate(self._parts(start, max(start, min(stop, self.frames))))

    def _parts(self, start: int, stop: int) -> tuple[Floats, Floats]:
        """Views of a stretch: up to the ring's end, and from its beginning."""
        first = self._ring[(self.origin + start) % len(self._ring) :][: stop - start]
        return first, self._ring[: stop - start - len(first)]
