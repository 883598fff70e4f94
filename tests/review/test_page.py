import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.stats import binomtest

from orca_plugin.review import report, sampling

NOON = "2025-05-01T12:00:00Z"
THREE = [(2, 0.95, "S01"), (8, 0.85, "S04"), (14, 0.75, "other")]


def press(page, *keys):
    page.locator(".card.current").focus()
    for key in keys:
        page.keyboard.press(key)


def retype(page, name):
    press(page, "t")
    page.keyboard.type(name)
    page.keyboard.press("Enter")


def verdicts(page):
    return page.locator(".card").evaluate_all("cards => cards.map(card => card.dataset.decision)")


def save(page, path):
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(path)
    return path


def forget(page):
    page.evaluate("localStorage.clear()")


def open_file(page, path):
    page.set_input_files("#file", path)
    expect(page.locator("#message")).to_contain_text(path.name)
    return page.inner_text("#message")


def plays(page):
    press(page, " ")
    return page.evaluate(
        """() => new Promise((resolve, reject) => {
            player.ontimeupdate = () => player.currentTime > 0 && resolve(player.duration);
            player.onerror = reject;
        })"""
    )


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


def test_the_demo_ends_with_its_report(cli, visit, rows):
    assert "report.html" in cli("demo")
    expect(visit("orca-demo").locator(".card img")).to_have_count(
        len(rows("orca-demo/detections.csv"))
    )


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


def test_filters_and_orders(record, cli, visit):
    record("b.wav", THREE, NOON)
    record("a.wav", [(5, 0.8, "S01")], "2025-05-03T12:00:00Z")
    cli("report", "results")
    page = visit()

    def scores(**filters):
        page.evaluate("find('#filters').reset()")
        for name, value in filters.items():
            field = page.locator(f"#filters [name={name}]")
            field.select_option(value) if name in ("order", "type") else field.fill(value)
        return list(map(float, page.locator(".score").all_inner_texts()))

    assert scores(order="worst") == [0.75, 0.8, 0.85, 0.95]
    assert scores(order="date") == [0.95, 0.85, 0.75, 0.8]
    assert scores(order="recording") == [0.8, 0.95, 0.85, 0.75]
    assert scores(order="type") == [0.75, 0.95, 0.8, 0.85]
    assert scores(type="S01") == [0.95, 0.8]
    assert scores(lowest="0.8", highest="0.85") == [0.85, 0.8]
    assert scores(since="2025-05-02") == [0.8]
    assert scores(until="2025-05-01") == [0.95, 0.85, 0.75]


def test_the_box_lies_on_the_sound(record, cli, visit):
    from PIL import Image

    record("a.wav", [(0.25, 0.9, "", 2)], channels=2)
    cli("report", "results")
    page = visit()
    frame, box = (page.locator(name).bounding_box() for name in (".picture", ".box"))
    page.add_style_tag(content=".box { visibility: hidden }")
    shot = Image.open(io.BytesIO(page.locator(".picture").screenshot()))
    ys, xs = np.nonzero(np.asarray(shot.convert("L")) > 230)
    assert frame["x"] + xs.min() == pytest.approx(box["x"], abs=6)
    assert frame["x"] + xs.max() == pytest.approx(box["x"] + box["width"], abs=6)
    assert frame["y"] + ys.mean() == pytest.approx(box["y"] + box["height"] / 2, abs=2)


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
    assert len({row["start_s"] for row in rows(save(visit(), tmp_path / "part.csv"))}) == 3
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
    assert rows(save(visit(), tmp_path / "again.csv"))[0]["file"] == str(moved / "a.wav")

    record("a.wav", THREE, seconds=21)  # the same path and boxes, in another recording
    cli("forget", "results", "--missing")
    assert "1 decision on recordings or times that are not in this folder" in cli(
        "report", "results"
    )
    page = visit()
    assert "Read 0 decisions" in open_file(page, saved)
    assert verdicts(page) == ["", "", ""]
    assert {row["decision"] for row in rows(save(page, tmp_path / "kept.csv"))} == {"rejected"}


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


