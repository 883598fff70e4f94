"""The contour network: which pulse rate, and which second voice, sound at each step.

Two small convolutions find lines in the spectrogram. Each possible rate then reads what they found
at its own harmonics and half-way between them, so that one set of weights serves every rate.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from orca_models.network.bands import band_centres_hz
from orca_models.network.base import BaseNetwork
from orca_models.recipe import Recipe
from orca_plugin.contours.rates import RATE_STEP, RATES_HZ, VOICES

TIME_STRIDE = 2  # columns in a step
_MULTIPLES = (*range(1, 17), *(n + 0.5 for n in range(8)))
_POOL_WIDTHS = 1, 3, 5, 9  # in bands
_LINES, _WIDTH = 8, 24  # channels before and after the harmonics are gathered
_DILATIONS = 1, 3, 1


class ContourNetwork(BaseNetwork):
    places: Tensor

    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe, VOICES)
        self.lines = nn.Sequential(
            nn.Conv2d(self.front_end.channels, 2 * _LINES, 5, (TIME_STRIDE, 1), 2, bias=False),
            nn.BatchNorm2d(2 * _LINES),
            nn.ReLU(inplace=True),
            nn.Conv2d(2 * _LINES, _LINES, 3, 1, 1, bias=False),
            nn.BatchNorm2d(_LINES),
            nn.ReLU(inplace=True),
        )
        self.register_buffer("places", _places(band_centres_hz(recipe.front_end)), persistent=False)
        self.comb = nn.Linear(len(_MULTIPLES) * _LINES, _WIDTH, bias=False)
        self.rate_bias = nn.Parameter(torch.zeros(1, _WIDTH, 1, len(RATES_HZ)))
        self.norm = nn.BatchNorm2d(_WIDTH)
        self.blocks = nn.Sequential(*map(_Block, _DILATIONS))
        self.rate_head = nn.Conv2d(_WIDTH, len(VOICES), 1)
        self.voice_head = nn.Sequential(
            nn.Conv1d(_WIDTH, _WIDTH, 5, 1, 2), nn.ReLU(), nn.Conv1d(_WIDTH, len(VOICES), 1)
        )

    def forward(self, waveform: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The chance that each voice sounds, the spectrogram, and the chance of each rate."""
        levels, spectrogram = self.front_end(waveform)
        sounding, rates = self.logits(levels)
        return sounding.sigmoid(), spectrogram, rates.softmax(3)

    def logits(self, levels: Tensor) -> tuple[Tensor, Tensor]:
        """They are shaped [batch, steps, voices] and [batch, steps, voices, rates]."""
        maps = self.blocks(self.norm(self._combed(self.lines(levels)) + self.rate_bias).relu())
        sounding = self.voice_head(maps.max(3).values)
        return sounding.transpose(1, 2), self.rate_head(maps).transpose(1, 2)

    def _combed(self, lines: Tensor) -> Tensor:
        """From [batch, channels, steps, bands] to [batch, channels, steps, rates]."""
        batch, _, steps, bands = lines.shape
        # With bands first, gathering copies whole rows. The last row is empty.
        one = lines.transpose(0, 1).reshape(-1, bands).t().contiguous()
        three = torch.maximum(one, _neighbours(one, 1))
        five = _neighbours(three, 1)
        rows = torch.cat([one, three, five, _neighbours(five, 2), 0 * one[:1]])
        gathered = rows.index_select(0, self.places).reshape(len(RATES_HZ), -1, batch * steps)
        combed = torch.bmm(self.comb.weight.expand(len(RATES_HZ), -1, -1), gathered)
        combed = combed.permute(2, 0, 1).reshape(batch, steps, len(RATES_HZ), _WIDTH)
        return combed.contiguous().permute(0, 3, 1, 2)


class _Block(nn.Module):
    """A residual convolution along time and rate. Each rate also learns of the best of the rest."""

    def __init__(self, dilation: int) -> None:
        super().__init__()
        self.near = nn.Conv2d(_WIDTH, _WIDTH, 3, 1, (dilation, 1), (dilation, 1), bias=False)
        self.rivals = nn.Conv2d(_WIDTH, _WIDTH, (5, 1), 1, (2, 0), bias=False)
        self.norm = nn.BatchNorm2d(_WIDTH)

    def forward(self, maps: Tensor) -> Tensor:
        best = F.max_pool2d(maps, (1, len(RATES_HZ)))
        change: Tensor = self.norm(self.near(maps) + self.rivals(best))
        return (maps + change).relu()


def _neighbours(rows: Tensor, distance: int) -> Tensor:
    """The higher of the two rows that lie so far away."""
    padded = F.pad(rows, (0, 0, distance, distance))
    return torch.maximum(padded[: -2 * distance], padded[2 * distance :])


def _places(band_hz: Tensor) -> Tensor:
    """The row to read for each multiple of each rate, pooled as widely as that rate is vague."""
    band_width = band_hz[1] - band_hz[0]
    hz = torch.outer(torch.tensor(RATES_HZ).float(), torch.tensor(_MULTIPLES)).flatten()
    band = ((hz - band_hz[0]) / band_width).round().long()
    pool = (torch.tensor(_POOL_WIDTHS) - (hz * RATE_STEP / band_width)[:, None]).abs().argmin(1)
    heard = (band >= 0) & (band < len(band_hz))
    return torch.where(heard, pool * len(band_hz) + band, len(_POOL_WIDTHS) * len(band_hz))
