"""Time `report` on a made-up deployment, and time its page in a browser.

    python benchmarks/report.py [DETECTIONS]

The recordings are links to one synthetic file, 20 minutes of each hour. Needs the `dev` extra,
Chromium, and Linux or macOS.
"""

import platform
import random
import shutil
import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import soundfile
from playwright.sync_api import sync_playwright
from process import cell, measure

from orca_integrations.annotations import Event, Recording
from orca_plugin.analysis import Analysis
from orca_plugin.audio import demonstration
from orca_plugin.audio.stamps import stamp_of
from orca_plugin.audio.start_times import Start
from orca_plugin.engine import Engine, Settings
from orca_plugin.results.records import Record, Setup
from orca_plugin.results.store import Store

REPEATS = 30  # of the demonstration, in each recording
TYPES = ["other"] * 6 + ["S01"] * 4 + ["S04"] * 2 + ["S10", "S16", "S19"]


def write_results(folder: Path, detections: int) -> int:
    """Whales come and go, and more often at night. Returns the number of recordings."""
    rng, engine, store = random.Random(0), Engine(Settings()), Store(folder / "results")
    setup = Setup(engine.recipe, engine.description | {"device": engine.device})
    store.home.mkdir(parents=True)
    sound, rate = demonstration.synthesise(), demonstration.SAMPLE_RATE
    with soundfile.SoundFile(folder / "sound.wav", "w", rate, 1) as file:
        for _ in range(REPEATS):
            file.write(sound)
    places = [
        (repeat * demonstration.SECONDS + start, seconds)
        for repeat in range(REPEATS)
        for start, seconds, _ in demonstration.CALLS
    ]
    hours, present = 0, False
    while detections:
        start = datetime(2025, 5, 1, tzinfo=UTC) + timedelta(hours=hours + hours // 2000 * 150)
        hours += 1
        present = rng.random() < (0.8 if present else 0.04 if 6 < start.hour < 19 else 0.2)
        count = min(detections, rng.randrange(len(places) if present else 3))
        detections -= count
        path = folder / f"hydrophone_{start:%Y%m%dT%H%M%SZ}.wav"
        path.hardlink_to(folder / "sound.wav")
        events = [
            Event(
                at, at + seconds, "killer_whale", str(path), 1, 900, 8000, score, rng.choice(TYPES)
            )
            for at, seconds in sorted(rng.sample(places, count))
            for score in [round(1 - 0.3 * rng.random() ** 2, 3)]
        ]
        recording = Recording(path, rate, REPEATS * len(sound), 1)
        analysis = Analysis(recording, events, [(0, recording.duration_s)])
        timed = analysis.starting_at(Start(start, "file name"))
        store.put(Record(timed, setup, stamp_of(path), f"s{hours}"))
    return hours


def seconds_to_open(page_file: Path) -> float:
    """From the request until the first row of spectrograms has been decoded and drawn."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        started = time.perf_counter()
        page.goto(page_file.as_uri())
        page.locator(".card").first.scroll_into_view_if_needed()
        pictures = page.evaluate(
            "Promise.all([...document.images].slice(0, 4).map(i => i.decode()))"
        )
        page.evaluate("new Promise(requestAnimationFrame)")
        if not pictures:
            sys.exit("the page shows no call")
        return time.perf_counter() - started


def main() -> None:
    detections = int(sys.argv[1]) if sys.argv[1:] else 100_000
    print(f"{platform.platform()}, Python {platform.python_version()}")
    with tempfile.TemporaryDirectory() as name:
        results = Path(name, "results")
        print(f"{detections:,} detections in {write_results(Path(name), detections):,} recordings")
        for title in ("Built in", "Built again in"):
            print(title, cell(measure(["-m", "orca_plugin", "report", results])), flush=True)
        for pattern in ("report.html", "report/*/*", "summary/*"):
            size = sum(path.stat().st_size for path in results.glob(pattern))
            print(f"{pattern}: {size / 1e6:.1f} MB")
        print(f"Opened in {seconds_to_open(results / 'report.html'):.2f} s")


if __name__ == "__main__":
    main()
