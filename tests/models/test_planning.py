"""What a run will learn from, what it will name, and which licence it inherits."""

import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from orca_models.training.licences import inherited
from orca_models.training.planning import TrainingOptions, plan_for
from orca_plugin.labelled.recording import AnnotatedRecording, Span

WHALE = "killer_whale"


def clips(count, group, label=WHALE, call_type=""):
    return [AnnotatedRecording(Path("a"), 3, group, (Span(0, 3, label, call_type),))] * count


def test_a_class_in_one_group_is_not_set_aside(record, cli):
    for name in ("orca", "noise"):
        for number in range(1, 7):
            record(f"clips/{name}/{name}_{number:03}.wav", np.zeros(16_000), 8000)
    said = cli("train", "clips", "--out", "model", status=1)
    assert "The groups are noise, orca" in said and "--group-by file" in said
    said = cli("train", "clips", "--out", "model", "--hold-out", "1/2", status=2)
    assert "That fold holds all of" in said


def test_both_sides_get_both_classes_although_no_day_has_both():
    data = [*clips(6, "a"), *clips(5, "b"), *clips(9, "c", "noise"), *clips(8, "d", "noise")]
    plan = plan_for(data, TrainingOptions())
    for part in (plan.training, plan.validation):
        assert {recording.label for recording in part} == {WHALE, "noise"}


def test_a_type_that_only_the_chosen_fold_has_is_not_named():
    data = [*clips(9, "a", call_type="S01"), *clips(5, "b", call_type="S02")]
    plan = plan_for(data, TrainingOptions("call-types", hold_out=(2, 2)))
    assert plan.classes == ("S01", "other")
    assert "cannot name S02" in plan.notes[0]


def test_a_rare_type_is_named_when_adapting_and_is_otherwise_reported():
    data = [*clips(5, "a", call_type="N04"), *clips(2, "b", call_type="N09")]
    adapting = plan_for(data, TrainingOptions(start="call-types"))
    assert adapting.classes[-3:] == ("N04", "N09", "other")
    assert adapting.notes == ["Training has under 5 examples of N09."]
    new = plan_for(data, TrainingOptions("call-types", no_hold_out=True))
    assert new.classes == ("N04", "other")
    assert "taught as other: N09" in new.notes[0]


@pytest.mark.parametrize(
    "spelling",
    [
        "CC BY-NC-SA 4.0 (Orcasound data)",
        "CC-BY-NC-SA-4.0",
        "cc_by_nc_sa_4.0",
        "unstated; the audio is BY-NC-SA v4.0 by default",
        "https://creativecommons.org/licenses/by-nc-sa/4.0/",
        "Creative Commons Attribution-NonCommercial-ShareAlike 4.0 International",
    ],
)
def test_the_licence_is_inherited_from_any_spelling(spelling):
    data = [replace(clip, licence=spelling) for clip in clips(5, "a") + clips(5, "b", "noise")]
    plan = plan_for(data, TrainingOptions(no_hold_out=True))
    assert plan.provenance["licence"] == "CC BY-NC-SA 4.0"


@pytest.mark.parametrize(
    ("audio", "model", "licence"),
    [
        (["CC0", "CC BY 4.0", "recorded by Sam", "access by NCAR"], "not stated", "not stated"),
        (["CC BY-NC 4.0", "CC BY-NC-SA", "CC BY-NC-SA 4.0"], "not stated", "CC BY-NC-SA 4.0"),
        (
            ["CC-BY-SA-4.0", "CC-BY-NC-SA-4.0"],
            "CC BY-NC-SA 4.0",
            "CC BY-NC-SA 4.0 and CC BY-SA 4.0",
        ),
        (["cc by-nc 3.0"], "GPL-3.0", "GPL-3.0 and CC BY-NC 3.0"),
    ],
)
def test_every_limit_is_inherited(audio, model, licence):
    assert inherited(audio, model) == licence


def test_threads_are_told_to_sleep_before_torch_is_imported():
    script = "import os, sys, orca_models\n"
    script += "print(os.environ['OMP_WAIT_POLICY'], 'torch' in sys.modules)"
    environment = {name: value for name, value in os.environ.items() if name != "OMP_WAIT_POLICY"}
    said = subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)
    assert said.split() == ["PASSIVE", "False"]
