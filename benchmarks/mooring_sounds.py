"""The sounds of a made-up mooring, and how a corpus recording is brought into it.

A sound loses its own background, and at no frequency does it stand further above the mooring's
noise than it stood above its own. So nothing but the sound itself shows that it was mixed in.
None of this is shared with the mixer that training uses.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
import soundfile
import soxr
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import fft, ndimage, signal

from orca_plugin.labelled.recording import AnnotatedRecording, Span

RATE = 24_000
_FRAME, _HOP = 1024, 256
_HZ = fft.rfftfreq(_FRAME, 1 / RATE)
_FRAMING = {"nperseg": _FRAME, "noverlap": _FRAME - _HOP}
# The edges of third-octave bands: centred on 500 to 6300 Hz for calls, and from 100 Hz for others.
CALL_BANDS = 1000 * 2 ** (np.arange(-3.5, 9) / 3)
WIDE_BANDS = 1000 * 2 ** (np.arange(-10.5, 11) / 3)

Wave = NDArray[np.float32]
Spectrum = NDArray[np.floating]  # the power at each of _HZ


@dataclass(frozen=True)
class Sound:
    """A sound without its background, and the spectrum that the background had."""

    wave: Wave
    background: Spectrum


@cache
def read(recording: AnnotatedRecording) -> Wave:
    wave, rate = soundfile.read(recording.path, dtype="float32")
    return _filtered(soxr.resample(wave, rate, RATE), _high_pass(40))


@cache
def foreground(recording: AnnotatedRecording) -> Sound:
    frames = signal.stft(read(recording), **_FRAMING)[2]
    power = ndimage.uniform_filter(np.abs(frames) ** 2, (3, 7))
    background = 1.3 * np.percentile(power[:, 2:-2], 30, axis=1)
    if recording.duration_s < 4:  # a harmonic may last as long as such a clip
        background = ndimage.median_filter(background, 31)
    background += 1e-9 * power.mean()
    mask = 1 - 2 * background[:, None] / np.maximum(power, 2 * background[:, None])
    return Sound(signal.istft(frames * mask, **_FRAMING)[1].astype(np.float32), background)


def call(recording: AnnotatedRecording, span: Span) -> Sound:
    """The loudest unbroken sound in the span, since a clip may hold silence and further calls."""
    whole = foreground(recording)
    wave = _filtered(whole.wave[samples(span.start_s) : samples(span.end_s)], _high_pass(350))
    envelope = ndimage.uniform_filter1d(np.square(wave, dtype=float), samples(0.15))
    runs = ndimage.label(envelope > envelope.max() / 50)[0]
    loudest = np.bincount(runs, envelope)[1:].argmax() + 1
    return Sound(faded(wave[runs == loudest], 0.04), whole.background)


def samples(seconds: float) -> int:
    return round(seconds * RATE)


def gain(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def spectrum(wave: Wave) -> Spectrum:
    return signal.welch(wave, nperseg=_FRAME, scaling="spectrum", detrend=False)[1]


def snr_db(sound: Spectrum, noise: Spectrum, bands: NDArray[np.floating]) -> float:
    """The ratio of the two powers in the band where it is highest."""
    power, under = (np.histogram(_HZ, bands, weights=s.astype(float))[0] for s in (sound, noise))
    return float(10 * np.log10(np.max(power[under > 0] / under[under > 0]) + 1e-12))


def visible_s(wave: Wave, noise: Spectrum) -> float:
    """For how long a spectrogram shows the sound 10 dB over the noise, from 500 Hz to 10 kHz."""
    shown = (_HZ > 500) & (_HZ < 10_000)
    power = 2 * np.abs(signal.stft(wave, **_FRAMING)[2][shown]) ** 2
    return float(np.any(power > 10 * noise[shown, None], axis=0).sum() * _HOP / RATE)


def levelled(sound: Sound, noise: Spectrum, wanted_db: float, bands: NDArray[np.floating]) -> Wave:
    """The sound at that signal-to-noise ratio, or as near as its own background allows."""
    own, ceiling = spectrum(sound.wave), noise / sound.background
    level = gain(wanted_db - snr_db(own, noise, bands)) ** 2
    for _ in range(2):
        level *= min(2, gain(wanted_db - snr_db(own * np.minimum(level, ceiling), noise, bands)))
    return _filtered(sound.wave, np.minimum(level, ceiling))


def sea_spectrum(db_per_decade: float) -> Spectrum:
    """The noise of wind, which falls above 500 Hz, and of far shipping below 150 Hz."""
    wind = (1 + (_HZ / 500) ** 2) ** (-db_per_decade / 20)
    return 2e-7 * (wind + 8 / (1 + (_HZ / 90) ** 4)) * _high_pass(25)


def sea(shape: Spectrum, length: int, rng: Generator) -> Wave:
    white = rng.standard_normal(length, dtype=np.float32)
    return _filtered(white, shape / spectrum(white[:RATE]).mean()) * drift(length, 6, 0.6, rng)


def drift(length: int, every_s: float, decibels: float, rng: Generator) -> Wave:
    """A gain that wanders slowly."""
    knots = 10 ** (rng.normal(0, decibels, length // samples(every_s) + 2) / 20)
    return np.interp(np.linspace(0, len(knots) - 1, length), range(len(knots)), knots).astype("f4")


def prolonged(wave: Wave, length: int, rng: Generator) -> Wave:
    """A noise of any length: random excerpts, joined by steady noise of the same spectrum.

    A recording with a bang or a passing boat in it is heard once, since repeats would show.
    """
    size = fft.next_fast_len(length, real=True)
    # Long frames keep the lines of an engine sharp, and their median leaves bangs out.
    hz, density = signal.welch(wave, RATE, nperseg=8192, average="median")
    white = fft.rfft(rng.standard_normal(size, dtype=np.float32))
    shape = np.interp(fft.rfftfreq(size, 1 / RATE), hz, np.sqrt(density * RATE / 2))
    noise = fft.irfft(white * shape.astype("f4"), size)[:length]
    repeats = _is_steady(wave)
    start = 0 if repeats else rng.integers(max(1, length - len(wave)))
    while start < length - RATE:
        count = min(round(len(wave) * (rng.uniform(0.4, 0.9) if repeats else 1)), length - start)
        first = rng.integers(len(wave) - count + 1)
        share = faded(np.ones(count, np.float32), 1.5)
        noise[start : start + count] *= np.sqrt(1 - share**2)
        noise[start : start + count] += share * wave[first : first + count]
        start += count + samples(rng.exponential(3)) if repeats else length
    return noise


def _is_steady(wave: Wave) -> bool:
    """Whether no half second stands 6 dB over the usual level of a band."""
    halves = wave[: len(wave) // samples(0.5) * samples(0.5)].reshape(-1, samples(0.5))
    spectra = spectrum(halves)
    usual = np.median(spectra, axis=0)
    return all(snr_db(own, usual, CALL_BANDS) < 6 for own in spectra)


def bouts(wave: Wave, length: int, pause_s: float, rng: Generator) -> Wave:
    """The sound again and again, with its own gaps, never twice at one pitch, pace or level."""
    track = np.zeros(length, np.float32)
    start = -int(rng.integers(len(wave) // 2))
    while start < length:
        bout = faded(soxr.resample(wave, RATE * rng.uniform(0.95, 1.05), RATE), 0.3)
        add(track, bout * gain(rng.uniform(-5, 0)), start)
        start += len(bout) + samples(rng.exponential(pause_s))
    return track


def click_trains(length: int, rng: Generator) -> Wave:
    """Three animals' echolocation: trains that speed up or slow down, and swell as a head turns."""
    track = np.zeros(length, np.float32)
    for _ in range(3):
        pulses = np.zeros(length, np.float32)
        time_s = rng.uniform(0, 4)
        while samples(time_s) < length:
            count = rng.integers(15, 70)
            times = time_s + np.geomspace(*rng.uniform(0.025, 0.35, 2), count).cumsum()
            heights = np.hanning(count + 2)[1:-1] * rng.lognormal(rng.normal(0, 0.4), 0.2, count)
            at = np.round(times * RATE).astype(int)
            pulses[at[at < length]] = heights[at < length]
            time_s = times[-1] + rng.exponential(5)
        ringing = np.arange(samples(0.02)) / RATE
        click = np.exp(-ringing / 2e-4) * np.sin(2 * np.pi * rng.uniform(3000, 9000) * ringing)
        click += 0.04 * np.exp(-ringing / 4e-3) * rng.standard_normal(len(ringing))
        track += signal.oaconvolve(pulses, click.astype("f4"))[:length]
    return track


