"""Time `review` in Chromium, on a made-up year of 400 000 events in 1 100 encounters.

    python benchmarks/review_year.py [FOLDER]

The year is made in FOLDER unless it is there already.
"""

import re
import statistics
import sys
import tempfile
import time
from multiprocessing import get_context
from pathlib import Path

from playwright.sync_api import Page
from reviewing import press, reviewing
from year import write_year

TRIALS = 20
# Those that are out of sight are loaded only when they are scrolled to.
PICTURES = """() => Promise.all([...document.images]
    .filter((image) => image.getBoundingClientRect().top < innerHeight)
    .map((image) => image.decode()))"""
LAST_DECISION = """() => performance.getEntriesByType("resource")
    .findLast(({ name }) => name.endsWith("/decide")).duration / 1000"""


def until_drawn(page: Page, key: str) -> float:
    started = time.perf_counter()
    press(page, key)
    page.evaluate(PICTURES)
    return time.perf_counter() - started


def until_stored(page: Page, key: str) -> float:
    page.evaluate("performance.clearResourceTimings()")
    until_drawn(page, key)
    return float(page.evaluate(LAST_DECISION))


def main(folder: Path) -> None:
    if not (folder / "results").exists():
        folder.mkdir(exist_ok=True)
        writer = get_context("spawn").Process(target=write_year, args=(folder, 105_000, True))
        writer.start()
        writer.join()
    with reviewing(folder / "results") as (page, server, answered_s, shown_s):
        print(
            f"The page opens after {answered_s:.1f} s, and has its calendar after {shown_s:.1f} s"
        )
        trials = {
            "An encounter appears, with its pictures": (until_drawn, "n"),
            "A decision on a call is stored": (until_stored, "r"),
            "A decision on an encounter is stored": (until_stored, "y"),
            "An encounter is rejected, and the next appears": (until_drawn, "x"),
        }
        for title, (timed, key) in trials.items():
            times = [timed(page, key) for _ in range(TRIALS)]
            print(f"{title}: median {statistics.median(times):.3f} s, worst {max(times):.3f} s")
        print(f"Back to the calendar: {until_drawn(page, 'Escape'):.2f} s")
        [peak] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())
        print(f"The server's peak: {int(peak) / 1024:.0f} MiB", flush=True)
        ended = time.perf_counter()
    print(f"Writing the tables and figures at the end: {time.perf_counter() - ended:.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as spare:
        main(Path(sys.argv[1] if sys.argv[1:] else spare).resolve())
