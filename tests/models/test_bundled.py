"""The bundled models, on sound that has been recorded in other ways."""

from dataclasses import replace

import numpy as np
import pytest
import soxr

from orca_integrations.annotations import Event
from orca_plugin import Detector
from orca_plugin.audio import demonstration
from orca_plugin.audio.reading import AudioArray
from orca_plugin.evaluation.result import evaluate_model
from orca_plugin.labelled.corpus import read_corpus


@pytest.fixture(scope="module")
def detector():
    return Detector()


def share_matched(events, others):
    def near(a, b):
        return max(abs(a.start_s - b.start_s), abs(a.end_s - b.end_s)) <= 0.2

    matched = sum(any(near(event, other) for other in others) for event in events)
    return matched / max(len(events), len(others))


def test_the_demonstrations_calls_are_found_and_nothing_else(detector, sea):
    events = detector.detect(sea, 24_000).events
    assert len(events) == len(demonstration.CALLS)
    for event, (start_s, seconds, _) in zip(events, demonstration.CALLS, strict=True):
        assert (event.start_s, event.end_s) == pytest.approx((start_s, start_s + seconds), abs=0.45)
    assert all(event.low_hz < 2500 < event.high_hz for event in events[:3])  # the boat masks one


@pytest.mark.parametrize("gain_db", [-30, 20])
def test_gain_changes_no_event(detector, field_calls, gain_db):
    expected = detector.detect(field_calls, 24_000).events
    events = detector.detect(field_calls * 10 ** (gain_db / 20), 24_000).events
    assert len(expected) > 20
    assert share_matched(events, expected) >= 0.95


@pytest.mark.parametrize("rate", [20_000, 44_100, 384_000])
def test_sample_rate_changes_no_event(detector, field_calls, rate):
    expected = detector.detect(field_calls, 24_000).events
    events = detector.detect(soxr.resample(field_calls, 24_000, rate), rate).events
    assert share_matched(events, expected) >= 0.95


def test_a_field_call_is_named(detector, field_calls):
    named = [e for e in detector.detect(field_calls, 24_000).events if e.call_type == "S01"]
    assert named
    assert all(0.5 < event.call_type_score <= 1 for event in named)


@pytest.mark.parametrize(("start_s", "end_s"), [(0, 0.05), (39.9, 40), (0, 40), (32.5, 34)])
def test_an_edge_a_long_event_and_silence_get_no_type(detector, sea, start_s, end_s):
    [event] = detector.engine.name(AudioArray(sea, 24_000), [Event(start_s, end_s, channel=1)])
    assert event.call_type == "other"


def test_naming_does_not_depend_on_the_batch(detector, field_calls):
    audio, events = AudioArray(field_calls, 24_000), detector.detect(field_calls, 24_000).events[:6]
    alone = [detector.engine.name(audio, [replace(event, call_type="")])[0] for event in events]
    assert alone == events


def test_a_detector_of_another_rate_works_with_the_bundled_types(paper_model, sea):
    events = Detector(model=paper_model[1], threshold=0.01).detect(sea[:72_000], 24_000).events
    assert [(event.start_s, event.end_s) for event in events] == [(0, 3)]
    assert events[0].call_type


def test_steady_tones_and_plain_noise_are_no_calls(detector):
    time = np.arange(20 * 48_000) / 48_000
    tones = sum(np.sin(2 * np.pi * 1100 * n * time) / n for n in range(1, 6))
    noise = np.random.default_rng(0).normal(size=len(time))
    assert detector.detect(0.01 * noise, 48_000).events == []
    assert detector.detect(0.01 * (noise + tones), 48_000).events == []


def test_the_figures_on_the_test_split_are_no_worse_than_the_cards(detector, shared):
    recordings = read_corpus(shared / "corpus", "test")
    result = evaluate_model(detector.engine, recordings)
    # Each may be one worse, because another processor rounds differently.
    assert result.figure("calls_found").part >= 49
    assert result.figure("false_per_hour_noise").part <= 2
    assert result.figure("false_per_hour_other_animals").part <= 12
    assert result.figure("names_right").part >= 4
