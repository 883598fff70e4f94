import numpy as np
import pytest
import soundfile
from scipy import signal

RATE = 24_000
# Pulse rates in Hz, through evenly spaced points.
TYPES = {
    "rise": [700, 900, 1400],
    "fall": [1600, 1300, 1000],
    "step": [900, 900, 900, 900, 500, 500, 500],
}
ORDER = ["rise", "fall", "step"] * 3


def pulsed(points, seconds=1.0, rate=RATE):
    """A sawtooth, made at a high rate so that nothing folds back, and loudest near 3 kHz."""
    hz = np.interp(
        np.linspace(0, len(points) - 1, int(seconds * 192_000)), range(len(points)), points
    )
    wave = signal.sawtooth(2 * np.pi * np.cumsum(hz) / 192_000) * signal.windows.tukey(len(hz), 0.1)
    wave = signal.sosfilt(signal.butter(3, 2500, "highpass", fs=192_000, output="sos"), wave)
    return 0.1 * signal.resample_poly(wave, rate, 192_000)


def in_noise(calls, seconds, rate=RATE, seed=0):
    samples = np.random.default_rng(seed).normal(0, 0.002, int(seconds * rate))
    for start_s, call in calls:
        samples[int(start_s * rate) :][: len(call)] += call
    return samples


@pytest.fixture(scope="session")
def synthesis():
    return pulsed, in_noise


@pytest.fixture
def clip(tmp_path):
    """Writes a clip of the given types, one after another."""

    def write(name, *types, rate=RATE, pitch=1.0, channel=0):
        calls = [
            (0.3 + 2 * n, pulsed(np.multiply(TYPES[t], pitch), 1, rate))
            for n, t in enumerate(types)
        ]
        seconds = max(1, 2 * len(types) - 0.4)
        channels = [in_noise([], seconds, rate, 1)] * channel + [in_noise(calls, seconds, rate)]
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / name, np.column_stack(channels), rate)
        return tmp_path / name

    return write


@pytest.fixture
def examples(clip):
    for name in TYPES:
        path = clip(f"examples/{name}/1.wav", name)
    return path.parents[1]


@pytest.fixture(scope="session")
def encounter(tmp_path_factory):
    """A recording of nine calls that vary in pitch and length, and the type of each."""
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("sea") / "20250501T090000Z.wav"
    calls = [
        (
            2 + 3 * n,
            pulsed(np.multiply(TYPES[name], rng.uniform(0.95, 1.05)), rng.uniform(0.8, 1.2)),
        )
        for n, name in enumerate(ORDER)
    ]
    soundfile.write(path, in_noise(calls, 30), RATE)
    return path, ORDER


@pytest.fixture(scope="session")
def analysed(encounter, detector, tmp_path_factory):
    """A result folder of the encounter, which no test may change."""
    folder = tmp_path_factory.mktemp("analysed")
    detector.run(encounter[0], folder)
    return folder
