"""Lifting a sound out of its own background, so that it can be heard in any other."""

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
class Sound:
    power: Tensor  # [columns, bins]
    backdrop: Tensor  # [bins]: the broad shape of the background that it was heard against

    @classmethod
    def made_from(cls, waveform: Signal, settings: FrontEndSettings) -> Self:
        power = power_of(np.pad(waveform, settings.n_fft), settings)
        return cls(power, torch.ones(power.shape[1]))

    @classmethod
    def lifted_from(cls, excerpt: Excerpt, settings: FrontEndSettings, lowest_hz: float) -> Self:
        """The power that stands above the excerpt's background, within its subject."""
        power = excerpt.power.float().numpy()
        smooth = ndimage.uniform_filter1d(power, 7, axis=0).clip(min=0)
        background = 1.5 * np.quantile(smooth, 0.25, axis=0)
        broad = ndimage.median_filter(background, 41, mode="nearest")
        if len(power) * settings.hop < 2.5 * settings.sample_rate:
            background = np.minimum(background, 2 * broad)  # the call may fill so short a clip
        lowest = round(lowest_hz * settings.n_fft / settings.sample_rate)
        floor = 1e-5 * power[:, lowest:].mean() + 1e-30
        ratio = ndimage.uniform_filter(power / (background + floor), (5, 2))
        sound = power * np.clip((ratio - 2) / 3, 0, 1) ** 2
        sound[:, :lowest] = 0
        backdrop = ndimage.uniform_filter1d(broad, 41) + 0.03 * broad[lowest:].mean() + floor
        return cls(
            torch.from_numpy(sound[excerpt.subject][:_MOST_COLUMNS]).bfloat16(),
            torch.from_numpy(backdrop),
        )

    @property
    def tonality(self) -> float:
        """From 0 to 1: how much of it is narrow lines that last, as a call's are."""
        level = (self.power.float() / self.backdrop).log1p().numpy()
        lasting = ndimage.minimum_filter1d(level, 5, axis=0)
        lines = lasting - ndimage.uniform_filter1d(level, 15, axis=1)
        return float(np.tanh(lines.clip(0).sum(1).mean() / 3))


def activity(above_background: Tensor) -> Tensor:
    """How much of a sound shows in each column of [columns, bands], clicks aside."""
    shown = above_background.log1p().sum(1)
    return torch.nn.functional.pad(shown, (3, 3)).unfold(0, 7, 1).median(1).values
