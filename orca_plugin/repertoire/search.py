"""Searching many calls for those most like one."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from orca_plugin.audio.reading import Floats
from orca_plugin.contours.shapes import Matcher, Shapes, outlines

_SHORTLIST = 2000  # calls that are compared in full, after a rough search
_AT_ONCE = 5000

Indices = NDArray[np.intp]


class ShapeSearch:
    """`shapes_at` gives some of `count` shapes. Only their outlines are kept, as bytes."""

    def __init__(self, count: int, shapes_at: Callable[[Indices], Shapes]) -> None:
        self._shapes_at = shapes_at
        parts = np.array_split(np.arange(count), count // _AT_ONCE + 1)
        self._outlines = [(255 * outlines(shapes_at(own))).astype(np.uint8) for own in parts]

    def nearest(self, shape: Shapes, count: int) -> tuple[Indices, Floats]:
        """The places of the most similar calls, the nearest first, and their similarities."""
        [outline] = outlines(shape)
        rough = np.concatenate([part @ outline for part in self._outlines])
        near = np.sort(np.argsort(-rough, kind="stable")[: max(_SHORTLIST, count)])
        shapes = self._shapes_at(near)
        near, shapes = near[shapes["steps"] > 0], shapes[shapes["steps"] > 0]
        if not len(near):
            return near, np.zeros(0, np.float32)
        [similarity] = Matcher(shapes).similarity(shape)
        order = np.argsort(-similarity, kind="stable")[:count]
        return near[order], similarity[order]
