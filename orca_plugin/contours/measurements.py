"""What is measured of a call: its pulse rate, its peak frequency and its level."""

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from orca_plugin.audio.reading import Floats
from orca_plugin.contours.contour import Contour
from orca_plugin.contours.rates import STEP_S
from orca_plugin.inference.event_sound import EventSound

SURE = 0.75  # the least sureness of a trace that is measured
_SURE_STEP = 0.5
_FEWEST_STEPS = 3
_STEEPEST = 0.3  # the logarithm of the most that a rate is taken to change in one step
_RATE, _FRAME = 24_000, 1024
_BACKGROUND_S = 1.44  # before the event: no more than the second opinion has read already
_FEWEST_BACKGROUND_FRAMES = 5
_HIGHEST_HZ = 10_000.0  # for an event that has no band of its own


class Measurements(NamedTuple):
    """NaN stands for what is not known. Of an unsure trace, only the first three are."""

    sureness: float = np.nan
    call_start_s: float = np.nan
    call_duration_s: float = np.nan
    start_rate_hz: float = np.nan
    end_rate_hz: float = np.nan
    lowest_rate_hz: float = np.nan
    highest_rate_hz: float = np.nan
    mean_rate_hz: float = np.nan
    peak_hz: float = np.nan
    snr_db: float = np.nan


def measure(call: Contour, sound: EventSound) -> Measurements:
    """`call` is the contour of one call within the event."""
    hz = call.hz[call.chances[:, 0, 0] >= _SURE_STEP, 0]
    sureness = call.sureness * min(1, len(hz) / _FEWEST_STEPS) ** 2
    known = sureness, max(0, call.start_s - STEP_S / 2), call.duration_s
    if sureness < SURE:
        return Measurements(*known)
    steady = _steady(hz)
    rates = steady[0], steady[-1], min(steady), max(steady), float(np.mean(steady))
    return Measurements(*known, *rates, *_peak_and_snr(call, sound, min(steady)))


def _steady(hz: Floats) -> list[float]:
    """A median of three keeps one wrong step from becoming an extreme. An end may still sweep."""
    medians = np.median(sliding_window_view(np.pad(hz, 1, "reflect"), 3), axis=1)
    steady: list[float] = medians.tolist()
    for end in (0, -1):
        if abs(math.log(float(hz[end]) / steady[end])) < _STEEPEST:
            steady[end] = float(hz[end])
    return steady


def _peak_and_snr(call: Contour, sound: EventSound, lowest_hz: float) -> tuple[float, float]:
    """Both are taken in the event's band, without the rumble below the lowest pulse rate."""
    event, hz = sound.event, np.fft.rfftfreq(_FRAME, 1 / _RATE)
    band = (hz >= max(event.low_hz or 0, 0.9 * lowest_hz)) & (hz <= (event.high_hz or _HIGHEST_HZ))
    if not band.any():
        return np.nan, np.nan

    def power(start_s: float, seconds: float) -> Floats:
        first, count = round(start_s * _RATE), max(1, int(seconds * _RATE / _FRAME))
        frames = sound.read(_RATE, first, first + count * _FRAME).reshape(count, _FRAME)
        spectra = np.fft.rfft(frames * np.hanning(_FRAME).astype(np.float32))[:, band]
        return np.asarray(spectra.real**2 + spectra.imag**2)

    own = power(call.start_s - STEP_S / 2, call.duration_s).mean(0)
    before = power(event.start_s - _BACKGROUND_S + STEP_S, _BACKGROUND_S - 4 * STEP_S).sum(1)
    before = before[before > 0]
    noise = float(np.median(before)) if len(before) >= _FEWEST_BACKGROUND_FRAMES else np.inf
    excess = float(own.sum()) / noise - 1
    return float(hz[band][own.argmax()]), 10 * float(np.log10(excess)) if excess > 0 else np.nan
