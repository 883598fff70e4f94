"""Made-up sounds: the calls of the demonstration, and of rehearsal in training."""

import numpy as np
from numpy.typing import NDArray

Signal = NDArray[np.float64]


def contour(points: Signal | list[float], samples: int) -> Signal:
    """A line through evenly spaced points."""
    return np.interp(np.linspace(0, len(points) - 1, samples), np.arange(len(points)), points)


def harmonics(pitch_hz: Signal, rate: int, formants: list[tuple[float, float]]) -> Signal:
    """A harmonic series on a pitch contour, loudest near each formant (Hz, width in octaves)."""
    phase = (2 * np.pi / rate * np.cumsum(pitch_hz) % (2 * np.pi)).astype(np.float32)
    octaves = np.log2(np.arange(1, rate // 2, 10))
    gain = sum(np.exp(-0.5 * ((octaves - np.log2(hz)) / width) ** 2) for hz, width in formants)
    gains = np.append(gain, 0).astype(np.float32)  # one for each 10 Hz, and none past the top
    sound = np.zeros(len(phase))
    for number in range(1, min(60, int(rate / 2 / pitch_hz.min())) + 1):
        sound += gains.take((number / 10 * pitch_hz).astype(int), mode="clip") * np.sin(
            number * phase
        )
    return sound


def faded(sound: Signal, samples: int) -> Signal:
    """The sound at unit peak, rising from nothing and falling back over so many samples."""
    ramp = np.minimum(np.arange(len(sound)), np.arange(len(sound))[::-1]) / samples
    shaped: Signal = sound * np.minimum(ramp, 1) / max(np.abs(sound).max(), 1e-9)
    return shaped


def whistle(rng: np.random.Generator, rate: int) -> Signal:
    """A killer whale's whistle: lower than a dolphin's, and wavering where that one sweeps."""
    samples = int(rng.uniform(0.5, 3) * rate)
    turns = np.cumsum(contour(rng.uniform(0.7, 1.3, 5), samples)) * rng.uniform(1, 5) / rate
    waver = np.abs(np.sin(np.pi * turns)) * contour(rng.uniform(0.04, 0.3, 4), samples)
    drift = contour(np.cumsum(rng.normal(0, 0.07, 5)), samples)
    pitch_hz = rng.uniform(2500, 5800) * np.exp(waver + drift)
    sound = harmonics(pitch_hz, rate, [(pitch_hz.mean(), rng.uniform(0.3, 0.6))])
    return faded(sound * contour(rng.uniform(0.3, 1, 8), samples), rate // 25)


def pulsed_call(rng: np.random.Generator, rate: int) -> Signal:
    """One to three parts, each with a gliding pulse rate, as in a killer whale's discrete call."""
    parts = []
    for seconds in rng.dirichlet(np.full(rng.integers(1, 4), 2.0)) * rng.uniform(0.6, 1.6):
        steps = rng.normal(0, rng.uniform(0.05, 0.25), rng.integers(2, 6))
        pitch = np.exp(rng.uniform(np.log(550), np.log(1900)) + np.cumsum(steps) - steps[0])
        parts.append(contour(pitch, int(seconds * rate) + 1))
    pitch_hz = np.concatenate(parts)
    pitch_hz *= 1 + 0.004 * contour(rng.normal(size=len(pitch_hz) // 600 + 2), len(pitch_hz))
    formants = [(rng.uniform(1200, 3000), rng.uniform(0.6, 1.2)), (rng.uniform(3000, 7000), 0.5)]
    loudness = contour(rng.uniform(0.4, 1, 6), len(pitch_hz))
    return faded(harmonics(pitch_hz, rate, formants) * loudness, rate // 25)
