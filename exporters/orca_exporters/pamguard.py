"""Exporting a network for PAMGuard's Deep Learning Classifier, as a TorchScript `.pk` file.

PAMGuard's own spectrogram would change the scores, so the file asks only for resampling and holds
our front end.
"""

import io
import json
import math
import re
import unicodedata
import warnings
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn

from orca_integrations.files import write_whole
from orca_models.network import Network
from orca_models.onnx import describe
from orca_plugin.inference.metadata import Metadata
from orca_plugin.vocabulary import OTHER_TYPE

# For a model that scores frames. A false alarm flags a whole segment, so segments are short, and
# they overlap so that one of them holds a call with some background.
_SEGMENT_MS, _STEP_MS = 1920, 640.0


@dataclass(frozen=True)
class ClassifierSettings:
    """How PAMGuard should run a model. `classes` has each name as it shows there, and its tick."""

    model: Metadata
    window_ms: int
    hop_ms: float
    threshold: float
    classes: tuple[tuple[str, bool], ...]


def settings_for(network: Network) -> ClassifierSettings:
    model = describe(network)
    window_ms, hop_ms, threshold = _SEGMENT_MS, _STEP_MS, model.smoothing.on
    if model.scores_frames:  # each moment is in three segments, so it has three chances
        threshold = round(threshold + (1 - threshold) / 6, 2)
    else:
        shortest = math.ceil(1000 * model.shortest_input / model.sample_rate)
        window_ms = max(round(1000 * model.window / model.sample_rate), shortest)
        hop_ms = 1000 * model.hop / model.sample_rate or window_ms / 4
    classes = tuple(
        (_plain(name), index in model.targets and name != OTHER_TYPE)
        for index, name in enumerate(model.classes)
    )
    return ClassifierSettings(model, window_ms, hop_ms, threshold, classes)


def export_pamguard(network: Network, path: Path) -> None:
    settings, buffer = settings_for(network), io.BytesIO()
    example = torch.zeros(2, 1, 1, settings.window_ms * settings.model.sample_rate // 1000)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # TorchScript is deprecated, and is what PAMGuard loads
        module = _SegmentLogits(network, settings.model).eval()
        traced = torch.jit.trace(module, example, check_trace=False)  # type: ignore[no-untyped-call]
        torch.jit.save(traced, buffer, {"transforms": transforms(settings)})
    write_whole(path, buffer.getvalue())


class _SegmentLogits(nn.Module):
    """Segments [batch, 1, 1, samples] to logits [batch, classes]. PAMGuard applies softmax.

    Frames are averaged as `detect` averages them, and the best stands for the segment.
    """

    targets: Tensor

    def __init__(self, network: Network, model: Metadata) -> None:
        super().__init__()
        self.network, self.model = network, model
        self.register_buffer("targets", torch.tensor(model.targets))

    def forward(self, segments: Tensor) -> Tensor:
        logits = self.network.logits(self.network.front_end(segments.flatten(1))[0])
        if not self.model.scores_frames:
            return logits[:, 0]
        count = self.model.smoothing.average
        scores = logits.softmax(2).transpose(1, 2)
        scores = nn.functional.avg_pool1d(scores, count, 1, count // 2, count_include_pad=False)
        best = scores.index_select(1, self.targets).amax(1, keepdim=True).argmax(2, keepdim=True)
        return scores.take_along_dim(best, 2)[:, :, 0].clamp(min=1e-30).log()


def transforms(settings: ClassifierSettings) -> str:
    """PAMGuard cuts these strings up as text, so their spaces and order matter."""
    names = ", ".join(f"'{name}': {index}" for index, (name, _) in enumerate(settings.classes))
    return json.dumps(
        {
            # The other resampler, load_audio, doubles the amplitude.
            "load_audio_scipy": f"{{sr: {settings.model.sample_rate}}}",
            "class_info": f"{{num_class : {len(settings.classes)}, name_class : {{{names}}}}}",
            "seg_size": f"{{size_ms : {settings.window_ms}}}",
        }
    )


def _plain(name: str) -> str:
    """A name without accents, and with `_` for whatever else PAMGuard's parser might misread."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.sub(r"[^A-Za-z0-9 ._+-]", "_", "".join(letters)).strip() or "_"
