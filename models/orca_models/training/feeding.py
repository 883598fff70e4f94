"""Making batches ahead of a GPU, which learns faster than one core can mix."""

import sys
import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import torch
from numpy.typing import NDArray
from torch.utils.data import DataLoader, Dataset

from orca_models.examples.protocol import Batch, Examples
from orca_plugin.inference.runtime import usable_cores

_MOST_WORKERS = 8


def worker_count(device: torch.device) -> int:
    """Workers must be forked, so that they share the audio in memory. Only Linux forks safely."""
    forks = device.type == "cuda" and sys.platform == "linux"
    return min(usable_cores() - 1, _MOST_WORKERS) if forks else 0


def batches(
    examples: Examples, steps: range, seed: int, device: torch.device
) -> Generator[tuple[Batch, float]]:
    """Each step's batch, and the processor seconds that other processes spent on it."""
    if not (workers := worker_count(device)):
        yield from ((examples.batch(step, seed), 0.0) for step in steps)
        return
    loader = DataLoader(
        _Steps(examples, seed),
        batch_size=None,
        sampler=steps,
        num_workers=workers,
        collate_fn=lambda made: made,
        multiprocessing_context="fork",
    )
    for arrays, seconds in loader:
        yield tuple(map(torch.from_numpy, arrays)), seconds


@dataclass
class _Steps(Dataset[Any]):
    examples: Examples
    seed: int

    def __getitem__(self, step: int) -> tuple[list[NDArray[Any]], float]:
        """Arrays travel by pipe. Tensors would need shared memory, which containers ration."""
        began = time.process_time()
        arrays = [tensor.numpy() for tensor in self.examples.batch(step, self.seed)]
        return arrays, time.process_time() - began
