"""What training minimises, and what validation counts as right."""

import torch
from torch import Tensor
from torch.nn import functional as F

from orca_models.augmentation.look_alikes import PERHAPS, PRESENT
from orca_models.data.excerpts import BACKGROUND, CALL, SOMEWHERE


def class_loss(logits: Tensor, targets: Tensor, smoothing: float = 0.0) -> Tensor:
    """Cross-entropy of every known score. For a call `SOMEWHERE`, the best frame counts."""
    known = targets >= 0
    each = known * F.cross_entropy(
        logits.transpose(1, 2), targets.clamp(min=0), reduction="none", label_smoothing=smoothing
    )
    loss = each.sum() / known.sum().clamp(min=1)
    if targets.shape[1] == 1:
        return loss
    # One wrong frame makes a false alarm, so each example's worst background frame counts extra.
    worst = (each * (targets != CALL)).amax(1)
    places = (targets == SOMEWHERE) | (targets == CALL)
    best = logits.log_softmax(2)[..., CALL].masked_fill(~places, -100).amax(1) * places.any(1)
    return loss + 0.15 * (worst - best).mean()


def look_alike_loss(logits: Tensor, targets: Tensor) -> Tensor:
    """Binary cross-entropy of every look-alike that is known to be present or absent."""
    known, present = targets != PERHAPS, (targets == PRESENT).float()
    each = F.binary_cross_entropy_with_logits(logits, present, reduction="none")
    return (each * known).sum() / known.sum().clamp(min=1)


def is_right(answers: Tensor, targets: Tensor) -> Tensor:
    """For each example. Of frames, one on its call must be flagged, or none if it has no call."""
    if targets.shape[1] == 1:
        return (answers == targets)[:, 0]
    flagged, places = answers == CALL, (targets == SOMEWHERE) | (targets == CALL)
    found, false = (flagged & places).any(1), (flagged & (targets == BACKGROUND)).any(1)
    return torch.where(places.any(1), found, ~false)
