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
        self._ring[self._places(self.frames, self.frames + len(block))] = block
        self.frames += len(block)

    def forget(self, frames: int) -> None:
        self.origin += frames
        self.frames -= frames

    def read(self, start: int, stop: int) -> Floats:
        return self._ring.take(self._places(start, min(stop, self.frames)), 0)

    def _places(self, start: int, stop: int) -> np.typing.NDArray[np.int64]:
        return (self.origin + np.arange(start, stop, dtype=np.int64)) % len(self._ring)
