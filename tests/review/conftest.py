import csv
import shutil
import subprocess
import sys
import zlib
from datetime import datetime

import numpy as np
import pytest
import soundfile
from page_actions import settled
from playwright.sync_api import sync_playwright

from orca_integrations.annotations import Event, Recording
from orca_plugin.analysis import Analysis
from orca_plugin.audio.fingerprint import fingerprint
from orca_plugin.audio.reading import AudioFile
from orca_plugin.audio.stamps import stamp_of
from orca_plugin.audio.start_times import Start
from orca_plugin.engine import Engine, Settings
from orca_plugin.results.records import Record, Setup
from orca_plugin.results.store import Store

RATE = 8000


@pytest.fixture(scope="session")
def engine():
    return Engine(Settings(device="cpu"))


@pytest.fixture
def record(tmp_path, engine):
    """Adds a recording to `results`, with made-up calls: (start_s, score, type, channel, doubt).

    Each is a second of 1 kHz in the audio. With `seconds` over 60 there is no audio.
    """

    def add(name, calls=(), start=None, seconds=20, channels=1, analysed=None, error=""):
        path = tmp_path / "audio" / name
        calls = [(*call, *(0.9, "", 1, "")[len(call) - 1 :]) for call in calls]
        if seconds <= 60:
            rng = np.random.default_rng(zlib.crc32(name.encode()))
            sound = rng.normal(0, 0.01, (seconds * RATE, channels))
            for at, _, _, channel, _ in calls:
                sound[round(at * RATE) :][:RATE, channel - 1] += 0.2 * np.sin(
                    np.arange(RATE) * np.pi / 4
                )
            path.parent.mkdir(parents=True, exist_ok=True)
            soundfile.write(path, sound, RATE, format="WAV")
        events = [
            Event(
                at,
                at + 1,
                "killer_whale",
                str(path),
                channel,
                800,
                1200,
                score,
                kind,
                0.8,
                doubt=doubt,
            )
            for at, score, kind, channel, doubt in calls
        ]
        recording = Recording(path, RATE, seconds * RATE, channels)
        analysis = Analysis(recording, events, analysed or [(0, seconds)])
        analysis = analysis.starting_at(Start(start and datetime.fromisoformat(start), "file name"))
        analysis = Analysis.failed(path, error) if error else analysis
        run = engine.description | {"device": "cpu"}
        store, mark = Store(tmp_path / "results"), f"s{zlib.crc32(name.encode())}"
        if path.exists():
            with AudioFile(path) as audio:
                mark = fingerprint(audio)
        with store.writing():
            store.put(Record(analysis, Setup(engine.recipe, run), stamp_of(path), mark))
        return path

    return add


@pytest.fixture
def rows():
    def read(path):
        with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
            return list(csv.DictReader(file))

    return read


@pytest.fixture
def decide(tmp_path):
    """Writes a decisions file with no ids, as from `detections.csv`: (file, start_s, ...)."""

    def write(*decisions):
        lines = ["file,channel,start_s,end_s,low_hz,high_hz,label,score,call_type,decision"]
        for file, at, decision, *kind in decisions:
            lines += [
                f"{file},1,{at},{at + 1},800,1200,killer_whale,0.9,{''.join(kind)},{decision}"
            ]
        path = tmp_path / "results" / "decisions.csv"
        path.write_text("\n".join(lines), encoding="utf-8")
        return path

    return write


@pytest.fixture(scope="module")
def browser():
    """Chromium's headless shell is quicker to open a page."""
    if not (program := shutil.which("chromium-headless-shell") or shutil.which("chromium")):
        pytest.skip("needs Chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report in a new tab. The test fails if a page logs an error or goes to a network."""
    context, faults = browser.new_context(offline=True), []
    context.set_default_timeout(15_000)
    context.on("weberror", lambda error: faults.append(error.error.stack))
    context.on("console", lambda message: faults.append(message.text))
    context.on(
        "request",
        lambda request: (
            request.url.startswith(("file:", "data:", "blob:")) or faults.append(request)
        ),
    )

    def open_report(folder="results"):
        page = context.new_page()
        page.goto((tmp_path / folder / "report.html").as_uri())
        return settled(page)

    yield open_report
    context.close()
    assert not faults


@pytest.fixture
def serve(tmp_path):
    """Starts `review` on `results`. Gives the page's address, and the process."""
    running = []

    def start(*options):
        words = ["review", tmp_path / "results", "--no-browser", "--port", "0", *options]
        command = [sys.executable, "-m", "orca_plugin", *words]
        running.append(server := subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        return server.stdout.readline().strip(), server

    yield start
    for server in running:
        server.kill()
        server.communicate()
