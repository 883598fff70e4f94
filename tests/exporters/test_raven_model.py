"""The `.ravenmodel` file and its folder, loaded and fed as Raven Intelligence is said to do it."""

import errno
import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import soxr
import torch

from orca_exporters import raven
from orca_exporters.exporting import export
from orca_plugin.audio import demonstration
from orca_plugin.inference import bundled
from orca_plugin.inference.model import Model

pytestmark = pytest.mark.filterwarnings("ignore:`torch.jit")


class Loaded:
    """Knows only what the `.ravenmodel` file says."""

    def __init__(self, path):
        self.description = described = json.loads(path.read_text())
        self.module = torch.jit.load(path.parent / described["modelDirectory"]["path"] / "model.pt")
        labels = path.parent / described["labelsFilePath"]["path"]
        self.labels = labels.read_text("utf-8").splitlines()
        self.rate, self.seconds = described["minSampleRate"], described["minSampleDuration"]

    def scores(self, windows):
        assert windows.shape[1] == self.description["inputTensors"]["audio"]["dimensions"][1]
        with torch.no_grad():
            scores = self.module(torch.tensor(windows)).sigmoid().numpy()
        assert scores.shape == (len(windows), self.description["numLabels"])
        return scores


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    path = tmp_path_factory.mktemp("raven") / "Orca 1.0.ravenmodel"
    return export("detector", path, "raven").instructions, Loaded(path)


def test_the_description_has_ravens_layout(exported):
    said, model = exported
    tensor = {"dataType": "FLOAT32", "value": None, "file": None}
    assert model.description == {
        "name": "Orca 1.0",
        "engine": "PYTORCH",
        "modelDirectory": {"path": "Orca 1.0"},
        "labelsFilePath": {"path": "Orca 1.0/labels.txt"},
        "numLabels": 1,
        "availableSignatures": ["default"],
        "chosenSignature": "default",
        "availableInputs": ["audio"],
        "availableOutputs": ["scores"],
        "inputTensors": {"audio": tensor | {"dimensions": [-1, 72_000], "audio": True}},
        "outputTensors": {"scores": tensor | {"dimensions": [-1, 1], "audio": False}},
        "scoresTensor": "scores",
        "minSampleDuration": 3,
        "maxSampleDuration": 3,
        "minSampleRate": 24_000,
        "maxSampleRate": 24_000,
    }
    assert type(model.seconds) is int and model.labels == ["killer_whale"]
    assert "Raven Workbench/Raven Intelligence/Models" in said and "never been tried" in said
    assert "Device" not in str(model.module.inlined_graph)


def test_the_demonstrations_calls_are_found_at_any_phase(exported, check_demonstration):
    said, model = exported
    threshold = float(re.search(r"threshold to (0\.\d+)", said)[1])

    def passes(windows):
        return model.scores(windows)[:, 0] > threshold

    check_demonstration(passes, model.rate, model.seconds, model.seconds)


def test_a_windows_score_is_the_onnx_models_in_any_batch(exported, calls):
    _, model = exported
    sound = soxr.resample(calls, demonstration.SAMPLE_RATE, model.rate)
    windows = np.stack([sound[:72_000], 0.01 * sound[-72_000:], 0 * sound[:72_000]])
    ours = Model("detector", "cpu").run(windows)[0][:, :, 1].max(1, keepdims=True)
    assert np.allclose(model.scores(windows), ours, atol=1e-3, rtol=0)
    assert np.allclose(model.scores(windows[1:2]), ours[1], atol=1e-3, rtol=0)


def test_call_types_are_named_from_the_better_end_of_a_whole_second_window(cli, calls):
    assert "beside a detector" in cli("export", "call-types", "t.ravenmodel", "--to", "raven")
    model, onnx = Loaded(Path("t.ravenmodel")), Model("call-types", "cpu")
    assert model.seconds == 3 and (*model.labels, "other") == onnx.metadata.classes
    sound = soxr.resample(calls, demonstration.SAMPLE_RATE, model.rate)
    windows, length = np.stack([sound[24_000:96_000], sound[-72_000:]]), onnx.metadata.window
    for window, scores in zip(windows, model.scores(windows), strict=True):
        ends = onnx.run(np.stack([window[:length], window[-length:]]))[0][:, 0]
        assert np.allclose(scores, ends[ends.max(1).argmax(), :-1], atol=1e-3, rtol=0)


def test_an_imported_models_short_window_slides_along_a_second(cli, make_spot, audio):
    spot = make_spot(min_max=True, count=3)
    options = ["--levels", "min-max", "--window", 0.5, "--classes", "épaulard,noise,two\nlines"]
    cli("export", spot.save("a.pk"), "a.ravenmodel", "--to", "raven", *options)
    model, seconds = Loaded(Path("a.ravenmodel")), audio.reshape(4, 8000)
    assert model.labels == ["épaulard", "two lines"]
    for second, scores in zip(seconds, model.scores(seconds), strict=True):
        theirs = spot.scores([second[i : i + 4000] for i in range(0, 4001, 1000)])[:, [0, 2]]
        assert np.allclose(scores, theirs[theirs.max(1).argmax()], atol=1e-3, rtol=0)


@pytest.mark.parametrize("name", ["m.ravenmodel", "m/model.pt", "m/labels.txt", "m"])
def test_nothing_is_overwritten(cli, name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("mine")
    before = contents(".")
    assert str(Path(name)) in cli("export", "detector", "m.ravenmodel", "--to", "raven", status=1)
    assert contents(".") == before


def test_not_even_force_replaces_the_model_that_is_exported(cli):
    Path("run").mkdir()
    shutil.copy(bundled.model_path("detector", ".pt"), "run/model.pt")
    said = cli("export", "run/model.pt", "run.ravenmodel", "--to", "raven", "--force", status=2)
    assert "another name" in said


def test_force_replaces_all_three_files_or_none(cli, monkeypatch):
    Path("m").mkdir()
    for name in ("m.ravenmodel", "m/model.pt", "m/labels.txt", "m/notes.txt"):
        Path(name).write_text("mine")
    before, write = contents("."), raven.write_whole
    command = "export", "detector", "m.ravenmodel", "--to", "raven", "--force"

    def fills_the_disk(path, data):
        if path.suffix == ".ravenmodel":
            raise OSError(errno.ENOSPC, "No space left on device", str(path))
        write(path, data)

    with monkeypatch.context() as patch:
        patch.setattr(raven, "write_whole", fills_the_disk)
        assert "No space" in cli(*command, status=1)
    assert contents(".") == before
    cli(*command)
    assert contents(".").keys() == before.keys() and Path("m/notes.txt").read_text() == "mine"
    assert Loaded(Path("m.ravenmodel")).labels == ["killer_whale"]
