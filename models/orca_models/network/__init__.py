"""A whole model in torch: front end, ResNet and a linear head."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from orca_models.network.base import BaseNetwork
from orca_models.network.resnet import ResNet
from orca_models.recipe import LOOK_ALIKE_KINDS, Recipe


class Network(BaseNetwork):
    def __init__(self, recipe: Recipe, classes: Sequence[str], rare: Sequence[str] = ()) -> None:
        super().__init__(recipe, classes, rare)
        self.outputs = self.classes + self.rare
        self.encoder = ResNet(self.front_end.channels, recipe.resnet)
        features = self.encoder.outputs
        if recipe.pooling in ("frames", "time"):
            features *= -(-recipe.front_end.bands // self.encoder.band_stride)
        self.linear = nn.Linear(features, len(self.outputs))
        if recipe.look_alikes:
            self.look_alike_linear = nn.Linear(features, LOOK_ALIKE_KINDS)

    def output_indices(self, earlier: Network) -> list[int]:
        """Where each of another network's outputs is among this one's."""
        return [self.outputs.index(name) for name in earlier.outputs]

    @torch.no_grad()
    def copy_weights_from(self, earlier: Network) -> None:
        """Copies all that another network has learnt. Outputs that it lacks start as its mean."""
        self.encoder.load_state_dict(earlier.encoder.state_dict())
        if self.recipe.look_alikes:
            self.look_alike_linear.load_state_dict(earlier.look_alike_linear.state_dict())
        same = self.output_indices(earlier)
        for old, new in zip(earlier.linear.parameters(), self.linear.parameters(), strict=True):
            new[:] = old.mean(0)
            new[same] = old

    def withholding(self, names: Sequence[str]) -> Network:
        """The same network, with some call types reported as rare ones."""
        classes = [name for name in self.classes if name not in names]
        network = Network(self.recipe, classes, (*names, *self.rare))
        network.copy_weights_from(self)
        network.provenance, network.replay_buffer = self.provenance, self.replay_buffer
        network.learnt_from = self.learnt_from
        return network.eval()

    def forward(self, waveform: Tensor) -> tuple[Tensor, ...]:
        """Probabilities [batch, scores, classes], and the spectrogram in dB above background.

        If the recipe has look-alikes, their probabilities and the features come next. With
        examples, the probabilities of all the outputs do.
        """
        levels, spectrogram = self.front_end(waveform)
        features = self.pooled(self.encoder(levels))
        logits = self.linear(features)
        scores = self._calibrated(logits).softmax(2)
        if self.examples:
            return scores, spectrogram, (logits / self.recipe.temperature).softmax(2)
        if not self.recipe.look_alikes:
            return scores, spectrogram
        return scores, spectrogram, self.look_alike_linear(features).sigmoid(), features

    def logits(self, levels: Tensor) -> Tensor:
        """[batch, scores, classes]. There is one score unless the recipe scores frames."""
        return self._calibrated(self.output_logits(levels))

    def _calibrated(self, logits: Tensor) -> Tensor:
        return self.class_logits(logits / self.recipe.temperature)

    def class_logits(self, logits: Tensor) -> Tensor:
        """The logits of the classes, from those of all the outputs."""
        last = len(self.classes) - 1
        if not self.rare:
            return logits
        return torch.cat([logits[..., :last], logits[..., last:].logsumexp(2, keepdim=True)], 2)

    def output_logits(self, levels: Tensor) -> Tensor:
        return self.head(self.encoder(levels))

    def head(self, maps: Tensor) -> Tensor:
        logits: Tensor = self.linear(self.pooled(maps))
        return logits

    def pooled(self, maps: Tensor) -> Tensor:
        """The features [batch, scores, features] that the linear heads read."""
        maps = maps.transpose(1, 2)  # [batch, time, channels, bands]
        match self.recipe.pooling:
            case "frames":
                return maps.flatten(2)
            case "time":
                return maps.flatten(2).amax(1, keepdim=True)
            case "mean":
                return maps.mean((1, 3))[:, None]
            case "max":
                return maps.amax((1, 3))[:, None]
