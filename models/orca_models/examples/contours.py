"""Examples for a contour model: synthetic calls in real noise. No real call is used."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from orca_models.augmentation.mixing import Mixer, noise_floor, smooth_spectrum
from orca_models.augmentation.sound_bank import SoundBank
from orca_models.augmentation.synthetic_calls import POINTS_PER_S, echoed, synthetic_call
from orca_models.network.contour import TIME_STRIDE
from orca_models.recipe import Recipe
from orca_plugin.contours.rates import LOWEST_HZ, RATE_STEP, VOICES
from orca_plugin.labelled.recording import Dataset

SILENT = -1.0  # the target of a voice that has no rate
# The chance that an example is made in each way.
NO_CALL, FOLLOWED, OVERLAPPED, DENOISED, CROPPED = 0.04, 0.6, 0.2, 0.35, 0.2
FAINTEST_DB = 11


class ContourExamples:
    """Targets are [batch, steps, voices, 2]: a place among the rates, and dB over the noise."""

    def __init__(self, recordings: Dataset, recipe: Recipe) -> None:
        self.recipe, self.columns = recipe, recipe.example_columns
        self.epoch_steps = max(1, recipe.schedule.steps // 20)
        self.bank = SoundBank(recordings, recipe)
        self.window = torch.hann_window(recipe.front_end.n_fft)

    def batch(self, step: int, seed: int) -> tuple[Tensor, Tensor]:
        mixer = Mixer(self.recipe.front_end, np.random.default_rng([seed, step]))
        examples = (self._example(mixer) for _ in range(self.recipe.schedule.batch))
        powers, targets = zip(*examples, strict=True)
        return torch.stack(powers), torch.stack(targets)[:, ::TIME_STRIDE]

    def _example(self, mixer: Mixer) -> tuple[Tensor, Tensor]:
        rng, scene = mixer.rng, self.bank.some_noise(mixer).power
        quiet, passband = noise_floor(scene), mixer.passband()
        quiet = quiet + 1e-4 * quiet.median()
        scene = mixer.add(mixer.with_clutter(scene, quiet), mixer.white_noise(len(scene)) * 1e-9)
        targets = torch.tensor([SILENT, -100]).repeat(self.columns, len(VOICES), 1)
        level_db, start = mixer.level_db(FAINTEST_DB), int(rng.integers(-10, self.columns // 3))
        opening = slice(0, self.columns)
        for number in range(0 if mixer.chance(NO_CALL) else 3):
            power, own = self._call(mixer, quiet, passband, level_db)
            length = int((own[..., 0] != SILENT).any(1).cumsum(0).argmax()) + 1
            if not number:
                before, after = (int(rng.integers(6)) for _ in range(2))
                opening = slice(max(0, start - before), start + length + after)
            power, own = self._placed(power, start, 0), self._placed(own, start, SILENT)
            scene = mixer.add(scene, power)
            # Where calls overlap, the contour is that of the louder one.
            louder = (own[..., 0] != SILENT) & (own[..., 1] > targets[..., 1])
            targets = torch.where(louder[..., None], own, targets)
            if mixer.chance(OVERLAPPED):
                start, level_db = start + int(rng.integers(-20, 40)), level_db - rng.uniform(6, 18)
            else:
                start += length + int(rng.integers(5, 40))
                level_db = max(FAINTEST_DB, level_db + rng.normal(0, 5))
                if start > self.columns - 10 or not mixer.chance(FOLLOWED):
                    break
        if mixer.chance(DENOISED):
            scene = mixer.gated(scene) if mixer.chance(0.75) else mixer.denoised(scene, quiet)
        scene = mixer.recorded(scene * (passband + 1e-7))
        if mixer.chance(CROPPED) and opening.stop - opening.start > 15:
            outside = torch.ones(self.columns, dtype=torch.bool)
            outside[opening] = False
            scene[outside], targets[outside] = 0, SILENT
        return scene, targets

    def _call(
        self, mixer: Mixer, quiet: Tensor, passband: Tensor, level_db: float
    ) -> tuple[Tensor, Tensor]:
        """A call's band power [columns, bands], and its targets for each column."""
        settings = self.recipe.front_end
        call = synthetic_call(mixer.rng, settings.sample_rate)
        waveforms = torch.from_numpy(echoed(mixer.rng, call.waveforms, settings.sample_rate))
        spectra = torch.stft(
            waveforms, settings.n_fft, settings.hop, window=self.window, pad_mode="constant",
            return_complex=True,
        ).transpose(1, 2)[:, : self.columns + 20]  # fmt: skip
        colour = smooth_spectrum(quiet) ** mixer.rng.uniform(0.3, 1) * mixer.colour(3)
        low, high, both = (
            mixer.in_bands(spectrum.real**2 + spectrum.imag**2) * colour
            for spectrum in (*spectra, spectra.sum(0))
        )
        power = mixer.at_level(both, quiet, level_db)
        heard = torch.stack([low, high], 1) * (power.sum() / (both.sum() + 1e-30) / quiet)
        strongest = (heard * (passband > 0.01)).topk(3, sorted=False).values.mean(2)
        every = POINTS_PER_S * settings.hop // settings.sample_rate
        hz = torch.from_numpy(call.contours_hz[:, ::every].T).float()
        hz = F.pad(hz, (0, 0, 0, len(power) - len(hz)))
        places = torch.where(hz >= LOWEST_HZ, (hz / LOWEST_HZ).log() / RATE_STEP, SILENT)
        return power, torch.stack([places, 10 * (strongest + 1e-9).log10()], 2)

    def _placed(self, values: Tensor, start: int, filler: float) -> Tensor:
        placed = torch.full((self.columns, *values.shape[1:]), float(filler))
        part = values[max(0, -start) :][: max(0, self.columns - max(0, start))]
        placed[max(0, start) :][: len(part)] = part
        return placed
