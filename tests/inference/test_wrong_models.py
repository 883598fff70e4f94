"""Model files whose metadata is wrong, or does not describe their graph."""

import json

import numpy as np
import onnx
import pytest

from orca_plugin import Detector, InputError
from orca_plugin.inference import bundled, metadata
from orca_plugin.inference.model import Model


@pytest.fixture
def altered(tmp_path):
    """Writes a model with some of its metadata changed."""

    def write(original, changes, graph=None):
        model = onnx.load(bundled.model_path(original, ".onnx"))
        properties = {entry.key: entry.value for entry in model.metadata_props}
        values = json.loads(properties[metadata.KEY]) | changes
        if graph:
            model = onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> g {graph}')
        onnx.helper.set_model_props(model, {metadata.KEY: json.dumps(values)})
        onnx.save(model, tmp_path / "wrong.onnx")
        return tmp_path / "wrong.onnx"

    return write


@pytest.mark.parametrize(
    ("original", "changes", "cause"),
    [
        ("detector", {"format_version": 2}, "newer orca-plugin"),
        ("detector", {"task": "finder"}, "task is 'finder'"),
        ("detector", {"hop": 0}, "hop is 0"),
        ("detector", {"hop": 1920, "window": 1920}, "shapes"),
        ("detector", {"hop": 7680, "window": 7680}, "shapes"),
        ("detector", {"scores_frames": False, "window": 48_000}, "shapes"),
        ("detector", {"classes": ["noise", "a", "b"]}, "shapes"),
        ("detector", {"classes": ["noise", "Noise"]}, "names a call"),
        ("detector", {"classes": ["a", "a"]}, "different names"),
        ("detector", {"sample_rate": 24_000.5}, "whole number"),
        ("detector", {"band_hz": []}, "band_hz"),
        ("detector", {"band_hz": [100, 200]}, "shapes"),
        ("detector", {"band_hz": list(range(128, 0, -1))}, "band_hz"),
        ("detector", {"context_after": 10**11}, "context_after"),
        ("detector", {"smoothing": {"on": 60}}, "smoothing.on is 60"),
        ("detector", {"smoothing": {"average": 0}}, "smoothing.average"),
        ("call-types", {"classes": ["noise", "other"]}, "names a call"),
        ("call-types", {"shortest_input": 1}, "does not fit"),
    ],
)
def test_a_wrong_value_is_named(altered, original, changes, cause):
    with pytest.raises(InputError, match=f"wrong.onnx: .*{cause}.*orca-plugin train"):
        Model(altered(original, changes), "cpu")


@pytest.mark.parametrize("value", [None, -1, float("nan"), [None], {"a": 1}])
def test_no_field_takes_nonsense(altered, detector, value):
    for field in vars(detector.engine.model.metadata).keys() - {"format_version"}:
        with pytest.raises(InputError, match=r"wrong\.onnx"):
            Model(altered("detector", {field: value}), "cpu")


PEAK = """=> (float[B, 1, 2] scores, float[B, 1, 2] spectrogram)
    <int64[1] last = {2}, float[2] slopes = {-50, 50}> {
        peak = ReduceMax<axes = [1]>(waveform)
        peaks = Unsqueeze(peak, last)
        spectrogram = Mul(peaks, slopes)
        scores = Softmax(spectrogram)
    }"""


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (f"(float[B, N] audio) {PEAK.replace('waveform', 'audio')}", "audio"),
        (f"(float[B, N] waveform) {PEAK.replace('scores', 'logits')}", "scores"),
        (f"(float[B, 48000] waveform) {PEAK}", "Expected: 48000"),
        (f"(float[B, N] waveform) {PEAK.replace('Softmax', 'Identity')}", "not probabilities"),
    ],
    ids=["input name", "output name", "fixed length", "logits"],
)
def test_a_graph_that_is_not_as_described(altered, loudness_model, detect, record, graph, cause):
    path = altered(loudness_model, {}, graph)
    [line] = detect(record("a.wav"), "--model", path, status=1).splitlines()
    assert "does not fit its metadata" in line
    assert cause in line


def test_a_model_that_fails_later_is_named(altered, loudness_model):
    fixed = altered(
        loudness_model, {"shortest_input": 48_000}, f"(float[B, 48000] waveform) {PEAK}"
    )
    noise = np.random.default_rng(0).normal(0, 0.1, 96_000)
    assert Detector(model=fixed, device="cpu").detect(noise, 24_000).events
    with pytest.raises(InputError, match=r"the model wrong\.onnx failed"):
        Detector(model=fixed, device="cpu", window_s=3).detect(noise, 24_000)
