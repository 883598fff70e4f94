"""Review a mooring from `mooring.py` in Chromium, and count the decisions that it takes.

    orca-plugin detect moorings/test/audio --out results
    python benchmarks/review_mooring.py moorings/test results

The reviewer is this script, which knows in which hours the whales called. It takes each encounter
in turn. Where an encounter has hours of both kinds, it decides singly on those of the rarer kind,
and then on the rest at once. So this measures the page, and not how well a person hears.
"""

import sys
from pathlib import Path

import pandas as pd
from playwright.sync_api import Page
from reviewing import press, reviewing

HOUR_S = 3600


def hours_of(table: pd.DataFrame) -> list[tuple[str, int]]:
    starts = (pd.Timestamp(start).timestamp() for start in table.start_utc)
    return [(site, int(at // HOUR_S)) for site, at in zip(table.site, starts, strict=True)]


def review_encounter(page: Page, true_hours: set[tuple[str, int]]) -> int:
    """Returns the number of decisions."""
    site = page.evaluate("encounters.sites[span.site]")
    starts = page.evaluate("hours.map(([start]) => start)") or [page.evaluate("span.from")]
    truths = [(site, int(start // HOUR_S)) in true_hours for start in starts]
    commoner = 2 * sum(truths) > len(truths)
    rarer = [place for place, truth in enumerate(truths) if truth != commoner]
    for place in rarer:
        page.locator("#hours a").nth(place + 1).click()
        press(page, "x" if commoner else "y")
    if rarer:
        page.get_by_role("link", name="All", exact=True).click()
    press(page, "y" if commoner else "x")
    return len(rarer) + 1


def main(mooring: Path, results: Path) -> None:
    recordings, calls = (pd.read_csv(mooring / f"{name}.csv") for name in ("recordings", "calls"))
    true_hours = set(hours_of(recordings[recordings.file.isin(calls.file)]))
    decisions = 0
    with reviewing(results) as (page, *_):
        press(page, "n")
        while page.locator("body.in-span").count():
            decisions += review_encounter(page, true_hours)
    hourly = pd.read_csv(results / "summary/hourly.csv").query("effort_s > 0")
    right = hourly.present == [hour in true_hours for hour in hours_of(hourly)]
    events = len(pd.read_csv(results / "detections.csv"))
    print(f"{decisions} decisions for {events} events")
    print(f"{right.sum()} of {len(right)} site-hours are right; {len(true_hours)} have whales")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
