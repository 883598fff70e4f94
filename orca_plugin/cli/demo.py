"""`orca-plugin demo`"""

from pathlib import Path

import click

from orca_plugin.cli.detect import detect
from orca_plugin.cli.options import say
from orca_plugin.cli.report import report


@click.command()
@click.option("--out", type=Path, default="orca-demo", show_default=True, metavar="DIR")
@click.pass_context
def demo(context: click.Context, out: Path) -> None:
    """Make a short synthetic recording, find the calls in it, and make their report."""
    from orca_plugin.audio import demonstration

    path = demonstration.write_recording(out)
    say(
        f"Made {path}. It is synthetic, with no real whale in it: "
        f"{len(demonstration.CALLS)} calls, a passing boat and a few seconds of silence."
    )
    for command, arguments in [(detect, ["--out", out, "--", path]), (report, ["--", out])]:
        with command.make_context(command.name, list(map(str, arguments)), context) as inner:
            command.invoke(inner)
