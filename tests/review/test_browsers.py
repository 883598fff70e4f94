"""Both forms of the page in Chromium and in Firefox, when things go wrong."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import soundfile
from page_actions import NOON, THREE
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait

import orca_plugin

HOUR = 3600
MARKUP = "<img src=x onerror=alert(1)>"


class Browser:
    def __init__(self, driver, downloads):
        self.driver, self.downloads = driver, downloads

    def until(self, condition):
        return WebDriverWait(self.driver, 60, 0.02).until(lambda _: condition())

    def each(self, selector, expression="node.textContent"):
        script = f"return [...document.querySelectorAll(arguments[0])].map((node) => {expression})"
        return self.driver.execute_script(script, selector)

    def settle(self):
        self.until(lambda: self.each("body[aria-busy=false]", "1"))

    def open(self, address, reviewer=None):
        self.driver.get(address)
        self.settle()
        if reviewer:
            self.driver.find_element(By.ID, "reviewer").clear()
            self.driver.find_element(By.ID, "reviewer").send_keys(reviewer + Keys.ENTER)
            self.settle()

    def press(self, *keys):
        for key in keys:
            webdriver.ActionChains(self.driver, duration=0).send_keys(key).perform()
            self.settle()

    def click(self, selector, place=0):
        # In one step, because the page may draw itself again at any moment.
        script = "document.querySelectorAll(arguments[0])[arguments[1]].click()"
        self.driver.execute_script(script, selector, int(place))
        self.until(lambda: self.each("body.in-view[aria-busy=false]", "1"))

    @property
    def message(self):
        return self.each("#message")[0]

    @property
    def verdicts(self):
        return self.each(".card", "node.dataset.decision")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    is_firefox, downloads = request.param == "firefox", tmp_path_factory.mktemp("downloads")
    program = shutil.which(request.param)
    if not (program and (runner := shutil.which("geckodriver" if is_firefox else "chromedriver"))):
        pytest.skip(f"needs {request.param} and its driver")
    if is_firefox:
        options = webdriver.FirefoxOptions()
        options.set_preference("browser.download.folderList", 2)
        options.set_preference("browser.download.dir", str(downloads))
        options.set_preference("browser.download.alwaysOpenPanel", False)
        start, service = webdriver.Firefox, webdriver.FirefoxService(runner)
        # conda-forge starts Firefox through a script, which the driver does not accept.
        beside = Path(program).with_name("FirefoxApp") / "firefox"
        program = str(beside) if beside.exists() else program
    else:
        options = webdriver.ChromeOptions()
        if hasattr(os, "geteuid") and os.geteuid() == 0:  # it will not start as root otherwise
            options.add_argument("--no-sandbox")
        options.add_argument("--disable-gpu")
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
        start, service = webdriver.Chrome, webdriver.ChromeService(runner)
    options.add_argument("--headless")
    options.binary_location = program
    with start(options=options, service=service) as driver:
        driver.set_window_size(1280, 800)
        yield Browser(driver, downloads)


def statuses():
    return orca_plugin.Presence("results").encounters.status.tolist()


def test_nothing_is_claimed_or_lost_with_a_full_disk_or_a_killed_server(
    browser, record, cli, serve
):
    resource = pytest.importorskip("resource")
    for day in (1, 2, 3):
        record(f"{day}.wav", THREE, f"2025-05-0{day}T12:00:00Z")
    address, server = serve()
    browser.open(address, "Anna")
    browser.press("n", "y")
    assert browser.message.startswith("Stored") and "02 May" in browser.each("#view-title")[0]

    # With this limit, every write to a file fails.
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (0, resource.RLIM_INFINITY))
    for key in "xa":
        browser.press(key)
        assert browser.message.startswith("Not stored. Cannot write")
        assert browser.verdicts == ["", "", ""]
    assert statuses() == ["confirmed", "likely", "likely"]
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
    browser.press("x")

    server.kill()
    server.wait()
    browser.press("y")
    assert "may not be stored" in browser.message
    assert statuses() == ["confirmed", "likely"]
    browser.open(serve()[0])
    assert browser.each(".encounter .status") == ["confirmed", "rejected", "likely"]


def test_two_reviewers_decide_while_detect_runs(browser, cli, serve, calls):
    Path("audio").mkdir()
    soundfile.write("audio/h_20250501T120000Z.wav", calls, 48_000)
    cli("detect", "audio", "--out", "results")
    soundfile.write("audio/h_20250502T120000Z.wav", calls[100:], 48_000)
    (first, _), (second, server) = serve(), serve()
    browser.open(first, MARKUP)
    anna = browser.driver.current_window_handle
    browser.driver.switch_to.new_window("window")
    browser.open(second, "Ben")
    ben = browser.driver.current_window_handle

    command = [sys.executable, "-m", "orca_plugin", "detect", "audio", "--out", "results"]
    with subprocess.Popen(command) as detect:
        for window, key in ((anna, "a"), (ben, "r")):
            browser.driver.switch_to.window(window)
            browser.click("#encounter-list a")
            browser.press(key)
    assert detect.returncode == 0
    browser.press(Keys.ESCAPE)
    assert browser.each("#disagreement-list small") == [f"{MARKUP}: accepted other; Ben: rejected"]
    assert len(browser.each("#encounter-list a")) == 2
    browser.click("#disagreement-list a")
    browser.press("r")
    browser.driver.close()
    browser.driver.switch_to.window(anna)
    server.terminate()
    assert server.wait() == 0
    assert pd.read_csv("results/summary/daily.csv")[["calls", "rejected"]].to_numpy().tolist() == [
        [1, 1],
        [2, 0],
    ]


def test_a_colleague_decides_in_a_report_and_sends_a_file_back(browser, record, cli):
    record("a.wav", THREE, NOON)
    cli("report", "results")
    sent = Path(shutil.copy("results/report.html", "sent.html")).absolute().as_uri()
    browser.open(sent, "Zoë")
    browser.click("a.encounter")
    browser.press("a", "r", "s")
    [saved] = browser.until(
        lambda: [f for f in browser.downloads.glob("*.csv") if f.stat().st_size]
    )
    browser.driver.refresh()
    browser.settle()
    assert browser.verdicts == ["accepted", "rejected", ""]
    assert browser.each(".card", "node.classList.contains('current')") == [False, False, True]
    browser.until(lambda: all(browser.each(".card img", "node.naturalWidth")))
    shutil.move(saved, "results")
    assert "1 accepted, 1 rejected" in cli("report", "results")


def test_charts_and_tables_agree_across_a_clock_change(browser, record, cli, serve):
    calls = [(hour * HOUR + 3599.5,) for hour in range(0, 130 * 24, 11)]
    record("a.wav", calls, "2025-08-01T07:00:00Z", 130 * 24 * HOUR)
    zone = ["--timezone", "America/Los_Angeles"]
    cli("report", "results", *zone)
    days, hours = (pd.read_csv(f"results/summary/{name}.csv") for name in ("daily", "hourly"))
    assert days.effort_s.max() == 25 * HOUR
    count = r"Number(node.title.match(/(\d+) call/)?.[1] ?? 0)"
    for address in (Path("results/report.html").absolute().as_uri(), serve(*zone)[0]):
        browser.open(address)
        assert browser.each(".cell", count) == days.calls.tolist()
        assert (
            browser.each("#timeline .calls .slot", count)
            == days.calls.groupby(days.index // 2).sum().tolist()
        )
        assert (
            browser.each("#time-of-day .slot", count) == hours.groupby("hour").calls.sum().tolist()
        )
        browser.click(".cell", after := days.effort_s.idxmax() + 1)
        assert [when[:10] for when in browser.each(".when")] == [days.date[after]] * days.calls[
            after
        ]
