"""Explaining a model's scores for some clips, in one figure."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from orca_integrations.errors import InputError, UsageError
from orca_integrations.files import write_whole
from orca_models import weights
from orca_models.explain import attribution, drawing
from orca_models.onnx import describe
from orca_plugin.audio.reading import AudioFile
from orca_plugin.inference import bundled

FORMATS = ("png", "pdf", "svg")
MOST_MOMENTS = 12


@dataclass(frozen=True)
class Moment:
    """The sound that starts at `at_s`. Without a `channel`, the loudest is taken."""

    path: Path
    at_s: float = 0.0
    channel: int | None = None


def explain(
    moments: Sequence[Moment],
    out: Path,
    model: str | os.PathLike[str] = "detector",
    *,
    label: str | None = None,
    force: bool = False,
) -> list[attribution.Explanation]:
    """Draws a row for each clip. It explains the class `label`, or else the likeliest call."""
    if not 1 <= len(moments) <= MOST_MOMENTS:
        raise UsageError(f"One figure holds {MOST_MOMENTS} clips, and {len(moments)} were given.")
    if (form := out.suffix[1:].lower()) not in FORMATS:
        raise UsageError(f"The name {out} must end in .png, .pdf or .svg.")
    if out.exists() and not force:
        raise InputError(f"{out} exists, so nothing was written. Give --force to replace it.")
    weights_file = bundled.model_path(model, ".pt")
    if weights_file.suffix == ".onnx" or not weights_file.is_file():
        raise InputError(
            f"{model} is not a file of torch weights. Give {', '.join(bundled.NAMES)} or the .pt "
            "file that train wrote."
        )
    network = weights.load(weights_file)
    metadata, explanations = describe(network), []
    for moment in moments:
        with AudioFile(moment.path) as audio:
            channel = _channel(moment, audio)
            explanations.append(
                attribution.explain(network, metadata, audio, moment.at_s, channel, label)
            )
    names = [moment.path.name for moment in moments]
    write_whole(out, drawing.draw(names, explanations, metadata.band_hz, form))
    return explanations


def _channel(moment: Moment, audio: AudioFile) -> int:
    if not 0 <= moment.at_s < (seconds := audio.frames / audio.sample_rate):
        raise UsageError(f"{moment.path} lasts {seconds:.2f} s. Give --at a time within that.")
    if (moment.channel or 1) > audio.channels:
        raise UsageError(
            f"{moment.path} has no channel {moment.channel}. Give up to {audio.channels}."
        )
    first = int(moment.at_s * audio.sample_rate)
    return moment.channel or int(audio.read(first, first + audio.sample_rate).std(0).argmax()) + 1
