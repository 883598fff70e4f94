"""What a network makes of a clip: its feature maps, and the parts that drove its score."""

from dataclasses import dataclass

import torch
from torch import Tensor

from orca_integrations.errors import UsageError
from orca_models.network import Network
from orca_plugin.audio.reading import Audio
from orca_plugin.audio.resampling import read_resampled
from orca_plugin.inference.classification import MARGIN_S
from orca_plugin.inference.metadata import Metadata

LAYERS = ("relu", "layer1", "layer2", "layer3", "layer4")
VIEW_S = 3.0  # for a model that scores frames; any other sees its own window

_PATH_STEPS = 32


@dataclass(frozen=True)
class Explanation:
    """Maps are [time, bands], from `start_s` to `end_s`. `activations` has each layer's maps.

    `influence` is how much each part of the input raised the log-odds of `label`.
    """

    channel: int
    start_s: float
    end_s: float
    label: str
    score: float
    levels: Tensor
    activations: list[Tensor]
    influence: Tensor


def explain(
    network: Network,
    metadata: Metadata,
    audio: Audio,
    at_s: float,
    channel: int,
    label: str | None = None,
) -> Explanation:
    """Explains the sound that begins at `at_s`: why it is `label`, or else the likeliest call."""
    if label is not None and label not in metadata.classes:
        raise UsageError(f"The model has no class {label!r}. Give {', '.join(metadata.classes)}.")
    rate, hop, length = metadata.sample_rate, metadata.hop, metadata.window
    first = max(0, round((at_s - MARGIN_S) * rate))
    if metadata.scores_frames:  # on the steps that `detect` takes, so that the scores are its own
        seconds = min(VIEW_S, audio.frames / audio.sample_rate - first / rate)
        first, length = first // hop * hop, (int(seconds * rate) // hop + 1) * hop
    before, after = metadata.context_before, metadata.context_after
    waveform = read_resampled(audio, rate, first - before, first + length + after, channel)

    with torch.no_grad():
        levels = network.front_end(torch.from_numpy(waveform)[None])[0]
        scores = network.logits(levels)[0].softmax(1)
        maps = _activations(network, levels)

    def shown(columns: int) -> slice:
        """The part of a map without the context."""
        if not metadata.scores_frames:
            return slice(0, columns)
        per_step = columns // len(scores)
        return slice(before // hop * per_step, (before + length) // hop * per_step)

    steps = torch.arange(len(scores))[shown(len(scores))]
    best = scores[steps].amax(0)
    target = (
        metadata.classes.index(label)
        if label
        else max(metadata.targets, key=best.tolist().__getitem__)
    )
    strong = steps[scores[steps, target] >= best[target] / 2]
    columns = shown(levels.shape[2])
    return Explanation(
        channel,
        first / rate,
        (first + length) / rate,
        metadata.classes[target],
        float(best[target]),
        levels[0, 0, columns],
        [layer[:, shown(layer.shape[1])] for layer in maps],
        influence(network, levels, strong, target)[columns],
    )


def influence(network: Network, levels: Tensor, steps: Tensor, target: int) -> Tensor:
    """Integrated gradients [time, bands]. They add up to the rise in log-odds over background."""
    start, total = background(network, levels), torch.zeros_like(levels)
    for share in (torch.arange(_PATH_STEPS) + 0.5) / _PATH_STEPS:
        between = start.lerp(levels, share).requires_grad_()
        total += torch.autograd.grad(log_odds(network, between, steps, target), between)[0]
    return ((levels - start) * total / _PATH_STEPS).sum((0, 1))


def background(network: Network, levels: Tensor) -> Tensor:
    """The input as it would be with nothing to hear."""
    if network.recipe.front_end.levels == "background":
        return torch.zeros_like(levels)
    return levels.median(2, keepdim=True).values.expand_as(levels)


def log_odds(network: Network, levels: Tensor, steps: Tensor, target: int) -> Tensor:
    logits = network.logits(levels)[0, steps]
    others = [index for index in range(logits.shape[1]) if index != target]
    return (logits[:, target] - logits[:, others].logsumexp(1)).mean()


def _activations(network: Network, levels: Tensor) -> list[Tensor]:
    maps = []
    for name, layer in network.encoder.named_children():
        levels = layer(levels)
        if name in LAYERS:
            maps.append(levels[0])
    return maps
