"""Examples for a detector that scores frames: real scenes, and mixtures with exact targets."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from orca_integrations.errors import InputError
from orca_models.augmentation import look_alikes
from orca_models.augmentation.foregrounds import Foreground, activity
from orca_models.augmentation.mixing import Mixer, noise_floor, smooth_spectrum
from orca_models.augmentation.pasting import paste_call, paste_other
from orca_models.augmentation.sound_bank import Scene, SoundBank, by_group
from orca_models.augmentation.synthesis import log_uniform
from orca_models.data.excerpts import BACKGROUND, CALL, UNKNOWN
from orca_models.data.sampling import Sampler
from orca_models.examples.protocol import Batch
from orca_models.network.frontend import STEP
from orca_models.recipe import Recipe
from orca_plugin.audio.synthetic import whistle
from orca_plugin.labelled.recording import Dataset

# The chance that an example is made in each way, or has each thing added.
REAL_SCENE, CROPPED = 0.2, 0.25
ADDED_CALL, ADDED_SOUND, ADDED_SYNTHETIC_NEGATIVE = 0.55, 0.45, 0.45
WHISTLE, SYNTHETIC_CALL, SHORTENED = 0.04, 0.06, 0.1  # among added calls
CALLS_ADDED = 1, 1, 1, 1, 2, 2, 3, 6  # sometimes many, so that a chorus may be killer whales too
CALL_PITCH = 1.15  # the most by which a call is shifted
FAINTEST_DB = 6


class DetectorExamples:
    """`synthetic` sounds help a new model to generalise, but do not help one that is adapting.

    Without `augment`, examples are as they were recorded, and every second one has a call.
    """

    def __init__(
        self, recordings: Dataset, recipe: Recipe, augment: bool = True, synthetic: bool = True
    ) -> None:
        self.recipe, self.columns = recipe, recipe.example_columns
        self.augment, self.synthetic = augment, synthetic
        self.epoch_steps = max(1, recipe.schedule.steps // 20)
        self.bank = SoundBank(recordings, recipe)
        with_calls = self.bank.with_calls
        self.with_calls = Sampler(with_calls, lambda e: e.recording.site or e.recording.group)
        self.calls = by_group(e for e in with_calls if e.span.extent != "somewhere")
        # Most noise is easy, so the sounds that are most like calls are added most often.
        self.hard_negatives = Sampler(
            self.bank.noise.items + self.bank.animals.items,
            lambda excerpt: excerpt.recording.group,
            lambda excerpt: 0.1 + self.bank.sound(excerpt).tonality,
        )

    def batch(self, step: int, seed: int) -> Batch:
        mixer = Mixer(self.recipe.front_end, np.random.default_rng([seed, step]))
        scenes = [
            self._scene(mixer) if self.augment else self._plain(mixer, bool(index % 2))
            for index in range(self.recipe.schedule.batch)
        ]
        steps = slice(STEP // 2, None, STEP)
        parts = [(scene.power, scene.targets[steps], scene.look_alikes[steps]) for scene in scenes]
        batch = tuple(map(torch.stack, zip(*parts, strict=True)))
        return batch if self.recipe.look_alikes else batch[:2]

    def _plain(self, mixer: Mixer, with_call: bool) -> Scene:
        """The audio around a call's strongest moment, or around any moment of another excerpt."""
        excerpt = None if with_call and self.with_calls else self.bank.other(mixer)
        if excerpt:
            middle = int(mixer.rng.integers(excerpt.subject.start, excerpt.subject.stop))
        elif self.with_calls:
            excerpt = self.with_calls.draw(mixer.rng)
            sound = self.bank.sound(excerpt)
            shown = activity(mixer.in_bands(sound.power / sound.background))
            middle = excerpt.subject.start + int(shown.argmax())
        else:
            raise InputError("The audio that was set aside is silent. Give another --hold-out.")
        first = max(0, min(middle - self.columns // 2, len(excerpt.power) - self.columns))
        power, targets = (x[first : first + self.columns] for x in (excerpt.power, excerpt.targets))
        padding = 0, self.columns - len(targets)
        power, targets = F.pad(mixer.in_bands(power), (0, 0, *padding)), F.pad(targets, padding)
        unjudged = torch.full_like(look_alikes.absent(self.columns), look_alikes.PERHAPS)
        return Scene(power, targets, unjudged, slice(0, self.columns))

    def _scene(self, mixer: Mixer) -> Scene:
        if self.with_calls and mixer.chance(REAL_SCENE):
            scene = self._real_calls(mixer)
        else:
            scene = self._mixed(mixer)
        scene.power = mixer.recorded(scene.power)
        # Cropping imitates a clip or the end of a file. Examples without calls are cropped more
        # often, because most real calls are already cropped.
        if mixer.chance(CROPPED if (scene.targets == CALL).any() else 2 * CROPPED):
            before, after = (int(log_uniform(mixer.rng, 1, 120)) for _ in range(2))
            first, stop = max(0, scene.focus.start - before), scene.focus.stop + after
            for outside in (slice(first), slice(stop, None)):
                scene.power[outside], scene.targets[outside] = 0, BACKGROUND
                scene.look_alikes[outside] = look_alikes.ABSENT
        return scene

    def _real_calls(self, mixer: Mixer) -> Scene:
        """Calls in their own background, with silence around them if they were a clip."""
        excerpt = self.with_calls.draw(mixer.rng)
        sound, targets = self.bank.sound(excerpt), excerpt.targets.clone()
        shown = activity(mixer.in_bands(sound.power / sound.background))
        if excerpt.span.extent == "clip":
            targets[excerpt.subject][: len(shown)][shown > 0.45 * shown.max()] = CALL
        middle = int((shown * torch.from_numpy(mixer.rng.random(len(shown)))).argmax())
        columns = mixer.stretched(len(targets), mixer.factor(1.25))
        middle = int(torch.searchsorted(columns, excerpt.subject.start + middle))
        first = middle - int(mixer.rng.integers(50, self.columns - 50))
        spare = len(columns) - self.columns
        first = min(max(first, min(0, spare)), max(0, spare))
        columns = columns[max(0, first) : first + self.columns]
        power = mixer.in_bands(excerpt.power[columns], mixer.factor(CALL_PITCH))
        power = self.bank.rerecorded(mixer, power)
        padding = max(0, -first), self.columns - len(columns) - max(0, -first)
        power, targets = F.pad(power, (0, 0, *padding)), F.pad(targets[columns], padding)
        return Scene(power, targets, look_alikes.absent(self.columns), slice(0, self.columns))

    def _mixed(self, mixer: Mixer) -> Scene:
        bank, rng = self.bank, mixer.rng
        scene = bank.background(mixer, bank.other(mixer))
        if mixer.chance(0.25):
            noise = bank.some_noise(mixer)
            level = (noise_floor(scene.power) / noise_floor(noise.power)).median() * mixer.factor(4)
            scene.power = mixer.add(scene.power, noise.power * level)
            scene.targets[noise.targets != BACKGROUND] = UNKNOWN
            faint = noise.look_alikes.clamp(max=look_alikes.PERHAPS)
            scene.look_alikes = scene.look_alikes.maximum(faint)
        quiet, passed = noise_floor(scene.power), mixer.passband()
        scene.power = mixer.with_clutter(scene.power, quiet)
        # A sound is heard only where the background is, and not above a low sample rate.
        audible = passed * (smooth_spectrum(quiet) > 3e-6 * quiet.sqrt().mean() ** 2)

        def heard(sound: Foreground, pitch: float) -> Tensor:
            propagated = mixer.propagated(sound, quiet, pitch, mixer.factor(1.35))
            return mixer.at_level(propagated * audible, quiet, mixer.level_db(FAINTEST_DB))

        if self.hard_negatives and mixer.chance(ADDED_SOUND):
            excerpt = self.hard_negatives.draw(rng)
            other = heard(bank.sound(excerpt), bank.other_pitch(mixer))
            paste_other(scene, mixer, other, quiet, look_alikes.kind_of(excerpt))
        if self.synthetic and mixer.chance(ADDED_SYNTHETIC_NEGATIVE):
            sound, kind = bank.synthetic_negative(mixer)
            paste_other(scene, mixer, heard(sound, mixer.factor(1.15)), quiet, kind)
        for _ in range(rng.choice(CALLS_ADDED) if mixer.chance(ADDED_CALL) else 0):
            if call := self._call(mixer):
                paste_call(scene, mixer, heard(call, mixer.factor(CALL_PITCH)), quiet)
        scene.power *= passed
        return scene

    def _call(self, mixer: Mixer) -> Foreground | None:
        if self.synthetic and mixer.chance(WHISTLE):  # few recorded calls are whistles
            return self.bank.synthetic_call(mixer, whistle)
        if self.synthetic and (not self.calls or mixer.chance(SYNTHETIC_CALL)):
            return self.bank.synthetic_call(mixer)
        if not self.calls:
            return None
        call = self.bank.sound(self.calls.draw(mixer.rng))
        if mixer.chance(SHORTENED):
            return self._shortened(mixer, call)
        return call

    def _shortened(self, mixer: Mixer, call: Foreground) -> Foreground:
        """The strongest 0.3 to 0.7 s of a call. Few recorded calls are as short as that."""
        middle = int(activity(call.power / call.background).argmax())
        columns = torch.arange(len(call.power))
        swell = (1 - ((columns - middle) / mixer.rng.uniform(8, 18)) ** 4).clamp(min=0)
        return replace(call, power=(call.power * swell[:, None])[swell > 0])
