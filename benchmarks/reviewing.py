"""Driving `review` in Chromium. Needs the `dev` extra, and Linux."""

import shutil
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from playwright.sync_api import Page, sync_playwright


class Reviewing(NamedTuple):
    """`answered_s` and `shown_s` are counted from the start of the command."""

    page: Page
    server: subprocess.Popen[str]
    answered_s: float
    shown_s: float


@contextmanager
def reviewing(results: Path) -> Iterator[Reviewing]:
    """The review is ended as with Ctrl-C, so the tables are written."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        command = [sys.executable, "-m", "orca_plugin", "review", results, "--no-browser"]
        started = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                page.goto(server.stdout.readline())
                answered_s = time.perf_counter() - started
                press(page)
                shown_s = time.perf_counter() - started
                page.fill("#reviewer", "Benchmark")
                press(page, "Tab")
                yield Reviewing(page, server, answered_s, shown_s)
            finally:
                server.terminate()


def press(page: Page, *keys: str) -> None:
    """Waits until the page has done what each key asks for."""
    for key in (None, *keys):
        if key:
            page.keyboard.press(key)
        page.wait_for_function("() => document.body.ariaBusy === 'false'")
    if page.locator("#message.trouble:visible").count():
        sys.exit(page.inner_text("#message"))
