"""What every source of training examples has in common."""

from typing import Protocol

from torch import Tensor

Batch = tuple[Tensor, ...]


class Examples(Protocol):
    epoch_steps: int  # steps from one validation to the next

    def batch(self, step: int, seed: int) -> Batch:
        """Band power [batch, columns, bands] and targets [batch, scores]. They are repeatable.

        If the recipe has look-alikes, their targets [batch, scores, kinds] come next.
        """
        ...
