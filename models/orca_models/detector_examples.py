"""Examples for a detector that scores frames: real scenes, and mixed ones whose truth is exact."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from orca_models.decoys import DECOYS, log_uniform
from orca_models.examples import Pool
from orca_models.excerpts import BACKGROUND, CALL, UNKNOWN, Excerpt, cut_excerpts
from orca_models.frontend import STEP
from orca_models.mixing import Mixer, broad, quiet_of
from orca_models.recipe import Recipe
from orca_models.sounds import Sound, activity
from orca_plugin.labelled.track import KILLER_WHALE, NOISE, Track
from orca_plugin.synthesis import pulsed_call

X = dict(
    real=0.2,
    call=0.55,
    other=0.35,
    decoy=0.35,
    synth=0.05,
    animal=0.4,
    lo=6,
    opitch=1.4,
    cpitch=1.15,
    crop=0.25,
) | json.loads(os.environ.get("X", "{}"))

LOWEST_CALL_HZ = 280  # below this, clips of calls hold only rumble


@dataclass
class Scene:
    power: Tensor  # [columns, bands]
    truth: Tensor  # [columns]
    focus: slice  # the columns of its latest sound


class DetectorExamples:
    def __init__(self, tracks: Sequence[Track], recipe: Recipe) -> None:
        self.recipe, self.columns = recipe, recipe.example_columns
        self.epoch_steps = max(1, recipe.schedule.steps // 20)
        settings = recipe.front_end
        excerpts = cut_excerpts(tracks, settings, context_s=3, longest_s=12)
        self.sounds = {
            e: Sound.lifted_from(e, settings, LOWEST_CALL_HZ * (e.span.label == KILLER_WHALE))
            for e in excerpts
        }

        def pool(members: list[Excerpt]) -> Pool[Excerpt]:
            return Pool(members, lambda excerpt: excerpt.track.group)

        with_calls = [e for e in excerpts if e.span.label == KILLER_WHALE]
        self.with_calls = Pool(with_calls, lambda e: e.track.site or e.track.group)
        self.calls = pool([e for e in with_calls if e.span.extent != "somewhere"])
        self.noise = pool([e for e in excerpts if e.span.label == NOISE])
        self.animals = pool([e for e in excerpts if e.span.label not in (KILLER_WHALE, NOISE)])
        rng, count = np.random.default_rng(0), min(1200, recipe.schedule.steps)
        self.decoys, self.made_up_calls = (
            [
                Sound.made_from(kinds[i % len(kinds)](rng, settings.sample_rate), settings)
                for i in range(n)
            ]
            for kinds, n in ((DECOYS, count), ([pulsed_call], count // 3 + 1))
        )

    def batch(self, step: int, seed: int) -> tuple[Tensor, Tensor]:
        mixer = Mixer(self.recipe.front_end, np.random.default_rng([seed, step]))
        scenes = [self._scene(mixer) for _ in range(self.recipe.schedule.batch)]
        truth = torch.stack([scene.truth for scene in scenes])
        return torch.stack([scene.power for scene in scenes]), truth[:, STEP // 2 :: STEP]

    def _scene(self, mixer: Mixer) -> Scene:
        if self.with_calls and mixer.chance(X["real"]):
            scene = self._real_calls(mixer)
        else:
            scene = self._mixed(mixer)
        scene.power = mixer.recorded(scene.power)
        if mixer.chance(X["crop"]):  # a clip, or the end of a file
            before, after = (int(log_uniform(mixer.rng, 1, 120)) for _ in range(2))
            for outside in (
                slice(max(0, scene.focus.start - before)),
                slice(scene.focus.stop + after, None),
            ):
                scene.power[outside], scene.truth[outside] = 0, BACKGROUND
        return scene

    def _other(self, mixer: Mixer) -> Excerpt:
        animal = self.animals and (not self.noise or mixer.chance(X["animal"]))
        return (self.animals if animal else self.noise).draw(mixer.rng)

    def _background(self, mixer: Mixer, excerpt: Excerpt) -> Scene:
        """An excerpt without calls, mirrored to fill the example if it is too short."""
        pace, length = mixer.factor(1.3) if mixer.chance(0.5) else 1, len(excerpt.power)
        middle = mixer.rng.integers(excerpt.subject.start, excerpt.subject.stop)
        first = max(0, min(middle - self.columns * pace / 2, length - self.columns * pace))
        columns = (int(first) + torch.arange(self.columns) * pace).long() % (2 * length)
        columns = torch.minimum(columns, 2 * length - 1 - columns)
        power = mixer.in_bands(
            excerpt.power[columns], mixer.factor(X["opitch"]) if mixer.chance(0.6) else 1
        )
        truth = excerpt.truth[columns].clamp(min=UNKNOWN)
        start = int(mixer.rng.integers(self.columns - 30))
        return Scene(power / (power.mean() + 1e-30), truth, slice(start, start + 30))

    def _real_calls(self, mixer: Mixer) -> Scene:
        """Calls in their own background, with silence around them if they were a clip."""
        excerpt = self.with_calls.draw(mixer.rng)
        sound, truth = self.sounds[excerpt], excerpt.truth.clone()
        shown = activity(mixer.in_bands(sound.power / sound.backdrop))
        if excerpt.span.extent == "clip":
            truth[excerpt.subject][shown > 0.45 * shown.max()] = CALL
        middle = int((shown * torch.from_numpy(mixer.rng.random(len(shown)))).argmax())
        columns = mixer.stretched(len(truth), mixer.factor(1.25))
        middle = int(torch.searchsorted(columns, excerpt.subject.start + middle))
        first = middle - int(mixer.rng.integers(50, self.columns - 50))
        spare = len(columns) - self.columns
        first = min(max(first, min(0, spare)), max(0, spare))
        columns = columns[max(0, first) : first + self.columns]
        power = mixer.in_bands(excerpt.power[columns], mixer.factor(X["cpitch"]))
        power /= power.mean() + 1e-30
        if self.noise and mixer.chance(0.5):
            noise = self._background(mixer, self.noise.draw(mixer.rng)).power[: len(power)]
            quiet = power[::4].quantile(0.3, 0) + 1e-7
            noise *= broad(quiet) / broad(quiet_of(noise)) * mixer.colour(3) * mixer.factor(3) * 0.5
            power = mixer.add(power, noise)
        power = mixer.with_clutter(power, power[::4].median(0).values + 1e-7) * mixer.passband()
        padding = max(0, -first), self.columns - len(columns) - max(0, -first)
        everything = slice(0, self.columns)
        return Scene(F.pad(power, (0, 0, *padding)), F.pad(truth[columns], padding), everything)

    def _mixed(self, mixer: Mixer) -> Scene:
        scene, rng = self._background(mixer, self._other(mixer)), mixer.rng
        if self.noise and mixer.chance(0.25):
            noise = self._background(mixer, self.noise.draw(rng))
            level = (quiet_of(scene.power) / quiet_of(noise.power)).median() * mixer.factor(4)
            scene.power = mixer.add(scene.power, noise.power * level)
            scene.truth[noise.truth != BACKGROUND] = UNKNOWN
        quiet, passed = quiet_of(scene.power), mixer.passband()
        scene.power = mixer.with_clutter(scene.power, quiet)
        # A sound is heard only where the background is, and not above a low sample rate.
        audible = passed * (broad(quiet) > 3e-6 * quiet.sqrt().mean() ** 2)

        def paste(sound: Sound, most_pitch: float, is_call: bool) -> None:
            voiced = mixer.voiced(sound, quiet, mixer.factor(most_pitch), mixer.factor(1.35))
            db = (
                X["lo"]
                + 24 * rng.random() ** 1.5
                + (rng.uniform(0, 25) if mixer.chance(0.2) else 0)
            )
            _paste(scene, mixer, mixer.at_level(voiced * audible, quiet, db), quiet, is_call)

        if mixer.chance(X["other"]):
            paste(self.sounds[self._other(mixer)], X["opitch"], False)
        if mixer.chance(X["decoy"]):
            paste(self.decoys[rng.integers(len(self.decoys))], 1.15, False)
        for _ in range(rng.choice([1, 1, 2, 3]) if mixer.chance(X["call"]) else 0):
            if self.calls and not mixer.chance(X["synth"]):
                paste(self.sounds[self.calls.draw(rng)], X["cpitch"], True)
            else:
                paste(self.made_up_calls[rng.integers(len(self.made_up_calls))], 1.15, True)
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
