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
    per_hz = settings.n_fft / settings.sample_rate
    if settings.spacing == "linear":
        low = math.floor(settings.low_hz * per_hz)
        high = min(math.ceil(settings.high_hz * per_hz), len(bins))
        picked = low + torch.arange(settings.bands) * (high - low) // settings.bands
        return (picked[:, None] == bins).float()
    if settings.spacing == "mel":
        corners = _corners(settings, 700.0) * (settings.n_fft + 1) / settings.sample_rate
        low_bin, centre, high_bin = (c[:, None] for c in corners.floor().unfold(0, 3, 1).T)
        rising = (bins - low_bin) / (centre - low_bin).clamp(min=1)
        falling = (high_bin - bins) / (high_bin - centre).clamp(min=1)
        return torch.where(bins < centre, rising, falling).clamp(min=0).float()
    corners = _corners(settings, _KNEE_HZ) * per_hz / pitch
    reach = ((corners[2:] - corners[:-2]) / 2).clamp(min=1)
    weights = (1 - (bins - corners[1:-1, None]).abs() / reach[:, None]).clamp(min=0)
    return (weights / weights.sum(1, keepdim=True).clamp(min=1e-3)).float()


def band_centres_hz(settings: FrontEndSettings) -> Tensor:
    weights = band_weights(settings)
    centres = weights @ torch.arange(weights.shape[1]).float() / weights.sum(1).clamp(min=1e-6)
    return centres.cummax(0).values * settings.sample_rate / settings.n_fft


def _corners(settings: FrontEndSettings, knee_hz: float) -> Tensor:
    low, high = (math.log1p(hz / knee_hz) for hz in (settings.low_hz, settings.high_hz))
    return torch.linspace(low, high, settings.bands + 2, dtype=torch.float64).expm1() * knee_hz
