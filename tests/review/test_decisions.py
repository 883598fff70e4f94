from pathlib import Path

import pytest

import orca_plugin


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
    said = cli("convert", "results/decisions.csv", "out.txt", "--to", "audacity", status=1)
    assert "has the decision 'maybe'" in said
    decide((path, 2, "accepted"), (path, 2, "rejected"))
    assert "decides in two ways" in cli("report", "results", status=1)
    assert not Path("results/report.html").exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("file,start_s,end_s\na.wav,1,2", "no header with the columns file and decision"),
        ("file,start_s,end_s,decision,format_version\na.wav,1,2,accepted,2", "newer orca-plugin"),
    ],
)
def test_other_files_are_refused(path, cli, text, said):
    Path("other.csv").write_text(text)
    assert said in cli("report", "results", "--decisions", "other.csv", status=1)


def test_a_second_download_is_not_passed_over_in_silence(path, cli, decide):
    decide((path, 2, "rejected")).rename("results/decisions (1).csv")
    assert "decisions (1).csv was not read" in cli("report", "results")
