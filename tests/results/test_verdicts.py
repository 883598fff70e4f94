"""Decisions are about time, so they hold for whatever events lie there."""

from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orca_integrations.annotations import Event, Recording
from orca_integrations.intervals import SpanIndex
from orca_plugin.results.decisions import Decision, standing
from orca_plugin.results.verdicts import apply, verdicts_of

RECORDING = Recording(Path("a.wav"), 1000, 100_000, 2)


def said(start, end, word, who="anna", time=0.0, **more):
    return Decision(Event(start, end, channel=1, score=0.9), word, reviewer=who, time=time, **more)


def outcome(spans, *decisions):
    events = [Event(start, end, "killer_whale", channel=1) for start, end in spans]
    return [
        (e.start_s, e.end_s, e.decision)
        for e in apply(RECORDING, events, verdicts_of(standing(decisions)))
    ]


@pytest.mark.parametrize(
    ("spans", "expected"),
    [
        ([(9.7, 11.4)], [(10, 11, "rejected")]),
        ([(10.2, 10.5), (10.6, 11)], [(10, 11, "rejected")]),
        ([(10, 13)], [(10, 11, "rejected"), (11, 13, None)]),
        ([(10.9, 12)], [(10.9, 12, None)]),
        ([], []),
    ],
)
def test_a_rejection_takes_its_own_sound_and_no_call_that_is_joined_to_it(spans, expected):
    assert outcome(spans, said(10, 11, "rejected")) == expected


def test_accepted_calls_stay_apart_and_stay_when_no_model_finds_them():
    calls = said(10, 11, "accepted"), said(11.2, 12, "accepted")
    expected = [(10, 11, "accepted"), (11.2, 12, "accepted")]
    assert outcome([(9.8, 12.3)], *calls) == outcome([], *calls) == expected


def test_a_call_overrules_its_reviewers_stretch_but_not_a_colleagues():
    stretch, call = said(0, 50, "rejected"), said(10, 11, "accepted", time=1)
    spans = [(10, 11), (20, 21), (49, 53)]
    others = [(20, 21, "rejected"), (49, 50, "rejected"), (50, 53, None)]
    assert outcome(spans, stretch, call) == [(10, 11, "accepted"), *others]
    colleague = replace(call, reviewer="ben")
    assert outcome(spans, stretch, colleague) == [(10, 11, None), *others]
    settled = replace(colleague, replaces=(stretch.identity,))
    assert outcome(spans, stretch, settled) == [(10, 11, "accepted"), *others]


@pytest.mark.parametrize(
    ("rows", "verdict"),
    [
        ("anna accepted, anna rejected", "rejected"),
        ("anna accepted, ben rejected", None),
        ("anna accepted, ben unsure", "accepted"),
        ("anna rejected, ben withdrawn", "rejected"),
        ("anna rejected, ben accepted, ben withdrawn", "rejected"),
        ("anna rejected, anna accepted, Anna withdrawn", None),
    ],
)
def test_each_reviewer_speaks_only_for_themselves(rows, verdict):
    words = enumerate(map(str.split, rows.split(", ")))
    decisions = [said(10, 11, word, who, time) for time, (who, word) in words]
    assert outcome([(10, 11)], *decisions) == [(10, 11, verdict)]


_spans = st.tuples(st.integers(0, 80), st.integers(1, 12)).map(lambda p: (p[0] / 2, sum(p) / 2))


@given(
    st.lists(
        st.tuples(_spans, st.sampled_from(["accepted", "rejected"]), st.sampled_from("ab")),
        max_size=6,
    ),
    st.lists(_spans, max_size=5),
    st.randoms(),
)
def test_the_order_and_repeats_of_rows_do_not_matter(rows, spans, random):
    decisions = [
        said(*span, word, who, t, decided_utc=str(t)) for t, (span, word, who) in enumerate(rows)
    ]
    shuffled = random.sample(decisions * 2, 2 * len(decisions))
    assert outcome(spans, *shuffled) == outcome(spans, *decisions)


@given(
    st.lists(st.tuples(st.integers(0, 200), st.integers(0, 90))),
    st.integers(0, 200),
    st.integers(0, 9),
)
def test_the_index_finds_what_looking_at_every_span_finds(pairs, start, length):
    spans = [(first, first + seconds) for first, seconds in pairs]
    expected = sorted(span for span in spans if span[0] <= start + length and span[1] >= start)
    assert SpanIndex(spans, tuple).at((start, start + length)) == expected
