"""Examples for a detector that scores frames: real scenes, and mixed ones whose truth is exact."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from orca_models.augmentation.foregrounds import Sound, activity
from orca_models.augmentation.mixing import Mixer, broad, quiet_of
from orca_models.augmentation.sound_bank import Scene, Scenery, by_group
from orca_models.augmentation.synthetic_negatives import log_uniform
from orca_models.data.excerpts import BACKGROUND, CALL, UNKNOWN
from orca_models.data.sampling import Pool
from orca_models.network.frontend import STEP
from orca_models.recipe import Recipe
from orca_plugin.audio.synthetic import whistle
from orca_plugin.labelled.recording import AnnotatedRecording

# How often an example is, or holds, each thing.
REAL_SCENE, CROPPED = 0.2, 0.25
ADDED_CALL, ADDED_SOUND, ADDED_DECOY = 0.55, 0.45, 0.45
WHISTLE = 0.04  # among added calls
CALL_PITCH = 1.15  # the most by which a call is shifted
FAINTEST_DB = 6


class DetectorExamples:
    """`made_up` sounds widen what a new model knows. They only distract one that is adapting."""

    def __init__(
        self, recordings: Sequence[AnnotatedRecording], recipe: Recipe, made_up: bool = True
    ) -> None:
        self.recipe, self.columns, self.made_up = recipe, recipe.example_columns, made_up
        self.epoch_steps = max(1, recipe.schedule.steps // 20)
        self.scenery = Scenery(recordings, recipe)
        with_calls = self.scenery.with_calls
        self.with_calls = Pool(with_calls, lambda e: e.recording.site or e.recording.group)
        self.calls = by_group(e for e in with_calls if e.span.extent != "somewhere")
        # Most noise is easy, so the sounds that are most like calls are added most often.
        self.lookalikes = Pool(
            self.scenery.noise.items + self.scenery.animals.items,
            lambda excerpt: excerpt.recording.group,
            lambda excerpt: 0.1 + self.scenery.sound(excerpt).tonality,
        )

    def batch(self, step: int, seed: int) -> tuple[Tensor, Tensor]:
        mixer = Mixer(self.recipe.front_end, np.random.default_rng([seed, step]))
        scenes = [self._scene(mixer) for _ in range(self.recipe.schedule.batch)]
        truth = torch.stack([scene.truth for scene in scenes])
        return torch.stack([scene.power for scene in scenes]), truth[:, STEP // 2 :: STEP]

    def _scene(self, mixer: Mixer) -> Scene:
        if self.with_calls and mixer.chance(REAL_SCENE):
            scene = self._real_calls(mixer)
        else:
            scene = self._mixed(mixer)
        scene.power = mixer.recorded(scene.power)
        # A clip, or the end of a file. Real calls are clips already, so the rest must catch up.
        if mixer.chance(CROPPED if (scene.truth == CALL).any() else 2 * CROPPED):
            before, after = (int(log_uniform(mixer.rng, 1, 120)) for _ in range(2))
            first, stop = max(0, scene.focus.start - before), scene.focus.stop + after
            for outside in (slice(first), slice(stop, None)):
                scene.power[outside], scene.truth[outside] = 0, BACKGROUND
        return scene

    def _real_calls(self, mixer: Mixer) -> Scene:
        """Calls in their own background, with silence around them if they were a clip."""
        excerpt = self.with_calls.draw(mixer.rng)
        sound, truth = self.scenery.sound(excerpt), excerpt.truth.clone()
        shown = activity(mixer.in_bands(sound.power / sound.backdrop))
        if excerpt.span.extent == "clip":
            truth[excerpt.subject][: len(shown)][shown > 0.45 * shown.max()] = CALL
        middle = int((shown * torch.from_numpy(mixer.rng.random(len(shown)))).argmax())
        columns = mixer.stretched(len(truth), mixer.factor(1.25))
        middle = int(torch.searchsorted(columns, excerpt.subject.start + middle))
        first = middle - int(mixer.rng.integers(50, self.columns - 50))
        spare = len(columns) - self.columns
        first = min(max(first, min(0, spare)), max(0, spare))
        columns = columns[max(0, first) : first + self.columns]
        power = mixer.in_bands(excerpt.power[columns], mixer.factor(CALL_PITCH))
        power = self.scenery.rerecorded(mixer, power)
        padding = max(0, -first), self.columns - len(columns) - max(0, -first)
        everything = slice(0, self.columns)
        return Scene(F.pad(power, (0, 0, *padding)), F.pad(truth[columns], padding), everything)

    def _mixed(self, mixer: Mixer) -> Scene:
        scenery, rng = self.scenery, mixer.rng
        scene = scenery.background(mixer, scenery.other(mixer))
        if mixer.chance(0.25):
            noise = scenery.some_noise(mixer)
            level = (quiet_of(scene.power) / quiet_of(noise.power)).median() * mixer.factor(4)
            scene.power = mixer.add(scene.power, noise.power * level)
            scene.truth[noise.truth != BACKGROUND] = UNKNOWN
        quiet, passed = quiet_of(scene.power), mixer.passband()
        scene.power = mixer.with_clutter(scene.power, quiet)
        # A sound is heard only where the background is, and not above a low sample rate.
        audible = passed * (broad(quiet) > 3e-6 * quiet.sqrt().mean() ** 2)

        def paste(sound: Sound, pitch: float, is_call: bool) -> None:
            voiced = mixer.voiced(sound, quiet, pitch, mixer.factor(1.35))
            placed = mixer.at_level(voiced * audible, quiet, mixer.level_db(FAINTEST_DB))
            _paste(scene, mixer, placed, quiet, is_call)

        if self.lookalikes and mixer.chance(ADDED_SOUND):
            paste(scenery.sound(self.lookalikes.draw(rng)), scenery.other_pitch(mixer), False)
        if self.made_up and mixer.chance(ADDED_DECOY):
            paste(scenery.decoy(mixer), mixer.factor(1.15), False)
        for _ in range(rng.choice([1, 1, 2, 3]) if mixer.chance(ADDED_CALL) else 0):
            if self.made_up and mixer.chance(WHISTLE):  # few recorded calls are whistles
                paste(scenery.made_up_call(mixer, whistle), mixer.factor(CALL_PITCH), True)
            elif self.calls:
                paste(scenery.sound(self.calls.draw(rng)), mixer.factor(CALL_PITCH), True)
            elif self.made_up:
                paste(scenery.made_up_call(mixer), mixer.factor(CALL_PITCH), True)
        scene.power *= passed
        return scene


def _paste(scene: Scene, mixer: Mixer, sound: Tensor, quiet: Tensor, is_call: bool) -> None:
    """Adds a sound at a random time. A call's truth follows what can be seen of it."""
    spare = len(scene.power) - len(sound)
    start = int(mixer.rng.integers(min(0, spare) - 10, max(0, spare) + 11))
    inside = slice(max(0, -start), len(scene.power) - start)
    place = slice(max(0, start), max(0, start + len(sound)))
    if place.start >= min(place.stop, len(scene.power)):
        return
    if is_call:
        masking = torch.maximum(quiet, scene.power[place] / 2)
        shown = activity(sound[inside] / masking)
        truth, peak = scene.truth[place], float(activity(sound / quiet).max())
        truth[(shown > max(0.1 * peak, 0.5)) & (truth != CALL)] = UNKNOWN
        truth[shown > max(0.25 * peak, 1.5)] = CALL
    scene.power[place] = mixer.add(scene.power[place], sound[inside])
    scene.focus = place
