"""Detections go into PAMGuard's databases, and nothing else in them changes."""

import csv
import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from orca_integrations.annotations import Event, with_clock
from orca_integrations.formats.pamguard.viewer import AnnotationTable
from orca_integrations.formats.reading import read

START = datetime(2023, 7, 15, 8, 30, tzinfo=UTC)
TABLE = "Spectrogram_Annotation"


def calls(file="a.wav", start=START):
    events = [
        Event(0.5, 1.75, "killer_whale", file, 1, 500, 6000.5, 0.93, "S01", 0.8),
        Event(2.005, 3, f"é'); DROP TABLE {TABLE};--", file, 3, 0, 900),
        Event(4, 4, "=1+1", file, 1, 20, 30),
    ]
    return [with_clock(event, start) for event in events]


def boxes(events):
    return [
        (e.start_utc, round(e.duration_s, 3), e.channel, e.low_hz, e.high_hz, e.label, e.score)
        for e in events
    ]


def query(path, sql, *values):
    with closing(sqlite3.connect(path)) as database, database:
        return database.execute(sql, values).fetchall()


def dump(path):
    with closing(sqlite3.connect(path)) as database:
        return set(database.iterdump())


def files():
    return {p.name: p.read_bytes() for p in Path().iterdir() if p.name != "events.csv"}


@pytest.fixture
def add(send):
    def run(*options, events=None, status=0):
        events = events or calls()
        return send(events, "pamguard", "--database", "db.sqlite3", *options, status=status)

    return run


@pytest.fixture
def refused(add):
    def run(*options, events=None, status=1):
        before = files()
        said = add(*options, events=events, status=status)
        assert files() == before
        return said

    return run


@pytest.fixture
def mine(cli):
    """An operator's database, whose annotation table has only the columns of an old PAMGuard."""
    columns = "id INTEGER NOT NULL PRIMARY KEY, utc TIMESTAMP, duration, F1, F2, Label, Mine"
    query("db.sqlite3", f"CREATE TABLE {TABLE} ({columns})")
    query(
        "db.sqlite3", f"INSERT INTO {TABLE} VALUES (7, '2020-01-01 00:00:00.000', 1, 2, 3, '', 4)"
    )
    return Path("db.sqlite3")


@pytest.mark.parametrize("name", ["Example", "right_whale_database_end"])
@pytest.mark.parametrize("in_place", [False, True])
def test_a_sample_database(add, shared, name, in_place):
    sample = shared / "samples" / "pamguard" / "sqlite" / f"{name}.sqlite3"
    shutil.copyfile(sample, "db.sqlite3")
    before, options = dump("db.sqlite3"), ["--in-place"] * in_place
    assert "Added 3 rows" in add(*options)
    written = "db.sqlite3" if in_place else "db.orca.sqlite3"
    assert in_place or Path("db.sqlite3").read_bytes() == sample.read_bytes()
    after = dump(written)
    assert before < after and all(TABLE in line for line in after - before)
    assert query(written, "PRAGMA integrity_check") == [("ok",)]
    assert boxes(read(written)[-3:]) == boxes(calls())
    assert "3 rows had been sent before" in add(*options)
    assert dump(written) == after


def test_a_new_database_has_pamguards_own_table(add, shared):
    add()
    shutil.copyfile(shared / "samples" / "pamguard" / "sqlite" / "Example.sqlite3", "theirs")
    columns = f"SELECT name, replace(type, ' ', ''), pk FROM pragma_table_info('{TABLE}')"
    assert query("db.sqlite3", columns) == query("theirs", columns)


def test_the_cells_are_as_pamguard_reads_them(add):
    add()
    cells = f"SELECT Id, UID, UTC, UTCMilliseconds, ChannelBitmap, Sequence, Note FROM {TABLE}"
    assert query("db.sqlite3", cells) == [
        (1, 1, "2023-07-15 08:30:00.500", 500, 1, 1, "score=0.930 type=S01 type_score=0.800"),
        (2, 2, "2023-07-15 08:30:02.005", 5, 4, 4, None),
        (3, 3, "2023-07-15 08:30:04.000", 0, 1, 1, None),
    ]
    assert "nothing to add" in add()
    assert set(files()) == {"db.sqlite3"}


def test_rows_fit_the_table_and_spare_the_operators_edits(add, mine):
    said = add("--in-place", events=[replace(calls()[0], label="x" * 60)])
    assert "no Note column" in said and "50 characters" in said
    assert query(mine, f"SELECT id, length(Label), Mine FROM {TABLE}") == [(7, 0, 4), (8, 50, None)]
    query(mine, f"UPDATE {TABLE} SET Label = 'boat' WHERE id = 8")
    assert "Added 2 rows" in add("--in-place")
    assert query(mine, f"SELECT Label FROM {TABLE} WHERE id = 8") == [("boat",)]


def test_a_renamed_module(add, refused, mine):
    add("--in-place", "--module", 'My "orca" boxes;')
    assert query(mine, 'SELECT count(*) FROM "My_""orca""_boxes;"') == [(3,)]
    query(mine, "CREATE TABLE gpsData (Id, UTC)")
    assert "no Duration, f1, f2" in refused("--in-place", "--module", "gpsData")


