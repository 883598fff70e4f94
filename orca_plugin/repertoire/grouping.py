"""Grouping calls by shape, without being told how many groups there are."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from orca_plugin.contours.shapes import Matcher, Shapes

ALIKE = 0.55  # the least mean similarity within a group
MOST_GROUPS = 80
_SAMPLE = 1500  # calls that are compared each with each
_ROUNDS = 2  # the later ones seek rare types among the calls that are left

Indices = NDArray[np.intp]


def groups_of(shapes: Shapes, progress: Callable[[float], object] = float) -> list[Indices]:
    """The indices of each group's calls, with the largest group and its most typical call first.

    A sample is grouped by average linkage. Every other call joins the group whose most typical
    call it is most like, if it is alike enough. Some calls are left in no group.
    """
    rng, groups = np.random.default_rng(0), list[Indices]()
    left = rng.permutation(np.flatnonzero(shapes["steps"]))
    for _ in range(_ROUNDS):
        sample, rest = left[:_SAMPLE], left[_SAMPLE:]
        room = MOST_GROUPS - len(groups)
        found = [sample[own] for own in _linked(shapes[sample])][:room]
        if found and len(rest):
            typical = Matcher(shapes[[own[0] for own in found]])
            nearest = np.concatenate(
                [
                    _nearest(typical, shapes[part])
                    for part in np.array_split(rest, len(rest) // 5000 + 1)
                ]
            )
            found = [np.concatenate([own, rest[nearest == n]]) for n, own in enumerate(found)]
        groups += found
        progress(1 / _ROUNDS)
        if not (found and len(rest)):
            break
        left = rng.permutation(np.setdiff1d(left, np.concatenate(found)))
    return sorted(groups, key=len, reverse=True)


def _linked(shapes: Shapes) -> list[Indices]:
    if len(shapes) < 2:
        return []
    similarity = Matcher(shapes).similarity(shapes)
    tree = hierarchy.linkage(squareform(1 - similarity, checks=False), "average")
    labels = hierarchy.fcluster(tree, 1 - ALIKE, "distance")
    fewest = 2 + len(shapes) // 500  # among many calls, a few are alike by chance
    groups = [np.flatnonzero(labels == n) for n in np.flatnonzero(np.bincount(labels) >= fewest)]
    ordered = [own[np.argsort(-similarity[np.ix_(own, own)].sum(1))] for own in groups]
    return sorted(ordered, key=len, reverse=True)


def _nearest(typical: Matcher, shapes: Shapes) -> Indices:
    """The number of each call's group, or -1."""
    similarity = typical.similarity(shapes)
    return np.where(similarity.max(1) >= ALIKE, similarity.argmax(1), -1)
