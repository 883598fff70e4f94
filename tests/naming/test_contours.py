import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orca_plugin import Event
from orca_plugin.audio.reading import AudioArray
from orca_plugin.contours import shapes
from orca_plugin.contours.measurements import SURE, measure
from orca_plugin.contours.shapes import POINTS, SHAPE, Matcher
from orca_plugin.contours.tracer import Tracer
from orca_plugin.inference.event_sound import EventSound
from orca_plugin.repertoire import grouping

RATE = 24_000


@pytest.fixture(scope="module")
def traced():
    tracer = Tracer("contours")

    def trace(samples, start_s, end_s):
        audio = AudioArray(samples.astype(np.float32), RATE)
        sound = EventSound(audio, Event(start_s, end_s, low_hz=300, high_hz=10_000))
        return tracer.contour(sound, 6).calls(), sound

    return trace


def test_a_call_is_measured_as_it_was_made(synthesis, traced):
    pulsed, in_noise = synthesis
    call = pulsed([800, 1200, 1000, 1000, 1000, 600], 1.5)
    hum = 0.05 * np.sin(2 * np.pi * 320 / RATE * np.arange(4 * RATE))
    [contour], sound = traced(in_noise([(2, call)], 4) + hum, 1.9, 3.6)
    measured = measure(contour, sound)
    assert measured.sureness > 0.8
    assert measured.call_start_s == pytest.approx(2, abs=0.08)
    assert measured.call_duration_s == pytest.approx(1.5, abs=0.12)
    assert measured[3:7] == pytest.approx((800, 600, 600, 1200), rel=0.12)
    assert (measured.mean_rate_hz, measured.peak_hz) == pytest.approx((980, 3000), rel=0.03)
    # Some 85 % of the call, and four fifths of the noise, lie in the band.
    in_band = 0.002**2 * 9700 / 12_000
    assert measured.snr_db == pytest.approx(10 * np.log10(0.85 * np.mean(call**2) / in_band), abs=1)
    assert np.isnan(measure(*one(traced(in_noise([(0, call)], 2), 0, 1.5))).snr_db)


def one(result):
    [contour], sound = result
    return contour, sound


def test_both_voices_are_traced_and_calls_are_told_apart(synthesis, traced):
    pulsed, in_noise = synthesis
    high = 0.03 * np.sin(2 * np.pi * np.cumsum(np.linspace(7000, 5500, RATE)) / RATE)
    samples = in_noise([(1, pulsed([700, 900]) + high), (2.5, pulsed([1500, 1500]))], 4)
    (first, second), _ = traced(samples, 1, 3.5)
    inner = slice(3, -3)
    true = np.column_stack([700 + 200 * (first.times_s - 1), 7000 - 1500 * (first.times_s - 1)])
    assert first.hz[inner] == pytest.approx(true[inner], rel=0.02)
    assert second.hz[inner, 0] == pytest.approx(1500, rel=0.02)
    [alone], _ = traced(in_noise([(1, high / 10)], 3), 1, 2)
    assert alone.sounding[inner, 1].mean() > 0.5 > alone.sounding[inner, 0].mean()


@pytest.mark.parametrize("level", [0, 1])
def test_noise_and_silence_are_not_measured(synthesis, traced, level):
    calls, sound = traced(level * synthesis[1]([], 3), 1, 2)
    measured = measure(calls[0], sound)
    assert measured.sureness < SURE
    assert np.isnan(measured[3:]).all()


def random_shapes(seed, count):
    rng, made = np.random.default_rng(seed), np.zeros(count, SHAPE)
    made["steps"] = rng.integers(5, 60, count)
    walks = rng.normal(0, 4, made["places"].shape).cumsum(1) + rng.uniform(
        30, 120, (count, 1, 2, 3)
    )
    made["places"] = walks.clip(0, 151)
    made["chances"] = rng.uniform(0.5, 1, made["chances"].shape) * [220, 20, 10]
    made["ridges"], made["heights"] = made["places"].reshape(count, POINTS, 6), 100
    return made


def plainly_warped(first, second):
    """The textbook recurrence, cell by cell."""
    alike, best = first @ second.T, {(-1, -1): 0}
    for i, j in np.ndindex(POINTS, POINTS):
        best[i, j] = max(
            best.get((i - 1, j - 1), -99) + 2 * alike[i, j],
            best.get((i - 1, j - 2), -99)
            + 1.5 * (alike[i, j - 1] + alike[i, j])
            - shapes._WARP_COST,
            best.get((i - 2, j - 1), -99)
            + 1.5 * (alike[i - 1, j] + alike[i, j])
            - shapes._WARP_COST,
        )
    return best[POINTS - 1, POINTS - 1] / (2 * POINTS)


@given(st.integers(0, 1000))
def test_similarity_is_symmetric_and_is_that_of_plain_time_warping(seed):
    pair = random_shapes(seed, 2)
    pair["steps"] = 20
    similarity, (first, second) = Matcher(pair).similarity(pair), shapes._points(pair)
    assert similarity[0, 1] == pytest.approx(similarity[1, 0], abs=1e-5)
    assert similarity[0, 1] < similarity.diagonal().min()
    expected = max(
        plainly_warped(shapes._shifted(first[None], n)[0], second) - shapes._SHIFT_COST * n**2
        for n in shapes._SHIFTS
    )
    assert similarity[0, 1] == pytest.approx(expected, abs=1e-5)


def test_calls_outside_the_sample_join_their_groups_and_rare_types_are_found(monkeypatch):
    monkeypatch.setattr(grouping, "_SAMPLE", 12)
    types = np.repeat([0, 1, 2], [150, 100, 3])
    found = grouping.groups_of(random_shapes(0, 3)[types])
    assert [types[own].tolist() for own in found] == [[0] * 150, [1] * 100, [2] * 3]
