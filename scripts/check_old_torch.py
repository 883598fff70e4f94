"""Check that the exports for PAMGuard and Raven load, and give the same scores, in an old PyTorch.

PAMGuard may use one as old as 2.1, and Raven uses 2.5.1.

    micromamba create -y -p torch-2.1 -c conda-forge python=3.11 "pytorch=2.1.2=cpu_generic*"
    python scripts/check_old_torch.py torch-2.1/bin/python [MODEL...]

Without a MODEL it checks the bundled ones, and the papers' network with seeded weights in both
of the level scalings that an imported model may have. Needs the `train` extra.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from orca_exporters import checkpoints, pamguard, raven
from orca_exporters.orca_spot import ImportOptions
from orca_exporters.segments import Segmenting
from orca_models.network import Network
from orca_models.recipe import RECIPES
from orca_plugin.inference import bundled

TOLERANCE = 1e-3
# TorchScript optimises a graph on its second or third run, so each batch is run several times.
SCORE = """
import json, sys, torch
module, segments = torch.jit.load(sys.argv[1]), torch.tensor(json.load(sys.stdin))
def score(batch):
    if sys.argv[1].endswith(".pk"):
        return module(batch[:, None, None]).softmax(1)
    return module(batch).sigmoid()
with torch.no_grad():
    rows = [score(batch) for size in (1, 3, 1, 3) for batch in segments.split(size)]
print(json.dumps([torch.__version__, torch.cat(rows).tolist()]))
"""


def networks(names: list[str]) -> Iterator[tuple[str, Network]]:
    for name in names or bundled.NAMES:
        yield name, checkpoints.load(name, ImportOptions())[0]
    paper = RECIPES["paper", "detector"]
    for levels in () if names else ("fixed", "min-max"):
        torch.manual_seed(0)
        recipe = replace(paper, front_end=replace(paper.front_end, levels=levels))
        network = Network(recipe, ["noise", "killer_whale"])
        network.linear.weight.data *= 30  # so that the scores move with the sound
        yield f"paper, {levels}", network.eval()


def exports(network: Network, folder: Path) -> Iterator[tuple[str, Path, Segmenting]]:
    pamguard.export_pamguard(network, file := folder / "model.pk")
    yield "PAMGuard", file, pamguard.settings_for(network)
    raven.export_raven(network, file := folder / "model.ravenmodel")
    yield "Raven", raven.files_of(file)[0], raven.settings_for(network)


def segments_for(settings: Segmenting) -> str:
    """Noise alone, and with a faint and a loud stack of rising harmonics, floored to 16 bits."""
    time = np.arange(settings.samples) / settings.model.sample_rate
    phase = 2 * np.pi * (900 * time + 150 * time**2)
    call = sum(np.sin(n * phase) / n for n in range(1, 6)) * (abs(time / time[-1] - 0.5) < 0.2)
    noise = np.random.default_rng(0).normal(0, 0.01, (3, len(time)))
    return json.dumps(
        (np.floor((noise + np.outer([0, 0.003, 0.1], call)) * 2**15) / 2**15).tolist()
    )


def scores(python: str, file: Path, segments: str) -> tuple[str, np.ndarray]:
    command = [python, "-W", "ignore", "-c", SCORE, str(file)]
    done = subprocess.run(command, input=segments, stdout=subprocess.PIPE, text=True, check=True)
    version, rows = json.loads(done.stdout)
    return version, np.array(rows)


def main(python: str, *names: str) -> int:
    differences = []
    for name, network in networks(list(names)):
        with tempfile.TemporaryDirectory() as folder:
            for host, file, settings in exports(network, Path(folder)):
                segments = segments_for(settings)
                old, theirs = scores(python, file, segments)
                new, ours = scores(sys.executable, file, segments)
                differences.append(gap := abs(theirs - ours).max())
                print(f"{name}, for {host}: PyTorch {old} differs from {new} by {gap:.1e}")
    return int(not np.max(differences) <= TOLERANCE)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
