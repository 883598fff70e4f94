import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from orca_plugin.inference.postprocessing import (
    PostProcessing,
    Series,
    averaged,
    find_detections,
    pooled,
    windows,
)

scores_lists = st.lists(st.floats(0, 1, width=32), min_size=1, max_size=60)


def series(scores, window=10, hop=10):
    length = (len(scores) - 1) * hop + window
    return Series(*windows(length, window, hop), np.array(scores, np.float32), 10)


def spans(scores, window=10, hop=10, **smoothing):
    runs = find_detections(
        series(scores, window, hop), PostProcessing(**{"min_length_s": 0} | smoothing)
    )
    return [(run.start / 10, run.end / 10) for run in runs]


def test_an_event_must_reach_on_and_lasts_while_above_off():
    assert spans([0.6, 0.6, 0.1, 0.5, 0.9, 0.6, 0.4], on=0.7, off=0.5) == [(3, 6)]


def test_gaps_are_filled_and_short_events_dropped():
    scores = [1, 0, 1, 0, 0, 1]
    assert spans(scores, gap_s=1) == [(0, 3), (5, 6)]
    assert spans(scores, gap_s=1, min_length_s=2) == [(0, 3)]


def test_the_papers_windows_join_where_they_overlap():
    assert spans([1, 0, 0, 0, 1], window=20, hop=5) == [(0, 4)]
    assert spans([1, 0, 0, 0, 0, 1], window=20, hop=5) == [(0, 2), (2.5, 4.5)]


def test_unanalysed_steps_split_events_and_dilute_no_average():
    smooth = averaged(np.array([0.9, 0.9, np.nan, 0.9, 0.3], np.float32), 3)
    np.testing.assert_allclose(smooth, [0.9, 0.9, np.nan, 0.6, 0.6], rtol=1e-6)
    assert spans(smooth, on=0.5) == [(0, 2), (3, 5)]


@given(scores_lists, st.floats(0.01, 1), st.floats(0.01, 1))
def test_a_lower_threshold_loses_no_event(scores, first, second):
    low, high = (
        find_detections(series(scores), PostProcessing().at(t)) for t in sorted([first, second])
    )
    assert all(any(a.start <= b.start and b.end <= a.end for a in low) for b in high)


@given(scores_lists, st.integers(1, 50), st.integers(0, 50))
def test_pooling_takes_the_best_score_that_each_window_touches(scores, hop, overlap):
    result = pooled(series(scores), hop + overlap, hop)
    expected = [max(scores[a // 10 : -(-b // 10)]) for a, b in zip(*result[:2], strict=True)]
    assert result.scores.tolist() == expected
    assert result.ends[-1] == 10 * len(scores)
