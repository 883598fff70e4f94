"""What each kind of network is trained to do, and how validation judges it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from orca_models.network import Network
from orca_models.network.base import BaseNetwork
from orca_models.network.contour import ContourNetwork
from orca_models.training import losses, replay


class Objective(Protocol):
    @property
    def network(self) -> BaseNetwork: ...

    @property
    def teacher(self) -> Network | None:
        """The network that is being adapted, as it was. What it knows is to be kept."""

    def loss(self, step: int, levels: Tensor, targets: Sequence[Tensor]) -> Tensor: ...

    def judged(self, levels: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The loss in validation, and whether each answer is right."""


@dataclass(frozen=True)
class Classifying:
    network: Network
    teacher: Network | None

    def loss(self, step: int, levels: Tensor, targets: Sequence[Tensor]) -> Tensor:
        network, (classes, *look_alikes), features = self.network, targets, self._features(levels)
        smoothing = network.recipe.schedule.label_smoothing
        loss = losses.class_loss(network.linear(features), classes, smoothing)
        # A user's rejections seldom say what the sound was, so adapting keeps the look-alikes.
        if look_alikes and not self.teacher:
            loss = loss + losses.look_alike_loss(network.look_alike_linear(features), *look_alikes)
        if self.teacher and len(self.teacher.replay_buffer):
            loss = loss + replay.distillation_loss(network, self.teacher, step)
        return loss

    def judged(self, levels: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.network.class_logits(self.network.linear(self._features(levels)))
        targets = targets.clamp(max=logits.shape[2] - 1)
        return losses.class_loss(logits, targets), losses.is_right(logits.argmax(2), targets)

    def _features(self, levels: Tensor) -> Tensor:
        with torch.autocast(levels.device.type, torch.bfloat16, _has_bfloat16(levels.device)):
            maps: Tensor = self.network.encoder(levels)
        return self.network.pooled(maps).float()


@dataclass(frozen=True)
class Tracing:
    network: ContourNetwork
    teacher: None = None

    def loss(self, step: int, levels: Tensor, targets: Sequence[Tensor]) -> Tensor:
        return losses.contour_loss(*self.network.logits(levels), *targets)

    def judged(self, levels: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        sounding, rates = self.network.logits(levels)
        return losses.contour_loss(sounding, rates, targets), losses.is_traced(rates, targets)


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())
