"""Results depend on the sound alone, and each channel is analysed by itself."""

from dataclasses import replace

import numpy as np
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st

from orca_plugin import Detector, read_results
from orca_plugin.audio.reading import AudioArray
from orca_plugin.inference.channels import worth_analysing

RATE = 48_000


def spans(events, shift=0.0):
    return [time + shift for event in events for time in (event.start_s, event.end_s)]


@pytest.mark.parametrize(("rate", "steps"), [(48_000, 7), (44_100, 31)])
def test_scores_do_not_depend_on_block_size(detector, calls, monkeypatch, rate, steps):
    audio = AudioArray(soxr.resample(calls, RATE, rate), rate)
    whole = detector.engine.score(audio)

    def blocks(model, audio, grid):
        return [range(i, min(i + steps, len(grid))) for i in range(0, len(grid), steps)]

    monkeypatch.setattr("orca_plugin.engine.blocks", blocks)
    pieces = detector.engine.score(audio)
    assert np.allclose(pieces.values, whole.values, atol=1e-3)
    assert spans(detector.engine.find(audio, pieces)) == spans(detector.engine.find(audio, whole))


def test_tables_do_not_depend_on_workers(detect, archive, tables, rows):
    detect(archive, "--workers", 1, "--scores")
    detect(archive, "--workers", 5, "--scores", out="many")
    assert rows()
    assert tables() == tables("many")


def test_a_file_and_an_array_give_the_same_events(detector, record, calls):
    events = [replace(event, file="") for event in detector.detect(record("a.flac")).events]
    assert events
    assert detector.detect(calls, RATE).events == events
    assert detector.detect((calls * 2**15).astype(np.int16), RATE).events == events


def test_the_first_and_last_second_are_analysed(detector, sound):
    analysis = detector.detect(sound[round(1.9 * RATE) : round(7.013 * RATE)], RATE)
    assert analysis.analysed == [(0, pytest.approx(5.113, abs=1e-4))]
    assert analysis.events[0].start_s < 0.5
    assert 4.6 < analysis.events[-1].end_s <= 5.113


def test_channels_that_would_cancel_are_each_analysed_and_counted_once(
    detect, record, calls, rows, tables, detector
):
    count = len(detector.detect(calls, RATE).events)
    said = detect(record("a.wav", np.column_stack([calls, -calls])))
    assert [row["channel"] for row in rows()] == ["1", "2"] * count
    assert f"Found {count} calls" in said
    assert rows("out/recordings.csv")[0]["calls"] == str(count)
    assert tables()["audacity/a.orca.labels.txt"].count(b"killer_whale") == count


def test_silent_and_copied_channels_are_skipped(detector, calls):
    analysis = detector.detect(np.column_stack([0 * calls + 0.01, calls, calls]), RATE)
    alone = detector.detect(calls, RATE).events
    assert analysis.events == [replace(event, channel=2) for event in alone]
    assert [note.partition(":")[0] for note in analysis.notes] == [
        "channel 1 was skipped",
        "channel 3 was skipped",
    ]


def test_a_channel_is_skipped_only_while_it_is_a_copy(detector, calls):
    second = np.concatenate([calls[: 4 * RATE], -calls[4 * RATE :]])
    events = detector.detect(np.column_stack([calls, second]), RATE).events
    assert {event.channel for event in events if event.start_s < 4} == {1}
    assert {event.channel for event in events if event.start_s > 4} == {1, 2}


def test_only_the_channels_asked_for_are_analysed(detect, record, calls):
    detect(record("a.wav", np.column_stack([calls, calls, calls])), "--channel", 2)
    assert {event.channel for event in read_results("out")[0].events} == {2}


def test_a_model_of_windows_gives_the_windows_that_hold_a_sound(loudness_model):
    samples = np.random.default_rng(0).normal(0, 0.001, 20 * RATE)
    samples[round(10.2 * RATE) : round(10.3 * RATE)] = 0.5
    for options, expected in [({}, [8.5, 12]), ({"window_s": 1, "hop_s": 1}, [10, 11])]:
        found = Detector(model=loudness_model, **options).detect(samples, RATE)
        assert spans(found.events) == expected


@given(st.lists(st.lists(st.sampled_from([0, 0, 0, 1]), min_size=60, max_size=60), min_size=1))
def test_stretches_are_skipped_as_if_compared_in_full(channels):
    samples, starts = np.array(channels, np.float32), np.array([0, 5, 30])
    ends = np.array([40, 8, 60])
    expected = [
        [
            len(set(own[a:b])) > 1 and all(own[a:b] != other[a:b] for other in channels[:i])
            for a, b in zip(starts, ends, strict=True)
        ]
        for i, own in enumerate(channels)
    ]
    assert worth_analysing(samples, starts, ends).tolist() == expected
