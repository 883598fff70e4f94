"""Synthetic voices of other animals. Real training audio has too few of these."""

import numpy as np
from numpy.random import Generator

from orca_models.augmentation.synthesis import (
    curve,
    in_turn,
    log_uniform,
    overtones,
    scattered,
    tone,
)
from orca_plugin.audio.synthetic import Signal, contour, faded, harmonics


def moan(rng: Generator, rate: int) -> Signal:
    """A baleen whale's or seal's voice: low, and strongest in its first few harmonics."""
    samples = int(log_uniform(rng, 0.25, 3) * rate)
    glide = np.cumsum(rng.normal(0, rng.uniform(0.03, 0.3), rng.integers(2, 7)))
    pitch = contour(log_uniform(rng, 70, 600) * np.exp(glide - glide.mean()), samples)
    formant = min(pitch.mean() * rng.uniform(1, 2.5), 600), rng.uniform(0.5, 1.0)
    unit = faded(harmonics(pitch, rate, [formant]), int(rng.uniform(0.02, 0.12) * rate))
    return in_turn(rng, rate, [unit] * int(rng.integers(1, 2 + rate // samples)), 0.6)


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
        tone(n * pitch, rate) * swell ** (1 + n / 3) * n**-fall * np.exp(rng.normal(0, 0.3))
        for n in range(1, 2 + min(16, int(9000 / hz)))
    )
    return np.asarray(sum(notes))


def phrase(rng: Generator, rate: int) -> Signal:
    """A humpback's song: one short, arched or rising unit, sung several times over."""
    samples = int(log_uniform(rng, 0.15, 1.1) * rate)
    shape = curve(rng.normal(0, rng.uniform(0.05, 0.3), rng.integers(2, 6)), samples)
    hz, fall = log_uniform(rng, 200, 1800), rng.uniform(1.2, 3)
    units = []
    for _ in range(rng.integers(2, 3 + min(6, 2 * rate // samples))):
        pitch = hz * np.exp(shape * rng.uniform(0.85, 1.15) + rng.normal(0, 0.03))
        units.append(faded(overtones(pitch, rate, fall, 10), samples // 4))
    return in_turn(rng, rate, units, 0.9)


def dolphin(rng: Generator, rate: int) -> Signal:
    """High whistles that sweep widely and fast, often several at once."""
    whistles = []
    for _ in range(rng.integers(1, 7)):
        samples = int(rng.uniform(0.25, 1.2) * rate)
        turn = np.linspace(0, rng.uniform(1.5, 9), samples) + rng.uniform(0, 2 * np.pi)
        pitch = rng.uniform(5000, 8500) + rng.uniform(1000, 4500) * (1 + np.sin(turn))
        whistles.append(faded(tone(pitch, rate), rate // 30))
    return scattered(rng, whistles, int(rng.uniform(1.3, 4) * rate))


def chorus(rng: Generator, rate: int) -> Signal:
    """Belugas: many short, thin whistles of every shape and pitch, all at once."""
    whistles = []
    for _ in range(int(log_uniform(rng, 4, 30))):
        samples = int(log_uniform(rng, 0.12, 1.1) * rate)
        shape = curve(rng.normal(0, log_uniform(rng, 0.02, 0.25), rng.integers(2, 7)), samples)
        pitch = log_uniform(rng, 800, 7000) * np.exp(shape)
        whistles.append(faded(overtones(pitch, rate, rng.uniform(1.5, 5), 3), samples // 5))
    return scattered(rng, whistles, int(rng.uniform(3, 5.5) * rate))


def trill(rng: Generator, rate: int) -> Signal:
    """An ice seal's trill: a warbling tone that mostly falls, for many seconds."""
    samples = int(rng.uniform(3, 6) * rate)
    glide = contour(np.cumsum(rng.normal(-0.15, 0.25, rng.integers(2, 6))), samples)
    turns = np.cumsum(contour(rng.uniform(0.6, 1.4, 3), samples)) * log_uniform(rng, 2, 30) / rate
    warble = np.sin(2 * np.pi * turns) * contour(rng.uniform(0, 0.12, 3), samples)
    pitch = log_uniform(rng, 300, 5000) * np.exp(glide - glide.mean() + warble)
    return faded(overtones(pitch, rate, rng.uniform(1.5, 5), 4), rate // 4)


def chirps(rng: Generator, rate: int) -> Signal:
    """A seal's chirps, or cracking ice: tones that drop steeply and level off, in a series."""
    time = np.arange(int(log_uniform(rng, 0.1, 1.3) * rate)) / rate
    hz, drop = log_uniform(rng, 200, 3000), rng.uniform(0.4, 2)
    shape = drop * np.exp(-time / (time[-1] * log_uniform(rng, 0.08, 1)))
    step, fall = rng.normal(-0.04, 0.06), rng.uniform(1.5, 5)
    series = [
        faded(overtones(hz * np.exp(shape + n * step), rate, fall, 3), rate // 50)
        for n in range(rng.integers(2, 4 + min(8, int(2 / time[-1]))))
    ]
    return in_turn(rng, rate, series, 0.6)


def barks(rng: Generator, rate: int) -> Signal:
    """A sea lion or a gull: one short, arched cry, again and again at a steady pace."""
    samples = int(rng.uniform(0.12, 0.35) * rate)
    arch = curve(np.array([0, rng.uniform(0.05, 0.3), rng.normal(0, 0.1)]), samples)
    pitch = log_uniform(rng, 180, 1100) * np.exp(arch)
    formant = pitch.mean() * rng.uniform(1, 3), rng.uniform(0.5, 1.1)
    bark = faded(harmonics(pitch, rate, [formant]), samples // 5)
    return in_turn(rng, rate, [bark * rng.uniform(0.6, 1) for _ in range(rng.integers(6, 13))], 0.4)
