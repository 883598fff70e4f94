"""What is known about one channel of one recording."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path
from typing import Literal

from orca_integrations.annotations import Recording
from orca_plugin.vocabulary import IGNORE, KILLER_WHALE, NOISE, OTHER_ANIMAL, OTHER_TYPE

Extent = Literal["exact", "clip", "somewhere"]


@dataclass(frozen=True)
class Span:
    """A labelled stretch. Its sound fills it (`exact`), is its subject (`clip`) or occurs in it."""

    start_s: float
    end_s: float
    label: str
    call_type: str = ""
    extent: Extent = "exact"


@dataclass(frozen=True)
class Timing:
    """Where and when a recording was made. `site` is as `report` has it; days follow `zone`."""

    site: str
    recording: Recording
    zone: tzinfo


@dataclass(frozen=True)
class AnnotatedRecording:
    """One channel and its labels. Unmarked time is background only if it was `reviewed`.

    A clip has one label for the whole file. A call type belongs to the call that starts before
    `type_before_s`. The `detected` spans are calls that a detector has proposed, so they are no
    fair sample of the calls. If the recording was `judged`, a person could have rejected them.
    """

    path: Path
    duration_s: float
    group: str
    spans: tuple[Span, ...]
    channel: int = 1
    reviewed: bool = False
    site: str = ""
    detail: str = ""
    credit: str = ""
    licence: str = ""
    is_clip: bool = False
    type_before_s: float = math.inf
    detected: frozenset[Span] = frozenset()
    judged: bool = False
    timing: Timing | None = None

    @property
    def label(self) -> str:
        """The most telling of the labels: a killer whale, another animal, or else noise."""
        labels = {span.label for span in self.spans}
        return next((label for label in (KILLER_WHALE, OTHER_ANIMAL) if label in labels), NOISE)


Dataset = Sequence[AnnotatedRecording]


def class_of(span: Span, classes: Sequence[str]) -> str | None:
    """The class that a model should give the span, or None if it can learn nothing from it."""
    if span.label == IGNORE:
        return None
    if KILLER_WHALE in classes:
        return KILLER_WHALE if span.label == KILLER_WHALE else NOISE
    if span.label != KILLER_WHALE:
        return NOISE if NOISE in classes else None
    if span.call_type in classes:
        return span.call_type
    return OTHER_TYPE if span.call_type and OTHER_TYPE in classes else None
