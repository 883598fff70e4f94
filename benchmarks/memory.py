"""The peak memory of `detect` for recorders of every shape. Usage: memory.py [WORKERS...]

Each recording is noise of its own on every channel, with the demonstration's calls on the first.
The largest needs 3 GB of temporary disk space.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile
import soxr
from process import cell, measure

from orca_plugin.audio import demonstration

# Sample rate, channels, seconds and format.
SHAPES = [
    (48_000, 1, 900, "wav"),
    (48_000, 2, 400, "mp3"),
    (384_000, 8, 300, "wav"),
    (192_000, 4, 300, "flac"),
    (2_000_000, 1, 400, "wav"),
    (24_000, 256, 100, "wav"),
    (500_000, 64, 45, "wav"),
    (2_000_000, 256, 3, "wav"),
]


def write(path: Path, rate: int, channels: int, seconds: int) -> None:
    parts = (
        demonstration.synthesise().astype(np.float32).reshape(-1, demonstration.SAMPLE_RATE // 100)
    )
    size = rate // 100
    noise = np.random.default_rng(0).integers(-300, 300, (20 * size, channels), np.int16)
    resampler = soxr.ResampleStream(demonstration.SAMPLE_RATE, rate, 1)
    with soundfile.SoundFile(path, "w", rate, channels) as file:
        for i in range(100 * seconds):
            first = resampler.resample_chunk(parts[i % len(parts)])
            block = noise[(np.arange(len(first)) + i * size) % len(noise)]
            block[:, 0] = first * 2**15
            file.write(block)


def main(workers: list[str]) -> None:
    print("| Recording | " + " | ".join(f"{n} workers" for n in workers) + " |")
    for rate, channels, seconds, suffix in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, f"sound.{suffix}"), rate, channels, seconds)
            detect = ["-m", "orca_plugin", "detect", "--device", "cpu", path]
            costs = [measure([*detect, "--workers", n, "--out", Path(folder, n)]) for n in workers]
        name = f"{channels} x {rate // 1000} kHz, {seconds} s, {suffix.upper()}"
        print(f"| {name} | " + " | ".join(map(cell, costs)) + " |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["2", "4"])
