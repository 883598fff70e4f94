"""Feed `listen` a day of audio fast, and then seven minutes at their real speed. Needs Linux.

    python benchmarks/live_day.py [HOURS]

The audio is noise at 48 kHz, with the demonstration's calls in a tenth of it. Memory is read after
each hour, and the events are compared with those that `detect` finds in the same samples.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile

import orca_plugin
from orca_plugin.audio.demonstration import SAMPLE_RATE, SECONDS, synthesise

START = "2026-01-01T00:00:00Z"
LISTEN = [sys.executable, "-m", "orca_plugin", "listen", "-", "--device", "cpu"]


def write_audio(path: Path, hours: int) -> None:
    rng, calls = np.random.default_rng(0), synthesise()
    with soundfile.SoundFile(path, "w", SAMPLE_RATE, 1, "PCM_16", format="RF64") as file:
        for number in range(hours * 3600 // SECONDS):
            noise = 0.003 * rng.standard_normal(len(calls), np.float32)
            file.write(noise + calls * (number % 10 == 0))


def status(process: subprocess.Popen[bytes]) -> tuple[float, float]:
    """Its memory in MiB, and the processor time that it has used."""
    [kib] = re.findall(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
    ticks = Path(f"/proc/{process.pid}/stat").read_text().split()[13:15]
    return int(kib) / 1024, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def listening(*options: str | Path) -> subprocess.Popen[bytes]:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([*LISTEN, *options], stdin=subprocess.PIPE, **quiet)


def fed_fast(folder: Path, hours: int) -> None:
    write_audio(audio := folder / "day_20260101T000000Z.wav", hours)
    second, memory = 2 * SAMPLE_RATE, []
    with (
        listening("--out", folder / "day", "--start-time", START) as process,
        audio.open("rb") as file,
    ):
        while data := file.read(60 * second):
            process.stdin.write(data)
            memory += [status(process)[0]] if file.tell() % (3600 * second) == 0 else []
    print("MiB after each hour:", *(f"{mib:.0f}" for mib in memory))
    [run] = (folder / "day").iterdir()
    live = [event for analysis in orca_plugin.read_results(run) for event in analysis.events]
    whole = orca_plugin.detect(audio, device="cpu").events
    ours, theirs = (
        {(e.start_utc, e.call_type, e.doubt): e.score for e in own} for own in (live, whole)
    )
    same = sum(abs(score - theirs.get(key, -1)) < 0.0015 for key, score in ours.items())
    print(f"{len(live)} events live, {len(whole)} by detect, {same} the same", flush=True)


def at_real_speed(folder: Path) -> None:
    write_audio(audio := folder / "hour.wav", 1)
    second = 2 * SAMPLE_RATE
    with listening("--out", folder / "slow") as process, audio.open("rb") as file:
        began, used = time.monotonic(), []
        for tenth in range(4200):
            time.sleep(max(0, began + tenth / 10 - time.monotonic()))
            process.stdin.write(file.read(second // 10))
            process.stdin.flush()
            used += [status(process)[1]] if tenth in (199, 4199) else []
    print(f"At real speed: {100 * (used[1] - used[0]) / 400:.1f} % of a core")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        fed_fast(Path(name), int(sys.argv[1]) if sys.argv[1:] else 24)
        at_real_speed(Path(name))
