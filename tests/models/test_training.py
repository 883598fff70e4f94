import math
import shutil

import numpy as np
import pytest
import soundfile
import torch
from click.testing import CliRunner

from orca_integrations.annotations import Event
from orca_models import recipe, weights
from orca_models.augmentation.synthetic_calls import synthetic_call
from orca_models.data.excerpts import BACKGROUND, CALL, SOMEWHERE
from orca_models.examples.paper import PaperExamples
from orca_models.network import bands
from orca_models.training import trainer
from orca_models.training.losses import is_right
from orca_models.training.planning import TrainingOptions, plan_for
from orca_plugin import Detector
from orca_plugin.audio.reading import AudioArray
from orca_plugin.audio.synthetic import contour, faded, harmonics
from orca_plugin.cli import main
from orca_plugin.inference import bundled
from orca_plugin.inference.model import Model
from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.recording import AnnotatedRecording, Span
from orca_plugin.labelled.selection import Selection

PITCHES = {"up": [700, 1800], "down": [1800, 700], "noise": None}


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """Two made-up call types and some noise, from three days, with a mapping for their names."""
    folder, rng = tmp_path_factory.mktemp("data"), np.random.default_rng(0)
    for name, pitch in PITCHES.items():
        (folder / "clips" / name).mkdir(parents=True)
        for i in range(6):
            sound = rng.normal(0, 0.01, 60_000)
            if pitch:
                call = harmonics(
                    contour(pitch, 24_000) * rng.uniform(0.95, 1.05), 24_000, [(3e3, 1)]
                )
                sound[12_000:36_000] += 0.1 * faded(call, 500)
            path = folder / "clips" / name / f"2024010{1 + i % 3}T00000{i}Z.wav"
            soundfile.write(path, sound, 24_000)
    (folder / "names.csv").write_text("up,S91\ndown,S92\n")
    return folder


def train(clips, out, *options):
    data = [clips / "clips", "--rename", clips / "names.csv"]
    return CliRunner().invoke(main, ["train", *map(str, [*data, "--out", out, *options])])


