"""Exporting a network for PAMGuard's Deep Learning Classifier, as a TorchScript `.pk` file."""

import json
import math
import re
import unicodedata
from pathlib import Path

from torch import Tensor

from orca_exporters.segments import SEGMENT_MS, Segmenting, SegmentNetwork
from orca_integrations.files import write_whole
from orca_models.network import Network
from orca_models.onnx import describe


def settings_for(network: Network) -> Segmenting:
    model = describe(network)
    window_ms, hop_ms, threshold = SEGMENT_MS, SEGMENT_MS / 3, model.smoothing.on
    if model.scores_frames:  # each moment is in three segments, so it has three chances
        threshold = round(threshold + (1 - threshold) / 6, 2)
    else:
        shortest = math.ceil(1000 * model.shortest_input / model.sample_rate)
        window_ms = max(round(1000 * model.window / model.sample_rate), shortest)
        hop_ms = 1000 * model.hop / model.sample_rate or window_ms / 4
    return Segmenting(model, window_ms, hop_ms, threshold)


def export_pamguard(network: Network, path: Path) -> None:
    settings = settings_for(network)
    module = _LogProbabilities(network, settings)
    write_whole(path, module.torchscript(transforms=transforms(settings)))


class _LogProbabilities(SegmentNetwork):
    """Segments [batch, 1, 1, samples] to [batch, classes]. PAMGuard's softmax undoes the log."""

    def forward(self, segments: Tensor) -> Tensor:
        return self.probabilities(segments).clamp(min=1e-30).log()


def transforms(settings: Segmenting) -> str:
    """PAMGuard cuts these strings up as text, so their spaces and order matter."""
    classes = settings.model.classes
    names = ", ".join(f"'{plain(name)}': {index}" for index, name in enumerate(classes))
    return json.dumps(
        {
            # The other resampler, load_audio, doubles the amplitude.
            "load_audio_scipy": f"{{sr: {settings.model.sample_rate}}}",
            "class_info": f"{{num_class : {len(classes)}, name_class : {{{names}}}}}",
            "seg_size": f"{{size_ms : {settings.window_ms}}}",
        }
    )


def plain(name: str) -> str:
    """A name without accents, and with `_` for whatever else PAMGuard's parser might misread."""
    letters = (c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    return re.sub(r"[^A-Za-z0-9 ._+-]", "_", "".join(letters)).strip() or "_"
