"""`orca-plugin send`"""

from pathlib import Path
from typing import Any

import click

from orca_integrations.errors import UsageError
from orca_integrations.formats.pamguard.viewer import MODULE
from orca_plugin.cli.options import tell
from orca_plugin.cli.progress import progress_bar
from orca_plugin.cli.review_options import decisions_options, filter_options
from orca_plugin.cli.table_options import audio_option, band_option, rename_option, table_options
from orca_plugin.exchange import sending

_OWN_OPTIONS = {
    "pamguard": ("database", "out", "in_place", "module", "ignore_offset", "skip_untimed", "force"),
    "audacity": ("open_audio", "track"),
}
_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command()
@click.argument("results", type=Path)
@click.option("--to", required=True, type=click.Choice(list(_OWN_OPTIONS), case_sensitive=False))
@click.option("--database", type=_FILE, help="PAMGuard: your database, or a name for a new one.")
@click.option("--out", type=_FILE, help="PAMGuard: the copy.  [default: NAME.orca.sqlite3]")
@click.option("--in-place", is_flag=True, help="PAMGuard: add to the database, not to a copy.")
@click.option("--module", metavar="NAME", help=f"PAMGuard: your name for its {MODULE}.")
@click.option("--ignore-offset", is_flag=True, help="PAMGuard: send even if start times differ.")
@click.option("--skip-untimed", is_flag=True, help="PAMGuard: leave out what has no clock time.")
@click.option("--force", is_flag=True, help="PAMGuard: replace an earlier copy with a fresh one.")
@click.option("--open", "open_audio", is_flag=True, help="Audacity: open the recording too.")
@click.option("--track", metavar="NAME", help="Audacity: the track's name.  [default: orca-plugin]")
@audio_option
@table_options
@band_option
@rename_option
@filter_options
@decisions_options("results")
def send(results: Path, to: str, **options: Any) -> None:
    """Put detections into a PAMGuard database, or into a running Audacity.

    RESULTS is a result folder, or any file that convert reads. Detections that a reviewer has
    rejected are left out. Audacity takes one --recording at a time.
    """
    own = {host: {key: options.pop(key) for key in keys} for host, keys in _OWN_OPTIONS.items()}
    for host, values in own.items():
        if host != to and any(values.values()):
            raise UsageError(f"Some of these options are for --to {host}. See send --help.")
    if to == "pamguard":
        notes = sending.send_to_pamguard(results, **own[to], **options)
    else:
        recording, *more = options.pop("recording") or [None]
        if more:
            raise UsageError("Audacity takes one recording at a time. Give --recording once.")
        with progress_bar() as progress:
            notes = sending.send_to_audacity(
                results, recording, progress=progress, **own[to], **options
            )
    tell(notes)
