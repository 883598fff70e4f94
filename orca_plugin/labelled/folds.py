"""Dealing groups of recordings into folds, for cross-validation."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from orca_plugin.labelled.class_counts import amounts
from orca_plugin.labelled.recording import AnnotatedRecording, Dataset
from orca_plugin.vocabulary import NOISE

_DEFAULT_FOLDS = 5
_MOST_HELD = 2 / 3  # of any class


def split(
    recordings: Dataset, fold: int, folds: int, unfiltered: Dataset = ()
) -> tuple[Dataset, Dataset]:
    """The recordings outside and inside one fold, counted from 1. A group is never divided.

    If the recordings were chosen from others, give all as `unfiltered`. The folds are dealt from
    those, so that a group's fold does not depend on what was chosen.
    """
    return _divided(recordings, set(_deal(unfiltered or recordings, folds)[fold - 1]))


def set_aside(recordings: Dataset, classes: Sequence[str]) -> tuple[Dataset, Dataset]:
    """The recordings to train on, and about a fifth of the groups to validate on.

    Training keeps at least a third of every class. Validation gets two classes if there are two,
    because one class alone cannot show that a model tells them apart. If the groups do not allow
    both, nothing is set aside.
    """
    members = defaultdict(list)
    for recording in recordings:
        members[recording.group].append(recording)
    contents = {group: amounts(own, classes) for group, own in members.items()}
    totals = sum(contents.values(), Counter[str]())
    wanted, held, taken = min(2, len(totals)), set(), Counter[str]()
    # The largest groups go to the first folds, so the last fold is tried first.
    dealt = _deal(recordings, min(_DEFAULT_FOLDS, len(members)))
    for group in (group for fold in reversed(dealt) for group in fold):
        more = taken + contents[group]
        is_useful = group in dealt[-1] or len(taken) < min(wanted, len(more))
        if is_useful and all(more[name] <= _MOST_HELD * totals[name] for name in more):
            held.add(group)
            taken = more
    return _divided(recordings, held if len(taken) >= max(1, wanted) else set())


def _divided(recordings: Dataset, held: set[str]) -> tuple[Dataset, Dataset]:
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
