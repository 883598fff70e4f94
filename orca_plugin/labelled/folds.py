"""Dealing groups of recordings into folds, for cross-validation."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

from orca_plugin.labelled.recording import AnnotatedRecording, Dataset
from orca_plugin.vocabulary import NOISE


def split(
    recordings: Dataset, fold: int, folds: int, unfiltered: Dataset = ()
) -> tuple[Dataset, Dataset]:
    """The recordings outside and inside one fold, counted from 1. A group is never divided.

    If the recordings were chosen from others, give all as `unfiltered`. The folds are dealt from
    those, so that a group's fold does not depend on what was chosen.
    """
    held = set(_deal(unfiltered or recordings, folds)[fold - 1])
    outside = [recording for recording in recordings if recording.group not in held]
    return outside, [recording for recording in recordings if recording.group in held]


def _deal(recordings: Iterable[AnnotatedRecording], folds: int) -> list[list[str]]:
    """Deals out groups, largest first, each to the fold that has least of what the group holds."""
    contents: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    totals: dict[str, float] = defaultdict(float)
    for recording in recordings:
        kinds = [f"{span.label} {span.extent}" for span in recording.spans] or [NOISE]
        for kind in kinds + [span.call_type for span in recording.spans if span.call_type]:
            contents[recording.group][kind] += 1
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
