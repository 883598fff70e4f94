"""Time how long after a call's end `listen` prints it, with audio piped in at its real speed.

python benchmarks/listen.py
"""

import io
import subprocess
import sys
import tempfile
import threading
import time
from datetime import datetime
from typing import IO

import soundfile

from orca_plugin.audio.demonstration import CALLS, SAMPLE_RATE, synthesise

START = "2026-01-01T00:00:00Z"
PIECE_S = 0.05


def play(pipe: IO[bytes], samples: bytes, began: float) -> None:
    size = round(2 * SAMPLE_RATE * PIECE_S)
    with pipe:
        for number, first in enumerate(range(0, len(samples), size), start=1):
            time.sleep(max(0, began + number * PIECE_S - time.perf_counter()))
            pipe.write(samples[first : first + size])


def main() -> None:
    file = io.BytesIO()
    soundfile.write(file, synthesise(), SAMPLE_RATE, "PCM_16", format="WAV")
    header, samples = file.getvalue()[:44], file.getvalue()[44:]
    command = [sys.executable, "-m", "orca_plugin", "listen", "-", "--start-time", START]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with (
        tempfile.TemporaryDirectory() as out,
        subprocess.Popen([*command, "--out", out], bufsize=0, **pipes) as process,
    ):
        process.stdin.write(header)
        process.stderr.readline()  # it is listening
        began = time.perf_counter()
        threading.Thread(target=play, args=(process.stdin, samples, began)).start()
        for line in process.stdout:
            heard_s = time.perf_counter() - began
            start = datetime.fromisoformat(line.split()[0].decode()) - datetime.fromisoformat(START)
            start_s, seconds, _ = min(CALLS, key=lambda call: abs(call[0] - start.total_seconds()))
            print(f"The call at {start_s:g} s: {heard_s - start_s - seconds:.1f} s after its end")


if __name__ == "__main__":
    main()
