"""Examples as the papers make them: fixed-length clips, each augmented in power."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from orca_models.augmentation.synthesis import log_uniform
from orca_models.data.excerpts import cut_excerpts
from orca_models.network.bands import band_weights
from orca_models.recipe import Recipe
from orca_plugin.labelled.recording import Dataset, class_of
from orca_plugin.vocabulary import NOISE

_EPOCHS_PER_VALIDATION = 2


class PaperExamples:
    """Every clip once an epoch. Without `augment`, each is centred and otherwise unchanged."""

    def __init__(
        self, recordings: Dataset, recipe: Recipe, classes: Sequence[str], augment: bool
    ) -> None:
        self.recipe, self.augment = recipe, augment
        settings = recipe.front_end
        longest_s = 2 * recipe.example_columns * settings.hop / settings.sample_rate
        excerpts = cut_excerpts(recordings, settings, context_s=0, longest_s=longest_s)
        self.noise = [e.power for e in excerpts if e.span.label == NOISE]
        self.clips = [
            (e.power, classes.index(name))
            for e in excerpts
            if e.span.extent != "somewhere" and (name := class_of(e.span, classes))
        ]
        self._weights = band_weights(settings).to_sparse()
        self._steps = -(-len(self.clips) // recipe.schedule.batch)
        self.epoch_steps = self._steps * (_EPOCHS_PER_VALIDATION if augment else 1)

    def batch(self, step: int, seed: int) -> tuple[Tensor, Tensor]:
        epoch, part = divmod(step, self._steps)
        order = np.random.default_rng([seed, epoch]).permutation(len(self.clips))
        clips = [self.clips[i] for i in np.array_split(order, self._steps)[part]]
        rng = np.random.default_rng([seed, epoch, part])
        powers = [self._augmented(p, rng) if self.augment else self._centred(p) for p, _ in clips]
        return torch.stack(powers), torch.tensor([[target] for _, target in clips])

    def _centred(self, power: Tensor) -> Tensor:
        return self._fitted(self._in_bands(power.float()), 0.5)

    def _augmented(self, power: Tensor, rng: Generator) -> Tensor:
        power = self._warped(power, rng) * 10 ** (rng.integers(-6, 3) / 10)
        if len(power) < self.recipe.example_columns:
            power = self._fitted(power, rng.random())
        if self.noise:
            noise = self.noise[rng.integers(len(self.noise))]
            start = rng.integers(max(0, len(noise) - 2 * len(power)) + 1)
            noise = self._warped(noise[start : start + 2 * len(power)], rng)
            start = rng.integers(max(0, len(noise) - len(power)) + 1)
            noise = noise[(torch.arange(len(power)) + int(start)) % len(noise)]
            snr = 10 ** (rng.integers(-3, 12) / 10)
            power = power + noise * (power.sum() / (snr * noise.sum() + 1e-30))
        return self._fitted(power, rng.random())

    def _warped(self, power: Tensor, rng: Generator) -> Tensor:
        """Shifted in pitch and stretched in time, both by nearest neighbour, then in bands."""
        columns, bins = power.shape
        new_bins = round(bins * log_uniform(rng, 0.5, 1.5))
        new_columns = max(1, round(columns * log_uniform(rng, 0.5, 2)))
        shifted = power[:, torch.arange(min(bins, new_bins)) * bins // new_bins].float()
        if new_bins < bins:
            shifted = F.pad(shifted, (0, bins - new_bins), value=float(np.median(shifted.numpy())))
        return self._in_bands(shifted)[torch.arange(new_columns) * columns // new_columns]

    def _in_bands(self, power: Tensor) -> Tensor:
        return (self._weights @ power.T.contiguous()).T

    def _fitted(self, power: Tensor, position: float) -> Tensor:
        """Cropped, or padded with zeros, to the example's length. `position` runs from 0 to 1."""
        spare = self.recipe.example_columns - len(power)
        before = int(spare * position)
        return F.pad(power, (0, 0, before, spare - before))
