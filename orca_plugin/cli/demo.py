"""`orca-plugin demo`"""

import io
from pathlib import Path

import click

from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_plugin.cli.detect import detect
from orca_plugin.cli.options import say
from orca_plugin.cli.report import report


@click.command()
@click.option("--out", type=Path, default="orca-demo", show_default=True, metavar="DIR")
@click.pass_context
def demo(context: click.Context, out: Path) -> None:
    """Make a short synthetic recording, find the calls in it, and make their report."""
    import soundfile

    from orca_plugin.audio import demonstration

    path, sound = out / "synthetic_20260101T120000Z.wav", io.BytesIO()
    soundfile.write(sound, demonstration.synthesise(), demonstration.SAMPLE_RATE, format="WAV")
    if not path.exists():
        write_whole(path, sound.getvalue())
    elif path.stat().st_size != len(sound.getvalue()):
        raise InputError(f"{path} is not the demonstration's recording. Give another --out folder.")
    say(
        f"Made {path}. It is synthetic, with no real whale in it: "
        f"{len(demonstration.CALLS)} calls, a passing boat and a few seconds of silence."
    )
    for command, arguments in [(detect, ["--out", out, "--", path]), (report, ["--", out])]:
        with command.make_context(command.name, list(map(str, arguments)), context) as inner:
            command.invoke(inner)
