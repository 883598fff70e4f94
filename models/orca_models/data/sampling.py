"""What every source of training examples has in common."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.random import Generator
from torch import Tensor

T = TypeVar("T")


class Examples(Protocol):
    epoch_steps: int  # steps from one validation to the next

    def batch(self, step: int, seed: int) -> tuple[Tensor, Tensor]:
        """Band power [batch, columns, bands] and truth [batch, scores], the same for each call."""
        ...


class Pool(Generic[T]):
    """Draws at random, giving a group a share that grows only as the root of its size."""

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
