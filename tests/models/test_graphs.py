"""What holds for every model file."""

import mmap
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from orca_models import weights
from orca_models.network.spectrum import Spectrum
from orca_models.onnx import describe
from orca_plugin import Detector
from orca_plugin.audio.reading import AudioArray
from orca_plugin.inference import bundled
from orca_plugin.inference.model import Model

NO_ARITHMETIC = {"Constant", "Identity", "Shape"}
CLASSES = {"MaxPool": "Pool", "Split": "SplitKernel"}


@pytest.fixture(params=[*bundled.NAMES, "paper"])
def pair(request):
    if request.param == "paper":
        return request.getfixturevalue("paper_model")
    name = request.param
    return weights.load(bundled.model_path(name, ".pt")), bundled.model_path(name, ".onnx")


@given(st.sampled_from([64, 100, 256, 1024]), st.integers(7, 300), st.integers(0, 999))
def test_the_spectrum_is_scipys(n_fft, hop, extra):
    sound = np.random.default_rng(extra).normal(size=n_fft + extra)
    window = signal.get_window("hann", n_fft)
    frames = np.lib.stride_tricks.sliding_window_view(sound, n_fft)[::hop]
    expected = np.abs(np.fft.rfft(frames * window)) ** 2 / (window**2).sum()
    spectrum = Spectrum(n_fft, hop, set(range(n_fft // 2 + 1)))
    power = spectrum(torch.from_numpy(sound).float()[None])[0]
    np.testing.assert_allclose(power.T, expected[:, spectrum.bins], atol=1e-4)


@pytest.mark.parametrize("samples", [5000, 70_001])
def test_onnx_and_torch_agree(pair, sea, samples):
    network, path = pair
    clips = np.stack([sea[start : start + samples] for start in (44_000, 240_000)])
    with torch.no_grad():
        expected, spectrogram, *others = network(torch.from_numpy(clips))
    model = Model(path, "cpu")
    scores, levels, *_ = outputs = model.run(clips)
    for ours, name in zip(others, model.optional, strict=True):
        np.testing.assert_allclose(getattr(outputs, name), ours, atol=1e-3)
    np.testing.assert_allclose(scores, expected, atol=1e-4)
    np.testing.assert_allclose(scores.sum(2), 1, atol=1e-5)
    assert np.median(np.abs(levels - spectrogram.numpy())) < 0.01


def test_a_model_file_describes_itself(pair):
    network, path = pair
    assert Model(path, "cpu").metadata == describe(network)


@pytest.mark.parametrize("name", bundled.NAMES)
def test_a_bundled_model_states_its_licence_and_has_a_card(name):
    assert Model(name, "cpu").metadata.licence == "CC BY-NC-SA 4.0"
    assert "CC BY-NC-SA 4.0" in bundled.model_path(name, ".md").read_text(encoding="utf-8")


def test_a_score_depends_only_on_its_stated_context(sea):
    model = Model("detector", "cpu")
    about = model.metadata
    assert about.context_after + about.hop <= 3 * about.sample_rate
    step = 70  # in the third call
    start, stop = step * about.hop, (step + 1) * about.hop + about.context_before
    changed = np.random.default_rng(0).normal(size=len(sea)).astype(np.float32)
    padded = np.pad(sea, (about.context_before, 0))[: len(sea)]
    changed[start : stop + about.context_after] = padded[start : stop + about.context_after]
    scores = model.run(np.stack([padded, changed]))[0][:, about.context_before // about.hop :, 1]
    assert scores[0, step] > 0.5
    assert scores[1, step] == pytest.approx(scores[0, step], abs=1e-6)


@pytest.mark.parametrize("samples", [20_000, 46_080, 50_001])
def test_a_clip_scores_as_it_would_in_endless_silence(sea, samples):
    engine = Detector().engine
    about, clip = engine.model.metadata, sea[46_000:][:samples]
    values = engine.score(AudioArray(clip, 24_000)).values[0]
    padded = np.pad(clip, (about.context_before, 20 * 24_000))
    expected = engine.model.run(padded[None])[0][0, about.context_before // about.hop :, 1]
    np.testing.assert_allclose(values, expected[: len(values)], atol=1e-5)


def test_the_detector_scores_a_lone_segment(sea):
    call, no_call = sea[24_000:96_000], sea[180_000:252_000]
    best = Model("detector", "cpu").run(np.stack([call, no_call]))[0][..., 1].max(1)
    assert best[0] > 0.7 > 0.3 > best[1]


def test_every_operator_has_a_cuda_kernel(pair):
    """The CUDA provider's library names a class in onnxruntime::cuda for each of its kernels."""
    library = Path(onnxruntime.__file__).parent / "capi" / "libonnxruntime_providers_cuda.so"
    if not library.exists():
        pytest.skip("needs the Linux build of onnxruntime-gpu")
    operators = {node.op_type for node in onnx.load(pair[1]).graph.node} - NO_ARITHMETIC
    classes = {CLASSES.get(name, name) for name in operators}
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as code:

        def has(name):
            return code.find(f"N11onnxruntime4cuda{len(name)}{name}".encode()) >= 0

        assert not has("STFT")
        assert {name for name in classes if not has(name)} == set()
