"""Adding a sound to a scene, with the targets that it brings."""

import torch
from torch import Tensor

from orca_models.augmentation import look_alikes
from orca_models.augmentation.foregrounds import activity
from orca_models.augmentation.mixing import Mixer
from orca_models.augmentation.sound_bank import Scene
from orca_models.data.excerpts import CALL, UNKNOWN


def _place(scene: Scene, mixer: Mixer, sound: Tensor) -> tuple[slice, Tensor]:
    """A random place for a sound, and the part of the sound that is then inside the scene."""
    spare = len(scene.power) - len(sound)
    over = min(10, len(sound) // 2)
    start = int(mixer.rng.integers(min(0, spare) - over, max(0, spare) + over + 1))
    return slice(max(0, start), start + len(sound)), sound[
        max(0, -start) : len(scene.power) - start
    ]


def _shown(scene: Scene, place: slice, part: Tensor, quiet: Tensor) -> Tensor:
    """The activity that a sound will have over what the scene already holds."""
    return activity(part / torch.maximum(quiet, scene.power[place] / 2))


def paste_call(scene: Scene, mixer: Mixer, call: Tensor, quiet: Tensor) -> None:
    """Adds a call at a random time. It is a target only where it can be seen."""
    place, part = _place(scene, mixer, call)
    shown = _shown(scene, place, part, quiet)
    targets, peak = scene.targets[place], float(activity(call / quiet).max())
    targets[(shown > max(0.1 * peak, 0.5)) & (targets != CALL)] = UNKNOWN
    targets[shown > max(0.25 * peak, 1.5)] = CALL
    scene.power[place], scene.focus = mixer.add(scene.power[place], part), place


def paste_other(scene: Scene, mixer: Mixer, sound: Tensor, quiet: Tensor, kind: int | None) -> None:
    """Adds any other sound at a random time. `kind` is the look-alike that it is, if any."""
    place, part = _place(scene, mixer, sound)
    targets = look_alikes.targets_of(kind, _shown(scene, place, part, quiet))
    scene.look_alikes[place] = scene.look_alikes[place].maximum(targets)
    scene.power[place], scene.focus = mixer.add(scene.power[place], part), place
