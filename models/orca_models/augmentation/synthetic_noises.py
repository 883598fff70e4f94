"""Synthetic machines, voices and knocks. Real training audio has too few of these."""

import numpy as np
from numpy.random import Generator

from orca_models.augmentation.synthesis import (
    curve,
    in_turn,
    log_uniform,
    overtones,
    tone,
)
from orca_plugin.audio.synthetic import Signal, contour, faded, harmonics


def sonar(rng: Generator, rate: int) -> Signal:
    """Level tones and straight sweeps, sometimes with the overtones of an overloaded recorder."""
    hz, samples = log_uniform(rng, 800, 9000), int(log_uniform(rng, 0.06, 2.5) * rate)
    gains = rng.uniform(0, 0.3, 3) * (rng.random() < 0.4)
    pings = []
    for _ in range(rng.integers(1, 2 + min(6, 2 * rate // samples))):
        pitch = contour([hz, hz * rng.choice([1, 1, rng.uniform(0.75, 1.3)])], samples)
        ping = sum(gain * tone(n * pitch, rate) for n, gain in enumerate([1, *gains], 1))
        pings.append(faded(np.asarray(ping), rate // 200))
        hz *= rng.choice([1, rng.uniform(0.85, 1.15)])
    return in_turn(rng, rate, pings, 0.4)


def whine(rng: Generator, rate: int) -> Signal:
    """An engine or winch that holds its note, or drifts, for longer than a call."""
    samples = int(rng.uniform(3.5, 6) * rate)
    drift = np.cumsum(rng.normal(0, log_uniform(rng, 0.003, 0.08), rng.integers(2, 7)))
    pitch = contour(log_uniform(rng, 150, 4000) * np.exp(drift), samples)
    sound = harmonics(pitch, rate, [(pitch[0] * rng.uniform(1, 3), rng.uniform(0.3, 1.2))])
    return faded(sound * contour(rng.uniform(0.4, 1, 8), samples), int(rng.uniform(0.05, 1) * rate))


def squeal(rng: Generator, rate: int) -> Signal:
    """A singing propeller or a rubbing shaft: the same tones with every turn."""
    samples = int(log_uniform(rng, 0.2, 1.2) * rate)
    bend = np.exp(curve(rng.normal(0, log_uniform(rng, 0.002, 0.05), 4), samples))
    turn = sum(
        overtones(log_uniform(rng, 300, 5000) * bend, rate, rng.uniform(0.5, 3), 6) * rng.random()
        for _ in range(rng.integers(1, 4))
    )
    swell = contour(rng.random(rng.integers(3, 7)) ** 3, samples)
    turn = faded(turn * swell, samples // 8)
    return np.concatenate([turn * rng.uniform(0.6, 1) for _ in range(1 + 5 * rate // samples)])


def speech(rng: Generator, rate: int) -> Signal:
    """Syllables on a human pitch, each with a vowel's formants."""
    voice, syllables = rng.uniform(85, 260), []
    for _ in range(rng.integers(1, 8)):
        pitch = contour(voice * rng.uniform(0.8, 1.25, 3), int(rng.uniform(0.1, 0.45) * rate))
        vowel = [(rng.uniform(280, 800), 0.4), (rng.uniform(900, 2300), 0.15), (2800.0, 0.1)]
        syllables.append(faded(harmonics(pitch, rate, vowel), rate // 40) * rng.uniform(0.3, 1))
    return in_turn(rng, rate, syllables, 0.15)


def rush(rng: Generator, rate: int) -> Signal:
    """A splash, scrape or gust: noise with a few resonances, that swells and dies."""
    samples = 4096 * int(log_uniform(rng, 1, 18))
    colour = np.exp(contour(rng.normal(0, 1.3, rng.integers(3, 25)), samples // 2 + 1))
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=samples)) * colour)
    return faded(noise * contour(rng.random(rng.integers(2, 20)) ** 2, samples), rate // 100)


def knocks(rng: Generator, rate: int) -> Signal:
    """Something struck again and again, ringing at a few unrelated frequencies."""
    time = np.arange(int(log_uniform(rng, 0.03, 0.4) * rate)) / rate
    modes = [log_uniform(rng, 200, 8000) for _ in range(rng.integers(2, 9))]
    ring = np.sin(2 * np.pi * np.outer(time, modes)).sum(1) * np.exp(-6 * time / time[-1])
    return in_turn(rng, rate, [ring * rng.random() for _ in range(rng.integers(1, 8))], 0.3)
