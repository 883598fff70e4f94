import json
import re
from datetime import UTC
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from orca_plugin.review import sampling
from orca_plugin.survey import periods

HOUR = 3600


def table(name):
    return pd.read_csv(f"results/summary/{name}.csv")


def shown():
    text = Path("results/report.html").read_text(encoding="utf-8")
    return json.loads(re.search(r'"application/json">(.*?)</script>', text)[1])["calls"]


def test_no_whales_differs_from_not_recording(record, cli):
    record("a.wav", [(10,), (20,), (59.5,)], "2025-05-01T10:00:00Z", HOUR)
    record("b.wav", [], "2025-05-01T12:30:00Z", HOUR, analysed=[(0, 600), (1800, HOUR)])
    record("c.wav", [], "2025-05-03T00:00:00Z", HOUR)
    cli("report", "results")
    hours = table("hourly").iloc[10:14]
    assert hours.effort_s.tolist() == [HOUR, 0, 600, 1800]
    assert hours.effort_minutes.tolist() == [60, 0, 10, 30]
    np.testing.assert_equal(hours.calls.tolist(), [3, np.nan, 0, 0])
    np.testing.assert_equal(hours.positive_minutes.tolist(), [2, np.nan, 0, 0])
    np.testing.assert_equal(table("daily").calls.tolist(), [3, np.nan, 0])


def test_encounters_cross_files_only_by_the_clock(record, cli):
    record("a.wav", [(0,), (1801,), (3590,)], "2025-05-01T10:00:00Z", HOUR)
    record("b.wav", [(10,), (1812,)], "2025-05-01T11:00:00Z", HOUR)
    record("x.wav", [(5,)], seconds=HOUR)
    record("y.wav", [(6,)], seconds=HOUR)
    assert "leave out 2 recordings with no clock time" in cli("report", "results")
    assert table("encounters").calls.tolist() == [4, 1, 1, 1]
    assert table("encounters").end_utc[0] == "2025-05-01T11:00:11.000Z"
    cli("report", "results", "--gap", 1)
    assert table("calls").encounter.tolist() == [1, 2, 3, 3, 4, 5, 6]


def test_a_call_on_two_channels_is_one_call(record, cli):
    record("a.wav", [(2, 0.8, "", 1), (2.5, 0.9, "", 2)], "2025-05-01T10:00:00Z", channels=2)
    cli("report", "results")
    assert table("daily").calls.tolist() == [1]
    assert len(shown()) == 1


def test_tables_apply_decisions(record, cli, decide):
    path = record("a.wav", [(0,), (1000,), (2000,), (3000,)], "2025-05-01T10:00:00Z", HOUR)
    decide((path, 0, "Accepted", "S19"), (path, 1000, "rejected"), (path, 2000, ""))
    cli("report", "results")
    day = table("daily").iloc[0]
    assert [day.calls, day.positive_minutes, day.accepted, day.unreviewed, day.rejected] == [
        3,
        3,
        1,
        2,
        1,
    ]
    assert table("encounters").calls.tolist() == [1, 2]
    assert table("encounters").call_types[0] == "S19 1"


def test_local_days_follow_the_clocks(record, cli):
    record("a.wav", [(24.5 * HOUR,)], "2025-11-02T07:00:00Z", 26 * HOUR)
    cli("report", "results", "--timezone", "America/Vancouver")
    days = table("daily")
    assert days.date.tolist() == ["2025-11-02", "2025-11-03"]
    assert (days.effort_s.tolist(), days.calls.tolist()) == ([25 * HOUR, HOUR], [1, 0])
    assert table("hourly").hour[:4].tolist() == [0, 1, 1, 2]


def test_a_wild_clock_does_not_fill_decades_with_rows(record, cli):
    record("a.wav", [], "1970-01-01T00:00:00Z", HOUR)
    record("b.wav", [], "2025-05-01T00:00:00Z", HOUR)
    cli("report", "results")
    assert table("daily").date.tolist() == ["1970-01-01", "2025-05-01"]


