"""The tables that a result folder has for other programs."""

import csv
import io
from datetime import UTC, datetime
from pathlib import Path

import pytest

from orca_integrations.annotations import Event, Recording
from orca_integrations.formats.registry import HOSTS
from orca_plugin.analysis import Analysis
from orca_plugin.audio.start_times import Start
from orca_plugin.results import host_tables
from orca_plugin.results.reuse import Parts


def rows(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


@pytest.fixture
def results(tmp_path):
    start = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)
    quiet = Analysis(Recording(tmp_path / "quiet.wav", 8000, 80_004, 2))
    file = str(path := tmp_path / "calls.wav")
    events = [
        Event(0.5, 2.5, "killer_whale", file, 1, 500, 10_000, 0.93, "S01", 0.8),
        Event(0.75, 3.0, "killer_whale", file, 2, 400, 3000, 0.5),
    ]
    calls = Analysis(Recording(path, 8000, 80_000, 2), events).starting_at(Start(start))
    other = Analysis(Recording(tmp_path / "line\nbreak.wav", 48_000, 48_000, 1))
    tables = [
        *host_tables.raven_sequences([quiet, calls, other], Parts(), ""),
        *host_tables.for_pamguard([quiet, calls], Parts(), ""),
        *host_tables.of_each_recording({"q": quiet, "c": calls}, HOSTS, {}),
    ]
    return {table.name: "".join(table.text()) for table in tables}


def test_a_raven_sequence_has_one_sample_rate_and_a_line_for_each_sound(results, tmp_path):
    assert rows(results["detections.48000Hz-1ch.selections.txt"], "\t") == []
    assert (
        results["detections.48000Hz-1ch.selections.list.txt"] == f"{tmp_path / 'line break.wav'}\n"
    )


def test_every_recording_gets_tables_even_with_nothing_found(results):
    assert results["audacity/quiet.orca.labels.txt"] == ""
    assert results["raven/quiet.orca.selections.txt"].count("\n") == 1


def test_the_combined_raven_table_is_right_both_ways(results, tmp_path):
    first, second = rows(results["detections.selections.txt"], "\t")
    assert (first["Selection"], second["Selection"], second["Channel"]) == ("1", "2", "2")
    assert (first["Begin Time (s)"], first["File Offset (s)"]) == ("10.500500", "0.500000")
    assert first["Begin Path"] == str(tmp_path / "calls.wav")
    assert first["High Freq (Hz)"] == "4000.0"
    assert results["detections.selections.list.txt"].splitlines() == [
        str(tmp_path / "quiet.wav"),
        str(tmp_path / "calls.wav"),
    ]


def test_audacity_gets_one_label_for_a_call_on_two_channels(results):
    assert results["audacity/calls.orca.labels.txt"] == (
        "0.500000\t3.000000\tkiller_whale S01 0.93\n\\\t400.000000\t10000.000000\n"
    )


def test_pamguard_files_are_spelt_as_pamguard_reads_them(results):
    first, second = rows(results["detections.pamguard.csv"])
    assert (first["UTC"], first["UTCMilliseconds"]) == ("2023-07-15 08:30:00.500", "500")
    assert (first["ChannelBitmap"], second["ChannelBitmap"]) == ("1", "2")
    assert results["detections.pamguard.import.csv"].splitlines()[0] == (
        "1689409800500,1,2.000000,500.0,4000.0,killer_whale,score=0.930 type=S01 type_score=0.800"
    )


def test_pamguard_files_are_left_out_without_clock_times():
    untimed = Analysis(Recording(Path("a.wav"), 8000, 8000, 1))
    assert not list(host_tables.for_pamguard([untimed], Parts(), ""))
