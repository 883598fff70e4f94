"""Sending again keeps a database true."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from orca_plugin import decide, read_results, send_to_pamguard

DATABASE, TABLE = "out/detections.orca.sqlite3", "Spectrogram_Annotation"


def query(text, path=DATABASE):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(text).fetchall()


def times(path=DATABASE):
    return sorted(utc[11:19] for (utc,) in query(f"SELECT UTC FROM {TABLE}", path))


@pytest.fixture
def again(cli, detect, record, sound):
    """Two sites with two calls each, sent once."""
    record("rec/north/20230715_083000.wav")
    record("rec/south/20230715_090000.wav", sound[48_000:][:384_000])
    detect("rec", "--timezone", "UTC")

    def send(*options, source="out"):
        return cli("send", source, "--to", "pamguard", "--out", DATABASE, *options)

    assert "Added 4 rows" in send()
    return send


@pytest.mark.parametrize(
    "source",
    [
        "out",
        "out/detections.csv",
        "out/detections.selections.txt",
        "out/raven",
        "out/audacity",
        "out/detections.pamguard.csv",
    ],
)
def test_rejected_and_retimed_rows_go(again, detect, source):
    decide("out", read_results("out")[0].events[0], "rejected")
    assert "Removed 1 row" in again(source=source)
    detect("rec", "--timezone", "-07:00")
    again(source=source)
    assert times() == ["15:30:06", "16:00:00", "16:00:04"]


def test_what_the_operator_changed_or_deleted_stays_so(again, detect):
    query(f"DELETE FROM {TABLE} WHERE Id = 1")
    query(f"UPDATE {TABLE} SET Duration = 9 WHERE Id = 2")
    query(f"UPDATE {TABLE} SET Label = 'mine' WHERE Id = 3")
    before = query(f"SELECT * FROM {TABLE}")
    assert "Left alone 2 rows" in again()
    assert query(f"SELECT * FROM {TABLE}") == before
    decide("out", read_results("out")[1].events[0], "rejected")
    detect("rec", "--timezone", "-07:00", "--threshold", 0.5)
    again()
    assert query(f"SELECT * FROM {TABLE}")[:2] == before[:2]
    assert times() == ["08:30:06", "09:00:00", "16:00:04"]


def test_one_site_can_be_sent_without_touching_the_other(again):
    assert "Added 2 rows" in again("--site", "south", "--force")
    assert "Added 2 rows" in again("--site", "north")
    assert "Removed" not in again("--min-score", 1)
    assert len(times()) == 4


def test_a_new_call_type_takes_the_place_of_the_old(again, cli):
    Path("out/decisions.csv").write_text(
        "file,start_s,end_s,call_type,decision\n20230715_083000.wav,2,3.2,S99,accepted"
    )
    again()
    assert len(times()) == 4
    assert len(query(f"SELECT * FROM {TABLE} WHERE Note LIKE '%S99%'")) == 1


def test_rows_of_release_0_1_0_are_known(cli):
    shutil.copytree(Path(__file__).parents[1] / "released/0.1.0/results", "out")
    before, first = times(), read_results("out")[0].events[0]
    query(f"UPDATE {TABLE} SET UTC = strftime('%Y-%m-%d %H:%M:%f', UTC, '+7 hours') WHERE Id > 1")
    decide("out", first, "rejected", reviewer="anna")
    cli("send", "out", "--to", "pamguard")
    standing = [event for analysis in read_results("out") for event in analysis.events]
    assert times() == sorted(f"{event.start_utc:%H:%M:%S}" for event in standing)
    assert 0 < len(times()) < len(before)


@pytest.mark.parametrize("database", [[], ["--database", "survey.sqlite3"]])
def test_out_never_writes_to_another_database(again, cli, database):
    for name in ("survey", "other"):
        query("CREATE TABLE Sound_Acquisition (Id)", f"{name}.sqlite3")
    before = Path("other.sqlite3").read_bytes()
    said = cli("send", "out", "--to", "pamguard", "--out", "other.sqlite3", *database, status=1)
    assert "nothing was changed" in said
    assert Path("other.sqlite3").read_bytes() == before


def test_two_sends_at_once_lose_nothing(cli):
    Path("a.txt").write_text("".join(f"{n}\t{n}.5\tKW\n" for n in range(500)))

    def send(year):
        start = f"{year}-01-01T00:00Z"
        send_to_pamguard("a.txt", out="d.sqlite3", band=(0, 1000), start_time=start)

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(send, (2020, 2021)))
    assert len(times("d.sqlite3")) == 1000


def test_a_channel_that_pamguard_lacks_is_one_line(cli):
    Path("a.csv").write_text("start_s,end_s,channel,high_hz,start_utc\n1,2,64,2,2023-01-01T00:00Z")
    assert "channel 64" in cli("send", "a.csv", "--to", "pamguard", status=1)


def test_rows_of_release_0_1_0_are_known_after_the_events_have_changed(cli, detect):
    shutil.copytree(Path(__file__).parents[1] / "released/0.1.0/results", "out")
    Path("out/decisions.csv").unlink()
    query(f"UPDATE {TABLE} SET Duration = 0.9 WHERE Id = 1")
    detect("absent.wav", "--window", 1, status=1)
    cli("send", "out", "--to", "pamguard")
    assert query(f"SELECT Duration FROM {TABLE} WHERE Id = 1") == [(0.9,)]
    assert len(times()) == sum(len(analysis.events) for analysis in read_results("out"))


def test_the_same_command_keeps_a_database_that_it_made_true(again, cli):
    for _ in range(2):
        cli("send", "out", "--to", "pamguard", "--database", "new.sqlite3")
        decide("out", read_results("out")[0].events[0], "rejected")
    assert (len(times("new.sqlite3")), Path("new.orca.sqlite3").exists()) == (3, False)
