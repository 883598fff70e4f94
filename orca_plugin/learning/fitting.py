"""Fitting a lesson to decided events, and trying it on some that it was not given."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from orca_plugin.learning.bank import Bank
from orca_plugin.learning.features import Features, directions
from orca_plugin.learning.lesson import Lesson, Probe, doubt_after

FEWEST = 5  # examples of a kind
FOLDS = 5

_RIDGE = 0.1
_MOST_WEIGHT = 100  # of one kind of example, so that thousands of rejections cannot drown the calls
_BANK_WEIGHT = 100
_DOUBT_ABOVE, _DOUBT_ABOVE_WITHOUT_BANK, _CLEAR_ABOVE = 0.4, 0.75, 0.6

Chosen = NDArray[np.bool_]


@dataclass(frozen=True)
class Examples:
    """Events that were rejected or else accepted, in order of time.

    `doubted` is what the models made of each. A call is `vouched` for if it was accepted by itself,
    and not as part of a stretch. `encounter` numbers the encounters.
    """

    features: Features
    rejected: Chosen
    doubted: Chosen
    vouched: Chosen
    encounter: NDArray[np.int64]

    def __getitem__(self, chosen: Chosen) -> Self:
        return type(self)(*(column[chosen] for column in vars(self).values()))

    @property
    def contradicting(self) -> Chosen:
        """The accepted calls that the models had doubted."""
        return self.vouched & self.doubted


class Tally(NamedTuple):
    """How many of some events are doubted without the lesson, and with it."""

    events: int
    before: int
    after: int


class Trial(NamedTuple):
    """The figures of cross-validation. Unless it was `by_encounter`, it was split by time."""

    rejected: Tally
    accepted: Tally
    by_encounter: bool


def can_learn(rejected: int, accepted: int, contradicting: int, bank: bool) -> tuple[bool, bool]:
    """Whether so many examples are enough to doubt, and to clear doubts."""
    return (
        rejected >= FEWEST and (bank or accepted >= FEWEST),
        contradicting >= FEWEST and (bank or rejected >= FEWEST),
    )


def fit(examples: Examples, bank: Bank | None, version: str) -> tuple[Lesson, Trial] | None:
    """None if there are too few examples."""
    kinds = examples.rejected, ~examples.rejected, examples.contradicting
    rejections, acceptances, contradictions = (int(kind.sum()) for kind in kinds)
    wanted = can_learn(rejections, acceptances, contradictions, bool(bank))
    if not any(wanted):
        return None
    folds, by_encounter = _folds(examples)
    after = examples.doubted.copy()
    for held in (folds == fold for fold in np.unique(folds)):
        marks = _lesson(examples[~held], bank, version, *wanted).marks(examples.features[held])
        pairs = zip(examples.doubted[held], marks, strict=True)
        after[held] = [bool(doubt_after("doubt" * bool(was), mark)) for was, mark in pairs]
    rejected, accepted = (
        Tally(int(kind.sum()), int(examples.doubted[kind].sum()), int(after[kind].sum()))
        for kind in (examples.rejected, ~examples.rejected)
    )
    return _lesson(examples, bank, version, *wanted), Trial(rejected, accepted, by_encounter)


def _folds(examples: Examples) -> tuple[NDArray[np.int64], bool]:
    """Each kind is dealt out by encounter, or cut by time if one encounter has nearly all of it."""
    folds, by_encounter = np.zeros(len(examples.features), np.int64), True
    for kind in filter(np.any, (examples.rejected, ~examples.rejected)):
        _, groups, sizes = np.unique(examples.encounter[kind], False, True, True)
        if sizes.max() <= 0.8 * sizes.sum():
            dealt, filled = np.zeros(len(sizes), np.int64), np.zeros(FOLDS)
            for group in np.argsort(-sizes, kind="stable"):
                dealt[group] = filled.argmin()
                filled[dealt[group]] += sizes[group]
            folds[kind] = dealt[groups]
        else:
            folds[kind], by_encounter = np.arange(len(groups)) * FOLDS // len(groups), False
    return folds, by_encounter


def _lesson(
    examples: Examples, bank: Bank | None, version: str, doubts: bool, clears: bool
) -> Lesson:
    rejected, accepted, contradicting = (
        _Kind(examples.features[kind], min(_MOST_WEIGHT, int(kind.sum())))
        for kind in (examples.rejected, ~examples.rejected, examples.contradicting)
    )
    calls, look_alikes = ([_Kind(bank[i], _BANK_WEIGHT)] if bank else [] for i in range(2))
    doubt_above = _DOUBT_ABOVE if bank else _DOUBT_ABOVE_WITHOUT_BANK
    return Lesson(
        version,
        _probe(rejected, [accepted, *calls], doubt_above) if doubts else None,
        _probe(contradicting, [rejected, *look_alikes], _CLEAR_ABOVE) if clears else None,
    )


class _Kind(NamedTuple):
    """Examples that share a weight equally."""

    features: Features
    weight: float


def _probe(like: _Kind, unlike: Sequence[_Kind], threshold: float) -> Probe | None:
    """Ridge regression to 1 for the first kind and 0 for the others."""
    kinds = [kind for kind in (like, *unlike) if len(kind.features)]
    if not like.weight or len(kinds) < 2:
        return None
    rows = directions(np.concatenate([kind.features for kind in kinds])).astype(float)
    weights = np.concatenate([np.full(len(own), weight / len(own)) for own, weight in kinds])
    targets = np.arange(len(rows)) < len(like.features)
    centre, share = np.average(rows, 0, weights), np.average(targets, 0, weights)
    rows -= centre
    scatter = (rows.T * weights) @ rows
    # The penalty follows the spread of the features, which differs from model to model.
    penalty = _RIDGE * max(np.trace(scatter) / weights.sum(), 0.01)
    slopes = np.linalg.solve(scatter + penalty * np.eye(len(centre)), rows.T @ (weights * targets))
    return Probe(slopes.round(6).tolist(), float(share - centre @ slopes - threshold))
