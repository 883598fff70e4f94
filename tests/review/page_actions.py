"""What a reviewer does on the report's page."""

from playwright.sync_api import expect

NOON = "2025-05-01T12:00:00Z"
THREE = [(2, 0.95, "S01"), (8, 0.85, "S04"), (14, 0.75, "other")]


def settled(page):
    page.locator("body[aria-busy=false]").wait_for()
    return page


def press(page, *keys):
    settled(page).locator(".card.current").focus()
    page.locator(".card.current").scroll_into_view_if_needed()
    for key in keys:
        page.keyboard.press(key)
        settled(page)


def retype(page, name):
    press(page, "t")
    page.keyboard.type(name)
    page.keyboard.press("Enter")
    settled(page)


def verdicts(page):
    cards = settled(page).locator(".card")
    return cards.evaluate_all("cards => cards.map(card => card.dataset.decision)")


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
