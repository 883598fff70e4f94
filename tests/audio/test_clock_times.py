"""A clock time is never guessed."""

from datetime import datetime, timedelta
from pathlib import Path

import pytest


def starts(rows):
    return [(row["start_utc"], row["clock_source"]) for row in rows("out/recordings.csv")]


@pytest.mark.parametrize(
    ("name", "zone", "start"),
    [
        ("AMAR173.4.20190916T061248Z.wav", None, "2019-09-16T06:12:48Z"),
        ("ICLISTENHF1251_20190703T120500.123Z.wav", "Asia/Tokyo", "2019-07-03T12:05:00.123Z"),
        ("rpi-orcasound-lab_2020_09_27_10_30_00_PDT.wav", None, "2020-09-27T17:30:00Z"),
        ("67416073.210610123000.wav", "America/Vancouver", "2021-06-10T19:30:00Z"),
        ("67416073.210610123000.wav", None, None),
        ("20231105_013000.wav", "America/Vancouver", None),
        ("OS_7_05_2019_08_24_00_.wav", "UTC", None),
    ],
)
def test_events_count_from_the_time_in_the_name(detector, record, name, zone, start):
    events = detector.detect(record(name), timezone=zone).events
    assert events
    for event in events:
        expected = start and datetime.fromisoformat(start) + timedelta(seconds=event.start_s)
        assert event.start_utc == expected


def test_pamguard_files_wait_for_a_zone(detect, record, tables, scored):
    path = record("20230715_083000.wav")
    assert "--timezone" in detect(path, "--format", "pamguard", status=2)
    assert not scored
    assert "--timezone" in detect(path)
    assert not any("pamguard" in name for name in tables())
    detect(path, "--timezone", "-07:00")
    assert b",2023-07-15 15:30:0" in tables()["detections.pamguard.csv"]
    assert scored == [path.name]


def test_a_broken_file_needs_no_clock_time(detect, record, tables):
    Path("broken.wav").touch()
    detect(record("20230715T083000Z.wav"), "broken.wav", "--format", "pamguard", status=1)
    assert tables()["detections.pamguard.import.csv"]


def test_a_clock_time_is_kept_until_another_is_given(detect, record, rows):
    path = record("20231105_013000.wav")
    detect(path, "--timezone", "UTC")
    detect(path, "--threshold", 0.5)
    assert starts(rows) == [("2023-11-05T01:30:00.000Z", "file name")]
    assert "clocks change" in detect(path, "--timezone", "America/Vancouver")
    assert starts(rows) == [("", "")]
    assert {row["start_utc"] for row in rows()} == {""}
    detect(path, "--start-time", "2023-11-05 01:30-08:00")
    detect(path, "--timezone", "UTC")
    assert starts(rows) == [("2023-11-05T09:30:00.000Z", "given")]


def test_a_start_time_needs_a_zone_and_a_single_recording(detect, record):
    paths = record("a.wav"), record("b.wav")
    assert "no time zone" in detect(paths[0], "--start-time", "2023-07-15 08:30", status=2)
    assert "one recording" in detect(*paths, "--start-time", "20230715T083000Z", status=2)
