"""Example calls of known types, and how close other calls are to each type."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from orca_plugin.audio.reading import Floats
from orca_plugin.contours.shapes import Matcher, Shapes

MOST_EXAMPLES = 1000
_SOFTNESS = 0.05  # an example that is this much further than the nearest counts a third as much
_USUAL, _USUAL_WEIGHT = 0.4, 3  # the similarity of calls of different types, worth so many examples
_OFFSET_SHARE = 0.9


class Examples:
    """`labels` has the type of each shape.

    A plain example resembles all calls somewhat, and would take more than its share. So each has
    an offset, which follows from its similarity to the examples of other types.
    """

    def __init__(
        self, labels: Sequence[str], shapes: Shapes, offsets: Sequence[float] | None = None
    ) -> None:
        self.labels, self.shapes, self._matcher = list(labels), shapes, Matcher(shapes)
        self.types = sorted(set(labels))
        self._members = np.array(self.labels)[:, None] == np.array(self.types)
        self.offsets = np.asarray(self._offsets() if offsets is None else offsets, np.float32)

    def closeness(self, shapes: Shapes) -> Floats:
        """[shapes, types]. It is about 0.4 for a call of another type, and 0.7 for one of this."""
        return self._by_type(self._matcher.similarity(shapes), np.ones(len(self.labels)))

    def closeness_to_the_rest(self) -> Floats:
        """That of each example, without itself. It is -inf for a type that has no other."""
        return self._by_type(self._among_themselves, 1 - np.eye(len(self.labels)))

    @cached_property
    def _among_themselves(self) -> Floats:
        return self._matcher.similarity(self.shapes)

    def _offsets(self) -> Floats:
        unlike = np.array(self.labels)[:, None] != np.array(self.labels)
        excess = ((self._among_themselves - _USUAL) * unlike).sum(0)
        return np.asarray(_OFFSET_SHARE * excess / (unlike.sum(0) + _USUAL_WEIGHT))

    def _by_type(self, similarity: Floats, counted: np.typing.NDArray[np.float64]) -> Floats:
        """A soft maximum over each type's examples, which their number does not raise."""
        weights = np.exp((similarity - self.offsets) / _SOFTNESS) * counted
        with np.errstate(divide="ignore"):
            mean = weights @ self._members / np.maximum(counted @ self._members, 1)
            return np.asarray(_SOFTNESS * np.log(mean), np.float32)