def test_a_stopped_run_resumes_to_the_same_weights(clips, tmp_path, monkeypatch):
    whole = train(clips, tmp_path / "whole", "--steps", 4)
    assert whole.exit_code == 0, whole.output
    learn = trainer.Trainer._learn

    def interrupted(self, step, *batch):
        if step == 2:
            raise KeyboardInterrupt
        return learn(self, step, *batch)

    with monkeypatch.context() as patch:
        patch.setattr(trainer.Trainer, "_learn", interrupted)
        assert train(clips, tmp_path / "parts", "--steps", 4).exit_code == 1
    other = train(clips, tmp_path / "parts", "--steps", 4, "--seed", 1)
    assert "other data or settings" in other.output
    assert "Carrying on from step 2" in train(clips, tmp_path / "parts", "--steps", 4).output
    first, second = (weights.load(tmp_path / n / "detector.pt") for n in ("whole", "parts"))
    torch.testing.assert_close(first.state_dict(), second.state_dict())

    assert "a finished run" in train(clips, tmp_path / "whole", "--steps", 4).output
    assert "Calls found" in (tmp_path / "whole" / "detector.md").read_text(encoding="utf-8")
    assert (tmp_path / "whole" / "detector.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.slow
def test_adapting_teaches_new_types_and_keeps_the_old(clips, tmp_path, field_calls):
    result = train(clips, tmp_path, "--from", "call-types", "--steps", 60)
    assert result.exit_code == 0, result.output
    adapted = Detector(call_model=tmp_path / "call-types.onnx")
    old, new = Model("call-types").metadata, adapted.engine.call_model.metadata
    assert new.classes == (*old.classes[:-1], "S91", "S92", "other")
    assert new.licence == old.licence
    assert "On the audio that was set aside" in result.output
    for name, expected in {"up": "S91", "down": "S92"}.items():
        clip = soundfile.read(next((clips / "clips" / name).iterdir()), dtype="float32")[0]
        scores = adapted.engine.call_model.run(clip[None, 4000:44_000])[0][0, 0]
        assert new.classes[scores.argmax()] == expected
        [event] = adapted.engine.name(AudioArray(clip, 24_000), [Event(0.5, 1.5)])
        assert event.call_type == expected
    before, after = (d.detect(field_calls, 24_000).events for d in (Detector(), adapted))
    assert np.mean([a.call_type == b.call_type for a, b in zip(before, after, strict=True)]) > 0.8


def test_a_withheld_type_is_counted_as_other(sea):
    network = weights.load(bundled.model_path("call-types", ".pt"))
    fewer, clip = network.withholding(["S01"]), torch.from_numpy(sea[None, 40_000:90_000])
    before, after = (n(clip)[0][0, 0].tolist() for n in (network, fewer))
    assert fewer.classes == network.classes[1:]
    assert after == pytest.approx([*before[1:-1], before[-1] + before[0]], abs=1e-5)


def test_adapting_leaves_the_first_stages_as_they_were(clips, tmp_path):
    assert (
        train(clips, tmp_path, "--from", "detector", "--steps", 2, "--no-hold-out").exit_code == 0
    )
    old = weights.load(bundled.model_path("detector", ".pt")).encoder
    new = weights.load(tmp_path / "detector.pt").encoder
    torch.testing.assert_close(new.layer3.state_dict(), old.layer3.state_dict(), rtol=0, atol=0)
    assert not torch.equal(new.layer4[1].conv2.weight, old.layer4[1].conv2.weight)


def test_adapting_sets_the_threshold_and_measures_itself(clips, tmp_path, monkeypatch):
    def silenced(self, *batch):
        self.network.linear.bias.data[CALL] -= 100
        return 1.0

    monkeypatch.setattr(trainer.Trainer, "_learn", silenced)
    said = train(clips, tmp_path, "--from", "detector", "--steps", 1).output
    for text in (said, (tmp_path / "detector.md").read_text(encoding="utf-8")):
        assert "The threshold is now 0.01, not 0.5." in text
        assert "worse on that audio: it misses 4 more calls." in text
    assert Model(tmp_path / "detector.onnx").metadata.smoothing.on == 0.01
    assert weights.load(tmp_path / "detector.pt").recipe.smoothing.off == 0.01


def test_force_trains_again_and_a_limit_does_not_end_a_run(clips, tmp_path):
    data, out = shutil.copytree(clips, tmp_path / "data"), tmp_path / "out"

    def said(*options):
        adapt = "--from", "detector", "--steps", 2, "--no-hold-out"
        return train(data, out, *adapt, *options).output

    out.mkdir()
    (out / "checkpoint.pt").touch()
    assert "is damaged. Give --force" in said()
    stopped = said("--force", "--cpu-minutes", 1e-9)
    assert "ran out of time" in stopped and "No audio was set aside" in stopped

    changed = next((data / "clips/noise").iterdir())
    original = changed.read_bytes()
    changed.write_bytes(original[:20_000] + b"\0\1" + original[20_002:])
    assert "other data or settings" in said()
    changed.write_bytes(original)
    assert "Carrying on from step 1" in said()
    again = said("--force")
    assert "step 1: loss" in again and "Carrying on" not in again


@pytest.fixture
def plan(clips):
    loader = Loader(Selection([clips / "clips"], rename=clips / "names.csv"))
    return plan_for(loader.tracks(), TrainingOptions(start="detector", steps=40))


def test_validation_is_on_audio_as_it_was_recorded(plan):
    examples = plan._examples(plan.validation, plan.start, augment=False)
    power, targets, _ = examples.batch(0, 0)
    assert len(power.unique(dim=0)) <= len(plan.validation) < len(power)
    assert (targets == SOMEWHERE).any(1).tolist() == [False, True] * (len(power) // 2)
    for answer in (BACKGROUND, CALL):
        assert is_right(torch.full_like(targets, answer), targets).float().mean() == 0.5


def test_a_step_that_overflows_is_no_part_of_the_loss(plan, tmp_path, monkeypatch):
    run = plan.trainer()
    power, targets, _ = run.examples.batch(0, 0)
    monkeypatch.setattr(run.examples, "batch", lambda n, _: (power * [math.inf, 1][n], targets))
    point = next(run.run(tmp_path / "checkpoint.pt", math.inf, int))
    fresh = plan.trainer()
    fresh.network.eval()
    alone = fresh._learn(1, (power, targets))
    assert (point.loss, point.examples) == (pytest.approx(alone), len(power))
    assert "skipped 1 step that overflowed" in str(point)


@pytest.mark.slow
def test_the_papers_call_type_recipe_takes_any_class_list(clips, tmp_path):
    options = "--task", "call-types", "--recipe", "paper", "--classes", "S91,S92,noise"
    result = train(clips, tmp_path, *options, "--steps", 1)
    assert result.exit_code == 0, result.output
    about = Model(tmp_path / "call-types.onnx").metadata
    assert (about.classes, about.sample_rate) == (("S91", "S92", "noise"), 44_100)


def test_a_contour_model_is_trained_on_noise_alone_and_can_be_used(clips, tmp_path, sea):
    result = train(clips, tmp_path, "--task", "contours", "--steps", 1, "--no-hold-out")
    assert result.exit_code == 0, result.output
    assert "--contour-model" in result.output
    assert len(Model(tmp_path / "contours.onnx").learnt_from) == 6 + 3  # clips of noise, and days
    detector = Detector(contour_model=tmp_path / "contours.onnx")
    assert len(detector.detect(sea[:96_000], 24_000).events[0].likeliest_types) == 3
    result = train(clips, tmp_path / "again", "--from", tmp_path / "contours.pt")
    assert "a contour model" in result.output


def test_a_synthetic_call_has_the_contour_that_it_states():
    compared = []
    for seed in range(12):
        call = synthetic_call(np.random.default_rng(seed), 24_000)
        for point in range(20, call.contours_hz.shape[1] - 20, 40):
            hz = call.contours_hz[0, point - 10 : point + 10]
            if hz.min() > 300 and np.ptp(hz) < 0.01 * hz.min():
                frame = call.waveforms[0, 48 * (point - 10) : 48 * (point + 10)] * np.hanning(960)
                harmonic = np.abs(np.fft.rfft(frame, 24_000)).argmax() / hz.mean()
                compared.append(harmonic / round(harmonic))
    assert len(compared) > 10
    assert compared == pytest.approx([1] * len(compared), abs=0.03)


def test_the_papers_clips_are_cut_after_the_call_that_has_the_type(tmp_path):
    time = np.arange(3 * 44_100) / 44_100
    soundfile.write(
        tmp_path / "a.wav", np.sin(2 * np.pi * np.where(time < 1.5, 1e3, 4e3) * time), 44_100
    )
    spans = (Span(0, 3, "killer_whale", "S01", "clip"),)
    recording = AnnotatedRecording(tmp_path / "a.wav", 3, "day", spans, type_before_s=0.7)
    paper = recipe.RECIPES["paper", "call-types"]
    [power] = PaperExamples([recording], paper, ["S01"], augment=False).plain(1)
    loudest = bands.band_centres_hz(paper.front_end)[power.argmax(1)]
    assert loudest.tolist() == pytest.approx([1000] * 128, abs=40)


def test_the_papers_augmentations_stay_within_their_ranges(tmp_path):
    time = np.arange(22_050) / 44_100
    soundfile.write(tmp_path / "tone.wav", 0.1 * np.sin(2 * np.pi * 4000 * time), 44_100)
    recording = AnnotatedRecording(
        tmp_path / "tone.wav", 0.5, "day", (Span(0, 0.5, "killer_whale"),)
    )
    paper = recipe.RECIPES["paper", "detector"]
    examples = PaperExamples([recording], paper, ["noise", "killer_whale"], augment=True)
    powers = torch.cat([examples.batch(step, 0)[0] for step in range(100)])
    pitch = bands.band_centres_hz(paper.front_end)[powers.sum(1).argmax(1)] / 4000
    stretch = powers.any(2).sum(1) / 41
    assert (pitch.min(), pitch.max()) == pytest.approx((0.5, 1.5), abs=0.07)
    assert (stretch.min(), stretch.max()) == pytest.approx((0.5, 2), abs=0.1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--from", "missing.pt"], "no such model"),
        (["--from", "detector", "--task", "call-types"], "keeps both"),
        (["--classes", "S91"], "--task call-types"),
        (["--task", "call-types", "--classes", "S91,S93"], "S93 has 0 examples"),
        (["--recipe", "paper", "--no-hold-out"], "needs validation"),
        (["--hold-out", "6/5"], "I/N"),
    ],
)
def test_a_run_that_cannot_work_is_refused_before_it_starts(clips, tmp_path, options, message):
    result = train(clips, tmp_path / "out", *options)
    assert result.exit_code in (1, 2)
    assert message in result.output
    assert not (tmp_path / "out").exists()


def test_weights_that_would_run_code_are_refused(clips, tmp_path):
    class Touch:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"state": Touch()}, tmp_path / "model.pt")
    assert "holds code" in train(clips, tmp_path / "out", "--from", tmp_path / "model.pt").output
    assert not (tmp_path / "ran").exists()
