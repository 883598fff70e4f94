"""Choosing a device. Only the last test needs a real GPU."""

from types import SimpleNamespace

import numpy as np
import pytest

from orca_plugin import Detector, UsageError
from orca_plugin.audio.reading import AudioArray
from orca_plugin.extras import pip_command
from orca_plugin.inference import runtime
from orca_plugin.inference.model import Model

has_gpu = Model("detector").device == "cuda"


def test_no_card_means_the_cpu_in_silence_unless_cuda_was_named(monkeypatch, caplog):
    monkeypatch.setattr(runtime, "has_nvidia_card", lambda: False)
    assert Model("detector", "auto").device == "cpu"
    assert not caplog.messages
    with pytest.raises(UsageError, match="none was found"):
        Model("detector", "cuda")


@pytest.mark.skipif(has_gpu, reason="needs a machine without a working GPU")
def test_an_unusable_card_gives_one_line_with_the_cure(monkeypatch, caplog, capfd):
    monkeypatch.setattr(runtime, "has_nvidia_card", lambda: True)
    assert Detector().engine.device == "cpu"
    [line] = caplog.messages
    assert "Using the CPU" in line
    assert "pip install" in line
    assert capfd.readouterr() == ("", "")
    with pytest.raises(UsageError, match="pip install"):
        Detector(device="cuda")


@pytest.fixture
def without_cudnn(monkeypatch):
    """A card whose sessions open, and then fail as onnxruntime does when it first needs cuDNN."""

    def run(*_):
        raise RuntimeError(
            "[ONNXRuntimeError] : 9 : NOT_IMPLEMENTED : Non-zero status code returned while "
            "running Conv node.\nStatus Message: cuDNN is unavailable"
        )

    cuda, real = ["CUDAExecutionProvider"], runtime.onnxruntime.InferenceSession

    def session(model, options, providers, **more):
        if providers == ["CPUExecutionProvider"]:
            return real(model, options, providers, **more)
        return SimpleNamespace(run=run, get_providers=lambda: cuda)

    monkeypatch.setattr(runtime, "has_nvidia_card", lambda: True)
    monkeypatch.setattr(runtime.onnxruntime, "get_available_providers", lambda: cuda)
    monkeypatch.setattr(runtime.onnxruntime, "InferenceSession", session)


def test_cuda_without_cudnn_gives_the_cpus_results(without_cudnn, detector, calls, caplog):
    assert Detector().detect(calls, 48_000).events == detector.detect(calls, 48_000).events != []
    [line] = caplog.messages
    assert "Using the CPU" in line
    assert "cuDNN is unavailable" in line
    assert pip_command("install") in line


def test_cuda_without_cudnn_is_an_error_if_it_was_named(without_cudnn, cli, record):
    said = cli("detect", record("a.wav"), "--out", "out", "--device", "cuda", status=2)
    [line] = said.splitlines()
    assert line.endswith('-m pip install "onnxruntime-gpu[cuda,cudnn]"')


@pytest.mark.parametrize("windows", [False, True])
def test_the_gpus_fixed_shapes_change_no_result(paper_model, sea, monkeypatch, windows):
    monkeypatch.setattr(runtime, "has_nvidia_card", lambda: False)
    monkeypatch.setattr("orca_plugin.inference.scoring._WINDOWS_PER_BLOCK", {"cpu": 8, "cuda": 3})
    detector = Detector(model=paper_model[1] if windows else "detector")
    sound = sea[:60_000] if windows else sea
    engine, audio = detector.engine, AudioArray(sound, 24_000)
    scores, events = engine.score(audio).values, detector.detect(sound, 24_000).events
    engine.model.device = engine.call_model.device = "cuda"
    np.testing.assert_allclose(engine.score(audio).values, scores, atol=1e-5)
    assert windows or detector.detect(sound, 24_000).events == events


@pytest.mark.skipif(not has_gpu, reason="needs an NVIDIA GPU")
def test_the_gpu_agrees_with_the_cpu(sea):
    cpu, gpu = (Detector(device=device).engine for device in ("cpu", "cuda"))
    audio = AudioArray(sea, 24_000)
    scores = cpu.score(audio)
    np.testing.assert_allclose(gpu.score(audio).values, scores.values, atol=1e-3)
    events = cpu.find(audio, scores)
    names = [[event.call_type for event in engine.name(audio, events)] for engine in (cpu, gpu)]
    assert names[0] == names[1]
