import csv
import io
from datetime import UTC, datetime
from itertools import combinations
from pathlib import Path, PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orca_integrations.annotations import Event, Recording, merge_channels
from orca_integrations.files import write_whole
from orca_integrations.tabular.spreadsheet import csv_text, protect, unprotect
from orca_plugin.results.host_tables import detection_tables, output_stems

FORMATS = ("raven", "audacity", "pamguard")


def rows(text, delimiter=","):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


@pytest.fixture
def results(tmp_path):
    start = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)
    recordings = [
        Recording(tmp_path / "quiet.wav", 48000, 480_024, 1),
        Recording(tmp_path / "calls.wav", 8000, 80_000, 2, start),
    ]
    file = str(recordings[1].path)
    events = [
        Event(0.75, 3.0, "killer_whale", file, 2, 400, 3000, 0.5),
        Event(0.5, 2.5, "killer_whale", file, 1, 500, 10_000, 0.93, "S01", 0.8),
    ]
    tables = detection_tables(events, recordings, FORMATS)
    return {path.as_posix(): text for path, text in tables}


def test_every_recording_gets_tables_even_with_nothing_found(results):
    assert results["audacity/quiet.orca.labels.txt"] == ""
    assert results["raven/quiet.orca.selections.txt"].count("\n") == 1
    assert results["detections.csv"].startswith(
        "file,channel,start_s,end_s,low_hz,high_hz,label,score,call_type,call_type_score,start_utc\n"
    )
    assert rows(results["detections.csv"])[0]["start_utc"] == "2023-07-15T08:30:00.500Z"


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
    tables = detection_tables([], [Recording(Path("a.wav"), 8000, 8000, 1)], ["pamguard"])
    assert [path.name for path, _ in tables] == ["detections.csv"]


def test_stems_are_as_plain_as_they_can_be():
    expected = {
        "x/only.wav": "only",
        "x/take.1.wav": "take.1",
        "x/take.2.wav": "take.2",
        "x/north/a.wav": "north_a",
        "x/south/a.wav": "south_a",
        "x/b.wav": "b_wav",
        "x/b.flac": "b_flac",
        "x/C.wav": "C_1",
        "x/c.wav": "c_2",
    }
    stems = output_stems(map(PurePosixPath, expected))  # On Windows C.wav and c.wav are one path.
    assert {str(path): stem for path, stem in stems.items()} == expected


@given(st.lists(st.text("aA_1./", min_size=1, max_size=5).map(lambda s: Path(s + ".wav"))))
def test_stems_never_collide(paths):
    stems = output_stems(paths)
    assert len({stem.lower() for stem in stems.values()}) == len(set(paths))
    assert all(stem == Path(stem).name for stem in stems.values())


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(1, 6), st.integers(1, 3)), max_size=12))
def test_merging_channels_agrees_with_comparing_every_pair(boxes):
    events = [Event(start, start + length, channel=channel) for start, length, channel in boxes]
    groups = [{index} for index in range(len(events))]
    for (i, a), (j, b) in combinations(enumerate(events), 2):
        if a.channel != b.channel and a.start_s < b.end_s and b.start_s < a.end_s:
            joined = groups[i] | groups[j]
            for member in joined:
                groups[member] = joined
    expected = [
        (min(events[i].start_s for i in group), max(events[i].end_s for i in group))
        for group in set(map(frozenset, groups))
    ]
    assert sorted((e.start_s, e.end_s) for e in merge_channels(events)) == sorted(expected)


def test_other_files_and_labels_are_other_calls():
    events = [Event(0, 1, "a", "x", 1), Event(0, 1, "b", "x", 2), Event(0, 1, "a", "y", 2)]
    assert merge_channels(events) == events


def test_formulas_stay_text_and_numbers_stay_numbers():
    text = csv_text(["=a", "b"], [["@SUM(A1)", -1.5], ["-1+2", "-71.01"], [None, "+x"]])
    assert text == "'=a,b\n'@SUM(A1),-1.5\n'-1+2,-71.01\n,'+x\n"


@given(st.text("'=+-@ 1a"))
def test_protection_comes_off_again(text):
    assert unprotect(protect(text)) == text


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    write_whole(tmp_path / "new" / "a.txt", "é\n")
    with pytest.raises(OSError, match="new"):
        write_whole(tmp_path / "new", "text")
    assert [path.name for path in tmp_path.rglob("*")] == ["new", "a.txt"]
    assert (tmp_path / "new" / "a.txt").read_bytes() == "é\n".encode()
