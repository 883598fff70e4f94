"""Time what `detect` spends on each file besides analysing it, as whole processes.

    python benchmarks/archive.py [FILES...]

The recordings have too low a sample rate to be scored, so what remains is finding them, their
headers, records and tables. Needs Linux or macOS.
"""

import io
import platform
import sys
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import soundfile
from process import cell, measure


def write_archive(folder: Path, files: int) -> None:
    """A file every five minutes, in a folder for each day."""
    sound = io.BytesIO()
    soundfile.write(sound, np.zeros(100), 1000, format="WAV")
    for number in range(files):
        start = datetime(2023, 1, 1, tzinfo=UTC) + timedelta(minutes=5 * number)
        path = folder / f"{start:%Y-%m-%d}" / f"hydrophone_{start:%Y%m%dT%H%M%S}Z.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(sound.getvalue())


def main() -> None:
    print(f"{platform.platform()}, Python {platform.python_version()}\n")
    print("| Files | `--dry-run` | First run | Second run |\n|---:|---|---|---|")
    for files in map(int, sys.argv[1:] or (3000, 30_000)):
        with tempfile.TemporaryDirectory() as folder:
            audio, out = Path(folder, "audio"), Path(folder, "out")
            write_archive(audio, files)
            command = ["-m", "orca_plugin", "detect", audio, "--out", out]
            costs = [measure(command + extra) for extra in (["--dry-run"], [], [])]
            print(f"| {files:,} | {' | '.join(map(cell, costs))} |", flush=True)


if __name__ == "__main__":
    main()
