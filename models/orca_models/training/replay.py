"""What lets a model be adapted, without the audio that it learnt from, and not forget it.

A model's memory is what its last stage was given for a few hundred training examples. Adapting
freezes the stages before that one, so the memory stays true. The last stage must then go on
answering it as the original model does.
"""

import torch
from torch import Tensor

from orca_models.data.excerpts import BACKGROUND, CALL
from orca_models.data.sampling import Examples
from orca_models.network import Network

MEMORY_BYTES = 4_000_000
REPLAYED = 24  # memories in each step
LIFT = 1.0  # in log-odds
_TYPES_WEIGHT = 4.0


@torch.no_grad()
def remembered(network: Network, examples: Examples, steps: int, earlier: Network | None) -> Tensor:
    """A memory of the examples, added to that of the model that was adapted."""
    parts, room = [], MEMORY_BYTES // (4 if earlier else 1)
    for step in range(steps):
        levels, _ = network.front_end.levels(examples.batch(step, 0)[0])
        maps = network.encoder.before_last_stage(levels).nan_to_num()
        parts.append(maps[: -(-room // maps[0].numel())].clamp(max=448).to(torch.float8_e4m3fn))
        if (room := room - parts[-1].nbytes) <= 0:
            break
    return torch.cat([earlier.memory, *parts] if earlier and len(earlier.memory) else parts)


def forgetting(network: Network, teacher: Network, step: int) -> Tensor:
    """How far the network's logits have drifted from the teacher's, on blends of its memories."""
    generator = torch.Generator().manual_seed(step)
    pairs = torch.randint(len(teacher.memory), (2, REPLAYED), generator=generator)
    share = torch.rand(REPLAYED, 1, 1, 1, generator=generator) ** 3 / 2
    first, second = teacher.memory[pairs].float()
    maps = first.lerp(second, share).to(network.linear.weight.device)
    with torch.no_grad():
        taught = teacher.head(teacher.encoder.layer4(maps))
    same = network.places_of(teacher)
    logits = network.head(network.encoder.layer4(maps))
    drift = logits[..., same] - taught
    if network.recipe.task != "detector":  # nor may a new type lay claim to what is remembered
        claimed = logits.logsumexp(2) - logits[..., same].logsumexp(2)
        return torch.mean(drift.var(2) + claimed) * _TYPES_WEIGHT
    # Rejections pull every score down, so calls are held a little higher than they were.
    # Scores that were nearly nothing may drift.
    calls, rise = taught.softmax(2)[..., CALL], drift[..., CALL] - drift[..., BACKGROUND]
    return torch.mean((0.03 + calls) * (rise - LIFT * calls) ** 2) / 4
