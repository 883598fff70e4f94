"""The parts that synthetic sounds are built from."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicSpline

from orca_plugin.audio.synthetic import Signal

Synthesiser = Callable[[Generator, int], Signal]


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def tone(pitch_hz: Signal, rate: int) -> Signal:
    tone: Signal = np.sin(2 * np.pi / rate * np.cumsum(pitch_hz)) * (pitch_hz < rate / 2)
    return tone


def in_turn(rng: Generator, rate: int, sounds: list[Signal], most_gap_s: float) -> Signal:
    gap = np.zeros(int(rng.uniform(0, most_gap_s) * rate))
    return np.concatenate([part for sound in sounds for part in (sound, gap)])


def overtones(pitch_hz: Signal, rate: int, fall: float, most: int) -> Signal:
    """A tone whose nth harmonic is n to the power of `fall` weaker than the first."""
    count = max(1, min(most, int(rate / 2 / pitch_hz.min())))
    return np.asarray(sum(tone(n * pitch_hz, rate) * n**-fall for n in range(1, count + 1)))


def scattered(rng: Generator, sounds: list[Signal], samples: int) -> Signal:
    """Sounds at random times and levels, as from many animals at once."""
    chorus = np.zeros(max(samples, *map(len, sounds)) + 1)
    for sound in sounds:
        start = rng.integers(len(chorus) - len(sound))
        chorus[start : start + len(sound)] += sound * log_uniform(rng, 0.2, 1)
    return chorus


def curve(points: Signal, samples: int) -> Signal:
    """A smooth line through evenly spaced points."""
    spline = CubicSpline(np.linspace(0, 1, len(points)), points)
    return np.asarray(spline(np.linspace(0, 1, samples)))
