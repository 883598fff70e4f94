"""Which of several recordings of one name a table belongs to."""

from itertools import product
from pathlib import Path

import pytest

from orca_integrations.annotations import Recording
from orca_integrations.errors import InputError
from orca_integrations.recordings.matching import Matcher

DAYS = [f"2023/{month}/{day}" for month, day in product(("01", "02"), ("01", "02", "03"))]


def matcher(folders):
    return Matcher([Recording(Path("/data", folder, "a.wav"), 1, 1, 1) for folder in folders])


def folder_of(recording):
    return recording.path.parent.relative_to("/data").as_posix()


@pytest.mark.parametrize(
    ("recordings", "tables"),
    [("rec/{}", "lab/{}"), ("{}/wav", "{}/tables"), ("{}", "{}"), ("rec/{}/wav", "lab/{}/me/x")],
)
def test_mirrored_trees(recordings, tables):
    found = matcher(map(recordings.format, DAYS))
    for day in DAYS:
        table = Path("/data", tables.format(day), "a.txt")
        assert folder_of(found.namesake(table)) == recordings.format(day)


def test_a_site_is_found_under_other_folders():
    found = matcher(["disk1/north/wav", "disk2/south"])
    assert folder_of(found.namesake(Path("/data/notes/North/a.txt"))) == "disk1/north/wav"


@pytest.mark.parametrize(
    ("recordings", "table"),
    [
        (["rec/01/01", "rec/01/02", "rec/02/01"], "lab/02/02"),
        (["north/2022", "south/2023"], "lab/north/2023"),
        (["north", "south"], "lab/north/south"),
    ],
)
def test_a_table_whose_own_recording_is_missing_gets_no_other(recordings, table):
    with pytest.raises(InputError, match="could belong"):
        matcher(recordings).namesake(Path("/data", table, "a.txt"))


def test_the_folders_that_a_table_writes_decide():
    written = {"D:\\" + f"{day}/a.WAV".replace("/", "\\"): f"rec/{day}" for day in DAYS}
    named = matcher(written.values()).named_in(Path("/data/all.csv"), written)
    assert {file: folder_of(recording) for file, recording in named.items()} == written
