"""Synthetic pulsed calls whose contours are known. None imitates a real call type."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft

from orca_models.augmentation.synthesis import curve, log_uniform
from orca_plugin.audio.synthetic import Signal, contour

POINTS_PER_S = 500  # contours and loudness are set this often
_LONGEST_S = 2.2
_MOST_HARMONICS = 40


@dataclass(frozen=True)
class SyntheticCall:
    """Both arrays have a row for each voice. A contour is 0 where its voice is silent."""

    waveforms: NDArray[np.float32]
    contours_hz: Signal


def synthetic_call(rng: Generator, rate: int) -> SyntheticCall:
    """A pulse rate in one or more parts, often with a second voice, or else that voice alone."""
    low_hz, high_hz = _pulse_rate(rng), np.zeros(0)
    if (kind := rng.random()) < 0.45:
        points = int(np.clip(len(low_hz) * rng.uniform(0.4, 1.4), 80, _LONGEST_S * POINTS_PER_S))
        lead = int(points * rng.uniform(-0.5, 0.6))
        low_hz = np.pad(low_hz * (kind > 0.05), (max(0, lead), 0))
        high_hz = np.pad(_second_voice(rng, points), (max(0, -lead), 0))
    points = max(len(low_hz), len(high_hz))
    low_hz, high_hz = (np.pad(hz, (0, points - len(hz))) for hz in (low_hz, high_hz))
    high_hz[high_hz < 1.2 * low_hz] = 0
    low_turns, high_turns = (_turns(rng, hz, rate) for hz in (low_hz, high_hz))
    low = _pulsed(rng, low_hz, low_turns, rate)
    high = _tonal(rng, high_hz, high_turns, low_turns, rate) if high_hz.any() else 0 * low
    return SyntheticCall(np.stack([low, high]), np.stack([low_hz, high_hz]))


def echoed(rng: Generator, waveforms: NDArray[np.float32], rate: int) -> NDArray[np.float32]:
    """The sounds with a few distinct echoes, and a tail of reverberation that may outweigh them."""
    decay = log_uniform(rng, 0.015, 0.35) * rate
    length = int(min(4 * decay, 0.8 * rate)) + rate // 4
    tail = rng.standard_normal(length, np.float32) * np.exp(-np.arange(length) / decay)
    response = (tail / np.linalg.norm(tail) * log_uniform(rng, 0.05, 2.5)).astype(np.float32)
    response[0] = 1
    for _ in range(rng.integers(4)):
        response[int(log_uniform(rng, 2e-4, 0.25) * rate)] += rng.uniform(-0.6, 0.6)
    samples = waveforms.shape[1] + length
    size = fft.next_fast_len(samples, real=True)
    wet = fft.irfft(fft.rfft(waveforms, size) * fft.rfft(response, size), size)
    return np.asarray(wet[:, :samples])


def _pulse_rate(rng: Generator) -> Signal:
    count = rng.choice([1, 2, 3, 4], p=[0.3, 0.35, 0.2, 0.15])
    parts: list[Signal] = []
    for seconds in rng.dirichlet(np.full(count, 1.5)) * log_uniform(rng, 0.3, _LONGEST_S):
        points = max(25, int(seconds * POINTS_PER_S))
        hz = log_uniform(rng, *((400, 2200) if rng.random() < 0.5 else (115, 3800)))
        if (kind := rng.random()) < 0.1:  # a buzz, whose pulses are too slow to trace
            part = np.exp(_glide(rng, points)) * rng.uniform(25, 85)
        elif kind < 0.22:
            part = _chirps(rng, points) * log_uniform(rng, 600, 3500)
        else:
            part = np.exp(_glide(rng, points)) * hz
            if parts and parts[-1][-1] and rng.random() < 0.3:  # it sweeps on from the last part
                sweep = np.exp(-np.arange(points) / rng.uniform(5, 40))
                part *= (parts[-1][-1] / part[0]) ** sweep
        pause = int(rng.integers(10, 70)) if parts and rng.random() < 0.2 else 0
        parts.append(np.pad(part, (pause, 0)))
    return np.concatenate(parts).clip(max=5000)


def _glide(rng: Generator, points: int) -> Signal:
    """The logarithm of a contour's shape: level or bending, with perhaps hooks and a waver."""
    shape = curve(rng.normal(0, log_uniform(rng, 0.012, 0.4), rng.integers(2, 6)), points)
    along = np.arange(points)
    for from_end in (along, along[::-1]):
        if rng.random() < 0.35:
            shape = shape + rng.normal(-0.15, 0.45) * np.exp(-from_end / log_uniform(rng, 6, 70))
    if rng.random() < 0.15:
        turns = np.cumsum(contour(rng.uniform(0.7, 1.3, 3), points)) / POINTS_PER_S
        waver = np.sin(2 * np.pi * log_uniform(rng, 3, 16) * turns)
        shape = shape + waver * log_uniform(rng, 0.01, 0.15)
    return shape


