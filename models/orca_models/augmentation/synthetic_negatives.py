"""Synthetic sounds that a detector must ignore. Real training audio has too few of these."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from orca_plugin.audio.synthetic import Signal, contour, faded, harmonics


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _tone(pitch_hz: Signal, rate: int) -> Signal:
    tone: Signal = np.sin(2 * np.pi / rate * np.cumsum(pitch_hz)) * (pitch_hz < rate / 2)
    return tone


def _in_turn(rng: Generator, rate: int, sounds: list[Signal], most_gap_s: float) -> Signal:
    gap = np.zeros(int(rng.uniform(0, most_gap_s) * rate))
    return np.concatenate([part for sound in sounds for part in (sound, gap)])


def sonar(rng: Generator, rate: int) -> Signal:
    """Level tones and straight sweeps, sometimes with the overtones of an overloaded recorder."""
    hz, samples = log_uniform(rng, 800, 9000), int(log_uniform(rng, 0.06, 2.5) * rate)
    overtones = rng.uniform(0, 0.3, 3) * (rng.random() < 0.4)
    pings = []
    for _ in range(rng.integers(1, 2 + min(6, 2 * rate // samples))):
        pitch = contour([hz, hz * rng.choice([1, 1, rng.uniform(0.75, 1.3)])], samples)
        ping = sum(gain * _tone(n * pitch, rate) for n, gain in enumerate([1, *overtones], 1))
        pings.append(faded(np.asarray(ping), rate // 200))
        hz *= rng.choice([1, rng.uniform(0.85, 1.15)])
    return _in_turn(rng, rate, pings, 0.4)


def whine(rng: Generator, rate: int) -> Signal:
    """An engine or winch that holds its note, or drifts, for longer than a call."""
    samples = int(rng.uniform(3.5, 6) * rate)
    drift = np.cumsum(rng.normal(0, log_uniform(rng, 0.003, 0.08), rng.integers(2, 7)))
    pitch = contour(log_uniform(rng, 150, 4000) * np.exp(drift), samples)
    sound = harmonics(pitch, rate, [(pitch[0] * rng.uniform(1, 3), rng.uniform(0.3, 1.2))])
    return faded(sound * contour(rng.uniform(0.4, 1, 8), samples), int(rng.uniform(0.05, 1) * rate))


def moan(rng: Generator, rate: int) -> Signal:
    """A baleen whale's or seal's voice: low, and strongest in its first few harmonics."""
    samples = int(log_uniform(rng, 0.25, 3) * rate)
    glide = np.cumsum(rng.normal(0, rng.uniform(0.03, 0.3), rng.integers(2, 7)))
    pitch = contour(log_uniform(rng, 70, 600) * np.exp(glide - glide.mean()), samples)
    formant = min(pitch.mean() * rng.uniform(1, 2.5), 600), rng.uniform(0.5, 1.0)
    unit = faded(harmonics(pitch, rate, [formant]), int(rng.uniform(0.02, 0.12) * rate))
    return _in_turn(rng, rate, [unit] * int(rng.integers(1, 2 + rate // samples)), 0.6)


def cry(rng: Generator, rate: int) -> Signal:
    """A humpback's cry: one smooth note that swells, strongest in its fundamental."""
    samples = int(log_uniform(rng, 0.6, 3) * rate)
    glide = np.cumsum(rng.normal(0, rng.uniform(0.003, 0.04), rng.integers(2, 12)))
    glide += np.linspace(0, rng.normal(0, 0.25) * (rng.random() < 0.5), len(glide))
    scoop = rng.uniform(-0.2, 0.5) * np.exp(-np.arange(samples) / (rng.uniform(0.02, 0.25) * rate))
    hz = log_uniform(rng, 220, 1300)
    pitch = hz * np.exp(contour(glide, samples) - scoop)
    swell = faded(contour(rng.uniform(0.5, 1, 5), samples), int(rng.uniform(0.1, 0.45) * samples))
    fall = rng.uniform(0.8, 2.2) + hz / 1500  # with strong overtones, it would be like a call
    # Overtones appear only while the note is loud, so they are shorter than the fundamental.
    notes = (
        _tone(n * pitch, rate) * swell ** (1 + n / 3) * n**-fall * np.exp(rng.normal(0, 0.3))
        for n in range(1, 2 + min(16, int(9000 / hz)))
    )
    return np.asarray(sum(notes))


def dolphin(rng: Generator, rate: int) -> Signal:
    """High whistles that sweep widely and fast, often several at once."""
    sound = np.zeros(int(rng.uniform(1.3, 4) * rate))
    for _ in range(rng.integers(1, 7)):
        samples = int(rng.uniform(0.25, 1.2) * rate)
        turn = np.linspace(0, rng.uniform(1.5, 9), samples) + rng.uniform(0, 2 * np.pi)
        pitch = rng.uniform(5000, 8500) + rng.uniform(1000, 4500) * (1 + np.sin(turn))
        start = rng.integers(len(sound) - samples)
        sound[start : start + samples] += faded(_tone(pitch, rate), rate // 30) * rng.uniform(
            0.3, 1
        )
    return sound


def speech(rng: Generator, rate: int) -> Signal:
    """Syllables on a human pitch, each with a vowel's formants."""
    voice, syllables = rng.uniform(85, 260), []
    for _ in range(rng.integers(1, 8)):
        pitch = contour(voice * rng.uniform(0.8, 1.25, 3), int(rng.uniform(0.1, 0.45) * rate))
        vowel = [(rng.uniform(280, 800), 0.4), (rng.uniform(900, 2300), 0.15), (2800.0, 0.1)]
        syllables.append(faded(harmonics(pitch, rate, vowel), rate // 40) * rng.uniform(0.3, 1))
    return _in_turn(rng, rate, syllables, 0.15)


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
    return _in_turn(rng, rate, [ring * rng.random() for _ in range(rng.integers(1, 8))], 0.3)


SYNTHETIC_NEGATIVES: list[Callable[[Generator, int], Signal]] = [
    sonar,
    sonar,
    whine,
    moan,
    cry,
    cry,
    dolphin,
    dolphin,
    speech,
    rush,
    knocks,
]