def test_names_with_markup_stay_text(record, cli, visit):
    markup = "</script><img src=x onerror=alert(1)><!-- $data"
    record("&lt;b&gt; ${x} '.wav", [(2, 0.9, markup)])
    record("bad.wav", error=markup)
    cli("report", "results")
    page = visit()
    assert page.text_content(".type") == page.text_content(".ranking span") == markup
    assert markup in page.text_content("#remarks")
    assert page.text_content(".where") == "&lt;b&gt; ${x} '.wav"
    assert page.locator("img").count() == 1


@pytest.mark.parametrize(
    ("recording", "said"),
    [
        ({"start": NOON}, "There are no calls to review"),
        ({"calls": THREE}, "recordings end to end"),
        ({"calls": THREE, "seconds": 100}, "Audio not found"),
        ({"error": "it is empty"}, "No audio was analysed"),
    ],
)
def test_a_thin_run_still_gives_a_page(record, cli, visit, recording, said):
    record("a.wav", **recording)
    cli("report", "results")
    page = visit()
    for key in "art":
        page.keyboard.press(key)
    assert said in page.inner_text("body")


def test_a_large_run_has_pages_and_a_folder_of_sounds(record, cli, visit, monkeypatch, tmp_path):
    monkeypatch.setattr(report, "_MOST_EMBEDDED_BYTES", 0)
    monkeypatch.setattr(sampling, "MOST_SHOWN", 26)
    monkeypatch.setattr(sampling, "SAMPLE_OF_BAND", 25)
    record("a.wav", [(at,) for at in range(40)], NOON, seconds=42)
    assert "26 of 40 calls" in cli("report", "results")
    page = visit()
    assert "26 of 40 calls" in page.inner_text("#shown")
    page.click("#next")
    assert page.inner_text("#position") == "25 to 26 of 26"
    assert plays(page) == pytest.approx(3, abs=0.1)
    assert page.locator("img").first.evaluate("image => image.naturalWidth")
    assert "holds no results" in cli("report", "audio", status=1)
    assert "There is no WAV" in cli("detect", "results", "--out", "more", status=1)


def test_precision_is_weighted_by_band_and_comes_from_the_sample(record, cli, visit, monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_OF_BAND", 2)
    record("a.wav", [(at, 0.92 if at < 8 else 0.75) for at in range(10)], seconds=100)
    cli("report", "results")
    page = visit()
    page.select_option("[name=show]", "sample")
    press(page, "a", "a", "r", "r")
    page.select_option("[name=show]", "")
    press(page, "r")  # not in the sample
    above_90, above_70 = page.locator("#precision td:nth-child(4)").all_inner_texts()
    assert above_90.startswith("100 %")
    assert above_70.startswith("80 %")


def test_the_interval_is_wilsons_and_covers_the_truth(record, cli, visit):
    record("a.wav")
    cli("report", "results")
    page = visit()
    one = page.evaluate("precision([{total: 1e9, reviewed: 30, accepted: 24}])")
    assert (one["low"], one["high"]) == pytest.approx(
        binomtest(24, 30).proportion_ci(method="wilson")
    )

    rng, totals, real = (
        np.random.default_rng(0),
        np.array([5000, 900, 50]),
        np.array([4850, 600, 10]),
    )
    samples = rng.hypergeometric(real, totals - real, 30, (500, 3)).tolist()
    estimates = page.evaluate(
        """([totals, samples]) => samples.map((sample) => precision(
            sample.map((accepted, i) => ({total: totals[i], reviewed: 30, accepted}))))""",
        [totals.tolist(), samples],
    )
    truth = real.sum() / totals.sum()
    assert np.mean([e["share"] for e in estimates]) == pytest.approx(truth, abs=0.005)
    assert np.mean([e["low"] <= truth <= e["high"] for e in estimates]) >= 0.93
