"""Exporting a network, front end and all, as one self-describing ONNX file."""

import io
import warnings
from pathlib import Path

import onnx
import torch

from orca_integrations.files import write_whole
from orca_models.network import Network, frontend
from orca_models.network.bands import band_centres_hz
from orca_models.network.base import BaseNetwork
from orca_models.network.contour import TIME_STRIDE
from orca_plugin.inference import metadata
from orca_plugin.inference.metadata import Metadata

_OPSET = 17
_LOWEST_SAMPLE_RATE = 8000


def export_onnx(network: BaseNetwork, path: Path) -> None:
    described, buffer = describe(network), io.BytesIO()
    lengths = {"scores": "steps", "spectrogram": "columns"}
    if network.recipe.look_alikes:
        lengths |= {"look_alikes": "steps", "features": "steps"}
    if network.recipe.task == "contours":
        lengths |= {"rates": "steps"}
    if network.examples:
        lengths |= {"all_scores": "steps"}
    with warnings.catch_warnings():
        # The tracer is deprecated, but needs no further package and keeps every length dynamic.
        warnings.simplefilter("ignore")
        torch.onnx.export(
            network.eval(),
            (torch.zeros(2, described.window + 20 * described.shortest_input),),
            buffer,  # type: ignore[arg-type]
            input_names=["waveform"],
            output_names=list(lengths),
            dynamic_axes={
                name: {0: "batch", 1: length}
                for name, length in {"waveform": "samples", **lengths}.items()
            },
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(buffer.getvalue())
    properties = {metadata.KEY: described.to_json()}
    if network.learnt_from:
        properties[metadata.LEARNT_FROM_KEY] = " ".join(network.learnt_from)
    if network.examples:
        properties[metadata.EXAMPLES_KEY] = network.examples
    onnx.helper.set_model_props(model, properties)
    write_whole(path, model.SerializeToString())


def describe(network: BaseNetwork) -> Metadata:
    recipe, settings = network.recipe, network.recipe.front_end
    rate = settings.sample_rate
    window, hop = round(recipe.window_s * rate), round(recipe.hop_s * rate)
    before = after = padding = 0
    if not isinstance(network, Network):  # a contour model hears one call and its margins at once
        window = hop = TIME_STRIDE * settings.hop
    elif recipe.pooling == "frames":
        stride = network.encoder.time_stride
        window = hop = stride * settings.hop
        past, future = frontend.reach(network.encoder.reach)
        # Half a transform more centres each step's columns on the samples that it stands for.
        before = -(-past // stride) * hop + settings.n_fft // 2
        after = (future + 1 - stride) * settings.hop + settings.n_fft // 2
        padding = network.encoder.reach * settings.hop + settings.n_fft // 2
    return Metadata(
        task=recipe.task,
        classes=network.classes,
        sample_rate=rate,
        lowest_sample_rate=min(_LOWEST_SAMPLE_RATE, rate, int(2 * settings.high_hz)),
        scores_frames=recipe.pooling == "frames",
        window=window,
        hop=hop,
        context_before=before,
        context_after=after,
        padding=padding,
        shortest_input=settings.n_fft,
        spectrogram_hop=settings.hop,
        band_hz=tuple(round(hz, 1) for hz in band_centres_hz(settings).tolist()),
        smoothing=recipe.smoothing,
        licence=network.provenance.get("licence", "not stated"),
        origin=network.provenance.get("origin", "not stated"),
    )
