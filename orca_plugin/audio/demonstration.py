"""A synthetic recording: calls in a quiet sea, a boat going by, and a break in the recording."""

import io
from pathlib import Path

import numpy as np
import soundfile

from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_plugin.audio.synthetic import Signal, contour, faded, harmonics

SAMPLE_RATE = 48_000
SECONDS = 40
BOAT_S = (14.0, 31.0)
SILENCE_S = (32.0, 35.0)
# Start and length in seconds, and the pulse rate in Hz from beginning to end.
CALLS = [
    (2.0, 1.1, [980, 1040, 1050, 1060, 1060, 1070, 1080, 1100, 620, 480, 380]),
    (6.0, 0.9, [1900, 1950, 1500, 900, 800, 760]),
    (10.5, 1.4, [600, 640, 700, 1300, 1350, 1400, 1700, 2300]),
    (27.5, 1.1, [980, 1040, 1050, 1060, 1060, 1070, 1080, 1100, 620, 480, 380]),
    (37.0, 1.0, [1200, 1500, 1300, 1600, 1350, 1650, 1100]),
]


def write_recording(folder: Path) -> Path:
    """Puts the recording in a folder, unless it is there already. No other file is replaced."""
    path, sound = folder / "synthetic_20260101T120000Z.wav", io.BytesIO()
    soundfile.write(sound, synthesise(), SAMPLE_RATE, format="WAV")
    if not path.exists():
        write_whole(path, sound.getvalue())
    elif path.stat().st_size != len(sound.getvalue()):
        raise InputError(f"{path} is not the demonstration's recording. Give another --out folder.")
    return path


def synthesise() -> Signal:
    rng, samples = np.random.default_rng(1), SECONDS * SAMPLE_RATE
    sound = _noise(rng, samples, knee_hz=600)

    def add(start_s: float, part: Signal) -> None:
        sound[int(start_s * SAMPLE_RATE) :][: len(part)] += part

    length = int((BOAT_S[1] - BOAT_S[0]) * SAMPLE_RATE)
    time = np.arange(length) / SAMPLE_RATE
    engine = sum(np.sin(2 * np.pi * 57 * n * time) / n for n in range(1, 9))
    propeller = _noise(rng, length, knee_hz=1200) * (1 + 0.4 * np.sin(2 * np.pi * 9 * time))
    add(BOAT_S[0], (3 * engine + 3 * propeller) * np.hanning(length))

    echo = rng.normal(size=SAMPLE_RATE // 3) * np.exp(-np.linspace(0, 6, SAMPLE_RATE // 3)) * 0.015
    echo[0] = 1
    for start_s, seconds, pitch_hz in CALLS:
        pitch = contour(np.array(pitch_hz, float), int(seconds * SAMPLE_RATE))
        call = faded(harmonics(pitch, SAMPLE_RATE, [(1800, 1.0), (6000, 0.4)]), SAMPLE_RATE // 30)
        size = len(call) + len(echo)
        add(start_s, 4 * np.fft.irfft(np.fft.rfft(call, size) * np.fft.rfft(echo, size), size))
    sound[int(SILENCE_S[0] * SAMPLE_RATE) : int(SILENCE_S[1] * SAMPLE_RATE)] = 0
    return 0.5 * faded(sound, 1)


def _noise(rng: np.random.Generator, samples: int, knee_hz: float) -> Signal:
    """Noise of unit power that falls by 6 dB an octave above the knee."""
    hz = np.fft.rfftfreq(samples, 1 / SAMPLE_RATE)
    noise = np.fft.irfft(np.fft.rfft(rng.normal(size=samples)) / np.hypot(1, hz / knee_hz), samples)
    return noise / float(noise.std())
