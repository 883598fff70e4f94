"""An imported model gives its authors' scores."""

import runpy

import numpy as np
import pandas as pd
import pytest
import soundfile
import torch
from hypothesis import example, given
from hypothesis import strategies as st

from orca_exporters import checkpoints
from orca_exporters.orca_spot import ImportOptions
from orca_models.network.frontend import FrontEnd
from orca_models.onnx import describe
from orca_models.recipe import FrontEndSettings


def scores_of(network, windows):
    with torch.no_grad():
        return network(torch.tensor(windows))[0][:, 0].numpy()


@pytest.mark.parametrize("max_pool", [1, 2])
def test_detect_gives_the_scores_of_the_original_program(cli, shared, max_pool):
    reference = shared / "reference"
    torch.save(runpy.run_path(reference / "make_checkpoint.py")["checkpoint"](max_pool), "a.pk")
    said = cli("export", "a.pk", "a.onnx", "--to", "onnx")
    assert "no window" in said and "no level scaling" in said
    options = ["--model", "a.onnx", "--call-model", "none", "--scores"]
    cli("detect", reference / "calls.flac", "--out", "out", *options)

    ours, theirs = pd.read_csv("out/calls.scores.csv"), pd.read_table(reference / "scores.tsv")
    assert ours[["start_s", "end_s"]][:-1].equals(theirs[["start_s", "end_s"]])
    assert abs(ours.score[:-1] - theirs[f"score_max_pool_{max_pool}"]).max() < 0.001
    assert ours.end_s.iloc[-1] == 12.3  # the tail, which the original drops


def test_a_traced_multi_class_model_runs_with_the_settings_that_it_records(cli, make_spot, audio):
    spot = make_spot(count=3, min_max=True, freq_compression="mel")
    transforms = {
        "normalize": "{min_max : True, min_db : None, ref_db : None}",
        "seg_size": "{size_ms : 500}",
    }
    spot.save_traced("a.pk", classes={"pipi": 2, "daub": 0, "noise": 1}, transforms=transforms)
    soundfile.write("a.wav", audio, 8000, "FLOAT")
    said = cli("export", "a.pk", "a.onnx", "--to", "onnx", "--hop", 0.5, "--licence", "CC0")
    assert "daub, noise, pipi" in said and "CC0" in said and "records no" not in said
    options = ["--model", "a.onnx", "--call-model", "none", "--scores", "--threshold", 0.01]
    cli("detect", "a.wav", "--out", "out", *options)

    theirs = spot.scores(audio.reshape(8, -1))[:, [0, 2]]
    assert np.ptp(theirs.max(1)) > 0.05
    assert np.allclose(pd.read_csv("out/a.scores.csv").score, theirs.max(1), atol=0.001)
    found = set(pd.read_csv("out/detections.csv").label)
    assert found == {["daub", "pipi"][best] for best in theirs.argmax(1)}


@pytest.mark.parametrize(
    "options",
    [{"max_pool": 0, "kernel": 4}, {"size": 34, "pooling": "max"}, {"size": 50, "max_pool": 2}],
    ids=str,
)
def test_other_networks(tmp_path, make_spot, audio, options):
    spot, windows = make_spot(**options), audio.reshape(8, -1)[::3]
    network, _ = checkpoints.load(spot.save(tmp_path / "a.pk"), ImportOptions())
    theirs = spot.scores(windows)
    assert np.ptp(theirs[:, 1]) > 0.01
    assert np.allclose(scores_of(network, windows), theirs, atol=0.001)


@given(
    rate=st.sampled_from([8000, 22_050, 44_100, 48_000, 256_000]),
    n_fft=st.sampled_from([64, 256, 300, 882, 1024]),
    hop=st.integers(40, 400),
    bands=st.integers(2, 300),
    low=st.integers(0, 1500),
    high=st.integers(2000, 4000),
    spacing=st.sampled_from(["linear", "mel"]),
    min_max=st.booleans(),
)
@example(256_000, 64, 40, 2, 0, 2000, "mel", False)  # no band has a bin
@example(48_000, 882, 441, 300, 0, 24_000, "linear", False)
def test_any_front_end(their_input, audio, rate, n_fft, hop, bands, low, high, spacing, min_max):
    data = {"sr": rate, "n_fft": n_fft, "hop_length": hop, "n_freq_bins": bands, "fmin": low}
    data |= {"fmax": high, "freq_compression": spacing, "min_level_db": -90, "ref_level_db": 5}
    waveform = torch.tensor(audio[-3000:])
    theirs = their_input(waveform, data, min_max).nan_to_num()  # a constant patch is zeros
    levels = "min-max" if min_max else "fixed"
    settings = FrontEndSettings(rate, n_fft, hop, 0.98, low, high, bands, spacing, levels, -90, 5)
    assert torch.allclose(FrontEnd(settings)(waveform[None])[0], theirs, atol=0.001)


def test_a_traced_orca_spot_model_takes_the_defaults(tmp_path, spot, audio):
    network, notes = checkpoints.load(spot.save_traced(tmp_path / "a.pk"), ImportOptions())
    windows = audio.reshape(2, -1)
    assert np.allclose(scores_of(network, windows), spot.scores(windows), atol=0.001)
    assert (network.classes, describe(network).window) == (("noise", "killer_whale"), 16_000)
    assert len(notes) == 2


def test_older_files_and_names(tmp_path, spot):
    data = spot.options["dataOpts"] | {"sr": 44_100, "num_mels": 20, "preemphases": 0.5}
    path = spot.save(tmp_path / "a.pk", dataOpts=data, classes={"boat": 0, "target": 1})
    torch.save(torch.load(path), path, _use_new_zipfile_serialization=False)
    network, notes = checkpoints.load(path, ImportOptions(window_s=1.1, levels="fixed"))
    settings = network.recipe.front_end
    assert (settings.bands, settings.pre_emphasis, notes) == (20, 0.98, [])
    assert network.classes == ("noise", "target")
    assert describe(network).window == 48_511  # rounded up in floating point, as they do
    renamed = ImportOptions(1.1, levels="fixed", classes=("noise", "owl"))
    assert checkpoints.load(path, renamed)[0].classes == ("noise", "owl")
