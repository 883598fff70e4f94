"""Time Raven to Audacity conversion as whole processes, beside a crowsetta script.

It also times the matching of tables to many recordings that all have the same name.

    python benchmarks/convert.py

Needs the `dev` extra, and Linux or macOS for the CPU time and memory of a child process.
"""

import platform
import random
import sys
import tempfile
import wave
from importlib.metadata import version
from pathlib import Path

from process import cell, measure

# Selections, runs of each program, and whether crowsetta takes part.
CASES = [(20, 5, True), (100_000, 3, True), (1_000_000, 1, False)]

HEADER = (
    "Selection\tView\tChannel\tBegin Time (s)\tEnd Time (s)\tLow Freq (Hz)\tHigh Freq (Hz)\t"
    "Delta Time (s)\tDelta Freq (Hz)\tAvg Power Density (dB FS/Hz)\tAnnotation\n"
)
CROWSETTA = r"""
import sys
import crowsetta

boxes = crowsetta.formats.bbox.Raven.from_file(sys.argv[1]).to_bbox()
with open(sys.argv[2], "w") as track:
    for box in boxes:
        track.write(f"{box.onset:.6f}\t{box.offset:.6f}\t{box.label}\n")
        track.write(f"\\\t{box.low_freq:.6f}\t{box.high_freq:.6f}\n")
"""


def write_table(path: Path, selections: int) -> None:
    """A table with the columns that Raven Pro 1.6 saves by default."""
    rng = random.Random(0)
    with path.open("w") as table:
        table.write(HEADER)
        for number in range(1, selections + 1):
            begin, seconds = 3 * number + rng.random(), rng.uniform(0.3, 2)
            low, width = rng.uniform(300, 2000), rng.uniform(1000, 9000)
            table.write(
                f"{number}\tSpectrogram 1\t1\t{begin:.9f}\t{begin + seconds:.9f}\t{low:.3f}\t"
                f"{low + width:.3f}\t{seconds:.4f}\t{width:.3f}\t{rng.uniform(-90, -40):.2f}\t"
                f"S{rng.randrange(1, 45):02}\n"
            )


def time_namesakes(count: int) -> str:
    """Mirrored trees of recordings and label tracks, told apart only by their folders."""
    with tempfile.TemporaryDirectory() as folder:
        sounds, tracks, out = (Path(folder, name) for name in ("sounds", "tracks", "out.csv"))
        for number in range(count):
            branch = Path(*map(str, divmod(number, 100)))
            for tree in sounds, tracks:
                (tree / branch).mkdir(parents=True)
            (tracks / branch / "audio.txt").write_text("0.1\t0.5\tKW\n")
            with wave.open(str(sounds / branch / "audio.wav"), "wb") as sound:
                sound.setparams((1, 2, 1000, 0, "NONE", ""))
                sound.writeframes(bytes(2000))
        convert = ["-m", "orca_plugin", "convert", tracks, out, "--to", "csv", "--audio", sounds]
        return cell(measure(convert))


def main() -> None:
    print(f"{platform.platform()}, Python {platform.python_version()}; the fastest run of each\n")
    print(f"| Selections | orca-plugin | crowsetta {version('crowsetta')} | Times as fast |")
    print("|---:|---|---|---:|")
    with tempfile.TemporaryDirectory() as folder:
        table, ours, theirs = (Path(folder, name) for name in ("in.txt", "ours.txt", "theirs.txt"))
        command = ["-m", "orca_plugin", "convert", table, ours, "--to", "audacity", "--force"]
        for selections, runs, compare in CASES:
            write_table(table, selections)
            cost = min(measure(command) for _ in range(runs))
            rival_cells = "not run | "
            if compare:
                rival = min(measure(["-c", CROWSETTA, table, theirs]) for _ in range(runs))
                if ours.read_text().count("\n") != theirs.read_text().count("\n"):
                    sys.exit("the two tracks differ in length")
                rival_cells = f"{cell(rival)} | {rival.wall_s / cost.wall_s:.1f}"
            print(f"| {selections:,} | {cell(cost)} | {rival_cells} |", flush=True)
    for count in 2_000, 20_000:
        print(f"\n{count:,} recordings of one name: {time_namesakes(count)}", flush=True)


if __name__ == "__main__":
    main()
