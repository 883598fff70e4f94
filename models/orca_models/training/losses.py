"""What training minimises, and what validation counts as right."""

import torch
from torch import Tensor
from torch.nn import functional as F

from orca_models.augmentation.look_alikes import PERHAPS, PRESENT
from orca_models.data.excerpts import BACKGROUND, CALL, SOMEWHERE
from orca_models.examples.contours import SILENT

AUDIBLE_DB = 6.0  # by which a voice's three strongest bands stand above the noise
_TRACEABLE_DB = -2.0  # fainter than this, not even the steps around it can show a voice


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


def contour_loss(sounding: Tensor, rates: Tensor, targets: Tensor) -> Tensor:
    """Whether each voice sounds, and at what rate. Of a faint one, only the rate is asked."""
    place, db = targets.unbind(3)
    traceable = (place != SILENT) & (db > _TRACEABLE_DB)
    heard = traceable & (db > AUDIBLE_DB)
    each = F.binary_cross_entropy_with_logits(sounding, heard.float(), reduction="none")
    away = torch.arange(rates.shape[3], device=rates.device) - place[..., None]
    wanted = (-2 * away**2).softmax(3)
    error = torch.xlogy(wanted, wanted).sum(3) - (wanted * rates.log_softmax(3)).sum(3)
    weights = heard + 0.3 * (traceable & ~heard)
    return 2 * (2 * each * (heard | ~traceable) + error * weights).mean()


def is_traced(rates: Tensor, targets: Tensor) -> Tensor:
    """For each audible step of a pulse rate: whether the likeliest rate is within 3 % of it."""
    place, db = targets[:, :, 0].unbind(2)
    right = (rates[:, :, 0].argmax(2) - place).abs() <= 1
    return right[(place != SILENT) & (db > AUDIBLE_DB)]
