"""Exporting a network for Raven Intelligence: a `.ravenmodel` file, and a folder of the same name.

The layout is known only from an unmerged pull request, number 125 of deep-voice/soundbay.
"""

import json
import math
import tempfile
from pathlib import Path

import torch
from torch import Tensor

from orca_exporters.segments import SEGMENT_MS, Segmenting, SegmentNetwork
from orca_integrations.files import write_whole
from orca_models.network import Network
from orca_models.onnx import describe

MODELS_FOLDER = "~/Raven Workbench/Raven Intelligence/Models"


def settings_for(network: Network) -> Segmenting:
    """Raven's windows last whole seconds. They are taken to lie end to end."""
    model = describe(network)
    window_ms, threshold = 1000 * math.ceil(model.window / model.sample_rate), model.smoothing.on
    if model.scores_frames:  # a call has only one chance, and the window's edge may cut it in two
        window_ms, threshold = SEGMENT_MS, round(0.75 * threshold, 2)
    return Segmenting(model, window_ms, window_ms, threshold)


def files_of(path: Path) -> tuple[Path, Path, Path]:
    """The module, its labels, and the `.ravenmodel` file that leads Raven to them."""
    folder = path.with_suffix("")
    return folder / "model.pt", folder / "labels.txt", path


def export_raven(network: Network, path: Path) -> None:
    """An earlier export stays until all three files are written, and is never mixed with them."""
    settings = settings_for(network)
    labels = "".join(f"{label}\n" for label in _labels(settings))
    module = _LogOdds(network, settings).torchscript()
    contents: list[bytes | str] = [module, labels, _description(settings, path.stem)]
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(".partial", ".", path.parent) as folder:
        staged = {file: Path(folder, file.name) for file in files_of(path)}
        for partial, content in zip(staged.values(), contents, strict=True):
            write_whole(partial, content)
        path.with_suffix("").mkdir(exist_ok=True)
        path.unlink(missing_ok=True)
        for file, partial in staged.items():
            partial.replace(file)


def instructions(settings: Segmenting, path: Path) -> str:
    return (
        f"Copy {path} and the folder {path.with_suffix('')} into this folder, and restart Raven:\n"
        f"  {MODELS_FOLDER}\n"
        "In Raven Intelligence, choose the model, leave the sigmoid on, and set the threshold to "
        f"{settings.threshold:g}.\n"
        f"It scores {settings.window_ms // 1000} s at a time at {settings.model.sample_rate} Hz, "
        f"and reports {', '.join(_labels(settings))}.\n"
        "This export is experimental. Its format is known only from one unmerged pull request, "
        "and it has never been tried in Raven."
    )


class _LogOdds(SegmentNetwork):
    """Windows [batch, samples] to [batch, labels]. Raven's sigmoid gives back the probabilities.

    Raven treats every output alike, so noise is not among them.
    """

    reported: Tensor

    def __init__(self, network: Network, settings: Segmenting) -> None:
        super().__init__(network, settings)
        self.register_buffer("reported", torch.tensor(settings.reported))

    def forward(self, segments: Tensor) -> Tensor:
        return self.probabilities(segments).index_select(1, self.reported).logit(1e-6)


def _labels(settings: Segmenting) -> list[str]:
    """The reported classes, each on one line."""
    return [" ".join(settings.model.classes[i].split()) or "_" for i in settings.reported]


def _description(settings: Segmenting, name: str) -> str:
    def tensor(size: int, audio: bool) -> dict[str, object]:
        form = {"dimensions": [-1, size], "dataType": "FLOAT32"}
        return form | {"audio": audio, "value": None, "file": None}

    count, seconds = len(settings.reported), settings.window_ms // 1000
    description = {
        "name": name,
        "engine": "PYTORCH",
        "modelDirectory": {"path": name},
        "labelsFilePath": {"path": f"{name}/labels.txt"},
        "numLabels": count,
        "availableSignatures": ["default"],
        "chosenSignature": "default",
        "availableInputs": ["audio"],
        "availableOutputs": ["scores"],
        "inputTensors": {"audio": tensor(settings.samples, audio=True)},
        "outputTensors": {"scores": tensor(count, audio=False)},
        "scoresTensor": "scores",
        "minSampleDuration": seconds,
        "maxSampleDuration": seconds,
        "minSampleRate": settings.model.sample_rate,
        "maxSampleRate": settings.model.sample_rate,
    }
    return json.dumps(description, indent=2) + "\n"
