"""`orca-plugin review`"""

import signal
import threading
import time
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

from orca_integrations import clock
from orca_integrations.recordings.sites import SitesBy
from orca_plugin.cli.options import say, tell
from orca_plugin.cli.presence_options import presence_options, zone_option
from orca_plugin.cli.table_options import audio_option


@click.command()
@click.argument("folder", type=Path, metavar="DIR")
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="[default: 8471, if free]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@audio_option
@zone_option
@presence_options
def review(
    folder: Path,
    port: int | None,
    no_browser: bool,
    audio: tuple[Path, ...],
    timezone: str | None,
    gap_s: float | None,
    sites: SitesBy,
) -> None:
    """Review a result folder in the browser, encounter by encounter.

    Each decision is stored in DIR as you make it. Ctrl-C ends the review, and brings the tables
    and figures up to date.
    """
    from orca_plugin.results.paths import is_result_folder, no_results
    from orca_plugin.review import server
    from orca_plugin.review.chores import Chores
    from orca_plugin.review.desk import Desk, Options
    from orca_plugin.survey.summary_folder import zone_for

    if not is_result_folder(folder):
        raise no_results(folder)
    desk = Desk(folder, Options(clock.parse_zone(zone_for(folder, timezone)), gap_s, sites, audio))
    words = [f"--sites={sites}", *([f"--timezone={timezone}"] if timezone else [])]
    words += [] if gap_s is None else [f"--gap={gap_s / 60}"]
    served = server.Review(desk, Chores(folder, words, audio))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        # The browser starts while a large folder is read, and the page waits for the lock.
        with served.lock:
            address = server.start(served, port)
            say(f"Reviewing {folder}. Press Ctrl-C here when you have finished. The page is at:")
            click.echo(address)
            if not no_browser:
                threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
            desk.open()
        tell(desk.notes)
        while True:
            time.sleep(60)
    served.lock.acquire()  # no decision can come after this
    if served.changes:
        say("Every decision is stored. Writing the tables and figures.")
        say(served.chores.write_tables())
