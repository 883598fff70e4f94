"""The figures, against cases worked out on paper and against other libraries."""

import math
from dataclasses import replace
from pathlib import Path

import mir_eval
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest
from sklearn import metrics

from orca_integrations.annotations import Event
from orca_plugin.evaluation.counting import pairs
from orca_plugin.evaluation.predictions import Prediction
from orca_plugin.evaluation.result import Evaluation
from orca_plugin.evaluation.windows import auc, roc, series_of, smoothed
from orca_plugin.inference.postprocessing import PostProcessing, Series, find_detections, windows
from orca_plugin.labelled.recording import AnnotatedRecording, Span

WHALE = "killer_whale"

boxes = st.lists(
    st.tuples(st.integers(0, 50), st.integers(1, 6)).map(lambda box: (box[0], sum(box))),
    min_size=1,
    max_size=12,
)


def prediction(
    spans, events, seconds=60, reviewed=True, types=(), group="g", analysed=None, **fields
):
    recording = AnnotatedRecording(
        Path("a.wav"), seconds, group, tuple(spans), reviewed=reviewed, **fields
    )
    events = [event if isinstance(event, Event) else Event(*event) for event in events]
    heard = [(0, seconds)] if analysed is None else analysed
    return Prediction(recording, events, heard, frozenset(types), series_of(events, seconds))


def counts(result, name):
    figure = result.figure(name)
    return pytest.approx((figure.part, figure.whole))


def test_a_case_worked_out_on_paper():
    spans = [Span(10, 12, WHALE), Span(13, 14, WHALE), Span(20, 21, WHALE), Span(30, 32, "ignore")]
    events = [(11, 13.5), (21, 22), (31, 33), (40, 42)]  # the second only meets a call's edge
    result = Evaluation(
        [
            prediction(spans, events),
            prediction([Span(0, 100, "noise")], [(1, 2), (1.5, 3)], 100, is_clip=True),
            prediction([Span(0, 40, "other_animal")], [(0, 4)], 40, is_clip=True),
            prediction([Span(0, 3, WHALE, extent="clip")], [(0, 1), (2, 3)], 3, is_clip=True),
        ]
    )
    expected = {
        "calls_found": (3, 4),
        "noise_flagged": (2, 100),
        "other_animals_flagged": (4, 40),
        "between_calls_flagged": (0.5 + 0.5 + 2, 60 - 5 - 2 - 3),
        "false_per_hour": (5, 54 + 100 + 40),
        "false_per_hour_noise": (2, 100),
        "precision": (3, 8),
        "paired_recall": (1, 3),
        "paired_precision": (1, 3),
        "time_recall": (1.5, 4),
        "time_precision": (1.5, 2.5 + 1 + 1 + 2),
    }
    assert expected == {name: counts(result, name) for name in expected}
    assert result.figure("false_per_hour_noise").value == 72
    assert result.median_overlap == pytest.approx((1 / 3.5 + 0.5 / 3) / 2)


def test_time_that_nobody_reviewed_gives_no_alarm_rate():
    spans = [Span(1, 2, WHALE), Span(5, 6, "noise")]
    result = Evaluation([prediction(spans, [(1, 2), (5, 6), (8, 9)], reviewed=False)])
    assert counts(result, "precision") == (1, 2)
    assert math.isnan(result.figure("false_per_hour").value)
    assert math.isnan(result.figure("noise_flagged").value)


def test_silence_is_not_effort_but_its_calls_are_missed():
    result = Evaluation([prediction([Span(50, 51, WHALE)], [(1, 2)], analysed=[(0, 10)])])
    assert counts(result, "false_per_hour") == (1, 10)
    assert counts(result, "calls_found") == (0, 1)


def test_call_types_worked_out_on_paper():
    def clip(true_type, *names, **fields):
        events = [Event(t, t + 0.5, call_type=name, call_type_score=p) for t, name, p in names]
        span = Span(0, 3, WHALE, true_type, "clip")
        return prediction([span], events, 3, types=["S01", "S04"], **fields)

    two = (0.2, "S01", 0.7), (1, "S04", 0.9), (2, "other", 1.0)
    result = Evaluation(
        [
            clip("S01", *two),
            clip("S01", *two, type_before_s=0.7),
            clip("S04", (0, "s4", 0.9)),
            clip("S04", (0, "other", 0.9)),
            clip("S04"),
            clip("S07", (0, "S01", 0.9)),
            clip("K5", (0, "other", 0.9)),
            clip("", (0, "S01", 0.9)),
        ]
    )
    expected = {
        "names_right": (2, 4),
        "known_names_right": (2, 3),
        "known_named": (3, 5),
        "known_named_rightly": (2, 5),
        "unknown_named": (1, 2),
        "same_population_named": (1, 1),
        "other_populations_named": (0, 1),
    }
    assert expected == {name: counts(result, name) for name in expected}
    assert result.confusion_matrix() == (
        ["S01", "S04", "K5", "S07"],
        ["S01", "S04", "(no name)", "(missed)"],
        [[1, 1, 0, 0], [0, 1, 1, 1], [0, 0, 1, 0], [1, 0, 0, 0]],
    )


