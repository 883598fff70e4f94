"""The rule that calls an unreviewed call likely or doubtful."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orca_integrations.annotations import Event
from orca_plugin import presence

HOUR = 3600


def calls(starts, score=0.9, **fields):
    return [Event(start, start + 1, score=score, **fields) for start in starts]


def statuses(events):
    return presence.statuses(events, (event.start_s for event in events))


def hours_present(events):
    pairs = zip(events, statuses(events), strict=True)
    return {int(event.start_s // HOUR) for event, status in pairs if presence.present([status])}


def at_random(rng, an_hour, hours):
    return rng.uniform(0, hours * HOUR, an_hour * hours)


@pytest.fixture
def song():
    """A day of humpback song, in which a tenth of the false events escape doubt."""
    rng = np.random.default_rng(0)
    return calls(at_random(rng, 90, 24), doubt="song") + calls(at_random(rng, 10, 24), 0.99)


@pytest.mark.parametrize("number", [3, 4, 5])
def test_a_few_faint_calls_are_likely(number):
    assert statuses(calls(range(0, 40 * number, 40), 0.65)) == ["likely"] * number


@pytest.mark.parametrize(
    "events",
    [
        calls([0], 0.999),
        calls([0, 5], 0.85),
        calls([0, 600, 1200, 1800]),
        calls([0, 5, 10], 0.3),
        calls(range(0, 100, 5), doubt="song"),
    ],
    ids=["alone", "too few", "too far apart", "too weak", "doubted"],
)
def test_what_is_no_bout(events):
    assert set(statuses(events)) == {"doubtful"}


def test_lone_false_events_seldom_make_an_hour_present():
    rng = np.random.default_rng(0)
    assert len(hours_present(calls(at_random(rng, 3, 1000), 0.75))) <= 3


def test_among_lone_calls_a_small_bout_must_be_quick():
    lone = calls(range(-3 * HOUR + 600, 3 * HOUR, 1200))
    assert hours_present(lone + calls([0, 12, 24], 0.65)) == {0}
    assert not hours_present(lone + calls([0, 80, 160], 0.65))


def test_two_sure_calls_are_a_bout_only_where_lone_calls_are_rare():
    pair = calls([0, 12], 0.99)
    assert hours_present(pair) == {0}
    assert not hours_present(pair + calls([-HOUR, HOUR, 2 * HOUR]))


def test_a_day_of_song_stays_doubtful_also_once_its_doubted_events_are_rejected(song):
    assert not hours_present(song)
    rejected = calls((event.start_s for event in song if event.doubt), decision="rejected")
    assert not hours_present(rejected + [event for event in song if not event.doubt])


def test_weeks_of_song_that_often_escapes_doubt_make_few_hours_present():
    """These are the rates among the humpbacks of the benchmark's mooring."""
    rng = np.random.default_rng(0)
    song = calls(at_random(rng, 125, 300), doubt="song") + calls(at_random(rng, 28, 300), 0.95)
    assert len(hours_present(song)) <= 9


def test_an_encounter_within_song_makes_only_its_own_hours_present(song):
    encounter = calls(range(8 * HOUR - 240, 8 * HOUR + 240, 12))
    assert hours_present(song + encounter) == {7, 8}
    assert presence.best(statuses(song + encounter)) == "likely"


def test_a_straggler_belongs_to_a_bout_or_an_accepted_call_nearby():
    assert statuses(calls([0, 10, 20, 250, 500])) == ["likely"] * 4 + ["doubtful"]
    accepted = calls([0], None, decision="accepted", doubt="song")
    assert statuses(accepted + calls([250, 500])) == ["confirmed", "likely", "doubtful"]


any_calls = st.lists(
    st.builds(
        lambda start, **fields: calls([start], **fields)[0],
        st.integers(0, 400),
        score=st.sampled_from([None, 0.5, 0.75, 1]),
        doubt=st.sampled_from(["", "", "song"]),
        decision=st.sampled_from([None, None, "unsure", "accepted", "rejected"]),
    ),
    max_size=20,
)


@given(any_calls, any_calls)
def test_order_and_distant_calls_change_nothing(events, others):
    assert statuses(events[::-1]) == statuses(events)[::-1]
    starts = [event.start_s for event in events] + [4 * HOUR + event.start_s for event in others]
    assert presence.statuses(events + others, starts) == statuses(events) + statuses(others)


@given(any_calls)
def test_only_a_person_makes_a_time_with_calls_absent(events):
    absent = presence.present(statuses(events)) is False
    assert absent == all(event.decision == "rejected" for event in events)
