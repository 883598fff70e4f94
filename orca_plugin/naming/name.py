"""A call's name, and how it follows from the chance of each type."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from orca_integrations.annotations import Event, Likeliest
from orca_plugin.audio.reading import Floats
from orca_plugin.contours.measurements import Measurements
from orca_plugin.vocabulary import LONGEST_CALL_S, OTHER_TYPE

LIKELIEST = 3


class Name(NamedTuple):
    """The score of `other` is the chance that the likeliest type is wrong."""

    call_type: str = ""
    score: float | None = None
    likeliest: Likeliest = ()

    @classmethod
    def of(cls, event: Event) -> Self:
        return cls(event.call_type, event.call_type_score, event.likeliest_types)

    @classmethod
    def chosen(
        cls,
        event: Event,
        types: Sequence[str],
        chances: Floats,
        threshold: float,
        withheld: Collection[str] = (),
    ) -> Self:
        """The likeliest type, if its chance reaches the threshold and the event is one call."""
        order = np.argsort(-chances, kind="stable")[:LIKELIEST].tolist()
        likeliest = tuple((types[i], round(float(chances[i]), 2)) for i in order)
        name, chance = types[order[0]], float(chances[order[0]])
        if event.duration_s > LONGEST_CALL_S or (chance >= threshold and name in withheld):
            return cls(OTHER_TYPE, None, likeliest)
        if chance >= threshold:
            return cls(name, round(chance, 3), likeliest)
        return cls(OTHER_TYPE, round(1 - chance, 3), likeliest)

    def given_to(self, event: Event) -> Event:
        name, score, likeliest = self
        return replace(event, call_type=name, call_type_score=score, likeliest_types=likeliest)


class Trace(NamedTuple):
    """What is kept of an event's first call. `name` is the call-type model's, if there is one."""

    shape: np.void
    measurements: Measurements
    name: Name


def softmax(logits: Floats) -> Floats:
    weights = np.exp(logits - logits.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True))