def test_one_box_over_everything_is_not_the_best_threshold():
    made = prediction([Span(10, 11, WHALE), Span(30, 31, WHALE)], [])
    result = Evaluation([replace(made, sweep={0.1: [(0, 60)], 0.5: [(10, 11)], 0.9: []})])
    assert result.threshold_for(precision=0.9) == result.threshold_for(false_per_hour=1) == 0.5


def test_windows_worked_out_on_paper():
    # Of 17 windows, 5 touch the call and 2 the ignored end. The first 5 are flagged.
    spans = [Span(2, 3, WHALE), Span(9, 10, "ignore")]
    result = Evaluation([prediction(spans, [(0, 0.1), (2.2, 2.5)], 10)])
    assert counts(result, "raw_tpr") == (4, 5)
    assert counts(result, "raw_fpr") == (1, 10)
    assert counts(result, "raw_accuracy") == (13, 15)


@given(boxes, boxes)
def test_pairs_agree_with_mir_eval(calls, events):
    def apart(first, second):
        first, second = first.reshape(-1, 1, 2), second.reshape(1, -1, 2)
        return ~((first[..., 0] < second[..., 1]) & (second[..., 0] < first[..., 1]))

    matches = mir_eval.util.match_events(np.array(calls), np.array(events), 0.5, apart)
    assert pairs(calls, events) == len(matches)


@given(boxes, boxes)
def test_figures_by_time_agree_with_scikit_learn(calls, events):
    result = Evaluation([prediction([Span(*call, WHALE) for call in calls], events)])
    true, said = ([any(a <= s < b for a, b in own) for s in range(60)] for own in (calls, events))
    assert result.figure("time_recall").value == pytest.approx(metrics.recall_score(true, said))
    precision = metrics.precision_score(true, said)
    assert result.figure("time_precision").value == pytest.approx(precision)


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 5)), max_size=30))
def test_roc_agrees_with_scikit_learn_even_with_ties(rows):
    positive, scores = map(np.array, zip((True, 3), (False, 2), *rows, strict=True))
    false, true, _ = metrics.roc_curve(positive, scores, drop_intermediate=False)
    np.testing.assert_allclose(roc(positive, scores), (false, true))
    area = auc([("g", positive, scores)]).value
    assert area == pytest.approx(metrics.roc_auc_score(positive, scores))


@given(st.lists(st.sampled_from([0.1, 0.1, 0.1, 0.6, 0.9]), min_size=1, max_size=30))
def test_smoothing_fills_the_windows_inside_the_papers_events(values):
    scores = np.array(values, np.float32)
    starts, ends = windows(len(scores) + 3, 4, 1)
    for threshold in (0.5, 0.85):
        runs = find_detections(
            Series(starts, ends, scores, 2), PostProcessing(threshold, threshold, 1, 0, 0)
        )
        inside = [any(r.start <= start and start + 4 <= r.end for r in runs) for start in starts]
        assert (smoothed(scores, 4) >= threshold).tolist() == inside


def found(outcomes, group_size):
    span = Span(0, 1, WHALE, extent="clip")
    return Evaluation(
        [
            prediction([span], [(0, 1)] * hit, 1, group=str(i // group_size))
            for i, hit in enumerate(outcomes)
        ]
    ).figure("calls_found")


@pytest.mark.parametrize("hits", [0, 7, 20])
def test_the_interval_of_one_group_is_wilsons(hits):
    figure = found([1] * hits + [0] * (20 - hits), 20)
    expected = binomtest(hits, 20).proportion_ci(method="wilson")
    assert (figure.low, figure.high) == pytest.approx(tuple(expected), abs=1e-6)


def test_mistakes_that_come_in_groups_widen_the_interval():
    spread, grouped = found([1, 1, 1, 1, 0] * 20, 10), found([1] * 80 + [0] * 20, 10)
    assert spread.value == grouped.value == 0.8
    assert (spread.low, grouped.low) == pytest.approx((0.71, 0.5), abs=0.03)


def test_the_interval_of_auc_holds_the_true_area():
    rng, positive = np.random.default_rng(0), np.arange(100) % 2 == 0
    area = auc((str(group), positive, rng.normal(size=100) + positive) for group in range(20))
    assert 0.72 < area.low < 0.7602 < area.high < 0.8  # for normal scores one deviation apart
