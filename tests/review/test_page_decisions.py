"""Deciding on the report's page, and keeping those decisions."""

import csv
import shutil
from pathlib import Path

from page_actions import NOON, THREE, forget, open_file, plays, press, retype, save, verdicts
from playwright.sync_api import expect


def test_a_review_of_real_recordings_trains_a_model(shared, cli, visit, rows, tmp_path):
    audio = [
        shared / "recordings" / "SW07_3.4.mp3",
        shared / "recordings" / "ICLISTENHF6016_20260602T091500.000Z_normalized.flac",
        *sorted((shared / "corpus" / "train" / "orcasound_2025").glob("*_202509*.flac")),
    ]
    cli("detect", *audio, "--out", "results", "--threshold", 0.5)
    cli("report", "results")
    page = visit()
    assert plays(page) > 2
    everything = page.inner_text("#position")
    page.fill("[name=recording]", "lab_2025090")
    assert page.inner_text("#position") != everything
    assert all("lab_2025090" in text for text in page.locator(".where").all_inner_texts())
    press(page, "r", "a", "a")

    page.on("dialog", lambda dialog: dialog.accept())
    page.reload()
    expect(page.locator("#unsaved")).to_have_text("3 unsaved")
    saved = save(page, tmp_path / "decisions.csv")
    expect(page.locator("#unsaved")).to_be_empty()
    assert sorted(row["decision"] for row in rows(saved)) == ["accepted", "accepted", "rejected"]
    detected = rows("results/detections.csv")
    for row in rows(saved):
        assert any(
            d["file"] == row["file"] and float(d["start_s"]) == float(row["start_s"])
            for d in detected
        )

    cli("train", saved, "--from", "detector", "--out", "adapted", "--steps", 1)
    assert (tmp_path / "adapted" / "detector.onnx").stat().st_size


def test_keys_decide_retype_and_undo(record, cli, visit, rows, tmp_path):
    record("a.wav", THREE, NOON)
    cli("report", "results")
    page = visit()
    press(page, "a")
    assert verdicts(page) == ["accepted", "", ""]
    retype(page, "s01")
    press(page, "r")
    assert verdicts(page) == ["accepted", "accepted", "rejected"]
    press(page, "u", "ArrowLeft", "ArrowLeft", "c")
    assert verdicts(page) == ["", "accepted", ""]
    assert page.inner_text("#unsaved") == "1 unsaved"

    (row,) = rows(save(page, tmp_path / "results" / "decisions.csv"))
    assert (row["start_s"], row["call_type"], row["call_type_score"]) == ("8", "S01", "")
    cli("report", "results")
    calls = rows("results/summary/calls.csv")
    assert [(c["call_type"], c["reviewed"]) for c in calls][:2] == [
        ("S01", "FALSE"),
        ("S01", "TRUE"),
    ]


def test_closing_warns_only_of_unsaved_decisions(record, cli, visit, tmp_path):
    record("a.wav", THREE)
    cli("report", "results")
    page, warnings = visit(), []
    page.on("dialog", lambda dialog: (warnings.append(dialog.type), dialog.accept()))
    press(page, "r")
    page.reload()
    save(page, tmp_path / "saved.csv")
    page.reload()
    assert warnings == ["beforeunload"]
    assert verdicts(page) == ["rejected", "", ""]


def test_making_the_report_again_loses_nothing(record, cli, visit, rows, tmp_path):
    record("a.wav", THREE)
    cli("report", "results")
    page = visit()
    press(page, "a", "a")
    saved = save(page, tmp_path / "results" / "decisions.csv")
    press(page, "ArrowLeft", "r", "r")

    # The second is edited in the page, the third is unsaved, and the first is edited in the file.
    saved.write_bytes(saved.read_bytes().replace(b"accepted", b"rejected", 1))
    cli("report", "results", "--min-score", 0.9)
    assert {row["start_s"] for row in rows(save(visit(), tmp_path / "part.csv"))} == {"8", "14"}
    cli("report", "results")
    assert verdicts(visit()) == ["rejected", "rejected", "rejected"]


def test_two_tabs_share_their_decisions(record, cli, visit):
    record("a.wav", THREE)
    cli("report", "results")
    first, second = visit(), visit()
    press(first, "a")
    expect(second.locator("#unsaved")).to_have_text("1 unsaved")


def test_decisions_follow_moved_audio_but_not_other_audio(record, cli, visit, rows, tmp_path):
    path = record("a.wav", THREE)
    cli("report", "results")
    page = visit()
    press(page, "r")
    saved = save(page, tmp_path / "results" / "decisions.csv")

    moved = shutil.move(path.parent, tmp_path / "elsewhere")
    assert "1 rejected" in cli("report", "results", "--audio", moved)
    press(page := visit(), "a")
    assert rows(save(page, tmp_path / "again.csv"))[0]["file"] == str(moved / "a.wav")

    record("a.wav", THREE, seconds=21)  # the same path and boxes, in another recording
    cli("forget", "results", "--missing")
    assert "1 decision on recordings or times that are not in this folder" in cli(
        "report", "results"
    )
    page = visit()
    assert "Read 0 decisions" in open_file(page, saved)
    assert verdicts(page) == ["", "", ""]
    assert len(rows(save(page, tmp_path / "kept.csv"))) == 1


