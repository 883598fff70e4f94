"""Finding events in a sound as it arrives."""

import sys
from dataclasses import astuple
from datetime import UTC, datetime

import numpy as np
import pytest
import soxr

from orca_plugin import Detector
from orca_plugin.audio import demonstration
from orca_plugin.live import station, streaming
from orca_plugin.live.streaming import StreamingDetector

RATE = 48_000
START = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)
LISTEN = [sys.executable, "-m", "orca_plugin", "listen", "--device", "cpu", "--out", "live"]


def follow(engine, samples, rate, sizes):
    """Each event, and how many seconds had been heard when it was reported."""
    samples = samples.reshape(len(samples), -1).astype(np.float32)
    stream, heard, reports = StreamingDetector(engine, rate, samples.shape[1]), 0, []
    while heard < len(samples):
        block = samples[heard : heard + round(sizes() * rate)]
        heard += len(block)
        reports += [(found.event, heard / rate) for found in stream.add(block)]
    reports += [(found.event, heard / rate) for found in stream.finish()]
    return sorted(reports, key=lambda report: (report[0].start_s, report[0].channel))


def assert_same(events, expected):
    assert len(events) == len(expected) > 0
    for event, other in zip(events, expected, strict=True):
        assert astuple(event)[:-1] == pytest.approx(astuple(other)[:-1], abs=0.002)
        assert dict(event.likeliest_types[:1]) == pytest.approx(
            dict(other.likeliest_types[:1]), abs=0.011
        )


@pytest.mark.parametrize("options", [{}, {"window_s": 1.5, "hop_s": 0.35}, {"model": None}])
def test_following_a_sound_gives_the_events_of_the_whole(sound, loudness_model, options):
    detector = Detector(device="cpu", **{k: v or loudness_model for k, v in options.items()})
    samples = soxr.resample(np.tile(sound, 2)[: round(78.03 * RATE)], RATE, 44_100)
    if "model" in options:  # two channels, with only the calls loud enough
        samples = np.column_stack([samples, np.roll(samples, 9000)]) / 4
    rng = np.random.default_rng(0)
    reports = follow(detector.engine, samples, 44_100, lambda: rng.choice([0.01, 0.7, 2.3, 10]))
    assert_same([event for event, _ in reports], detector.detect(samples, 44_100).events)


def test_a_call_is_reported_within_five_seconds_of_its_end(detector, sound):
    reports = follow(detector.engine, sound[: 18 * RATE], RATE, lambda: station.STEP_S)
    ends = [start + seconds for start, seconds, _ in demonstration.CALLS[:3]]
    assert len(reports) == len(ends)
    assert all(0 < heard - end < 5 for (_, heard), end in zip(reports, ends, strict=True))


def test_an_endless_event_is_reported_in_parts(loudness_model):
    loud = np.random.default_rng(0).normal(0, 0.2, 100 * 24_000)
    parts = [e for e, _ in follow(Detector(model=loudness_model).engine, loud, 24_000, lambda: 1)]
    assert [0, *(part.end_s for part in parts)] == [*(part.start_s for part in parts), 100]
    assert max(part.duration_s for part in parts) < streaming.LONGEST_EVENT_S + 5


def test_calls_that_a_stall_brought_out_early_do_not_come_again(detector, sound):
    stream, events = StreamingDetector(detector.engine, RATE, 1), []
    for first, stop in [(0, 7.5), (7.5, 11), (11, 18)]:
        found = stream.add(sound[round(first * RATE) : round(stop * RATE), None]) + stream.finish()
        events += [finding.event for finding in found]
        assert len(events) >= 2
    assert [event.start_s for event in events] == pytest.approx([2, 6, 10.5], abs=0.3)
