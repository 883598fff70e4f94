"""Time `detect` as a whole process, beside the baseline and a rival in the same run.

    python benchmarks/detect.py [--rival PYTHON] [--imported MODEL.onnx] [--only WORD]

Needs the `train` extra, 4 GB of temporary space, and Linux or macOS. The audio is synthetic, and is
in the page cache when it is read, so the figures leave the disk out.
"""

import argparse
import platform
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from process import measure

HERE = Path(__file__).parent
API = "import sys, orca_plugin; orca_plugin.detect(sys.argv[1])"


class Shape(NamedTuple):
    name: str
    seconds: int
    busy: float = 0.1  # the share of the time in which a call comes every two seconds
    files: int = 1
    rate: int = 48_000
    channels: int = 1
    suffix: str = ".wav"


SHAPES = [
    Shape("4 h of 48 kHz WAV", 4 * 3600),
    Shape("1 h", 3600),
    Shape("10 h", 10 * 3600),
    Shape("10 s clip", 10, busy=0.2),
    Shape("10 000 files of 5 s", 5, files=10_000),
    Shape("1 h of FLAC", 3600, suffix=".flac"),
    Shape("1 h at 384 kHz", 3600, rate=384_000),
    Shape("30 min of 8 channels", 1800, channels=8),
    Shape("1 h of non-stop calls", 3600, busy=1),
    Shape("1 h through the Python API", 3600),
]


def write_audio(shape: Shape, folder: Path) -> None:
    """Loops parts of the demonstration. Each channel is delayed, so that none is a copy."""
    import numpy as np
    import soundfile
    import soxr

    from orca_plugin.audio import demonstration

    sound = soxr.resample(demonstration.synthesise(), demonstration.SAMPLE_RATE, shape.rate)

    def second(start_s: float) -> np.ndarray:
        starts = (round((start_s - 0.01 * n) * shape.rate) for n in range(shape.channels))
        return (np.column_stack([sound[s : s + shape.rate] for s in starts]) * 2**15).astype("i2")

    calls = [second(call[0] - 0.3 + half) for call in demonstration.CALLS[:3] for half in (0, 1)]
    sea = [second(start_s) for start_s in (0.1, 0.9, 4.1, 4.9, 8.1, 9.1, 12.9)]
    period = min(600, shape.seconds * shape.files)
    for number in range(shape.files):
        path = folder / f"{number:05}{shape.suffix}"
        with soundfile.SoundFile(path, "w", shape.rate, shape.channels) as file:
            for now in range(number * shape.seconds, (number + 1) * shape.seconds):
                parts = calls if now % period < shape.busy * period else sea
                file.write(parts[now % len(parts)])


def print_reading_time(folder: Path) -> None:
    """Reading and resampling alone, on every core: the limit for any detector at 24 kHz."""
    from orca_plugin.audio.reading import AudioFile
    from orca_plugin.audio.resampling import Stretch
    from orca_plugin.inference.runtime import usable_cores

    def read(path: Path, start: int) -> None:
        with AudioFile(path) as audio:
            stop = min(start + block, audio.frames * 24_000 // audio.sample_rate)
            stretch, rows = Stretch(audio, 24_000, start, stop), range(audio.channels)
            stretch.resampled(stretch.pieces([row + 1 for row in rows]), rows)

    block, paths = 20 * 24_000, sorted(folder.iterdir())
    with AudioFile(paths[0]) as first:
        starts = range(0, first.frames * 24_000 // first.sample_rate, block)
    began = time.perf_counter()
    with ThreadPoolExecutor(usable_cores()) as pool:
        list(pool.map(read, *zip(*((p, s) for p in paths for s in starts), strict=True)))
    print(time.perf_counter() - began)


def apart(call: str) -> str:
    """Runs a function of this file in a process of its own. A child inherits our peak memory."""
    code = f"from pathlib import *; from detect import *; {call}"
    return subprocess.check_output([sys.executable, "-c", code], cwd=HERE, text=True)


def number_from(*command: str | Path) -> float:
    return float(subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL).split()[-1])


def row(shape: Shape, folder: Path, baseline: float, *options: str) -> float:
    """Prints a row of the table, and returns the speed. Time counts once for each channel."""
    audio, out = folder / "audio", folder / "results"
    shutil.rmtree(audio, ignore_errors=True)
    audio.mkdir()
    apart(f"write_audio({shape!r}, {audio!r})")
    command = ["-m", "orca_plugin", "detect", audio, "--out", out, *options]
    costs = []
    for _ in range(2):
        shutil.rmtree(out, ignore_errors=True)
        costs.append(measure(["-c", API, *audio.iterdir()] if "API" in shape.name else command))
    cost, seconds = min(costs), shape.seconds * shape.files * shape.channels
    events = (out / "detections.csv").read_text().count("\n") - 1 if out.exists() else ""
    limit, speed = float(apart(f"print_reading_time({audio!r})")), seconds / cost.wall_s
    print(
        f"| {shape.name} | {events} | {cost.wall_s:.2f} s | {speed:.0f} | {speed / baseline:.1f} "
        f"| {cost.mib:.0f} | {limit:.2f} s |",
        flush=True,
    )
    return speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rival", metavar="PYTHON", help="a Python that has opensoundscape")
    parser.add_argument("--imported", metavar="MODEL", help="an ORCA-SPOT model, as ONNX")
    parser.add_argument("--only", default="", metavar="WORD", help="only shapes with this word")
    arguments = parser.parse_args()
    baseline = number_from(sys.executable, HERE / "baseline.py")
    print(f"{platform.platform()}; the baseline runs at {baseline:.1f} times real time\n")
    print("| Input | Events | Time | x real time | x baseline | MiB | Reading alone |")
    print("|---|---:|---:|---:|---:|---:|---:|")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        speeds = [row(shape, folder, baseline) for shape in SHAPES if arguments.only in shape.name]
        if arguments.imported:
            options = "--model", arguments.imported, "--call-model", "none"
            row(Shape("3 min, imported ORCA-SPOT model", 180), folder, baseline, *options)
        if arguments.rival:
            apart(f"write_audio({Shape('', 600)!r}, {folder!r})")
            rival = number_from(
                arguments.rival, HERE / "opensoundscape_speed.py", folder / "00000.wav"
            )
            ratio = speeds[0] / rival
            print(f"\nOpenSoundscape: {rival:.0f} x real time. The first row: {ratio:.0f} x that.")


if __name__ == "__main__":
    main()