def test_colleagues_disagree_in_the_open_and_undo_spares_them(record, cli, visit, rows, tmp_path):
    path = record("a.wav", THREE)
    lines = [f"{path},{at},{at + 1},rejected,Anna" for at in (2, 8)]
    Path("anna.csv").write_text("\n".join(["file,start_s,end_s,decision,reviewer", *lines]))
    cli("report", "results", "--decisions", "anna.csv")
    page = visit()
    page.fill("#reviewer", "Ben")
    press(page, "a", "a", "u", "c", "ArrowRight")
    retype(page, "Humpback")
    assert verdicts(page) == ["accepted", "rejected", "rejected"]
    save(page, tmp_path / "results" / "decisions.csv")
    said = cli("report", "results")
    assert "1 disagreement" in said and "0 accepted, 2 rejected" in said

    page = visit()
    assert page.locator(".remark").all_inner_texts() == [
        "Reviewers disagree. Anna: rejected; Ben: accepted S01",
        "Anna",
        "Humpback, Ben",
    ]
    press(page, "a")
    save(page, tmp_path / "results" / "decisions (1).csv")
    assert "1 accepted, 2 rejected" in cli("report", "results")


def test_clear_and_undo_touch_only_ones_own_decisions(record, cli, visit, rows, tmp_path):
    path = record("a.wav", THREE)
    said = ["2,3,rejected,Anna", "2,3,accepted,Ben", "7.9,9.2,humpback,Ben", "14,15,rejected,"]
    lines = ["file,start_s,end_s,decision,reviewer", *(f"{path},{row}" for row in said)]
    Path("all.csv").write_text("\n".join(lines))
    cli("report", "results", "--decisions", "all.csv")
    page = visit()
    page.fill("#reviewer", "Ben")
    press(page, "c", "ArrowRight", "a", "u", "ArrowRight", "c")
    assert (verdicts(page), page.inner_text("#unsaved")) == (
        ["", "rejected", "rejected"],
        "1 unsaved",
    )
    cli("report", "results", "--decisions", save(page, tmp_path / "ben.csv"))
    standing = rows("results/summary/decisions.csv")
    assert [(row["reviewer"], row["species"]) for row in standing] == [
        ("Anna", ""),
        ("Ben", "humpback"),
        ("", ""),
    ]


def test_a_name_that_is_typed_late_takes_over_earlier_decisions(record, cli, visit, rows, tmp_path):
    record("a.wav", THREE)
    cli("report", "results")
    page = visit()
    press(page, "r", "r")
    retype(page, "unsure")
    page.fill("#reviewer", "Anna")
    press(page, "ArrowLeft", "c", "ArrowLeft", "a")
    cli("report", "results", "--decisions", save(page, tmp_path / "anna.csv"))
    standing = [(row["decision"], row["reviewer"]) for row in rows("results/summary/decisions.csv")]
    assert standing == [("accepted", "Anna"), ("unsure", "Anna")]

    visit()
    shutil.rmtree("results/decisions")
    cli("report", "results")
    assert verdicts(visit()) == ["", "", ""]


def test_what_a_browser_kept_for_release_0_1_0_is_not_lost(record, cli, visit, rows, tmp_path):
    path = record("a.wav", THREE)
    cli("report", "results")
    row = {"file": str(path), "start_s": 8, "end_s": 9, "call_type": "", "decision": "rejected"}
    row |= {"decided_utc": "2025-01-01T00:00:00Z", "detection_id": "d1", "format_version": 1}
    entry = {"row": row, "saved": "", "filed": "", "folder": str(tmp_path / "results")}
    visit().evaluate("e => localStorage['orca-plugin decision 1 d1'] = JSON.stringify(e)", entry)
    page = visit()
    assert verdicts(page) == ["", "rejected", ""]
    save(page, tmp_path / "results" / "decisions.csv")
    assert "1 rejected" in cli("report", "results")


def test_the_page_opens_what_a_spreadsheet_saved(record, cli, visit, rows, tmp_path):
    record("a, ø.wav", [(2.5, 0.95), (8, 0.85)])
    cli("report", "results")
    page = visit()
    retype(page, "=1+1")
    press(page, "r")
    original = rows(save(page, tmp_path / "saved.csv"))
    assert original[0]["call_type"] == "'=1+1"
    with (edited := tmp_path / "edited.csv").open("w", encoding="utf-8", newline="") as file:
        lines = [
            [c.replace(".", ",") if c[:4] in ("2.5", "0.95") else c for c in r.values()]
            for r in original
        ]
        csv.writer(file, delimiter=";").writerows([["Season one"], original[0].keys(), *lines])

    forget(page)
    page = visit()
    assert "Read 2 decisions" in open_file(page, edited)
    assert page.locator(".type").first.inner_text() == "=1+1"
    assert rows(save(page, tmp_path / "again.csv")) == original
    assert "1 accepted, 1 rejected" in cli("report", "results", "--decisions", edited)
    assert "has no detection_id" in open_file(page, tmp_path / "results" / "summary" / "calls.csv")
