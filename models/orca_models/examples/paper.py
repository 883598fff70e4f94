"""Examples as the papers make them: fixed-length clips, each augmented in power."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional as F

from orca_models.augmentation.synthesis import log_uniform
from orca_models.data.excerpts import Excerpt, cut_excerpts
from orca_models.examples.call_types import OPENING_S
from orca_models.network.bands import band_weights
from orca_models.recipe import Recipe
from orca_plugin.labelled.recording import Dataset, Span, class_of
from orca_plugin.vocabulary import NOISE

_EPOCHS_PER_VALIDATION = 2
# Patience is counted in validations, so with few clips it would run out before any learning.
_FEWEST_EXAMPLES_PER_VALIDATION = 1000
# The papers add noise to every clip. That buries calls that were faint to begin with.
_NOISY = 0.25


class PaperExamples:
    """Every clip once an epoch. Without `augment`, each is centred and otherwise unchanged."""

    def __init__(
        self, recordings: Dataset, recipe: Recipe, classes: Sequence[str], augment: bool
    ) -> None:
        self.recipe, self.augment = recipe, augment
        settings = recipe.front_end
        longest_s = 2 * recipe.example_columns * settings.hop / settings.sample_rate

        def is_clip(span: Span) -> bool:
            return span.extent != "somewhere" and class_of(span, classes) is not None

        # Audio of no use would take the place of clips, as only so much is kept in memory.
        useful = [
            r
            for r in recordings
            if (r.reviewed and not r.is_clip)
            or any(is_clip(s) or (augment and s.label == NOISE) for s in r.spans)
        ]
        excerpts = cut_excerpts(useful, settings, context_s=0, longest_s=longest_s)
        self.noise = [e.power for e in excerpts if e.span.label == NOISE]
        self.clips = [
            (self._subject(e), classes.index(name))
            for e in excerpts
            if is_clip(e.span) and (name := class_of(e.span, classes))
        ]
        weights = band_weights(settings)
        self._bins = weights.any(0).nonzero()[:, 0]
        self._weights = weights[:, self._bins].T.contiguous()
        self._steps = -(-len(self.clips) // recipe.schedule.batch)
        fewest = _FEWEST_EXAMPLES_PER_VALIDATION // recipe.schedule.batch
        steps = max(self._steps * _EPOCHS_PER_VALIDATION, fewest)
        self.epoch_steps = steps if augment else self._steps

    def batch(self, step: int, seed: int) -> tuple[Tensor, Tensor]:
        epoch, part = divmod(step, self._steps)
        order = np.random.default_rng([seed, epoch]).permutation(len(self.clips))
        clips = [self.clips[i] for i in np.array_split(order, self._steps)[part]]
        rng = np.random.default_rng([seed, epoch, part])
        powers = [self._augmented(p, rng) if self.augment else self._centred(p) for p, _ in clips]
        return torch.stack(powers), torch.tensor([[target] for _, target in clips])

    def plain(self, count: int) -> Tensor:
        """The band power of a sample of the clips, as validation and `detect` would have them."""
        chosen = np.random.default_rng(0).permutation(len(self.clips))[:count]
        return torch.stack([self._centred(self.clips[i][0]) for i in chosen])

    def _subject(self, excerpt: Excerpt) -> Tensor:
        """The papers' clips hold one call, so a clip that a call only opens is cut after it."""
        settings = self.recipe.front_end
        seconds = min(excerpt.recording.type_before_s + OPENING_S, excerpt.span.end_s)
        return excerpt.power[: math.ceil(seconds * settings.sample_rate / settings.hop)]

    def _centred(self, power: Tensor) -> Tensor:
        return self._fitted(power[:, self._bins].float() @ self._weights, 0.5)

    def _augmented(self, power: Tensor, rng: Generator) -> Tensor:
        power = self._warped(power, rng) * 10 ** (rng.integers(-6, 3) / 10)
        if len(power) < self.recipe.example_columns:
            power = self._fitted(power, rng.random())
        if self.noise and rng.random() < _NOISY:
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
        sources = self._bins * bins // new_bins
        shifted = power.index_select(1, sources.clamp(max=bins - 1)).float()
        if sources[-1] >= bins:
            shifted[:, sources >= bins] = power.float().median()
        return (shifted @ self._weights)[torch.arange(new_columns) * columns // new_columns]

    def _fitted(self, power: Tensor, position: float) -> Tensor:
        """Cropped, or padded with zeros, to the example's length. `position` runs from 0 to 1."""
        spare = self.recipe.example_columns - len(power)
        before = int(spare * position)
        return F.pad(power, (0, 0, before, spare - before))
