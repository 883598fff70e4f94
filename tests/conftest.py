import csv
from dataclasses import replace
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner
from hypothesis import settings

from orca_plugin import Detector
from orca_plugin.audio import demonstration
from orca_plugin.cli import main
from orca_plugin.engine import Engine
from orca_plugin.inference import metadata, runtime
from orca_plugin.inference.postprocessing import PostProcessing

RATE = demonstration.SAMPLE_RATE

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def quicker():
    """Each model file is compiled once, and training validates on one batch."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(runtime, "cpu_session", lru_cache(8)(runtime.cpu_session))
        if find_spec("torch"):
            for name in ("_VALIDATION_STEPS", "_ADAPTING_VALIDATION_STEPS"):
                patch.setattr(f"orca_models.training.trainer.{name}", 1)
        yield


@pytest.fixture(scope="session")
def shared():
    """The folder of third-party audio and sample files, which lies beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the third-party files in ../shared")
    return folder


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Runs `orca-plugin` in an empty folder, checks its exit status, and gives its messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return result.stderr

    return run


@pytest.fixture(scope="session")
def sound():
    """The demonstration's 40 s at 48 kHz, as exactly what a 16-bit file holds."""
    return (np.round(demonstration.synthesise() * 2**15) / 2**15).astype(np.float32)


@pytest.fixture(scope="session")
def calls(sound):
    """Eight seconds with two calls, at 2 s and at 6 s."""
    return sound[: 8 * RATE]


@pytest.fixture(scope="session")
def detector():
    return Detector(device="cpu")


@pytest.fixture
def record(tmp_path, calls):
    """Writes a recording, by default of `calls`."""

    def write(name, samples=calls, rate=RATE, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, samples, rate, **options)
        return path

    return write


@pytest.fixture
def archive(record, sound):
    """A folder of six different recordings, ten minutes apart."""
    for i in range(6):
        path = record(f"archive/hydrophone_20230715T08{i}000Z.wav", sound[i * RATE :][: 7 * RATE])
    return path.parent


@pytest.fixture
def detect(tmp_path, monkeypatch):
    """Runs `orca-plugin detect` in an empty folder, checks its status and returns what it said."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, out="out", status=0):
        words = ["detect", "--device", "cpu", *map(str, arguments), "--out", str(out)]
        result = CliRunner().invoke(main, words, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture
def rows(tmp_path):
    def read(name="out/detections.csv"):
        with (tmp_path / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def tables(tmp_path):
    """The content of each table in a result folder."""

    def read(out="out"):
        folder = tmp_path / out
        files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
        visible = (path for path in files if path.parts[0] != "records" and path.name[0] != ".")
        return {path.as_posix(): (folder / path).read_bytes() for path in visible}

    return read


@pytest.fixture
def scored(monkeypatch):
    """The names of the files that the network has been run on."""
    names, score = [], Engine.score

    def spy(engine, audio, *arguments):
        names.append(Path(audio.path).name)
        return score(engine, audio, *arguments)

    monkeypatch.setattr(Engine, "score", spy)
    return names


@pytest.fixture(scope="session")
def loudness_model(detector, tmp_path_factory):
    """A model that scores whole windows of 2 s, and takes any peak above 0.1 for a call."""
    onnx = pytest.importorskip("onnx")
    model = onnx.parser.parse_model("""
        <ir_version: 8, opset_import: ["": 17]>
        loudness (float[B, N] waveform) => (float[B, 1, 2] scores, float[B, 1, 2] spectrogram)
        <int64[1] last = {2}, float level = {0.1}, float[2] slopes = {-50, 50}> {
            sizes = Abs(waveform)
            peak = ReduceMax<axes = [1]>(sizes)
            peaks = Unsqueeze(peak, last)
            excess = Sub(peaks, level)
            spectrogram = Mul(excess, slopes)
            scores = Softmax(spectrogram)
        }""")
    rate = detector.engine.model.metadata.sample_rate
    described = replace(
        detector.engine.model.metadata,
        classes=("noise", "loud"),
        scores_frames=False,
        window=2 * rate,
        hop=rate // 2,
        context_before=0,
        context_after=0,
        band_hz=(500, 8000),
        smoothing=PostProcessing(0.5, 0.5, 1),
    )
    onnx.helper.set_model_props(model, {metadata.KEY: described.to_json()})
    path = tmp_path_factory.mktemp("model") / "loudness.onnx"
    onnx.save(model, path)
    return path
