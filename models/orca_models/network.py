"""A whole model in torch: front end, ResNet and a linear head."""

from collections.abc import Sequence

from torch import Tensor, nn

from orca_models.frontend import FrontEnd
from orca_models.recipe import Recipe
from orca_models.resnet import ResNet


class Network(nn.Module):
    def __init__(self, recipe: Recipe, classes: Sequence[str]) -> None:
        super().__init__()
        self.recipe, self.classes = recipe, tuple(classes)
        self.provenance: dict[str, str] = {}  # origin, licence
        self.front_end = FrontEnd(recipe.front_end)
        self.encoder = ResNet(self.front_end.channels, recipe.resnet)
        features = self.encoder.outputs
        if recipe.pooling in ("frames", "time"):
            features *= -(-recipe.front_end.bands // self.encoder.band_stride)
        self.linear = nn.Linear(features, len(classes))

    def forward(self, waveform: Tensor) -> tuple[Tensor, Tensor]:
        """Probabilities [batch, scores, classes], and the spectrogram in dB above background."""
        levels, spectrogram = self.front_end(waveform)
        return self.logits(levels).softmax(2), spectrogram

    def logits(self, levels: Tensor) -> Tensor:
        """[batch, scores, classes]. There is one score unless the recipe scores frames."""
        maps = self.encoder(levels).transpose(1, 2)  # [batch, time, channels, bands]
        match self.recipe.pooling:
            case "frames":
                features = maps.flatten(2)
            case "time":
                features = maps.flatten(2).amax(1, keepdim=True)
            case "mean":
                features = maps.mean((1, 3))[:, None]
            case "max":
                features = maps.amax((1, 3))[:, None]
        logits: Tensor = self.linear(features)
        return logits
