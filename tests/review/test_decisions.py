import os
import shutil
import time
from pathlib import Path

import pytest

import orca_plugin
from orca_plugin.results import store


@pytest.fixture
def path(record):
    return record("a_20250501T120000Z.wav", [(2,), (8,)], "2025-05-01T12:00:00Z")


@pytest.mark.parametrize("to", ["raven", "audacity", "pamguard"])
def test_a_host_format_never_gets_a_rejected_row(path, cli, decide, to):
    decisions = decide((path, 2, "accepted"), (path, 8, "Rejected"))
    assert "Left out 1 event that a reviewer rejected" in cli(
        "convert", decisions, "out.txt", "--to", to
    )
    assert len(orca_plugin.read_annotations("out.txt")) == 1


def test_a_csv_keeps_rejected_rows_with_their_decision(path, cli, decide, rows):
    cli("convert", decide((path, 2, "accepted"), (path, 8, "rejected")), "out.csv", "--to", "csv")
    assert [row["decision"] for row in rows("out.csv")] == ["accepted", "rejected"]


def test_an_unclear_decision_is_refused(path, cli, decide):
    decide((path, 2, "accepted"), (path, 8, "maybe"))
    assert "line 3: 'maybe' is no decision. Write accepted" in cli("report", "results", status=1)
    for table in ("results/decisions.csv", shutil.copy("results/decisions.csv", "copy.csv")):
        assert "'maybe' is no decision" in cli(
            "convert", table, "out.txt", "--to", "audacity", status=1
        )
    assert not Path("results/report.html").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("file,start_s,end_s\na.wav,1,2", "no header with the columns file and decision"),
        ("file,start_s,end_s,decision,format_version\na.wav,1,2,accepted,3", "newer orca-plugin"),
    ],
)
def test_other_files_are_refused(path, cli, text, said):
    Path("other.csv").write_text(text)
    assert said in cli("report", "results", "--decisions", "other.csv", status=1)


def test_a_second_download_is_read_too(path, cli, decide):
    decide((path, 2, "rejected")).rename("results/decisions (1).csv")
    decide((path, 8, "accepted"))
    assert "1 accepted, 1 rejected" in cli("report", "results")


def test_reviewers_files_merge_and_their_disagreements_are_listed(path, cli, decide, rows):
    for name, word in {"anna": "accepted", "ben": "rejected"}.items():
        Path(name).mkdir()
        decide((path, 2, "rejected"), (path, 8, word)).rename(f"{name}/decisions.csv")
    files = "--decisions", "anna/decisions.csv", "--decisions", "ben/decisions.csv"
    for options in (files, (), files):
        said = cli("report", "results", *options)
        assert "1 disagreement" in said and "0 accepted, 1 rejected" in said
    assert len(list(Path("results/decisions").iterdir())) == 1
    listed = rows("results/summary/disagreements.csv")
    assert sorted(
        (Path(row["source"]).parent.name, row["start_s"], row["said"]) for row in listed
    ) == [
        ("anna", "8.0", "accepted"),
        ("ben", "8.0", "rejected"),
    ]
    assert [(row["start_s"], row["reviewed"]) for row in rows("results/summary/calls.csv")] == [
        ("8.0", "FALSE")
    ]

    decide((path, 2, "rejected"), (path, 8, "accepted")).replace("ben/decisions.csv")
    assert "1 accepted, 1 rejected" in cli("report", "results", *files)
    assert not rows("results/summary/disagreements.csv")


def test_a_file_that_is_saved_over_another_reviewers_loses_nothing(path, cli):
    for name, at in {"Anna": 2, "Ben": 8}.items():
        text = f"file,start_s,end_s,decision,reviewer\n{path},{at},{at + 1},rejected,{name}"
        Path("results/decisions.csv").write_text(text)
        assert len(orca_plugin.read_results("results")[0].events) == (name == "Anna")
        cli("report", "results")
    assert "0 accepted, 2 rejected" in cli("report", "results")


@pytest.mark.parametrize(
    "cells", ["accepted,humpback,", "rejected,,Humpback", "humpback,,", "accepted,,walrus"]
)
def test_another_species_is_no_killer_whale(path, cli, rows, cells):
    text = f"file,start_s,end_s,decision,call_type,species\n{path},2,3,{cells}"
    Path("results/decisions.csv").write_text(text)
    assert "0 accepted, 1 rejected" in cli("report", "results")
    assert rows("results/summary/decisions.csv")[0]["species"].lower() in ("humpback", "walrus")


