"""What is known about one channel of one recording."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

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
class Track:
    """One channel and its labels. Unmarked time is background only if it was `reviewed`."""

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

    @property
    def label(self) -> str:
        """The most telling of the labels: a killer whale, another animal, or else noise."""
        labels = {span.label for span in self.spans}
        return next((label for label in (KILLER_WHALE, OTHER_ANIMAL) if label in labels), NOISE)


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


def split(tracks: Sequence[Track], fold: int, folds: int) -> tuple[list[Track], list[Track]]:
    """The tracks outside and inside one fold, counted from 1. A group is never divided."""
    held = set(_deal(tracks, folds)[fold - 1])
    return [t for t in tracks if t.group not in held], [t for t in tracks if t.group in held]


def _deal(tracks: Iterable[Track], folds: int) -> list[list[str]]:
    """Deals out groups, largest first, each to the fold that has least of what the group holds."""
    contents: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    totals: dict[str, float] = defaultdict(float)
    for track in tracks:
        kinds = [f"{span.label} {span.extent}" for span in track.spans] or [NOISE]
        for kind in kinds + [span.call_type for span in track.spans if span.call_type]:
            contents[track.group][kind] += 1
            totals[kind] += 1

    def order(group: str) -> tuple[float, bytes]:
        return -sum(contents[group].values()), hashlib.sha256(group.encode()).digest()

    dealt: list[list[str]] = [[] for _ in range(folds)]
    shares: list[dict[str, float]] = [defaultdict(float) for _ in range(folds)]
    for group in sorted(contents, key=order):
        content = contents[group]
        crowding = [sum(share[kind] * n for kind, n in content.items()) for share in shares]
        fold = min(range(folds), key=lambda i: (crowding[i], len(dealt[i])))
        dealt[fold].append(group)
        for kind, n in content.items():
            shares[fold][kind] += n / totals[kind]
    return dealt
