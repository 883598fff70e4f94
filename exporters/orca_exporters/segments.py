"""A network as TorchScript that scores one segment of audio at a time, as PAMGuard and Raven ask.

A host's own spectrogram would change the scores, so the module holds our front end.
"""

import io
import math
import warnings
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from orca_models.network import Network
from orca_plugin.inference.metadata import Metadata
from orca_plugin.vocabulary import OTHER_TYPE

# For a model that scores frames. A shorter segment has too little background to show a faint call
# against, and a longer one marks more time for each call and each false alarm. Padding a segment
# with silence or its own background raises the scores of noise as much as those of calls.
SEGMENT_MS = 3000


@dataclass(frozen=True)
class Segmenting:
    """How a host should cut audio for a model, and the score that a segment must pass."""

    model: Metadata
    window_ms: int
    hop_ms: float
    threshold: float

    @property
    def samples(self) -> int:
        """The length of a segment at the model's rate."""
        return self.window_ms * self.model.sample_rate // 1000

    @property
    def reported(self) -> list[int]:
        """The indices of the classes that make a detection."""
        model = self.model
        return [i for i in model.targets if model.classes[i] != OTHER_TYPE] or model.targets


class SegmentNetwork(nn.Module):
    """What every host's module shares. A subclass gives `forward` the form that its host wants."""

    targets: Tensor

    def __init__(self, network: Network, settings: Segmenting) -> None:
        super().__init__()
        self.network, self.settings = network, settings
        self.register_buffer("targets", torch.tensor(settings.model.targets))

    def probabilities(self, segments: Tensor) -> Tensor:
        """Segments [batch, ..., samples] to probabilities [batch, classes].

        Steps are averaged as `detect` averages them, and the best stands for the segment.
        """
        model = self.settings.model
        logits = self.network.logits(self.network.front_end(self._windows(segments.flatten(1)))[0])
        scores = logits.softmax(2).reshape(segments.shape[0], -1, len(model.classes))
        count = model.smoothing.average
        scores = nn.functional.avg_pool1d(
            scores.transpose(1, 2), count, 1, count // 2, count_include_pad=False
        )
        best = scores.index_select(1, self.targets).amax(1, keepdim=True).argmax(2, keepdim=True)
        return scores.take_along_dim(best, 2)[:, :, 0]

    def _windows(self, segments: Tensor) -> Tensor:
        """A window that is shorter than the segment slides along it, by its hop or less."""
        model = self.settings.model
        spare = self.settings.samples - model.window
        if model.scores_frames or spare <= model.sample_rate / 1000:
            return segments
        step = spare // math.ceil(spare / (model.hop or model.window / 4))
        return segments.unfold(1, model.window, max(1, step)).flatten(0, 1)

    def torchscript(self, **extra_files: str) -> bytes:
        """The module as a file, for batches of any size."""
        buffer, example = io.BytesIO(), torch.zeros(2, self.settings.samples)
        with warnings.catch_warnings(), torch.no_grad():
            warnings.simplefilter("ignore")  # TorchScript is deprecated, and is what the hosts load
            traced = torch.jit.trace(self.eval(), example, check_trace=False)  # type: ignore[no-untyped-call]
            torch.jit.save(traced, buffer, extra_files)
        return buffer.getvalue()
