import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from orca_models import weights
from orca_models.explain import attribution
from orca_models.network import Network
from orca_models.onnx import describe
from orca_models.recipe import RECIPES
from orca_plugin.audio import demonstration
from orca_plugin.audio.reading import AudioArray
from orca_plugin.audio.spectrogram import spectrogram
from orca_plugin.inference import bundled


@pytest.fixture(scope="module")
def sound():
    torch.set_num_threads(1)
    return demonstration.synthesise()[: 9 * demonstration.SAMPLE_RATE]


@given(
    rate=st.sampled_from([8000, 22_050, 44_100, 96_000]),
    hz=st.integers(300, 3700),
    at_s=st.floats(0.2, 1.6),
    gain=st.sampled_from([1e-5, 1]),
)
def test_a_tone_shows_at_its_time_and_frequency(rate, hz, at_s, gain):
    time = np.arange(2 * rate) / rate
    tone = np.sin(2 * np.pi * hz * time) * np.exp(-(((time - at_s) / 0.03) ** 2))
    samples = gain * (tone + np.random.default_rng(0).normal(0, 0.1, len(time)))
    picture = spectrogram(AudioArray(samples, rate), 0.1, 1.9)
    rows, columns = (np.argwhere(picture.levels == 1).mean(0) + 0.5) / picture.levels.shape
    assert picture.top_hz == min(10_000, rate / 2)
    assert rows * picture.top_hz == pytest.approx(hz, abs=16)
    assert 0.1 + columns * 1.8 == pytest.approx(at_s, abs=0.01)


@pytest.mark.parametrize("end_s", [0, 0.001, 30])
def test_silence_is_blank(end_s):
    assert not spectrogram(AudioArray(np.zeros(100), 48_000), 0, end_s).levels.any()


def test_report_and_clips_need_no_extra(record, tmp_path):
    record("a.wav", [(2,)])
    script = """
import sys
sys.modules.update(dict.fromkeys(["torch", "scipy", "matplotlib", "sklearn", "onnx"]))
from orca_plugin.cli import main
main(["report", "results"], standalone_mode=False)
main(["clips", "results", "--out", "clips"], standalone_mode=False)
main(["explain", "audio/a.wav", "--out", "a.png"])
"""
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert "from the train extra" in done.stderr
    assert (tmp_path / "results" / "report.html").exists()
    assert (tmp_path / "clips" / "index.csv").exists()


def test_explain_gives_the_detectors_score_and_points_at_the_call(sound, engine):
    network = weights.load(bundled.model_path("detector", ".pt"))
    audio = AudioArray(sound, demonstration.SAMPLE_RATE)
    start_s, seconds, _ = demonstration.CALLS[0]
    found = attribution.explain(network, describe(network), audio, start_s, 1)

    series = engine.grid(audio.frames, audio.sample_rate).series(engine.score(audio).values[0])
    starts = series.starts / series.sample_rate
    in_view = series.scores[(starts >= found.start_s) & (starts < found.end_s)]
    assert found.score == pytest.approx(in_view.max(), abs=0.02)
    times = np.linspace(found.start_s, found.end_s, len(found.influence))
    during = torch.from_numpy((times > start_s) & (times < start_s + seconds))
    assert found.influence[during].sum() > found.influence[~during].sum().abs()


def test_influence_adds_up_to_the_rise_in_log_odds(sound):
    network = weights.load(bundled.model_path("detector", ".pt"))
    with torch.no_grad():
        levels = network.front_end(torch.tensor(sound[:192_000:2], dtype=torch.float32)[None])[0]
        steps, target = torch.tensor([15, 16]), network.classes.index("killer_whale")
        after, before = (
            float(attribution.log_odds(network, x, steps, target))
            for x in (levels, attribution.background(network, levels))
        )
    total = float(attribution.influence(network, levels, steps, target).sum())
    assert total == pytest.approx(after - before, rel=0.1)


def test_explain_draws_a_model_of_windows(sound, cli):
    soundfile.write("$a_^$.wav", sound, demonstration.SAMPLE_RATE)
    weights.save(Path("types.pt"), Network(RECIPES["fast", "call-types"], ["S01", "S04", "other"]))
    command = ["explain", "$a_^$.wav", "--model", "types.pt", "--out", "seen.png"]
    assert "no class 'N9'" in cli(*command, "--class", "N9", status=2)
    assert "lasts 9.00 s" in cli(*command, "--at", 10, status=2)
    assert "from 1.68 s: S04" in cli(*command, "--at", 2, "--class", "S04")
    with Image.open("seen.png") as picture:
        assert np.asarray(picture).std() > 50
    assert "Give --force" in cli(*command, status=1)
