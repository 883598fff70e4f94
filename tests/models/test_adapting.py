"""An adapted detector gets a new threshold, and its user is told if it is worse."""

from dataclasses import replace
from pathlib import Path

import pytest
import torch

from orca_integrations.annotations import Event
from orca_integrations.notes import Caution
from orca_models import weights
from orca_models.training.adapting import moved, raised_threshold, verdict
from orca_models.training.replay import score_shift
from orca_plugin.evaluation.predictions import THRESHOLDS, Prediction
from orca_plugin.evaluation.result import Evaluation
from orca_plugin.inference import bundled
from orca_plugin.labelled.recording import AnnotatedRecording, Span


@pytest.mark.parametrize(("shift", "threshold"), [(0, 0.6), (1, 0.8), (-1, 0.36)])
def test_the_threshold_moves_with_the_scores(shift, threshold):
    old, new = (weights.load(bundled.model_path("detector", ".pt")) for _ in range(2))
    with torch.no_grad():
        new.linear.bias[1] += shift
    assert moved(0.6, score_shift(new, old)) == threshold


def found(scores, reviewed=True):
    """Events at 0 s, 2 s and so on, of which the first two are on calls."""
    calls = Span(0, 1, "killer_whale"), Span(2, 3, "killer_whale")
    recording = AnnotatedRecording(Path("a"), 60, "day", calls, reviewed=reviewed)
    sweep = {t: [(2 * i, 2 * i + 1) for i, s in enumerate(scores) if s >= t] for t in THRESHOLDS}
    events = [Event(*box) for box in sweep[0.6]]
    return Evaluation([Prediction(recording, events, [(0, 60)], threshold=0.6, sweep=sweep)])


@pytest.mark.parametrize("reviewed", [True, False])
@pytest.mark.parametrize(
    ("after", "threshold"),
    [
        ([0.9, 0.9, 0.7], None),
        ([0.9, 0.9, 0.9, 0.72, 0.62], 0.75),
        ([0.9, 0.65, 0.9, 0.72], None),  # it would cost a call
        ([0.99, 0.99, 0.99, 0.95], None),  # it would be a long way up
    ],
)
def test_the_threshold_rises_only_to_undo_new_events(reviewed, after, threshold):
    assert raised_threshold(found([0.9, 0.9, 0.7], reviewed), found(after, reviewed)) == threshold


def test_a_worse_model_is_called_worse():
    before = found([0.9, 0.9, 0.7])
    said = verdict(before, found([0.9, 0.1, 0.9, 0.9, 0.9]))
    assert isinstance(said, Caution)
    assert "it misses 1 more call and has 2 more false events." in said
    assert "no worse" in verdict(before, found([0.9, 0.9]))
    flood = replace(before.predictions[0], events=[Event(0, 60)])
    assert "flags 56 s more" in verdict(before, Evaluation([flood]))


def test_audio_of_calls_alone_does_not_clear_a_model():
    calls = found([0.9, 0.9], reviewed=False)
    assert "cannot show false events" in verdict(calls, calls)
