"""What only the served page can do."""

import pytest
import soundfile
from page_actions import NOON, THREE, press, settled, verdicts
from playwright.sync_api import expect

import orca_plugin


@pytest.fixture
def review(browser, serve):
    context, faults = browser.new_context(), []
    context.set_default_timeout(30_000)
    context.on("weberror", lambda error: faults.append(error.error.stack))

    def open_review():
        page = context.new_page()
        page.goto(serve()[0])
        return settled(page)

    yield open_review
    context.close()
    assert not faults


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)
        settled(page)


def answer(page, text):
    page.keyboard.type(text)
    keys(page, "Enter")


def test_an_encounter_by_keyboard_alone(record, cli, review):
    record("a.wav", THREE, "2025-05-01T11:59:00Z", 60)
    record("b.wav", THREE, NOON)
    page = review()
    keys(page, "n", "h", "o")
    answer(page, "humpback")
    answer(page, "Anna")
    assert "12:00" in page.inner_text("#view-title")

    keys(page, "+", "+", "b", "Enter")
    [added] = [e for e in orca_plugin.read_results("results")[0].events if e.score is None]
    assert added.decision == "accepted"
    place = page.inner_text("#strip-name")
    page.reload()
    assert place == settled(page).inner_text("#strip-name")
    keys(page, "u", "u")
    assert "11:59" in page.inner_text("#view-title")
    assert verdicts(page) == ["", "", ""]
    assert [len(a.events) for a in orca_plugin.read_results("results")] == [3, 3]

    keys(page, "m", "x")
    assert verdicts(page) == ["rejected", "", ""]
    page.select_option("[name=show]", "unreviewed")
    press(page, "x")
    assert "filters hide" in page.inner_text("#message")

    keys(page, "p")
    expect(page.locator("#strip [data-action=play]")).to_have_text("Stop")
    page.wait_for_function("() => player.currentTime > 0")
    page.set_viewport_size({"width": 360, "height": 640})
    for _ in range(2):
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        keys(page, "Escape")


def test_like_calls_are_rejected_at_once_and_learnt_from(record, cli, review, sound):
    soundfile.write("a.wav", [*sound, *sound[7:]], 48_000)
    cli("detect", "a.wav", "--out", "results")
    page = review()
    page.fill("#reviewer", "Anna")
    assert page.locator(".card .dot").count() and page.locator(".likeliest").count()
    press(page, "l")
    first, twin = (float(page.evaluate(f"callAt({n}).row.start_s")) for n in (0, 1))
    assert abs(first - twin) == pytest.approx(40, abs=0.2)

    press(page, *"mmmmm", "r")
    assert verdicts(page)[:6] == ["rejected"] * 5 + [""]
    page.click("#learn")
    expect(page.locator("#view-title")).to_have_text("What learning has changed", timeout=60_000)
    doubted = [e for e in orca_plugin.read_results("results")[0].events if e.doubt]
    assert len(verdicts(page)) == len(doubted) > 0
    keys(page, "u")
    assert not any(e.doubt for e in orca_plugin.read_results("results")[0].events)
