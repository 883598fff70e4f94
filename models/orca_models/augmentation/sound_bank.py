"""What mixed examples are made of: backgrounds, and foregrounds to add to them."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from orca_models.augmentation import look_alikes
from orca_models.augmentation.foregrounds import Foreground, activity
from orca_models.augmentation.mixing import Mixer, noise_floor, smooth_spectrum
from orca_models.augmentation.synthesis import Synthesiser, log_uniform
from orca_models.data.excerpts import BACKGROUND, UNKNOWN, Excerpt, cut_excerpts
from orca_models.data.sampling import Sampler
from orca_models.recipe import Recipe
from orca_plugin.audio.synthetic import pulsed_call
from orca_plugin.labelled.recording import Dataset
from orca_plugin.vocabulary import KILLER_WHALE, NOISE

ANIMAL = 0.5  # the share of other animals among backgrounds and added sounds
OTHER_PITCH = 0.7, 1.4  # the range over which anything but a call is shifted
LOWEST_CALL_HZ = 280  # below this, clips of calls hold only rumble


@dataclass
class Scene:
    power: Tensor  # [columns, bands]
    targets: Tensor  # [columns]
    look_alikes: Tensor  # [columns, kinds]
    focus: slice  # the columns of the sound that was added last


class SoundBank:
    def __init__(self, recordings: Dataset, recipe: Recipe) -> None:
        self.settings, self.columns = recipe.front_end, recipe.example_columns
        self._synthetic_count = min(1800, 8 * recipe.schedule.steps)
        excerpts = cut_excerpts(recordings, self.settings, context_s=3, longest_s=12)
        self.with_calls = [e for e in excerpts if e.span.label == KILLER_WHALE]
        self.noise = by_group(e for e in excerpts if e.span.label == NOISE)
        self.animals = by_group(e for e in excerpts if e.span.label not in (KILLER_WHALE, NOISE))
        self._sounds: dict[Excerpt, Foreground] = {}
        self._look_alikes: dict[Excerpt, Tensor] = {}
        self._synthesised: dict[tuple[object, int], Foreground] = {}

    def sound(self, excerpt: Excerpt) -> Foreground:
        if excerpt not in self._sounds:
            lowest_hz = LOWEST_CALL_HZ * (excerpt.span.label == KILLER_WHALE)
            self._sounds[excerpt] = Foreground.from_excerpt(excerpt, self.settings, lowest_hz)
        return self._sounds[excerpt]

    def _synthesise(self, kind: Synthesiser, number: int) -> Foreground:
        if (kind, number) not in self._synthesised:
            waveform = kind(np.random.default_rng(number), self.settings.sample_rate)
            self._synthesised[kind, number] = Foreground.from_waveform(waveform, self.settings)
        return self._synthesised[kind, number]

    def synthetic_negative(self, mixer: Mixer) -> tuple[Foreground, int | None]:
        """A sound, and the look-alike that it stands for."""
        choices = look_alikes.SYNTHETIC_NEGATIVES
        number = int(mixer.rng.integers(self._synthetic_count))
        synthesiser, kind = choices[number % len(choices)]
        return self._synthesise(synthesiser, number), kind

    def synthetic_call(self, mixer: Mixer, kind: Synthesiser = pulsed_call) -> Foreground:
        return self._synthesise(kind, int(mixer.rng.integers(self._synthetic_count // 2)))

    def other_pitch(self, mixer: Mixer) -> float:
        return log_uniform(mixer.rng, *OTHER_PITCH)

    def other(self, mixer: Mixer) -> Excerpt | None:
        """An excerpt of noise or of another animal, if the data has any."""
        animal = self.animals and (not self.noise or mixer.chance(ANIMAL))
        sampler = self.animals if animal else self.noise
        return sampler.draw(mixer.rng) if sampler else None

    def background(self, mixer: Mixer, excerpt: Excerpt | None) -> Scene:
        """An excerpt without calls, mirrored to fill the example, or else plain noise."""
        start = int(mixer.rng.integers(self.columns - 30))
        focus = slice(start, start + 30)
        if excerpt is None:
            power = mixer.white_noise(self.columns) * mixer.colour(8) / mixer.hz
            targets = torch.full((self.columns,), BACKGROUND)
            return Scene(power / power.mean(), targets, look_alikes.absent(self.columns), focus)
        pace, length = mixer.factor(1.3) if mixer.chance(0.5) else 1, len(excerpt.power)
        middle = mixer.rng.integers(excerpt.subject.start, excerpt.subject.stop)
        first = max(0, min(middle - self.columns * pace / 2, length - self.columns * pace))
        columns = (int(first) + torch.arange(self.columns) * pace).long() % (2 * length)
        columns = torch.minimum(columns, 2 * length - 1 - columns)
        pitch = self.other_pitch(mixer) if mixer.chance(0.6) else 1
        power = mixer.in_bands(excerpt.power[columns], pitch)
        targets = excerpt.targets[columns].clamp(min=UNKNOWN)
        others = self.look_alikes_in(mixer, excerpt)[columns]
        return Scene(power / (power.mean() + 1e-30), targets, others, focus)

    def look_alikes_in(self, mixer: Mixer, excerpt: Excerpt) -> Tensor:
        """The targets [columns, kinds] of an excerpt without calls."""
        if excerpt not in self._look_alikes:
            sound, shown = self.sound(excerpt), torch.zeros(len(excerpt.power))
            own = activity(mixer.in_bands(sound.power / sound.background))
            shown[excerpt.subject][: len(own)] = own
            self._look_alikes[excerpt] = look_alikes.targets_of(look_alikes.kind_of(excerpt), shown)
        return self._look_alikes[excerpt]

    def some_noise(self, mixer: Mixer) -> Scene:
        return self.background(mixer, self.noise.draw(mixer.rng) if self.noise else None)

    def rerecorded(self, mixer: Mixer, power: Tensor) -> Tensor:
        """Real audio, perhaps with more noise of the same colour, with clutter and a passband."""
        power = power / (power.mean() + 1e-30)
        if mixer.chance(0.5):
            noise = self.some_noise(mixer).power[: len(power)]
            quiet = power[::4].quantile(0.3, 0) + 1e-7
            match = smooth_spectrum(quiet) / smooth_spectrum(noise_floor(noise))
            noise *= match * mixer.colour(3) * mixer.factor(3) * 0.5
            power = mixer.add(power, noise)
        return mixer.with_clutter(power, power[::4].median(0).values + 1e-7) * mixer.passband()


def by_group(excerpts: Iterable[Excerpt]) -> Sampler[Excerpt]:
    return Sampler(excerpts, lambda excerpt: excerpt.recording.group)