@pytest.mark.parametrize(
    "text",
    [
        "file,decision\na_20250501T120000Z.wav,rejected",
        "file;start_s;end_s;Decision\nD:\\audio\\A_20250501T120000Z.WAV;0;12,5;Rejected",
        "start_utc,end_utc,decision\n2025-05-01T00:00Z,2025-05-02T00:00Z,humpback",
    ],
)
def test_one_row_can_reject_a_long_stretch(path, cli, text):
    Path("mine.csv").write_text(text)
    assert "0 accepted, 2 rejected" in cli("report", "results", "--decisions", "mine.csv")


def test_a_decision_waits_for_its_recording(path, cli, record):
    Path("mine.csv").write_text("file,start_s,end_s,decision\nlater.wav,2,3,rejected")
    assert "not in this folder, which are kept but not applied: later.wav" in cli(
        "report", "results", "--decisions", "mine.csv"
    )
    Path("mine.csv").unlink()
    record("later.wav", [(2,)])
    assert "0 accepted, 1 rejected" in cli("report", "results")


@pytest.mark.parametrize("species", ["Bigg's killer whale", "Southern Resident", "O. orca", "TKW"])
def test_a_killer_whale_has_many_names(path, cli, species):
    header = "file,start_s,end_s,decision,species\n"
    Path("results/decisions.csv").write_text(f"{header}{path},2,3,accepted,{species}")
    assert "1 accepted, 0 rejected" in cli("report", "results")
    Path("results/decisions.csv").write_text(f"{header}{path},2,3,accepted,Oo")
    assert "accepted as 'Oo'" in cli("report", "results", status=1)


@pytest.mark.parametrize("file", ["results/decisions.csv", "mine.csv"])
@pytest.mark.parametrize(
    "text",
    [
        "file,decision\na.wav,humpback",
        "start_utc,end_utc,decision\n2025-05-01T11:00Z,2025-05-01T13:00Z,noise",
    ],
)
def test_a_decision_stays_with_its_site_when_another_is_added(record, cli, monkeypatch, file, text):
    record("north/a.wav", [(2,)], "2025-05-01T12:00:00Z")
    Path(file).write_text(text)
    cli("report", "results", "--decisions", file)
    later = time.time() + 60
    monkeypatch.setattr(store.time, "time", lambda: later)
    record("south/a.wav", [(2,), (8,), (12,)], "2025-05-01T12:00:00Z")
    assert [len(analysis.events) for analysis in orca_plugin.read_results("results")] == [0, 3]
    Path("new.csv").write_text(text)
    os.utime("new.csv", (later + 1, later + 1))
    assert "north" in cli("report", "results", "--decisions", "new.csv", status=1)


def test_accepting_hours_by_the_clock_makes_up_no_calls(path, record, cli):
    record("a_20250501T121000Z.wav", [], "2025-05-01T12:10:00Z")
    Path("mine.csv").write_text(
        "start_utc,end_utc,decision\n2025-05-01T11:00Z,2025-05-01T13:00Z,accepted"
    )
    assert "2 accepted" in cli("report", "results", "--decisions", "mine.csv")


def test_a_row_can_be_changed_and_changed_back(path, cli):
    for word in ("rejected", "accepted", "rejected"):
        text = f"file,start_s,end_s,decision,decided_utc\n{path},2,3,{word},2025-06-01T00:00:00Z"
        Path("mine.csv").write_text(text)
        assert f"1 {word}" in cli("report", "results", "--decisions", "mine.csv").splitlines()[-2]


def test_typed_times_point_at_calls(record, cli):
    path = record("a.wav", [(2,), (4,), (8,)])
    rows = ["1.5,5.5,accepted", "8.5,8.5,rejected", "130,132,rejected"]
    text = "\n".join(["file,start_s,end_s,decision", *(f"{path},{row}" for row in rows)])
    Path("results/decisions.csv").write_text(text)
    assert "1 decision on recordings or times that are not" in cli("report", "results")
    (analysis,) = orca_plugin.read_results("results")
    assert [(e.start_s, e.decision) for e in analysis.events] == [(2, "accepted"), (4, "accepted")]
    with pytest.raises(orca_plugin.UsageError):
        orca_plugin.decide("results", orca_plugin.Event(5, 1, file=str(path)), "rejected")
