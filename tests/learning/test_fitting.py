"""Lessons from made-up features, in which each kind of sound is a cloud around a point."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from orca_plugin.learning.bank import Bank
from orca_plugin.learning.features import compact
from orca_plugin.learning.fitting import Examples, fit
from orca_plugin.learning.lesson import CLEARED, DOUBTED, Lesson

CENTRES = np.random.default_rng(0).gamma(0.5, size=(40, 128))


def cloud(centre, count, seed=0):
    return compact(list(centre * np.random.default_rng(seed).gamma(8, size=(count, 128))))


def examples(rejected, accepted, encounter=None, doubted=False, vouched=True):
    is_rejected = np.arange(len(rejected) + len(accepted)) < len(rejected)
    every = np.ones(len(is_rejected), bool)
    encounter = 0 * every if encounter is None else encounter
    features = np.concatenate([rejected, accepted])
    return Examples(features, is_rejected, every * doubted, ~is_rejected * vouched, encounter)


def test_the_bank_keeps_calls_safe_that_nobody_accepted():
    other_calls = CENTRES[0] + CENTRES[2]
    decided = examples(cloud(CENTRES[0], 3000), cloud(CENTRES[1], 30))
    lesson, _ = fit(decided, Bank(cloud(other_calls, 50), cloud(CENTRES[3], 50)), "")
    assert DOUBTED not in lesson.marks(cloud(other_calls, 50, seed=1))
    assert set(lesson.marks(cloud(CENTRES[0], 50, seed=1))) == {DOUBTED}


def test_cross_validation_gives_no_credit_for_knowing_an_encounter():
    rejected, accepted = (
        np.concatenate([cloud(centre, 10) for centre in CENTRES[first : first + 15]])
        for first in (0, 15)
    )
    lesson, trial = fit(examples(rejected, accepted, np.arange(300) // 10), None, "")
    assert set(lesson.marks(rejected)) == {DOUBTED}
    assert trial.by_encounter and trial.rejected.after < 0.3 * trial.rejected.events


def test_an_accepted_stretch_clears_no_doubt():
    kinds, later = (cloud(CENTRES[0], 30), cloud(CENTRES[1], 30)), cloud(CENTRES[1], 9, seed=1)
    lesson, trial = fit(examples(*kinds, doubted=True), None, "")
    assert set(lesson.marks(later)) == {CLEARED} and trial.accepted == (30, 30, 0)
    lesson, _ = fit(examples(*kinds, doubted=True, vouched=False), None, "")
    assert CLEARED not in lesson.marks(later)


@given(st.integers(0, 12), st.integers(1, 12), st.integers(1, 9), st.booleans(), st.booleans())
def test_any_decisions_give_a_lesson_that_can_be_stored_or_none(
    tmp_path_factory, rejected, accepted, size, doubted, banked
):
    features, bank = cloud(CENTRES[0], rejected + accepted), Bank(*[cloud(CENTRES[1], 5)] * 2)
    decided = examples(*np.split(features, [rejected]), np.arange(len(features)) // size, doubted)
    if fitted := fit(decided, bank if banked else None, "v"):
        lesson, trial = fitted
        (path := tmp_path_factory.getbasetemp() / "lesson.json").write_text(lesson.to_json())
        assert Lesson.read(path) == lesson and "NaN" not in lesson.to_json()
        assert (trial.rejected.events, trial.accepted.events) == (rejected, accepted)
    else:
        assert min(rejected, accepted) < 5
