"""`orca-plugin forget`"""

from pathlib import Path

import click

from orca_integrations.notes import counted, listed
from orca_plugin.cli.options import say
from orca_plugin.results import forgetting


@click.command()
@click.argument("folder", type=Path, metavar="DIR")
@click.argument("recordings", nargs=-1, metavar="RECORDING...")
@click.option("--missing", is_flag=True, help="All the recordings whose files cannot be found.")
def forget(folder: Path, recordings: tuple[str, ...], missing: bool) -> None:
    """Take recordings out of a result folder.

    RECORDING is a path, the end of one, a folder, or a pattern such as "*_test.wav". The audio is
    not touched. Decisions are kept, and apply again if the recording is detected again.
    """
    if paths := forgetting.forget(folder, recordings, missing=missing):
        say(f"Forgot {counted(len(paths), 'recording')}: {listed(map(str, paths), 5)}.")
    else:
        say("No recording is missing, so none was forgotten.")
