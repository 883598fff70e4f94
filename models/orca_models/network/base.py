"""What every network has: a recipe, a front end, and a record of where it came from."""

from collections.abc import Sequence

import torch
from torch import nn

from orca_models.network.frontend import FrontEnd
from orca_models.recipe import Recipe


class BaseNetwork(nn.Module):
    """`rare` types are told apart in training, and reported together as the last class."""

    def __init__(self, recipe: Recipe, classes: Sequence[str], rare: Sequence[str] = ()) -> None:
        super().__init__()
        self.recipe, self.classes, self.rare = recipe, tuple(classes), tuple(rare)
        self.provenance: dict[str, str] = {}  # origin, licence
        self.learnt_from: list[str] = []  # see `orca_plugin.labelled.leakage`
        self.examples = ""  # see `orca_plugin.naming.joining`
        self.replay_buffer = torch.empty(0)  # see `training.replay`
        self.front_end = FrontEnd(recipe.front_end)
