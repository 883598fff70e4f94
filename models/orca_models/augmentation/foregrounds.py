"""Separating a sound from its background, so that it can be mixed into any other."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from orca_models.data.excerpts import Excerpt, power_of
from orca_models.recipe import FrontEndSettings
from orca_plugin.audio.synthetic import Signal

_MOST_COLUMNS = 1000


@dataclass(frozen=True, eq=False)
class Foreground:
    power: Tensor  # [columns, bins]
    background: Tensor  # [bins]: the broad shape of the background that it was heard against

    @classmethod
    def from_waveform(cls, waveform: Signal, settings: FrontEndSettings) -> Self:
        power = power_of(np.pad(waveform, settings.n_fft), settings)
        return cls(power, torch.ones(power.shape[1]))

    @classmethod
    def from_excerpt(cls, excerpt: Excerpt, settings: FrontEndSettings, lowest_hz: float) -> Self:
        """The power that stands above the excerpt's background, within its subject."""
        power = excerpt.power.float().numpy()
        smooth = ndimage.uniform_filter1d(power, 7, axis=0).clip(min=0)
        noise = 1.5 * np.quantile(smooth, 0.25, axis=0)
        broad = ndimage.median_filter(noise, 41, mode="nearest")
        if len(power) * settings.hop < 2.5 * settings.sample_rate:
            noise = np.minimum(noise, 2 * broad)  # the call may fill so short a clip
        lowest = round(lowest_hz * settings.n_fft / settings.sample_rate)
        floor = 1e-5 * power[:, lowest:].mean() + 1e-30
        ratio = ndimage.uniform_filter(power / (noise + floor), (5, 2))
        sound = power * np.clip((ratio - 2) / 3, 0, 1) ** 2
        sound[:, :lowest] = 0
        background = ndimage.uniform_filter1d(broad, 41) + 0.03 * broad[lowest:].mean() + floor
        return cls(
            torch.from_numpy(sound[excerpt.subject][:_MOST_COLUMNS]).bfloat16(),
            torch.from_numpy(background),
        )

    @property
    def tonality(self) -> float:
        """From 0 to 1: how much of the sound is in long, narrow tones like a call's."""
        level = (self.power.float() / self.background).log1p().numpy()
        lasting = ndimage.minimum_filter1d(level, 5, axis=0)
        lines = lasting - ndimage.uniform_filter1d(level, 15, axis=1)
        return float(np.tanh(lines.clip(0).sum(1).mean() / 3))


def activity(above_background: Tensor) -> Tensor:
    """How strong a sound is in each column of [columns, bands], without counting clicks."""
    shown = above_background.log1p().sum(1)
    return torch.nn.functional.pad(shown, (3, 3)).unfold(0, 7, 1).median(1).values
