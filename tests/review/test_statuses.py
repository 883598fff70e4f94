"""The status of encounters, presence in hours and days, and doubts on the page."""

import numpy as np
import pandas as pd
from page_actions import NOON, press
from playwright.sync_api import expect

from orca_plugin.review import sampling
from orca_plugin.review.report import Report

HOUR = 3600
BOUT = [(10, 0.7), (20, 0.7), (30, 0.7)]


def table(name):
    return pd.read_csv(f"results/summary/{name}.csv")


def song(starts):
    return [(start, 0.99, "", 1, "probably humpback song") for start in starts]


def test_presence_before_and_after_a_review(record, cli, decide):
    hours = [BOUT, [(10,)], song([10, 20, 30]), song([10]), []]
    paths = [
        record(f"{i}.wav", calls, f"2025-05-01T0{i}:00:00Z", HOUR) for i, calls in enumerate(hours)
    ]
    record("next.wav", song([10]), "2025-05-02T00:00:00Z", HOUR)
    assert "5 encounters: 1 likely, 4 doubtful" in cli("report", "results")
    assert table("encounters").status.tolist() == ["likely", *["doubtful"] * 4]
    np.testing.assert_equal(table("hourly").doubtful[:6].tolist(), [0, 1, 3, 1, 0, np.nan])
    np.testing.assert_equal(table("hourly").present[:6].tolist(), [1, *[np.nan] * 3, 0, np.nan])
    np.testing.assert_equal(table("daily").present.tolist(), [1, np.nan])

    decide((paths[1], 10, "rejected"), (paths[2], 10, "accepted"), (paths[3], 10, "unsure"))
    cli("report", "results")
    assert table("encounters").status.tolist() == ["likely", "confirmed", "doubtful", "doubtful"]
    np.testing.assert_equal(table("hourly").doubtful[:5].tolist(), [0, 0, 2, 1, 0])
    np.testing.assert_equal(table("hourly").present[:5].tolist(), [1, 0, 1, np.nan, 0])


def test_calls_make_no_bout_across_sites_or_across_files_without_a_clock(record, cli):
    for site, call in zip(("east", "north", "west"), BOUT, strict=True):
        record(f"{site}/a.wav", [call], NOON, HOUR)
        record(f"east/{site}.wav", [call], seconds=HOUR)
    cli("report", "results")
    assert table("encounters").status.tolist() == ["doubtful"] * 6


def test_encounters_within_song_have_their_own_hours_and_cards(record, cli, decide, monkeypatch):
    monkeypatch.setattr(sampling, "MOST_SHOWN", 8)
    monkeypatch.setattr(sampling, "SAMPLE_OF_BAND", 1)
    calls = [(hour * HOUR + 1001 + 5 * n, 0.995) for hour in (1, 4) for n in range(12)]
    path = record("a.wav", song(range(0, 6 * HOUR, 40)) + calls, "2025-05-01T00:00:00Z", 6 * HOUR)
    cli("report", "results")
    assert table("encounters").status.tolist() == ["likely"]
    assert table("hourly").query("present == 1").hour.tolist() == [1, 4]
    shown = [call.event.start_s for call in Report("results").sample.shown]
    assert {start // HOUR for start in shown if start % 40} == {1, 4}
    decide((path, 40, "accepted"), (path, calls[0][0], "rejected"))
    assert [call.event.start_s for call in Report("results").sample.shown] == shown


def test_the_page_shows_doubts_and_counts_them_apart(record, cli, visit):
    record("a.wav", [(2, 0.7), *song([6, 10]), (14, 0.8, "", 1, "<b>a seal</b>")], NOON)
    cli("report", "results")
    page = visit()
    expect(page.locator("#totals dt")).to_contain_text(["1 call", "3 more doubted"])
    expect(page.locator("#timeline .doubted i")).to_have_count(3)
    expect(page.locator("#timeline .calls i")).to_have_count(1)
    expect(page.locator(".score")).to_have_text(["0.700", "0.990", "0.990", "0.800"])
    assert page.locator(".doubt").last.inner_text() == "<b>a seal</b>"
    press(page, "ArrowRight", "a")
    expect(page.locator(".doubt:visible")).to_have_count(2)
    page.select_option("[name=show]", "undoubted")
    expect(page.locator(".score")).to_have_text(["0.700", "0.990"])
