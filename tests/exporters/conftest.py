"""A second implementation of ORCA-SPOT's arithmetic and files, which shares nothing with ours."""

import math
import warnings
from collections import OrderedDict

import numpy as np
import pytest
import soxr
import torch
from torch import nn

from orca_plugin.audio import demonstration

DATA = {"sr": 8000, "preemphases": 0.98, "n_fft": 256, "hop_length": 80, "n_freq_bins": 32}
DATA |= {"fmin": 500, "fmax": 3500, "freq_compression": "linear"}
DATA |= {"min_level_db": -100, "ref_level_db": 20}


def conv(inputs, outputs, kernel, stride=1):
    return nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)


class Block(nn.Module):
    def __init__(self, inputs, width, stride, deep):
        super().__init__()
        self.width = width * 4 if deep else width
        layers = [conv(inputs, width, 3, stride), conv(width, width, 3)]
        if deep:
            layers = [conv(inputs, width, 1), conv(width, width, 3, stride)]
            layers.append(conv(width, self.width, 1))
        self.pairs = [(layer, nn.BatchNorm2d(layer.out_channels)) for layer in layers]
        for n, (layer, norm) in enumerate(self.pairs, 1):
            self.add_module(f"conv{n}", layer)
            self.add_module(f"bn{n}", norm)
        self.shortcut = nn.Identity()
        if stride > 1 or inputs != self.width:
            layer = conv(inputs, self.width, 1, stride)
            self.shortcut = nn.Sequential(layer, nn.BatchNorm2d(self.width))

    def forward(self, x):
        y = x
        for layer, norm in self.pairs[:-1]:
            y = norm(layer(y)).relu()
        layer, norm = self.pairs[-1]
        return (norm(layer(y)) + self.shortcut(x)).relu()


class Head(nn.Module):
    def __init__(self, inputs, count, pooling):
        super().__init__()
        self.linear, self.pooling = nn.Linear(inputs, count), pooling

    def forward(self, x):
        return self.linear(x.mean((2, 3)) if self.pooling == "avg" else x.amax((2, 3)))


def network_input(waveform, data, min_max):
    emphasised = torch.cat([waveform[:1], waveform[1:] - 0.98 * waveform[:-1]])
    n_fft, rate, bands = data["n_fft"], data["sr"], data["n_freq_bins"]
    window = torch.hann_window(n_fft)
    options = {"window": window, "center": False, "return_complex": True}
    power = torch.stft(emphasised, n_fft, data["hop_length"], **options).abs().T ** 2
    power /= (window**2).sum()
    if data["freq_compression"] == "linear":
        low, high = math.floor(n_fft * data["fmin"] / rate), math.ceil(n_fft * data["fmax"] / rate)
        power = nn.functional.interpolate(power[None, None, :, low:high], (len(power), bands))
    else:
        mels = torch.linspace(
            *2595 * np.log10(1 + np.r_[data["fmin"], data["fmax"]] / 700), bands + 2
        )
        corners = ((n_fft + 1) * (700 * (10 ** (mels / 2595) - 1)) / rate).long().tolist()
        bank = torch.zeros(power.shape[1], bands)
        for band in range(bands):
            a, b, c = corners[band : band + 3]
            bank[a:b, band] = torch.arange(b - a) / (b - a)
            bank[b:c, band] = torch.arange(c - b, 0, -1) / (c - b)
        power = (power @ bank)[None, None]
    floor = data["min_level_db"]
    db = 10 * power.clamp(min=10 ** (floor / 10)).log10()
    if min_max:
        return (db - db.min()) / (db.max() - db.min())
    return ((db - data["ref_level_db"] - floor) / -floor).clamp(0, 1)


class Spot:
    """A model with seeded weights, whose scores are spread out by the audio that it is given."""

    def __init__(self, audio, size=18, max_pool=1, kernel=7, pooling="avg", count=2, **data):
        torch.manual_seed(0)
        self.min_max = data.pop("min_max", False)
        layers = OrderedDict(conv1=conv(1, 64, kernel, 2), bn1=nn.BatchNorm2d(64), relu=nn.ReLU())
        if max_pool == 1:
            layers["max_pool"] = nn.MaxPool2d(3, 2, 1)
        width = 64
        for stage, blocks in enumerate((2, 2, 2, 2) if size == 18 else (3, 4, 6, 3)):
            layers[f"layer{stage + 1}"] = group = nn.Sequential()
            for index in range(blocks):
                stride = 2 if not index and (stage or not max_pool) else 1
                group.append(Block(width, 64 << stage, stride, size >= 50))
                width = group[-1].width
        head = Head(width, count, pooling)
        self.model = nn.Sequential(OrderedDict(encoder=nn.Sequential(layers), classifier=head))
        self.options = {
            "dataOpts": DATA | data,
            "classifierOpts": {"input_channels": width, "pooling": pooling, "num_classes": count},
            "encoderOpts": {"input_channels": 1, "conv_kernel_size": kernel}
            | {"max_pool": max_pool, "resnet_size": size},
        }
        for layer in self.model.modules():
            layer.momentum = 1.0
        with torch.no_grad():
            self.model(self.inputs(audio.reshape(8, -1)))
        self.model.eval()

    def inputs(self, windows):
        data = self.options["dataOpts"]
        return torch.cat([network_input(torch.tensor(w), data, self.min_max) for w in windows])

    def scores(self, windows):
        with torch.no_grad():
            return self.model(self.inputs(windows)).softmax(1).numpy()

    def save(self, path, **more):
        states = {f"{name}State": part.state_dict() for name, part in self.model.named_children()}
        torch.save(self.options | states | more, path)
        return path

    def save_traced(self, path, **more):
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            traced = torch.jit.trace(self.model, torch.rand(1, 1, 16, 32), check_trace=False)
            extras = {name: str(value) for name, value in (self.options | more).items()}
            torch.jit.save(traced, path, extras)
        return path


@pytest.fixture(scope="session")
def audio():
    """Four seconds at 8 kHz: a sweep that comes and goes, in noise that swells."""
    time = np.arange(32_000) / 8000
    sweep = 0.3 * np.sin(2 * np.pi * (600 * time + 300 * time**2)) * (time % 1.3 < 0.6)
    return (sweep + np.random.default_rng(0).normal(0, 0.002 + 0.02 * time)).astype(np.float32)


@pytest.fixture(scope="session")
def make_spot(audio):
    return lambda **options: Spot(audio, **options)


@pytest.fixture(scope="session")
def spot(make_spot):
    return make_spot()


@pytest.fixture(scope="session")
def their_input():
    return network_input


@pytest.fixture(scope="session")
def check_demonstration(sound):
    """Checks that a host finds each call at every quarter second of phase, and no boat or sea."""

    def check(passes, rate, window_s, hop_s):
        audio = np.pad(
            soxr.resample(sound, demonstration.SAMPLE_RATE, rate), round(window_s * rate)
        )

        def passed(starts_s):
            firsts = [round((start + window_s) * rate) for start in starts_s]
            with torch.no_grad():
                return passes(np.stack([audio[i:][: round(window_s * rate)] for i in firsts]))

        for start, seconds, _ in demonstration.CALLS:
            # These segments hold a third of this call or more, and so none of another.
            starts = np.arange(start + seconds / 3 - window_s, start + 2 * seconds / 3, 0.25)
            found, phases = passed(starts), round(hop_s / 0.25)
            assert all(found[phase::phases].any() for phase in range(phases)), start
        assert not passed([13, 16, 19, 22, 24, 29.5, 33]).any()

    return check
