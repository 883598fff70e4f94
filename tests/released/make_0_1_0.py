"""How the folder `0.1.0` was made. It runs only with release 0.1.0 (commit 5b9df2c) installed.

Run it in an empty folder `/data/survey`: the stored files name their recordings by that path.
"""

import shutil
import sys
from pathlib import Path

import numpy as np
import soundfile
import soxr
from playwright.sync_api import sync_playwright

from orca_plugin import demonstration
from orca_plugin.cli import main

RATE = 20_000
DATA = "recordings tables --reviewed --annotated-channel 1 --group-by file"


def run(command):
    sys.argv = ["orca-plugin", *command.split()]
    main(standalone_mode=False)


sound = soxr.resample(demonstration.synthesise(), demonstration.SAMPLE_RATE, RATE)
sound = np.round(sound * 2**9) / 2**9  # fewer bits make smaller files
north, south = sound[: 13 * RATE], sound[RATE : 9 * RATE]
for name, samples, shift in [
    ("north/20230715_083000", north, 0),
    ("south/20230715_083005", np.column_stack([south, np.roll(south, 2000)]), 1),
]:
    for folder in ("recordings", "tables"):
        Path(folder, name).parent.mkdir(parents=True)
    soundfile.write(f"recordings/{name}.flac", samples, RATE)
    calls = demonstration.CALLS[: 3 - shift]
    labels = (f"{at - shift}\t{at - shift + seconds}\tKW\n" for at, seconds, _ in calls)
    Path(f"tables/{name}.txt").write_text("".join(labels))
Path("recordings/north/empty.wav").touch()

run("detect recordings --out results --timezone -07:00")
run("send results --to pamguard")
run("report results")
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
    page.goto(Path("results/report.html").absolute().as_uri())
    page.select_option("[name=order]", "recording")
    page.locator(".card").first.focus()
    for key in ["a", "r", "t", *"S19", "Enter", "r"]:
        page.keyboard.press(key)
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as("results/decisions.csv")
run("report results")

run(f"train {DATA} --no-hold-out --steps 2 --out stopped --cpu-minutes 0.0001")
run(f"train {DATA} --no-hold-out --steps 2 --out model")
run("detect recordings --out model-results --model model/detector.onnx --scores")
run(f"evaluate {DATA} --out evaluation")

shutil.copy("model-results/20230715_083000.scores.csv", "model/scores.csv")
for folder in ("model-results", "results/report"):
    shutil.rmtree(folder)
for pattern in ("stopped/detector.*", "model/checkpoint.pt", "*/*.png", "results/report.html"):
    for path in Path().glob(pattern):
        path.unlink()
