"""Drawing examples so that a few large groups do not crowd out the others."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable

import numpy as np
from numpy.random import Generator


class Sampler[T]:
    """Draws at random, with a chance for each group that grows as the square root of its size."""

    def __init__(
        self,
        items: Iterable[T],
        group: Callable[[T], Hashable],
        weight: Callable[[T], float] = lambda item: 1.0,
    ) -> None:
        groups: dict[Hashable, list[T]] = defaultdict(list)
        for item in items:
            groups[group(item)].append(item)
        self.items = [item for members in groups.values() for item in members]
        self._edges = np.cumsum([weight(i) / len(g) ** 0.5 for g in groups.values() for i in g])

    def __len__(self) -> int:
        return len(self.items)

    def draw(self, rng: Generator) -> T:
        return self.items[int(np.searchsorted(self._edges, rng.random() * self._edges[-1]))]
