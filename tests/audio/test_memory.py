"""Scoring needs no more memory for a faster recorder, or for one with more channels."""

import tracemalloc

import numpy as np
import pytest

from orca_plugin.engine import Engine, Settings


class Noise:
    """Sound that is made as it is read. All but its first two channels are silent."""

    def __init__(self, sample_rate, channels, seconds):
        self.sample_rate, self.channels, self.frames = sample_rate, channels, seconds * sample_rate

    def read(self, start, stop):
        block = np.zeros((max(0, min(stop, self.frames) - start), self.channels), np.float32)
        block[:, :2] = np.random.default_rng(start).random((len(block), 2), np.float32)
        return block


@pytest.mark.parametrize("shape", [(384_000, 8, 20), (2_000_000, 2, 20), (48_000, 256, 4)])
def test_a_worker_holds_only_pieces_of_a_large_recording(shape):
    engine = Engine(Settings(call_model=None, device="cpu", workers=1))
    tracemalloc.start()
    try:
        scores = engine.score(Noise(*shape))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert np.isfinite(scores.values[:2]).all()
    assert peak < 80 * 2**20  # each of these sounds is over 180 MiB