def test_sites_whose_duty_cycles_never_meet_stay_apart(record, cli):
    record("north/a.wav", [(5,)], "2025-05-01T10:00:00Z", 600)
    record("south/a.wav", [(5,)], "2025-05-01T10:30:00Z", 600)
    assert "The sites are north, south" in cli("report", "results")
    assert table("daily")[["site", "calls"]].to_numpy().tolist() == [["north", 1], ["south", 1]]


def test_the_same_time_at_one_site_is_counted_once(record, cli):
    record("north/a.wav", [(5,), (1205,)], "2025-05-01T10:00:00Z", HOUR)
    record("south/b.wav", [(5.2,), (30,)], "2025-05-01T10:20:00Z", 61)
    assert "leave out 1 repeated call" in cli("report", "results", "--sites", "one")
    assert table("daily")[["effort_s", "calls"]].to_numpy().tolist() == [[HOUR, 3]]


def test_edited_tables_are_kept(record, cli):
    record("a.wav", [(5,)], seconds=HOUR)
    cli("report", "results")
    (edited := Path("results/summary/calls.csv")).write_text("mine")
    assert "Kept" in cli("report", "results")
    assert edited.read_text() == "mine"
    cli("report", "results", "--force")
    assert len(table("calls")) == 1


def test_a_large_run_shows_each_encounters_best_and_each_band(record, cli):
    scores = np.random.default_rng(0).uniform(0.7, 0.98, (20, 50)).round(3)
    for day, of_day in enumerate(scores.tolist(), 1):
        calls = [(2 * n, score) for n, score in enumerate(of_day)]
        record(f"{day:02}.wav", calls, f"2025-05-{day:02}T00:00:00Z", HOUR)
    cli("report", "results")
    cards = shown()
    for day, of_day in enumerate(scores, 1):
        of_file = sorted(card["cells"][7] for card in cards if card["name"] == f"{day:02}.wav")
        assert of_file[-3:] == sorted(of_day)[-3:]
    bands = pd.Series(
        sampling.BAND_FLOORS[[c["band"] for c in cards if c["sampled"]]]
    ).value_counts()
    assert bands.to_dict() == dict.fromkeys([0.7, 0.8, 0.9, 0.95], sampling.SAMPLE_OF_BAND)
    assert len(cards) <= 4 * sampling.SAMPLE_OF_BAND + 3 * 20
    cli("report", "results", "--all")
    assert len(shown()) == 1000


@pytest.mark.parametrize(
    ("options", "starts"),
    [
        (["--type", "s01"], [1, 3]),
        (["--min-score", 0.8, "--max-score", 0.85], [2]),
        (["--recording", "B.*"], [3]),
        (["--recording", "audio\\a"], [1, 2]),
        (["--since", "2025-05-02"], [3]),
        (["--before", "2025-05-01", "--timezone", "-07:00"], [1, 2]),
        (["--unreviewed"], [2, 3]),
    ],
)
def test_options_choose_a_part(record, cli, decide, options, starts):
    path = record("a.wav", [(1, 0.9, "S01"), (2, 0.8, "S04")], "2025-05-01T00:00:00Z", HOUR)
    record("b.wav", [(3, 0.7, "S01")], "2025-05-02T00:00:00Z", HOUR)
    decide((path, 1, "accepted"))
    cli("report", "results", *options)
    assert [card["cells"][2] for card in shown()] == starts
    assert len(table("calls")) == 3


@given(st.lists(st.tuples(st.integers(0, 200_000), st.integers(1, 9000)), min_size=1, max_size=8))
def test_periods_agree_with_counting_second_by_second(pieces):
    base = 1_750_032_000
    spans = np.array(sorted((base + start, base + start + length) for start, length in pieces))
    hours = periods.hours(periods.days(spans, UTC))
    heard = np.zeros(int(hours[-1, 1] - hours[0, 0]), bool)
    for start, end in np.subtract(spans, int(hours[0, 0])):
        heard[start:end] = True
    assert heard.sum() == len({s for start, end in spans for s in range(start, end)})
    assert periods.seconds_in(hours, spans).tolist() == heard.reshape(-1, HOUR).sum(1).tolist()
    minutes = heard.reshape(-1, 60, 60).any(2).sum(1)
    assert periods.minutes_in(hours, spans).tolist() == minutes.tolist()