def _chirps(rng: Generator, points: int) -> Signal:
    """A series of short, similar sweeps."""
    length, gap = int(rng.integers(15, 65)), int(rng.integers(0, 60))
    shape = curve(rng.normal(0, 0.2, 3), length)
    chirps = [
        np.pad(np.exp(shape * rng.uniform(0.7, 1.3) + rng.normal(0, 0.06)), (0, gap))
        for _ in range(max(2, points // (length + gap)))
    ]
    return np.concatenate(chirps)


def _second_voice(rng: Generator, points: int) -> Signal:
    hz: Signal = np.exp(0.5 * _glide(rng, points)) * log_uniform(rng, 3200, 8500)
    return hz * ((hz > 1800) & (hz < 9600))


def _turns(rng: Generator, hz: Signal, rate: int) -> NDArray[np.float32]:
    """The phase of a voice at each sample, with the jitter that makes real calls rough."""
    jitter = contour(rng.normal(0, log_uniform(rng, 0.001, 0.02), len(hz) // 3 + 2), len(hz))
    turns = np.cumsum(np.repeat(hz * (1 + jitter) / rate, rate // POINTS_PER_S))
    return (2 * np.pi * (turns - 2 * np.floor(turns / 2))).astype(np.float32)


def _loudness(rng: Generator, hz: Signal) -> Signal:
    swell = 10 ** (contour(rng.normal(0, rng.uniform(1, 7), rng.integers(2, 9)), len(hz)) / 20)
    return np.asarray(swell * np.convolve(hz > 0, np.hanning(9) / 4, "same") * (hz > 0))


def _pulsed(
    rng: Generator, hz: Signal, turns: NDArray[np.float32], rate: int
) -> NDArray[np.float32]:
    """Harmonics under a spectral envelope that changes along the call."""
    lowest = hz[hz > 0].min(initial=rate / 2)
    numbers = np.arange(1, min(_MOST_HARMONICS, int(rate / 2 / lowest)) + 1, dtype=np.float32)
    uneven = rng.normal(0, rng.uniform(1, 5), len(numbers)) + rng.normal(0, 2.5) * (numbers % 2)
    where = (np.outer(numbers, hz) / 20).astype(int)
    first = _envelope(rng, rate, float(np.median(hz[hz > 0])) if hz.any() else 1000)
    last = first + contour(rng.normal(0, 5, 5), len(first))
    along = np.linspace(0, 1, len(hz))
    db = first.take(where, mode="clip") * (1 - along) + last.take(where, mode="clip") * along
    gains = (np.exp((db + uneven[:, None]) * 0.115) * _loudness(rng, hz)).astype(np.float32)
    waves = np.sin(np.outer(numbers, turns) + rng.uniform(0, 7, (len(numbers), 1)).astype("f4"))
    sound = np.einsum("np,nps->ps", gains, waves.reshape(len(numbers), len(hz), -1)).ravel()
    if rng.random() < 0.1:  # every other pulse is weaker, which gives faint subharmonics
        sound *= 1 + np.float32(rng.uniform(0.05, 0.3)) * np.sin(turns / 2)
    return np.asarray(sound / (np.abs(sound).max() + 1e-30))


def _envelope(rng: Generator, rate: int, usual_hz: float) -> Signal:
    """In dB, for each 20 Hz. The first harmonics are often far weaker than later ones."""
    octaves = np.log2(np.arange(10, rate // 2, 20))
    peak = np.log2(min(max(log_uniform(rng, 900, 5000), usual_hz), 14 * usual_hz))
    away = octaves - peak
    db = -np.abs(away) * np.where(away < 0, rng.uniform(0, 20), log_uniform(rng, 2, 25))
    db += contour(rng.normal(0, 4, rng.integers(3, 14)), len(db))
    db[-1] = -300  # nothing folds back from above the top
    return np.asarray(db)


def _tonal(
    rng: Generator, hz: Signal, turns: NDArray[np.float32], pulses: NDArray[np.float32], rate: int
) -> NDArray[np.float32]:
    """A tone with its octave. The pulses of the other voice often give it sidebands."""
    each = rate // POINTS_PER_S
    octave = np.repeat((hz < rate / 4) * log_uniform(rng, 0.03, 0.8), each).astype(np.float32)
    sound = np.sin(turns) + octave * np.sin(2 * turns)
    if rng.random() < 0.6:
        sound *= np.exp(np.float32(rng.uniform(0.2, 2)) * np.cos(pulses))
    sound *= np.repeat(_loudness(rng, hz), each).astype(np.float32)
    return np.asarray(sound * np.float32(log_uniform(rng, 0.05, 1.5) / np.abs(sound).max()))
