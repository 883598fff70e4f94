"""Presence from Python and from anyone's annotations, and its figures."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import soundfile
from PIL import Image

import orca_plugin
from orca_plugin.survey.sun import Position, is_night, read_positions

HOUR = 3600


def test_the_default_gap_allows_for_a_duty_cycle_but_not_for_an_outage(record, cli):
    for hour in (0, 1, 2, 3, 4, 5, 6, 9):
        calls = [] if hour == 3 else [(100,)]
        record(f"{hour}.wav", calls, f"2025-05-01T0{hour}:00:00Z", 600)
    assert orca_plugin.Presence("results").encounters.calls.tolist() == [3, 3, 1]
    assert len(orca_plugin.Presence("results", gap_s=1800).encounters) == 7


def test_python_gives_the_tables_of_report(record, cli):
    record("001/a.wav", [(5,), (9,)], "2025-05-01T10:00:00Z", HOUR)
    record("NA/a.wav", [(5,)], "2025-05-02T10:00:00Z", HOUR)
    cli("report", "results", "--timezone", "Europe/Oslo")
    found = orca_plugin.Presence("results", timezone="Europe/Oslo")
    assert found.daily.site.tolist() == ["001", "NA"]
    assert found.encounters.start_utc[0] == pd.Timestamp("2025-05-01T10:00:05Z")
    numbers = ["hour", "effort_s", "calls", "present"]
    assert found.hourly[numbers].equals(pd.read_csv("results/summary/hourly.csv")[numbers])


@pytest.fixture
def annotated(cli):
    """Three hours. A person marked a call in the first, and only a humpback in the second."""
    Path("audio").mkdir()
    for hour in range(3):
        soundfile.write(f"audio/h_20250501T0{hour}0000Z.wav", np.full(20_000, 0.1), 1000)
    rows = [["h_20250501T000000Z.wav", 2, 3, "S01"], ["h_20250501T010000Z.wav", 2, 3, "humpback"]]
    table = pd.DataFrame(rows, columns=["file", "start_s", "end_s", "label"])
    table.to_csv("theirs.csv", index=False)
    return table


@pytest.mark.parametrize("form", ["csv", "raven", "frame"])
def test_annotations_with_their_audio_give_presence(annotated, cli, form):
    given = {"csv": "theirs.csv", "raven": "theirs.txt", "frame": annotated}[form]
    cli("convert", "theirs.csv", "theirs.txt", "--to", "raven", "--audio", "audio")
    found = orca_plugin.Presence(given, audio="audio")
    np.testing.assert_equal(found.hourly.present[:4].tolist(), [1, 0, 0, np.nan])
    assert found.encounters[["status", "call_types"]].to_numpy().tolist() == [
        ["confirmed", "S01 1"]
    ]
    assert any("humpback 1" in note for note in found.notes)


def test_scored_rows_are_a_detectors_unless_they_are_checked_or_confirmed(annotated):
    def status(checked=False, **columns):
        found = orca_plugin.Presence(annotated.assign(**columns), audio="audio", checked=checked)
        return found.encounters.status[0]

    assert status(score=0.9) == "doubtful"
    assert status(score=0.9, status="confirmed") == status(True, confidence=3) == "confirmed"
    with pytest.raises(orca_plugin.InputError, match="--checked"):
        status(confidence=3)


def test_annotations_need_effort_and_a_place_for_their_tables(annotated, cli):
    assert "Give --audio" in cli("presence", "theirs.csv", "--out", "out", status=2)
    assert "Give --out" in cli("presence", "theirs.csv", "--audio", "audio", status=2)
    Path("out").mkdir()
    Path("out/daily.csv").write_text("mine")
    assert "--force" in cli("presence", "theirs.csv", "--audio", "audio", "--out", "out", status=1)
    assert [path.read_text() for path in Path("out").iterdir()] == ["mine"]


def test_figures_follow_a_review_and_remember_the_night(record, cli, decide):
    def colours():
        with Image.open("results/summary/figures/north-hourly.png") as picture:
            plot = picture.convert("RGB").crop((400, 100, 1900, 700))
            return {
                "#{:02x}{:02x}{:02x}".format(*rgb) for n, rgb in plot.getcolors(9999) if n > 999
            }

    path = record("north/a.wav", [(10 * HOUR,)], "2025-05-01T00:00:00Z", 24 * HOUR)
    record("south/a.wav", [], "2025-05-01T00:00:00Z", 23 * HOUR)
    assert "No site is called 'west'" in cli(
        "presence", "results", "--position", "west=1,2", status=2
    )
    cli("presence", "results", "--position", "North=60N,5E", "--timezone", "+00:30")
    before = colours()
    assert before - {"#ffffff", "#f2b447", "#c9c9c9"}
    decide((path, 10 * HOUR, "accepted"))
    cli("report", "results")
    assert colours() == before ^ {"#f2b447", "#08306b"}
    assert pd.read_csv("results/summary/daily.csv").start_utc[0].startswith("2025-04-30T23:30")
    assert Path("results/summary/figures/south-daily.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize(
    ("position", "day", "hours"),
    [
        (Position(51.48, 0), "2025-06-21", 16.63),  # Greenwich
        (Position(51.48, 0), "2025-12-21", 7.83),
        (Position(0, -78.5), "2025-03-20", 12.11),
        (Position(69.65, 18.96), "2025-12-21", 0),  # Tromsø
        (Position(69.65, 18.96), "2025-06-21", 24),
    ],
)
def test_the_length_of_the_day_is_the_almanacs(position, day, hours):
    minutes = pd.Timestamp(day, tz="UTC").timestamp() + 60 * np.arange(1440)
    assert (~is_night(minutes, position)).sum() / 60 == pytest.approx(hours, abs=0.04)


def test_positions_as_people_type_them():
    for text in ("48.5,-123", "48.5N, 123W", "48.5° n 123° w", "+48.5;\N{MINUS SIGN}123"):
        assert read_positions([text]) == {"": (48.5, -123)}
    noon_there = pd.Timestamp("2025-01-01T20:00Z").timestamp()
    assert is_night(noon_there + np.array([0, 12 * HOUR]), Position(48.5, -123)).tolist() == [0, 1]
    for text in ("-123,48.5", "48,5,-123,2", "-48.5S,3"):
        with pytest.raises(orca_plugin.UsageError):
            read_positions([text])
