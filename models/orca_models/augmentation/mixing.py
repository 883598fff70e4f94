"""Making new scenes from recorded ones, in band power [columns, bands].

Most recordings of calls come from other sites and recorders than most recordings of noise. A
network could learn to recognise the recorder. To prevent that, calls and other sounds alike are
mixed into the backgrounds of other recorders.
"""

import math
from functools import cache

import torch
from numpy.random import Generator
from scipy import ndimage, signal, sparse
from torch import Tensor

from orca_models.augmentation.foregrounds import Foreground
from orca_models.augmentation.synthesis import log_uniform
from orca_models.network.bands import band_centres_hz, band_weights
from orca_models.recipe import FrontEndSettings
from orca_plugin.audio.synthetic import contour

_TABLE = 4096  # columns of noise that are computed once and reused


class Mixer:
    def __init__(self, settings: FrontEndSettings, rng: Generator) -> None:
        self.settings, self.rng = settings, rng
        self.hz, self._white_noise, self._beats = _tables(settings)

    def chance(self, probability: float) -> bool:
        return bool(self.rng.random() < probability)

    def factor(self, most: float) -> float:
        return log_uniform(self.rng, 1 / most, most)

    def level_db(self, faintest: float) -> float:
        """A sound's height above the background: mostly faint, as at sea, and sometimes loud."""
        loud = self.rng.uniform(0, 25) if self.chance(0.2) else 0
        return float(faintest + 24 * self.rng.random() ** 1.5 + loud)

    def in_bands(self, power: Tensor, pitch: float = 1.0) -> Tensor:
        weights = _weights(self.settings, round(200 * math.log(pitch)))
        return torch.from_numpy((weights @ power.t().contiguous().float().numpy()).T.copy())

    def stretched(self, columns: int, factor: float, wobble: float = 0.0) -> Tensor:
        """Which old column each new one is. With `wobble`, the pace varies along the way."""
        count = max(1, round(columns * factor))
        pace = torch.from_numpy(contour(self.rng.normal(0, wobble, 4), count)).exp()
        return ((pace.cumsum(0) - pace / 2) * (columns / pace.sum())).long()

    def white_noise(self, columns: int) -> Tensor:
        """Plain noise of unit power."""
        return self._white_noise[self.rng.integers(_TABLE - columns) :][:columns]

    def colour(self, spread_db: float) -> Tensor:
        """A random smooth filter."""
        points = self.rng.normal(0, spread_db, self.rng.integers(2, 9))
        return torch.from_numpy(10 ** (contour(points, len(self.hz)) / 10)).float()

    def add(self, first: Tensor, second: Tensor) -> Tensor:
        """The power of a sum, with the interference of unrelated phases."""
        beats = self._beats[self.rng.integers(_TABLE - len(first)) :][: len(first)]
        return (first + second + (first.sqrt() * second.sqrt()) * beats).clamp_(min=0)

    def reverberated(self, sound: Tensor) -> Tensor:
        """The sound with a tail of reverberation."""
        decay = log_uniform(self.rng, 2, 50 if self.chance(0.25) else 16)
        sound = torch.nn.functional.pad(sound, (0, 0, 0, round(4 * decay)))
        strength = log_uniform(self.rng, 0.05, 4) / decay
        tail = signal.lfilter([0, strength], [1, -math.exp(-1 / decay)], sound.numpy(), axis=0)
        return sound + torch.from_numpy(tail).float() * self.white_noise(len(sound))

    def propagated(self, sound: Foreground, quiet: Tensor, pitch: float, stretch: float) -> Tensor:
        """A sound as it might reach a hydrophone whose background is `quiet`, at any level."""
        power = sound.power[self.stretched(len(sound.power), stretch, wobble=0.12)]
        background = self.in_bands(sound.background, pitch)
        response = smooth_spectrum(quiet) / (background + 1e-3 * background.mean())
        carried = response ** self.rng.uniform(0.3, 1)
        heard = self.in_bands(power, pitch) * (carried / carried.max() * self.colour(5))
        heard /= heard.max() + 1e-30
        if self.chance(0.3):  # an echo from the surface acts as a comb filter
            turns = self.hz * log_uniform(self.rng, 2e-4, 4e-3) * 2 * math.pi
            heard *= 1 - self.rng.uniform(0.3, 0.9) * turns.cos()
        return self.reverberated(heard) if self.chance(0.6) else heard

    def at_level(self, sound: Tensor, quiet: Tensor, db: float) -> Tensor:
        """The sound scaled so that its strongest cells stand `db` above the background."""
        ratios = (sound / quiet).flatten()
        strongest = ratios.topk(min(80, len(ratios)), sorted=False).values.sqrt().mean() ** 2
        return sound * (10 ** (db / 10) / (strongest + 1e-30))

    def with_clutter(self, scene: Tensor, quiet: Tensor) -> Tensor:
        """Perhaps adds clicks and steady tones, which occur both with and without calls."""
        columns, bands = scene.shape
        if self.chance(0.3):
            times = torch.arange(columns) / log_uniform(self.rng, 2, 25)
            clicks = torch.diff(times.floor(), prepend=times[:1]) * self.white_noise(columns)[:, -1]
            if self.chance(0.4):  # shrimp and rain click at irregular times
                clicks = clicks[torch.from_numpy(self.rng.permutation(columns))]
                clicks *= self.white_noise(columns)[:, 0] ** 2
            swell = torch.from_numpy(contour(self.rng.random(6) ** 3, columns)).float()
            colour = self.colour(8) * (self.hz / 4000) ** self.rng.uniform(0, 3)
            colour *= smooth_spectrum(quiet)
            scene = scene + torch.outer(clicks * swell, colour) * log_uniform(self.rng, 1, 100)
        if self.chance(0.2):
            pitch = log_uniform(self.rng, 150, 5000)
            offset = (self.hz + pitch / 2) % pitch - pitch / 2
            lines = (-((offset / (20 + self.hz / 100)) ** 2).clamp(max=20)).exp() * self.colour(10)
            scene = self.add(scene, (lines * quiet * self.factor(10) * 5).expand(columns, bands))
        return scene

    def denoised(self, scene: Tensor, quiet: Tensor) -> Tensor:
        """The scene through a spectral gate, which leaves blurred islands of sound."""
        size = int(self.rng.integers(3, 8)), int(self.rng.integers(3, 14))
        ratio = (scene / quiet).numpy() > self.rng.uniform(1.5, 4)
        gate = ndimage.uniform_filter(ndimage.uniform_filter(ratio.astype("float32"), size), 3)
        return scene * (torch.from_numpy(gate) + self.rng.uniform(0.02, 0.2)) ** 2

    def gated(self, scene: Tensor) -> Tensor:
        """The scene through a harsher gate, which opens far above each band's own mean."""
        size, columns, bins = scene.sqrt(), self.rng.integers(2, 6), self.rng.integers(5, 26)
        bin_hz = self.settings.sample_rate / self.settings.n_fft
        bands = max(1, round(bins * bin_hz / float(self.hz.diff().median())))
        excess = size / (size.mean(0) + 1e-15) - self.rng.uniform(1.8, 3.2)
        gate = (10 * excess).sigmoid().numpy()
        for _ in range(2):
            gate = ndimage.uniform_filter(gate, (columns, bands))
        return scene * (torch.from_numpy(gate) + log_uniform(self.rng, 1e-4, 0.03)) ** 2

    def passband(self) -> Tensor:
        """What a recorder lets through: usually everything, or it has a low rate or a high-pass."""
        passed = torch.ones_like(self.hz)
        if self.chance(0.15):
            passed /= 1 + (self.hz / self.rng.uniform(3500, 9000)).clamp(max=1.4) ** 80
        if self.chance(0.15):
            passed /= 1 + (self.rng.uniform(150, 700) / self.hz) ** self.rng.uniform(2, 8)
        return passed

    def recorded(self, scene: Tensor) -> Tensor:
        """The scene through a recorder with a response of its own, and perhaps a faulty gain."""
        scene = scene * self.colour(4)
        if self.chance(0.1):
            start = self.rng.integers(len(scene))
            scene[start : start + int(log_uniform(self.rng, 3, 250))] *= self.factor(100)
        if self.chance(0.15):
            points = self.rng.normal(0, 0.7, self.rng.integers(2, 20))
            scene *= torch.from_numpy(contour(points, len(scene))).float().exp()[:, None]
        return scene / (scene.mean() + 1e-30)


def noise_floor(scene: Tensor) -> Tensor:
    """The usual power of each band."""
    usual = scene.sqrt().mean(0) ** 2 * 1.2
    return usual + 1e-6 * usual.sqrt().mean() ** 2 + 1e-30


def smooth_spectrum(spectrum: Tensor) -> Tensor:
    """A spectrum without its narrow peaks."""
    return torch.from_numpy(ndimage.uniform_filter1d(spectrum.log().numpy(), 15)).exp()


@cache
def _weights(settings: FrontEndSettings, pitch_step: int) -> sparse.csr_array:
    return sparse.csr_array(band_weights(settings, math.exp(pitch_step / 200)).numpy())


@cache
def _tables(settings: FrontEndSettings) -> tuple[Tensor, Tensor, Tensor]:
    weights, generator = band_weights(settings), torch.Generator().manual_seed(0)
    noise = torch.empty(_TABLE, weights.shape[1]).exponential_(generator=generator)
    phases = torch.rand(_TABLE, settings.bands, generator=generator) * 2 * math.pi
    return band_centres_hz(settings), noise @ weights.T, 2 * phases.cos() * weights.norm(dim=1)
