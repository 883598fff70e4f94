"""The speed baseline: the papers' network alone, in torch on every core.

    python benchmarks/baseline.py

It scores one 191 x 256 window for each 0.5 s of audio, with random weights, and prints its speed
as a multiple of real time. The papers' program is slower, as it also decodes and transforms.
"""

import time

import torch

from orca_models.network import Network
from orca_models.recipe import RECIPES
from orca_plugin.inference.runtime import usable_cores

WINDOWS, HOP_S = 32, 0.5


@torch.inference_mode()
def speed(network: Network, batch: int) -> float:
    windows = torch.rand(batch, 1, 191, 256)
    network.logits(windows)
    began = time.perf_counter()
    for _ in range(WINDOWS // batch):
        network.logits(windows)
    return WINDOWS * HOP_S / (time.perf_counter() - began)


if __name__ == "__main__":
    torch.set_num_threads(usable_cores())
    paper = Network(RECIPES["paper", "detector"], ["noise", "killer_whale"]).eval()
    print(max(speed(paper, batch) for batch in (1, 4, 8)))
