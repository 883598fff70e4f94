"""The front end: waveform to band power to the levels that a network reads.

It is written once, here, and exported with the network. Training enters half way, at `levels`,
with band power that it has mixed.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from orca_models.network.bands import band_weights
from orca_models.network.spectrum import Spectrum
from orca_models.recipe import FrontEndSettings

STEP = 8  # columns for which one background level holds
LOOK_BACK, LOOK_AHEAD = 18, 2  # steps in which the background is sought
EDGE = 2  # columns beside silence that partly overlap it, and count as silent too
_SILENT_POWER = 1e-15
_DB = 20 / math.log(10)


class FrontEnd(nn.Module):
    weights: Tensor
    blur: Tensor

    def __init__(self, settings: FrontEndSettings) -> None:
        super().__init__()
        self.settings = settings
        self.channels = 2 if settings.levels == "background" else 1
        weights = band_weights(settings)
        wanted = set(weights.any(0).nonzero().flatten().tolist())
        self.spectrum = Spectrum(settings.n_fft, settings.hop, wanted)
        bins = self.spectrum.bins
        copies = torch.bincount(bins)[bins]  # a bin may fill several rows
        self.register_buffer("weights", weights[:, bins] / copies, persistent=False)
        bands = torch.arange(settings.bands)
        blur = (1 - (bands - bands[:, None]).abs() / (settings.bands / 10)).clamp(min=0)
        self.register_buffer("blur", blur / blur.sum(0), persistent=False)

    def forward(self, waveform: Tensor) -> tuple[Tensor, Tensor]:
        power = self.weights @ self.spectrum(emphasise(waveform, self.settings.pre_emphasis))
        return self.levels(power.transpose(1, 2))

    def levels(self, power: Tensor) -> tuple[Tensor, Tensor]:
        """Power [batch, columns, bands] to the network's input, and to dB above the background."""
        if self.settings.levels == "background":
            return self._above_background(power)
        floor_db = self.settings.min_level_db
        db = power.clamp(min=10 ** (floor_db / 10)).log() * (_DB / 2)
        if self.settings.levels == "fixed":
            scaled = ((db - self.settings.ref_level_db - floor_db) / -floor_db).clamp(0, 1)
        else:
            scaled = db - db.amin((1, 2), keepdim=True)
            scaled = scaled / scaled.amax((1, 2), keepdim=True).clamp(min=1e-12)
        return scaled[:, None], db - db.mean(1, keepdim=True)

    def _above_background(self, power: Tensor) -> tuple[Tensor, Tensor]:
        """Levels against the quietest half second nearby, which no gain or steady tone changes.

        In a clip that a call fills, the call itself is taken for background. The second channel
        therefore shows the peaks of the background's spectrum. Digital silence gives zeros and
        does not count as background, so padding a sound with silence does not change its scores.
        """
        batch, columns, bands = power.shape
        power = F.pad(power, (0, 0, 0, STEP - 1))[:, : (columns + STEP - 1) // STEP * STEP]
        silent = (power.mean(2)[:, None] < _SILENT_POWER).float()
        heard = (1 - F.max_pool1d(silent, 2 * EDGE + 1, 1, EDGE)).reshape(batch, -1, STEP, 1)
        size = power.sqrt().reshape(batch, -1, STEP, bands)

        def over_three_steps(x: Tensor) -> Tensor:
            x = F.pad(x.sum(2), (0, 0, 1, 1))
            return x[:, :-2] + x[:, 1:-1] + x[:, 2:]

        count = over_three_steps(heard)
        mean = over_three_steps(size * heard) / count.clamp(min=1) + (count < STEP).float() * 1e12
        # TorchScript saves a large whole float as an integer, and then cannot load it here.
        padded = F.pad(-mean, (0, 0, LOOK_BACK, LOOK_AHEAD), value=-1e12 - 0.5)[:, None]
        quiet = -F.max_pool2d(padded, (LOOK_BACK + 1 + LOOK_AHEAD, 1), 1).transpose(1, 2)
        floor = quiet.mean(3, keepdim=True) * 1e-3  # bands 60 dB down hold nothing, or rounding
        # Adding part of the background flattens the deep, meaningless dips of noise.
        level = ((size + (0.5 * quiet + 1.5 * floor)) / (1.5 * (quiet + floor))).log() * heard
        shape = (quiet + floor).log()
        lines = (shape - shape @ self.blur).clamp(-1, 3) * heard
        level, lines = (x.reshape(batch, 1, -1, bands) for x in (level, lines))
        return torch.cat([level, lines], 1), level[:, 0] * _DB


def emphasise(waveform: Tensor, factor: float) -> Tensor:
    return waveform - factor * F.pad(waveform, (1, 0))[:, :-1] if factor else waveform


def reach(columns: int) -> tuple[int, int]:
    """Columns of past and future behind the levels within `columns` of a step's start."""
    past = (-(-columns // STEP) + LOOK_BACK + 1) * STEP + EDGE
    future = (columns // STEP + LOOK_AHEAD + 2) * STEP - 1 + EDGE
    return past, future
