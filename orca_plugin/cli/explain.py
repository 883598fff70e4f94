"""`orca-plugin explain`"""

from pathlib import Path

import click

from orca_integrations.errors import InputError, UsageError
from orca_integrations.files import write_whole
from orca_plugin.cli.options import say
from orca_plugin.extras import needs_extra
from orca_plugin.inference import bundled

_FORMATS = ("png", "pdf", "svg")
_MOST_CLIPS = 12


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
    clips, weights_file = _clips(paths, starts), bundled.model_path(model, ".pt")
    if (form := out.suffix[1:].lower()) not in _FORMATS:
        raise UsageError(f"The name {out} must end in .png, .pdf or .svg.")
    if out.exists() and not force:
        raise InputError(f"{out} exists, so nothing was written. Give --force to replace it.")
    if weights_file.suffix == ".onnx" or not weights_file.is_file():
        raise InputError(
            f"{model} is not a file of torch weights. Give {', '.join(bundled.NAMES)} or the .pt "
            "file that train wrote."
        )
    with needs_extra("train"):
        import torch

        from orca_models import weights
        from orca_models.explain import attribution, drawing
        from orca_models.onnx import describe
    from orca_plugin.audio.reading import AudioFile

    torch.set_num_threads(1)  # for one clip at a time, more threads only wait for each other
    network = weights.load(weights_file)
    metadata, explained = describe(network), []
    for path, at_s in clips:
        with AudioFile(path) as audio:
            if not 0 <= at_s < (seconds := audio.frames / audio.sample_rate):
                raise UsageError(f"{path} lasts {seconds:.2f} s. Give --at a time within that.")
            if (channel or 1) > audio.channels:
                raise UsageError(f"{path} has no channel {channel}. Give up to {audio.channels}.")
            first = int(at_s * audio.sample_rate)
            loudness = audio.read(first, first + audio.sample_rate).std(0)
            heard = channel or int(loudness.argmax()) + 1
            explained.append(
                one := attribution.explain(network, metadata, audio, at_s, heard, label)
            )
        say(f"{path.name}, channel {heard}, from {one.start_s:.2f} s: {one.label} {one.score:.2f}")
    names = [path.name for path, _ in clips]
    write_whole(out, drawing.draw(names, explained, metadata.band_hz, form))
    say(f"Wrote {out}.")


def _clips(paths: tuple[Path, ...], starts: tuple[float, ...]) -> list[tuple[Path, float]]:
    count = max(len(paths), len(starts))
    if count > _MOST_CLIPS:
        raise UsageError(f"One figure holds {_MOST_CLIPS} clips, and {count} were given.")
    if {len(paths), len(starts)} - {1, count}:
        raise UsageError("Give --at once for all the recordings, or once for each.")
    return [(paths[i % len(paths)], starts[i % len(starts)]) for i in range(count)]
