"""The demonstration, the Python API, real recordings, and what a run must never do."""

import os
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
from click.testing import CliRunner

import orca_plugin
from orca_plugin.audio import demonstration
from orca_plugin.cli import main

RATE = 48_000


def test_the_demonstration_finds_its_calls_and_nothing_else(tmp_path, rows):
    for _ in range(2):
        result = CliRunner().invoke(main, ["demo", "--out", str(tmp_path / "out")])
        assert result.exit_code == 0, result.output
    assert "synthetic" in result.stderr
    middles = [(float(row["start_s"]) + float(row["end_s"])) / 2 for row in rows()]
    spans = [(start, start + seconds) for start, seconds, _ in demonstration.CALLS]
    assert all(any(start < middle < end for start, end in spans) for middle in middles)
    assert len(middles) >= len(spans) - 1  # one is under the boat's noise


def test_the_demonstration_overwrites_no_recording(record):
    path = record("synthetic_20260101T120000Z.wav")
    before = path.read_bytes()
    assert CliRunner().invoke(main, ["demo", "--out", str(path.parent)]).exit_code == 1
    assert path.read_bytes() == before


def test_the_api_gives_what_the_command_gives(detect, detector, record, rows, tables, tmp_path):
    path = record("20230715_083000.wav")
    detect(path, "--timezone", "UTC")
    frame = orca_plugin.detect(path, timezone="UTC", device="cpu").to_dataframe()
    assert list(frame.columns) == list(rows()[0])
    assert frame.start_s.tolist() == [float(row["start_s"]) for row in rows()]
    assert frame.start_utc.dt.hour.tolist() == [8] * len(frame)
    assert detector.run(path, "api", timezone="UTC") == orca_plugin.read_results("out")
    assert tables("api") == tables()


@pytest.mark.parametrize(
    ("samples", "rate", "cause"),
    [
        (np.zeros(100), None, "needs sample_rate"),
        (np.zeros(100), 44_100.5, "whole Hz"),
        (np.zeros((2, RATE)), RATE, "transpose"),
        (np.zeros(100, complex), RATE, "real numbers"),
        ("a.wav", RATE, "its own sample rate"),
    ],
)
def test_the_api_says_what_is_wrong_with_an_array(detector, samples, rate, cause):
    with pytest.raises(orca_plugin.UsageError, match=cause):
        detector.detect(samples, rate)


def test_every_public_name_exists():
    assert all(callable(getattr(orca_plugin, name)) for name in orca_plugin.__all__)


def test_real_recordings(detect, shared):
    detect(shared / "recordings", "--timezone", "UTC")
    results = {a.recording.path.name[:8]: a for a in orca_plugin.read_results("out")}
    assert len(results) == 6
    for analysis in results.values():
        info = soundfile.info(analysis.recording.path)
        assert analysis.analysed_s == pytest.approx(info.duration, abs=0.2)
        for event in analysis.events:
            assert 0 <= event.start_s < event.end_s <= info.duration
            assert 0 <= event.low_hz < event.high_hz <= info.samplerate / 2
    assert results["orcasoun"].events
    assert "lacks 4 to" in results["67416073"].notes[0]
    assert str(results["67416073"].recording.start_utc) == "2021-06-10 03:36:55+00:00"
    assert "channel 1 was skipped" in results["SW07_3.4"].notes[0]


WATCHED_RUN = """
import os, sys

def watch(event, arguments):
    assert not event.startswith("socket.") or event == "socket.gethostname", event
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"

sys.addaudithook(watch)
from orca_plugin.cli import main

main(["detect", "a.wav", "--out", "out"], standalone_mode=False)
main(["convert", "out/raven", "b.csv", "--to", "csv", "--audio", "a.wav"], standalone_mode=False)
assert "onnxruntime" in sys.modules
assert not {"torch", "orca_models", "pandas", "distributed"} & set(sys.modules)
"""


def test_detect_and_convert_use_neither_torch_nor_the_network(record, rows, tmp_path):
    record("a.wav")
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", WATCHED_RUN], cwd=tmp_path, env=environment, check=True)
    assert len(rows("b.csv")) == len(rows()) > 0


class Trap:
    def __reduce__(self):
        return os.mkdir, ("unpickled",)


def test_neither_a_model_nor_stored_scores_are_unpickled(detect, record):
    path = record("a.wav")
    Path("model.onnx").write_bytes(pickle.dumps(Trap()))
    detect(path, "--model", "model.onnx", status=1)
    shutil.copytree(Path(__file__).parent / "released/0.1.0/results", "out")
    for scores in Path("out/records").glob("*.npz"):
        np.savez(scores, made_from=np.array([Trap()]))
    assert "If an upgrade brought a new model" in detect(path, status=1)
    orca_plugin.forget("out", missing=True)
    detect(path)
    assert not Path("unpickled").exists()
