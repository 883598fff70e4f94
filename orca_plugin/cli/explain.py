"""`orca-plugin explain`"""

from pathlib import Path

import click

from orca_integrations.errors import UsageError
from orca_plugin.cli.options import say
from orca_plugin.extras import needs_extra


@click.command()
@click.argument("paths", nargs=-1, required=True, type=Path, metavar="AUDIO...")
@click.option("--out", required=True, type=Path, metavar="FILE", help="A .png, .pdf or .svg file.")
@click.option(
    "--model",
    default="detector",
    show_default=True,
    metavar="NAME|FILE",
    help="detector, call-types, or the .pt file that train wrote.",
)
@click.option(
    "--at",
    "starts",
    type=float,
    multiple=True,
    default=[0.0],
    metavar="S",
    help="Where the sound starts, as in start_s. Repeat for more.  [default: 0]",
)
@click.option("--channel", type=click.IntRange(1), metavar="N", help="[default: the loudest]")
@click.option("--class", "label", metavar="NAME", help="Explain this class, not the likeliest.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
def explain(
    paths: tuple[Path, ...],
    out: Path,
    model: str,
    starts: tuple[float, ...],
    channel: int | None,
    label: str | None,
    force: bool,
) -> None:
    """Draw what a model saw in some clips, layer by layer, and what drove its score.

    Give several recordings with one --at for each or for all, or one recording with several.
    """
    count = max(len(paths), len(starts))
    if {len(paths), len(starts)} - {1, count}:
        raise UsageError("Give --at once for all the recordings, or once for each.")
    with needs_extra("train"):
        from orca_models.explain.figure import Moment, explain

    moments = [
        Moment(paths[i % len(paths)], starts[i % len(starts)], channel) for i in range(count)
    ]
    for moment, seen in zip(
        moments, explain(moments, out, model, label=label, force=force), strict=True
    ):
        place = f"{moment.path.name}, channel {seen.channel}, from {seen.start_s:.2f} s"
        say(f"{place}: {seen.label} {seen.score:.2f}")
    say(f"Wrote {out}.")
