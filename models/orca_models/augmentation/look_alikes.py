"""Which sounds are taught as which look-alike: a humpback, another animal or a machine."""

import re

import torch
from torch import Tensor

from orca_models.augmentation import synthetic_animals as animals
from orca_models.augmentation import synthetic_noises as noises
from orca_models.augmentation.synthesis import Synthesiser
from orca_models.data.excerpts import Excerpt
from orca_models.recipe import LOOK_ALIKE_KINDS
from orca_plugin.vocabulary import NOISE

HUMPBACK, OTHER_SPECIES, MACHINE = range(LOOK_ALIKE_KINDS)
# The targets of each kind. Where two sounds are mixed, the higher target holds.
ABSENT, PERHAPS, PRESENT = range(3)

_MACHINE = re.compile(r"sonar|ship|boat|vessel|instrument", re.I)

# A sound that is listed twice is made twice as often.
SYNTHETIC_NEGATIVES: list[tuple[Synthesiser, int | None]] = [
    *((sound, HUMPBACK) for sound in (animals.moan, animals.cry, animals.cry, animals.phrase)),
    *((sound, OTHER_SPECIES) for sound in (animals.dolphin, animals.chorus) * 2),
    *((sound, OTHER_SPECIES) for sound in (animals.trill, animals.chirps, animals.barks)),
    *((sound, MACHINE) for sound in (noises.sonar, noises.sonar, noises.whine, noises.squeal)),
    *((sound, None) for sound in (noises.speech, noises.rush, noises.knocks)),
]


def kind_of(excerpt: Excerpt) -> int | None:
    """The look-alike in an excerpt without calls, going by what its recording is said to hold."""
    if excerpt.span.label == NOISE:
        return MACHINE if _MACHINE.search(excerpt.recording.detail) else None
    return HUMPBACK if "humpback" in excerpt.recording.detail.lower() else OTHER_SPECIES


def absent(columns: int) -> Tensor:
    """Targets [columns, kinds] for a stretch without look-alikes."""
    return torch.full((columns, LOOK_ALIKE_KINDS), ABSENT)


def targets_of(kind: int | None, shown: Tensor) -> Tensor:
    """Targets [columns, kinds] for a sound whose activity is `shown`. Faint parts teach nothing."""
    targets = absent(len(shown))
    if kind is not None:
        targets[:, kind] = torch.where(shown > max(0.2 * float(shown.max()), 2), PRESENT, PERHAPS)
    return targets
