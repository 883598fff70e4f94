import numpy as np
import pytest
import soundfile
import soxr
import torch

from orca_models.network import Network
from orca_models.onnx import export_onnx
from orca_models.recipe import RECIPES
from orca_plugin.audio import demonstration


@pytest.fixture(scope="session")
def sea():
    """The demonstration's recording, at the bundled models' rate."""
    return soxr.resample(demonstration.synthesise(), 48_000, 24_000).astype(np.float32)


@pytest.fixture(scope="session")
def field_calls(shared):
    """Real calls: the corpus's labelled training files, end to end at 24 kHz."""
    labels = sorted((shared / "corpus" / "train").rglob("*.labels.txt"))
    paths = [path.with_name(path.name.replace(".labels.txt", ".flac")) for path in labels]
    return np.concatenate([soundfile.read(path, dtype="float32")[0] for path in paths])


@pytest.fixture(scope="session")
def paper_model(tmp_path_factory):
    """The papers' detector with random weights, and its ONNX file."""
    torch.manual_seed(0)
    network = Network(RECIPES["paper", "detector"], ["noise", "killer_whale"]).eval()
    path = tmp_path_factory.mktemp("paper") / "paper.onnx"
    export_onnx(network, path)
    return network, path
