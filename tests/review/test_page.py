"""What the report's page shows."""

import io

import numpy as np
import pytest
from page_actions import NOON, THREE, plays, press, settled
from playwright.sync_api import expect
from scipy.stats import binomtest

from orca_plugin.review import report, sampling


def test_the_demo_ends_with_its_report(cli, visit, rows):
    assert "report.html" in cli("demo")
    expect(visit("orca-demo").locator(".card img")).to_have_count(
        len(rows("orca-demo/detections.csv"))
    )


def test_filters_and_orders(record, cli, visit):
    record("b.wav", THREE, NOON)
    record("a.wav", [(5, 0.8, "S01")], "2025-05-03T12:00:00Z")
    cli("report", "results")
    page = visit()

    def scores(**filters):
        page.evaluate("inTurn(() => place.open('#'))")
        for name, value in filters.items():
            field = page.locator(f"#filters [name={name}]")
            field.select_option(value) if name in ("order", "type") else field.fill(value)
        return list(map(float, settled(page).locator(".score").all_inner_texts()))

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
    page.set_viewport_size({"width": 1280, "height": 1200})
    page.locator(".card img").scroll_into_view_if_needed()
    page.locator(".card img").evaluate("image => image.decode()")
    frame, box = (page.locator(name).bounding_box() for name in (".card .picture", ".card .box"))
    page.add_style_tag(content=".box { visibility: hidden }")
    shot = Image.open(io.BytesIO(page.locator(".card .picture").screenshot()))
    ys, xs = np.nonzero(np.asarray(shot.convert("L"))[:-1] > 230)
    assert frame["x"] + xs.min() == pytest.approx(box["x"], abs=6)
    assert frame["x"] + xs.max() == pytest.approx(box["x"] + box["width"], abs=6)
    assert frame["y"] + ys.mean() == pytest.approx(box["y"] + box["height"] / 2, abs=2)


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
    monkeypatch.setattr(sampling, "SAMPLE_OF_BAND", 26)
    record("a.wav", [(at,) for at in range(40)], NOON, seconds=42)
    assert "26 of 40 calls" in cli("report", "results")
    page = visit()
    assert "26 of 40 calls" in page.inner_text("#shown")
    page.click("#next")
    assert settled(page).inner_text("#position") == "25 to 26 of 26"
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
    page.select_option("[name=show]", "unreviewed")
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
