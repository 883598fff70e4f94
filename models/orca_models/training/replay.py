"""A replay buffer, which lets a model be adapted without forgetting what it knew.

The buffer holds the inputs of the network's last stage for a few hundred training examples.
Adapting freezes the earlier stages, so those inputs stay valid. The last stage is trained to give
the same outputs for them as the original model, the teacher, does.
"""

import torch
from torch import Tensor
from torch.nn import functional as F

from orca_models.data.excerpts import BACKGROUND, CALL
from orca_models.examples.protocol import Examples
from orca_models.network import Network

BUFFER_BYTES = 4_000_000
REPLAYED = 24  # examples from the buffer in each step
LIFT = 1.0  # in log-odds
_TYPES_WEIGHT = 4.0
_FEWEST_TO_MATCH = 20  # buffered examples on each side of the threshold


@torch.no_grad()
def filled_buffer(
    network: Network, examples: Examples, steps: int, earlier: Network | None
) -> Tensor:
    """A buffer of the examples, after the buffer of the model that was adapted."""
    parts, room = [], BUFFER_BYTES // (4 if earlier else 1)
    for step in range(steps):
        levels, _ = network.front_end.levels(examples.batch(step, 0)[0])
        maps = network.encoder.before_last_stage(levels).nan_to_num()
        parts.append(maps[: -(-room // maps[0].numel())].clamp(max=448).to(torch.float8_e4m3fn))
        if (room := room - parts[-1].nbytes) <= 0:
            break
    return torch.cat(
        [earlier.replay_buffer, *parts] if earlier and len(earlier.replay_buffer) else parts
    )


def distillation_loss(network: Network, teacher: Network, step: int) -> Tensor:
    """How far the network's logits are from the teacher's, on blends of buffered examples."""
    generator = torch.Generator().manual_seed(step)
    pairs = torch.randint(len(teacher.replay_buffer), (2, REPLAYED), generator=generator)
    share = torch.rand(REPLAYED, 1, 1, 1, generator=generator) ** 3 / 2
    first, second = teacher.replay_buffer[pairs].float()
    maps = first.lerp(second, share).to(network.linear.weight.device)
    with torch.no_grad():
        known = teacher.pooled(teacher.encoder.layer4(maps))
        taught = teacher.linear(known)
    same, features = network.output_indices(teacher), network.pooled(network.encoder.layer4(maps))
    logits = network.linear(features)
    drift = logits[..., same] - taught
    if network.recipe.task != "detector":  # a new type must not take the old types' calls
        claimed = logits.logsumexp(2) - logits[..., same].logsumexp(2)
        return torch.mean(drift.var(2) + claimed) * _TYPES_WEIGHT
    # Rejections pull every score down, so calls are held a little higher than they were.
    # Scores that were close to zero are free to change.
    calls, rise = taught.softmax(2)[..., CALL], drift[..., CALL] - drift[..., BACKGROUND]
    loss = torch.mean((0.03 + calls) * (rise - LIFT * calls) ** 2) / 4
    if not network.recipe.look_alikes:
        return loss
    wanted = teacher.look_alike_linear(known).detach().sigmoid()
    return loss + F.binary_cross_entropy_with_logits(network.look_alike_linear(features), wanted)


@torch.no_grad()
def score_shift(network: Network, teacher: Network) -> float:
    """How far adapting has raised a detector's scores near its threshold, in log-odds.

    With a threshold that much higher, it flags as many buffered examples as its teacher did.
    """
    threshold = teacher.recipe.smoothing.on
    if not len(teacher.replay_buffer):
        return 0.0
    maps = teacher.replay_buffer.float()
    old, new = (
        one.class_logits(one.head(one.encoder.layer4(maps)) / one.recipe.temperature)
        .softmax(2)[..., CALL]
        .amax(1)
        for one in (teacher, network)
    )
    quiet = int((old < threshold).sum())
    if min(quiet, len(old) - quiet) < _FEWEST_TO_MATCH:
        return 0.0
    # Moving from one example's score to the next would be chance, so several are averaged.
    near = slice(quiet - _FEWEST_TO_MATCH // 2, quiet + _FEWEST_TO_MATCH // 2)
    return float((new.sort().values[near].logit(1e-6) - old.sort().values[near].logit(1e-6)).mean())
