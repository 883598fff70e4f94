"""Examples for a call-type model: one call each, cut out as `detect` will cut it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from orca_models.augmentation.foregrounds import Foreground, activity
from orca_models.augmentation.mixing import Mixer, noise_floor
from orca_models.augmentation.sound_bank import SoundBank, by_group
from orca_models.augmentation.synthesis import log_uniform
from orca_models.data.excerpts import Excerpt
from orca_models.recipe import Recipe
from orca_plugin.inference.classification import MARGIN_S
from orca_plugin.inference.postprocessing import stretches
from orca_plugin.labelled.recording import Dataset
from orca_plugin.vocabulary import NOISE, OTHER_TYPE

# The chance that an example is made in each way.
RARE_TYPE, NO_TYPE = 0.3, 0.12
DISTORTED, DENOISED, GATED = 0.12, 0.1, 0.35
REAL_SCENE, FOLLOWED, UNCUT = 0.35, 0.25, 0.15
CALL_PITCH, CALL_STRETCH = 1.08, 1.3  # the most by which a call is changed
FAINTEST_DB = 13
_LONGEST_PAUSE = 15  # columns, within one call
OPENING_S = 0.8  # how long a call that opens a clip is taken to go on after its latest start


@dataclass(frozen=True)
class _LocatedCall:
    sound: Foreground
    columns: slice  # of the excerpt


class CallTypeExamples:
    """`outputs` are the network's: its classes, and then the rare types that it calls `other`."""

    def __init__(
        self, recordings: Dataset, recipe: Recipe, outputs: Sequence[str], augment: bool
    ) -> None:
        self.recipe, self.columns, self.outputs = recipe, recipe.example_columns, outputs
        self.augment = augment
        self.epoch_steps = max(1, recipe.schedule.steps // 20)
        self.bank = SoundBank(recordings, recipe)
        self.margin = round(MARGIN_S * recipe.front_end.sample_rate / recipe.front_end.hop)
        mixer = Mixer(recipe.front_end, np.random.default_rng(0))
        self.calls = {e: self._call(mixer, e) for e in self.bank.with_calls if e.span.call_type}
        self.samplers = [by_group(e for e in self.calls if e.span.call_type == o) for o in outputs]
        self.other = outputs.index(OTHER_TYPE)
        taught = [i for i, sampler in enumerate(self.samplers) if sampler]
        self.named = [i for i in taught if i < self.other]
        self.rare = [i for i in taught if i >= self.other]

    def batch(self, step: int, seed: int) -> tuple[Tensor, Tensor]:
        mixer = Mixer(self.recipe.front_end, np.random.default_rng([seed, step]))
        make = self._augmented if self.augment and self.calls else self._plain
        powers, targets = zip(
            *(make(mixer) for _ in range(self.recipe.schedule.batch)), strict=True
        )
        return torch.stack(powers), torch.tensor(targets)[:, None]

    def _call(self, mixer: Mixer, excerpt: Excerpt) -> _LocatedCall:
        """Where in its span the call lies: usually the stretch around its strongest moment."""
        sound, offset = self.bank.sound(excerpt), excerpt.subject.start
        first, stop = 0, len(sound.power)
        if math.isfinite(before_s := excerpt.recording.type_before_s):
            settings = self.recipe.front_end  # louder calls of other types may follow
            stop = min(stop, round((before_s + OPENING_S) * settings.sample_rate / settings.hop))
        elif excerpt.span.extent != "exact":
            shown = activity(mixer.in_bands(sound.power / sound.background))
            heard = (shown >= 0.15 * shown.max()).float()[None]
            bridged = F.max_pool1d(heard, _LONGEST_PAUSE, 1, _LONGEST_PAUSE // 2)[0] > 0
            first, stop = next(r for r in stretches(bridged.numpy()) if r[1] > shown.argmax())
        return _LocatedCall(
            replace(sound, power=sound.power[first:stop]), slice(offset + first, offset + stop)
        )

    def _plain(self, mixer: Mixer) -> tuple[Tensor, int]:
        """A call as it was recorded."""
        if not self.calls:
            return self.bank.some_noise(mixer).power, self.other
        excerpt = list(self.calls)[mixer.rng.integers(len(self.calls))]
        columns, name = self.calls[excerpt].columns, excerpt.span.call_type
        power = mixer.in_bands(excerpt.power[: columns.stop + self.margin])
        target = self.outputs.index(name) if name in self.outputs else self.other
        return self._window(power, columns.start - self.margin), target

    def _augmented(self, mixer: Mixer) -> tuple[Tensor, int]:
        rng = mixer.rng
        if mixer.chance(NO_TYPE):
            target = self.other
            if other := self.bank.other(mixer) if mixer.chance(0.3) else None:
                target = self.outputs.index(NOISE) if NOISE in self.outputs else target
                sound = self.bank.sound(other)
                first = rng.integers(max(1, len(sound.power) - 50))
                return self._mixed(mixer, replace(sound, power=sound.power[first:][:80])), target
            return self._mixed(mixer, self._synthetic(mixer)), target
        rare = self.rare and (not self.named or mixer.chance(RARE_TYPE))
        target = int(rng.choice(self.rare if rare else self.named))
        excerpt = self.samplers[target].draw(rng)
        distorted = mixer.chance(DISTORTED)
        if mixer.chance(REAL_SCENE):
            power = self._real(mixer, excerpt, distorted)
        else:
            power = self._mixed(mixer, self.calls[excerpt].sound, distorted)
        return power, self.other if distorted else target

    def _synthetic(self, mixer: Mixer) -> Foreground:
        if mixer.chance(0.3):
            return self.bank.synthetic_negative(mixer)[0]
        return self.bank.synthetic_call(mixer)

    def _real(self, mixer: Mixer, excerpt: Excerpt, distorted: bool) -> Tensor:
        call, reach = self.calls[excerpt].columns, self.columns // 2
        first = max(0, call.start - reach)
        around = excerpt.power[first : call.stop + reach]
        columns = mixer.stretched(len(around), mixer.factor(CALL_STRETCH), wobble=0.1)
        start, stop = torch.searchsorted(columns, torch.tensor([call.start, call.stop]) - first)
        pitch, backwards = _changes(mixer, distorted)
        power = mixer.in_bands(around[columns], pitch)
        if backwards:
            power, start, stop = power.flip(0), len(power) - stop, len(power) - start
        power = self._cut(mixer, power, int(start), int(stop))
        heard = power.any(1)
        if heard.any():
            scene = self.bank.rerecorded(mixer, power[heard])
            power[heard] = mixer.recorded(mixer.gated(scene) if mixer.chance(GATED / 2) else scene)
        return power

    def _mixed(self, mixer: Mixer, sound: Foreground, distorted: bool = False) -> Tensor:
        scene = self.bank.some_noise(mixer).power
        quiet = noise_floor(scene)
        scene, level_db = mixer.with_clutter(scene, quiet), mixer.level_db(FAINTEST_DB)

        def placed(sound: Foreground, db: float, distorted: bool = False) -> Tensor:
            pitch, backwards = _changes(mixer, distorted)
            sound = replace(sound, power=sound.power.flip(0)) if backwards else sound
            propagated = mixer.propagated(sound, quiet, pitch, mixer.factor(CALL_STRETCH))
            return mixer.at_level(propagated, quiet, db)

        call = placed(sound, level_db, distorted)
        shown = activity(call / quiet)
        heard = (shown >= 0.15 * shown.max()).nonzero()
        start, stop = int(heard[0]), int(heard[-1]) + 1
        call = F.pad(call, (0, 0, 0, 2 * self.columns))
        if mixer.chance(FOLLOWED):  # an event may run on into the next call
            following = self.calls[list(self.calls)[mixer.rng.integers(len(self.calls))]].sound
            after = placed(following, level_db + mixer.rng.normal(0, 4))[: self.columns]
            stop += int(mixer.rng.integers(20))
            call[stop : stop + len(after)] += after
            stop += len(after)
        # An extra band of ones is cut with the call. It then shows where to keep the background.
        both = F.pad(F.pad(call, (0, 0, self.columns, 0)), (0, 1), value=1)
        both = self._cut(mixer, both, self.columns + start, self.columns + stop)
        scene = mixer.add(scene, both[:, :-1])
        if mixer.chance(GATED):
            scene = mixer.gated(scene)
        elif mixer.chance(DENOISED):
            scene = mixer.denoised(scene, quiet)
        return mixer.recorded(scene * mixer.passband()) * both[:, -1:]

    def _cut(self, mixer: Mixer, power: Tensor, start: int, stop: int) -> Tensor:
        """The window that an event around the call would give, with edges that are a little off."""
        rng = mixer.rng
        if mixer.chance(UNCUT):  # as PAMGuard or a sliding window gives it
            spare = max(1, self.columns - (stop - start))
            return self._window(power, start - int(rng.integers(spare)))
        first = start - self.margin + round(rng.normal(0, 7))
        power = power[: max(start + 10, stop + self.margin + round(rng.normal(0, 10)))].clone()
        if mixer.chance(0.2):  # a tightly cropped clip
            power[: max(0, start - int(log_uniform(rng, 1, self.margin)))] = 0
            power[stop + int(log_uniform(rng, 1, self.margin)) :] = 0
        return self._window(power, first)

    def _window(self, power: Tensor, first: int) -> Tensor:
        return F.pad(power, (0, 0, -first, self.columns))[: self.columns]


def _changes(mixer: Mixer, distorted: bool) -> tuple[float, bool]:
    """A pitch factor, and whether to play backwards. A `distorted` call has lost its type.

    It still sounds like its recording, so it teaches the network to judge by shape alone.
    """
    if distorted and mixer.chance(0.4):
        return mixer.rng.uniform(1.4, 1.8) ** mixer.rng.choice([-1, 1]), False
    return mixer.factor(CALL_PITCH), distorted