def test_a_copy_is_added_to_until_it_falls_behind(add, refused, mine):
    add(events=calls()[:1])
    assert "Added 2 rows" in add()
    query(mine, f"UPDATE {TABLE} SET Mine = 5")
    os.utime("db.orca.sqlite3", (0, 0))
    assert "--force" in refused()
    add("--force")
    assert query("db.orca.sqlite3", f"SELECT count(*), max(Mine) FROM {TABLE}") == [(4, 5)]
    assert "--in-place" in refused("--out", mine, "--force", status=2)


def test_a_failure_half_way_leaves_no_rows(refused, mine):
    stop = "WHEN new.Label = '=1+1' BEGIN SELECT RAISE(FAIL, 'no'); END"
    query(mine, f"CREATE TRIGGER stop BEFORE INSERT ON {TABLE} {stop}")
    assert "nothing was changed" in refused("--in-place")
    assert "nothing was changed" in refused()


@pytest.mark.parametrize("options", [[], ["--in-place"]], ids=["copy", "in place"])
class TestBadDatabases:
    def test_locked(self, add, mine, options):
        before = files()
        with closing(sqlite3.connect(mine)) as other:
            other.execute("BEGIN EXCLUSIVE")
            assert "Close PAMGuard" in add(*options, status=1)
        assert files() == before

    def test_damaged(self, refused, mine, options):
        query(mine, "CREATE TABLE Hydrophones AS SELECT zeroblob(9000)")
        whole = mine.read_bytes()
        for content in (whole[:5000], whole[:8192] + b"\xff" * (len(whole) - 8192)):
            mine.write_bytes(content)
            assert "backup" in refused(*options)

    def test_not_pamguards(self, refused, options):
        query("db.sqlite3", "CREATE TABLE recipes (name)")
        assert "db.sqlite3 is not a PAMGuard database" in refused(*options)
        Path("db.sqlite3").write_text("a letter" * 100)
        assert "that PAMGuard made" in refused(*options)


def test_a_read_only_database_is_only_copied(add, refused, mine):
    mine.chmod(0o444)
    assert "read-only" in refused("--in-place")
    assert "Added 3 rows" in add()


def test_detections_need_clock_times(add, refused, mine):
    mixed = [*calls(), *calls("b_20230715_013100.wav", None)]
    assert "b_20230715_013100.wav. Give --timezone" in refused(events=mixed, status=2)
    assert "Left out 3 events" in add("--skip-untimed", "--in-place", events=mixed)
    add("--timezone", "PDT", "--in-place", events=mixed)
    assert read(mine)[-1].start_utc == START + timedelta(seconds=64)


def test_a_start_that_differs_from_pamguards_is_named(add, refused, shared):
    shutil.copyfile(shared / "samples" / "pamguard" / "sqlite" / "Example.sqlite3", "db.sqlite3")
    name, logged = r"D:\x\stclip.180320152506.WAV", datetime(2018, 3, 20, 15, 25, 8, 577_000, UTC)
    late = calls(name, logged + timedelta(hours=7, seconds=2.5))
    assert "7 h 2.5 s earlier than" in refused(events=late)
    assert "agrees on the start of 1 recording" in add(events=calls(name, logged))
    assert "Added 3 rows" in add("--ignore-offset", events=late)


def test_files_that_pamguard_ran_on_into(add, refused, shared):
    with (shared / "samples" / "pamguard" / "csv" / "Sound_Acquisition.csv").open() as file:
        header, *rows = csv.reader(file)
    with closing(sqlite3.connect("db.sqlite3")) as database, database:
        database.execute(f"CREATE TABLE Sound_Acquisition ({' NUMERIC,'.join(header)})")
        marks = ",".join("?" * len(header))
        database.executemany(f"INSERT INTO Sound_Acquisition VALUES ({marks})", rows)
    names = sorted({row[header.index("systemtype")].strip() for row in rows} - {""})
    events = [event for name in names for event in calls(name, None)]
    assert f"start of {len(names)} recordings" in add("--timezone", "UTC", events=events)
    assert " later than" in refused("--timezone", "+01:00", events=events[3:])


@given(
    st.lists(st.tuples(st.integers(0, 3), st.floats(0, 9), st.text(max_size=3)), max_size=8),
    st.integers(0, 8),
)
def test_sending_in_parts_equals_sending_once(tmp_path_factory, rows, cut):
    events = [with_clock(Event(a, a + b, text, high_hz=b), START) for a, b, text in rows]
    path = tmp_path_factory.mktemp("parts") / "a #1 é%20.sqlite3"
    added = []
    for part in (events[:cut], events, events):
        table = AnnotationTable(TABLE, False, {"table"})
        table.offer(part, part, [], {}, lambda _: "table")
        changes = table.add_in_place(path) if added else table.add_to_copy(None, path)
        added.append(len(changes.added))
    assert added == [len(events[:cut]), len(events[cut:]), 0]
    assert query(path, f"SELECT count(DISTINCT UID) FROM {TABLE}") == [(len(events),)]
