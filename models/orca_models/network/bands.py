"""How the bins of a spectrum are gathered into a network's bands."""

import math

import torch
from torch import Tensor

from orca_models.recipe import FrontEndSettings

# Warped bands are evenly spaced below this frequency and widen in proportion above it.
_KNEE_HZ = 1000.0


def band_weights(settings: FrontEndSettings, pitch: float = 1.0) -> Tensor:
    """Weights [bands, bins]. With `pitch`, warped bands hear every sound that much higher."""
    bins = torch.arange(settings.n_fft // 2 + 1, dtype=torch.float64)
    if settings.spacing == "linear":
        return (_picked_bins(settings)[:, None] == bins).float()
    if settings.spacing == "mel":
        low_bin, centre, high_bin = (c[:, None] for c in _mel_bins(settings).unfold(0, 3, 1).T)
        rising = (bins - low_bin) / (centre - low_bin).clamp(min=1)
        falling = (high_bin - bins) / (high_bin - centre).clamp(min=1)
        return torch.where(bins < centre, rising, falling).clamp(min=0).float()
    corners = _corners(settings) * (settings.n_fft / settings.sample_rate) / pitch
    reach = ((corners[2:] - corners[:-2]) / 2).clamp(min=1)
    weights = (1 - (bins - corners[1:-1, None]).abs() / reach[:, None]).clamp(min=0)
    return (weights / weights.sum(1, keepdim=True).clamp(min=1e-3)).float()


def band_centres_hz(settings: FrontEndSettings) -> Tensor:
    weights = band_weights(settings)
    centres = weights @ torch.arange(weights.shape[1]).float() / weights.sum(1).clamp(min=1e-6)
    return centres.cummax(0).values * settings.sample_rate / settings.n_fft


# These two round as ORCA-SPOT does, in float32: exact arithmetic may land on a neighbouring bin.
def _picked_bins(settings: FrontEndSettings) -> Tensor:
    size, rate = settings.n_fft // 2 * 2, settings.sample_rate
    low = math.floor(size * settings.low_hz / rate)
    high = min(math.ceil(size * settings.high_hz / rate), size // 2 + 1)
    covered = torch.arange(low, high).float()[None, None]
    picked: Tensor = torch.nn.functional.interpolate(covered, settings.bands)
    return picked[0, 0]


def _mel_bins(settings: FrontEndSettings) -> Tensor:
    low, high = (2595 * math.log10(1 + hz / 700) for hz in (settings.low_hz, settings.high_hz))
    hz: Tensor = 700 * (10 ** (torch.linspace(low, high, settings.bands + 2) / 2595) - 1)
    return ((settings.n_fft // 2 * 2 + 1) * hz / settings.sample_rate).floor()


def _corners(settings: FrontEndSettings) -> Tensor:
    low, high = (math.log1p(hz / _KNEE_HZ) for hz in (settings.low_hz, settings.high_hz))
    return torch.linspace(low, high, settings.bands + 2, dtype=torch.float64).expm1() * _KNEE_HZ
