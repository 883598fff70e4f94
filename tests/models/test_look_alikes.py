"""Teaching a detector calls and their look-alikes, from the examples to what it has learnt."""

import math
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile
import torch
from sklearn.metrics import roc_auc_score

from orca_models.augmentation import look_alikes, synthetic_animals, synthetic_noises
from orca_models.data.excerpts import CALL, cut_excerpts
from orca_models.examples.detector import DetectorExamples
from orca_models.onnx import export_onnx
from orca_models.recipe import RECIPES, FrontEndSettings, ResNetSettings, Schedule
from orca_models.training import feeding
from orca_models.training.plan import Plan
from orca_plugin.audio.synthetic import pulsed_call
from orca_plugin.inference.doubt import LookAlikes
from orca_plugin.inference.model import Model
from orca_plugin.labelled.recording import AnnotatedRecording, Span
from orca_plugin.vocabulary import KILLER_WHALE, NOISE, OTHER_ANIMAL

RATE = 24_000
SMALL = replace(
    RECIPES["fast", "detector"],
    front_end=FrontEndSettings(bands=64),
    resnet=ResNetSettings((8, 8, 16, 16)),
    example_columns=128,
    schedule=Schedule(steps=120, batch=8, learning_rate=1e-2),
)
SOUNDS = {
    "call": (pulsed_call, KILLER_WHALE),
    "Humpback whale": (synthetic_animals.moan, OTHER_ANIMAL),
    "dolphin": (synthetic_animals.dolphin, OTHER_ANIMAL),
    "sonar": (synthetic_noises.sonar, NOISE),
    "waves": (synthetic_noises.rush, NOISE),
}


def scene(name, seed):
    """Four seconds of noise with a sound from 1 s on, and where that sound ends."""
    rng = np.random.default_rng(seed)
    sound, wave = SOUNDS[name][0](rng, RATE)[: 2 * RATE], rng.normal(0, 0.01, 4 * RATE)
    wave[RATE : RATE + len(sound)] += 0.1 * sound
    return wave.astype(np.float32), 1 + len(sound) / RATE


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder, made = tmp_path_factory.mktemp("sounds"), []
    for name, (_, label) in SOUNDS.items():
        for seed in range(8):
            wave, end_s = scene(name, seed)
            soundfile.write(path := folder / f"{name}{seed}.wav", wave, RATE)
            span = Span(1, end_s, label) if label == KILLER_WHALE else Span(0, 4, label)
            made.append(AnnotatedRecording(path, 4, path.stem, (span,), 1, True, detail=name))
    return made


def test_a_small_detector_learns_to_tell_calls_from_look_alikes(recordings, tmp_path):
    trainer = Plan(SMALL, (NOISE, KILLER_WHALE), recordings, []).trainer()
    trainer.examples.synthetic = False  # making them would take most of the time
    list(trainer.run(tmp_path / "checkpoint.pt", math.inf, int))
    export_onnx(trainer.network, tmp_path / "small.onnx")

    names = np.repeat(list(SOUNDS), 12)
    unmet = np.stack([scene(name, 100 + seed)[0] for seed, name in enumerate(names)])
    outputs = Model(tmp_path / "small.onnx", "cpu").run(unmet)
    assert roc_auc_score(names == "call", outputs.scores[..., CALL].max(1)) > 0.95
    humpback = LookAlikes(*outputs.look_alikes.max(1).T).humpback
    assert roc_auc_score(names == "Humpback whale", humpback) > 0.9


def test_a_recording_is_taught_as_the_look_alike_that_doubt_will_name(recordings):
    excerpts = cut_excerpts(recordings[8::8], SMALL.front_end, 0, 4)
    kinds = {e.recording.detail: look_alikes.kind_of(e) for e in excerpts}
    places = LookAlikes(0, 1, 2)
    assert kinds == {
        "Humpback whale": places.humpback,
        "dolphin": places.other_animal,
        "sonar": places.machine,
        "waves": None,
    }


@pytest.mark.parametrize("synthesiser", dict(look_alikes.SYNTHETIC_NEGATIVES))
def test_a_synthetic_sound_is_finite_and_audible_at_any_rate(synthesiser):
    for seed, rate in enumerate([16_000, 24_000, 44_100]):
        sound = synthesiser(np.random.default_rng(seed), rate)
        assert 0.001 < np.abs(sound).max() < 30
        assert len(sound) < 20 * rate


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:.*use of fork")
def test_workers_make_the_batches_that_one_process_would(recordings, monkeypatch):
    examples, cpu = DetectorExamples(recordings, SMALL, synthetic=False), torch.device("cpu")
    alone = [batch for batch, _ in feeding.batches(examples, range(3, 7), 1, cpu)]
    monkeypatch.setattr(feeding, "worker_count", lambda _: 2 * (sys.platform == "linux"))
    together = [batch for batch, _ in feeding.batches(examples, range(3, 7), 1, cpu)]
    torch.testing.assert_close(together, alone)
