"""A doubted event stays in every table, and is marked there."""

import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from orca_integrations.annotations import Event, merge_channels
from orca_plugin import add_decisions, decide, read_annotations, read_results
from orca_plugin.results.store import Store

HUMPBACK = "probably humpback song"
TRACK = Path("out/audacity/a_20230715T083000Z.orca.labels.txt")
RAVEN = Path("out/detections.selections.txt")


@pytest.fixture
def give_doubts(detect, record, tmp_path):
    """Makes a result folder of one recording, and gives its two calls these doubts."""
    detect(path := record("a_20230715T083000Z.wav"))

    def give(*doubts):
        store = Store(tmp_path / "out")
        stored = store.at(path)
        events = [replace(e, doubt=d) for e, d in zip(stored.analysis.events, doubts, strict=True)]
        with store.writing():
            store.put(replace(stored, analysis=replace(stored.analysis, events=events)))
        detect(path)

    return give


@pytest.fixture
def doubted(give_doubts):
    give_doubts(HUMPBACK, "")


def doubts(source="out", **options):
    return [event.doubt for event in read_annotations(source, **options)]


def decisions():
    (analysis,) = read_results("out")
    return [event.decision for event in (*analysis.rejected, *analysis.events)]


def test_a_doubt_is_stored_with_its_event(doubted):
    (analysis,) = read_results("out")
    assert [event.doubt for event in analysis.events] == [HUMPBACK, ""]


@pytest.mark.parametrize(("other", "expected"), [("", ""), ("probably a machine", HUMPBACK)])
def test_a_call_is_doubted_only_if_it_is_on_every_channel(other, expected):
    best = Event(0, 2, channel=1, score=0.9, doubt=HUMPBACK)
    (call,) = merge_channels([best, Event(1, 3, channel=2, score=0.6, doubt=other)])
    assert call.doubt == expected


def test_every_table_has_the_doubt_until_a_person_accepts_the_call(doubted, cli):
    cli("report", "out")
    cli("clips", "out", "--out", "clips")
    own = ["out/detections.csv", "out/summary/calls.csv", "clips/index.csv"]
    hosts = [TRACK, RAVEN, "out/detections.pamguard.csv", "out/detections.pamguard.import.csv"]
    for table in (*own, *hosts):
        assert doubts(table) == [HUMPBACK, ""], table
    for frame in (*map(pd.read_csv, own), read_results("out")[0].to_dataframe()):
        assert (frame.columns[-1], frame["doubt"][0]) == ("doubt", HUMPBACK)
    decide("out", read_results("out")[0].events[0], "accepted")
    for table in ("out", *own[:2], *hosts):
        assert doubts(table) == ["", ""], table


def test_choosing_by_doubt(doubted, cli):
    assert doubts(doubted=True) == [HUMPBACK]
    assert [event.doubt for event in read_results("out", undoubted=True)[0].events] == [""]
    assert "Kept 1 of 2" in cli("convert", TRACK, "sure.csv", "--to", "csv", "--undoubted")
    assert doubts("sure.csv") == [""]
    assert "not both" in cli("report", "out", "--doubted", "--undoubted", status=2)


def test_sending_again_keeps_the_marks_in_a_database_true(doubted, cli):
    def send():
        cli("send", "out", "--to", "pamguard")
        with closing(sqlite3.connect("out/detections.orca.sqlite3")) as database:
            rows = database.execute("SELECT Label FROM Spectrogram_Annotation ORDER BY UTC")
            return [label for (label,) in rows]

    assert send() == [f"killer_whale [doubt: {HUMPBACK}]", "killer_whale"]
    assert doubts("out/detections.orca.sqlite3") == [HUMPBACK, ""]
    decide("out", read_results("out")[0].events[0], "accepted")
    assert send() == ["killer_whale", "killer_whale"]


@pytest.mark.parametrize(
    ("table", "old", "new", "decision"),
    [
        (TRACK, "\n", "\r\n", None),
        (TRACK, f" [doubt: {HUMPBACK}]", "", "accepted"),
        (TRACK, "killer_whale", "humpback", "rejected"),
        (RAVEN, HUMPBACK, "", "accepted"),
        (RAVEN, HUMPBACK, "no", "accepted"),
        (RAVEN, "Doubt", "Remark", None),
    ],
)
def test_editing_a_doubted_row(doubted, table, old, new, decision):
    table.write_text(table.read_text().replace(old, new, 1), newline="")
    for _ in range(2):
        add_decisions("out", [table])
        assert decisions() == [decision, None]


@pytest.mark.parametrize(("table", "old"), [(TRACK, f"{HUMPBACK}]"), (RAVEN, HUMPBACK)])
def test_words_added_to_a_doubt_decide_nothing_and_get_a_warning(doubted, table, old):
    table.write_text(table.read_text().replace(old, f"{old} or a seal"))
    assert "decides nothing" in " ".join(add_decisions("out", [table], reviewed=True))
    assert decisions() == [None, "accepted"]


def test_a_table_that_is_older_than_a_doubt_accepts_nothing(give_doubts):
    give_doubts("", "")
    Path(TRACK.name).write_bytes(TRACK.read_bytes())
    give_doubts(HUMPBACK, HUMPBACK)
    add_decisions("out", [TRACK.name])
    assert decisions() == [None, None]
