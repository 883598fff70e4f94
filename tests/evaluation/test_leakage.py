"""A model is not measured on the audio that it learnt from."""

import shutil
from pathlib import Path

import pytest

from orca_models import weights
from orca_models.training.planning import TrainingOptions, plan_for
from orca_plugin.engine import Settings
from orca_plugin.evaluation.cross_validation import EvaluationOptions, evaluate
from orca_plugin.inference.model import Model
from orca_plugin.labelled.loading import Loader
from orca_plugin.labelled.selection import Selection

ADAPT = "--reviewed", "--from", "detector", "--steps", 1


@pytest.fixture
def day(record, raven):
    def day(name, channel=1):
        record(f"{name}.wav", 5, [1], channels=2)
        return raven(f"{name}.txt", (1, 2, "orca", channel))

    return day


@pytest.mark.parametrize(
    ("selection", "channels"),
    [({"only": ["west"]}, ()), ({"leave_out": ["2024-05-01", "2024-05-04"]}, ()), ({}, [2])],
)
def test_filters_move_no_group_to_another_fold(day, selection, channels):
    tables = [
        day(f"data/{'west' if n % 2 else 'east'}/2024050{n}_120000", 1 + (n > 4))
        for n in range(1, 10)
    ]

    def held_out(fold, channels=(), **selection):
        loader = Loader(Selection([Path("data")], **selection))
        options = EvaluationOptions(fold=(fold, 2))
        result = evaluate(loader, Settings(call_model=None, channels=channels), options)
        return {prediction.recording.group for prediction in result.predictions}

    assert len(held_out(1) | held_out(2)) == len(tables)
    for fold in (1, 2):
        assert set() < held_out(fold, channels, **selection) <= held_out(fold)


@pytest.mark.slow
def test_each_fold_has_a_model_that_has_not_met_it(survey, run):
    for fold in (1, 2):
        options = "--hold-out", f"{fold}/2", "--leave-out", f"2024-05-0{fold}"
        run("train", survey, *ADAPT, *options, "--out", fold)
    command = "evaluate", survey, "--folds", 2, "--model", "{fold}/detector.onnx"
    assert run(*command).stdout.startswith("4 recordings")
    for site in ("east", "west"):
        assert run(*command, "--only", site).stdout.startswith("2 recordings")
    wrong = run("evaluate", survey, "--fold", "2/2", "--model", "1/detector.onnx", status=1)
    assert "detector.onnx learnt from" in wrong.stderr

    checked_by = "evaluate", survey, "--second-opinion"
    assert run(*checked_by, "{fold}/detector.onnx", "--folds", 2).stdout.startswith("4 recordings")
    assert "--second-opinion none" in run(*checked_by, "1/detector.onnx", status=1).stderr


def test_a_model_knows_its_groups_and_their_sound(day, run):
    def refused(table, model="first"):
        command = "evaluate", table, "--model", f"{model}/detector.onnx", "--call-model", "none"
        message = run(*command, status=1).stderr
        run(*command, "--allow-training-data")
        return "learnt from 1 group" in message

    taught = day("north/audio/20240501_120000")
    run("train", taught, *ADAPT, "--out", "first")
    assert refused(shutil.copytree("north/audio", "moved"))
    assert refused(day("north/audio/20240501_130000"))
    other_day, other_site = day("north/audio/20240502_120000"), day("south/audio/20240501_120000")
    for table in (other_day, other_site):
        run("evaluate", table, "--model", "first/detector.onnx")

    run("train", other_site, "--from", "first/detector.pt", "--steps", 1, "--out", "second")
    run("export", "second/detector.pt", "exported/detector.onnx", "--to", "onnx")
    assert refused(taught, "exported") and refused(other_site, "exported")
    assert Model("second/detector.onnx").learnt_from == Model("exported/detector.onnx").learnt_from


@pytest.mark.slow
def test_a_stopped_run_keeps_folds_that_were_dealt_after_filtering(survey, run, here):
    options = TrainingOptions(start="detector", hold_out=(1, 2), steps=2)
    for left_out in (f"2024-05-0{n}" for n in range(1, 5)):
        loader = Loader(Selection([Path(survey)], reviewed=True, leave_out=[left_out]))
        plan = plan_for(loader.tracks(), options)
        if plan.validation != plan_for(loader.tracks(), options, loader.unfiltered).validation:
            break
    else:
        pytest.fail("leaving a day out never changed the folds")
    next(plan.trainer().run(here / "model/checkpoint.pt", 10, print))
    arguments = *ADAPT[:-1], 2, "--hold-out", "1/2", "--leave-out", left_out, "--out", "model"
    assert "Carrying on from step 1" in run("train", survey, *arguments).stderr
    learnt_from = set(weights.load(here / "model/detector.pt").learnt_from)
    assert len(learnt_from.difference(plan.start.learnt_from)) == 2 * len(plan.training)


def test_folds_of_models_without_a_record_come_with_a_warning(survey, run):
    model = "--model", Path(__file__).parents[1] / "released/0.1.0/model/detector.onnx"
    said = run("evaluate", survey, *model, "--fold", "1/2", "--leave-out", "2024-05-01").stderr
    assert "Train them again" in said