def sea_echo(rng: Generator) -> Wave:
    """The response of one path through the water: the direct sound, and a tail 6 dB weaker."""
    fall_s = rng.uniform(0.5, 1.2)
    tail = rng.standard_normal(samples(fall_s)) * np.geomspace(1, 1e-3, samples(fall_s))
    return np.append(1, tail * gain(-6) / np.linalg.norm(tail)).astype(np.float32)


def faded(wave: Wave, seconds: float) -> Wave:
    edge = np.minimum(np.arange(len(wave)), np.arange(len(wave))[::-1])
    ramp = np.minimum(1, edge / min(samples(seconds), len(wave) / 4)).astype(np.float32)
    return wave * np.sin(np.pi / 2 * ramp)


def add(track: Wave, wave: Wave, start: int) -> None:
    part = wave[max(0, -start) : len(track) - start]
    track[max(0, start) :][: len(part)] += part


def _high_pass(hz: float) -> Spectrum:
    return 1 - 1 / (1 + (_HZ / hz) ** 8)


def _filtered(wave: Wave, power: Spectrum) -> Wave:
    taps = np.roll(fft.irfft(np.sqrt(power)), _FRAME // 2) * signal.get_window("hann", _FRAME)
    return signal.oaconvolve(wave, taps.astype(np.float32))[_FRAME // 2 :][: len(wave)]
