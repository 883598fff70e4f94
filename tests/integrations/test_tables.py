from itertools import combinations
from pathlib import Path, PurePosixPath

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orca_integrations.annotations import Event, merge_channels
from orca_integrations.files import write_whole
from orca_integrations.paths import output_stems
from orca_integrations.tabular.spreadsheet import csv_text, protect, unprotect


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
