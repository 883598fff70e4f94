"""Drawing explanations: a row for each clip, and a column for each stage of the network."""

import io
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import torch
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.ndimage import gaussian_filter
from torch import Tensor

from orca_models.explain.attribution import Explanation

# A column's title, its layer, and the rank of its kernel in that layer.
_COLUMNS = [
    ("First convolution", 0, 0),
    ("First convolution", 0, 1),
    *((f"Residual layer {layer}", layer, 0) for layer in range(1, 5)),
]
_TICKS_KHZ = (0.5, 1, 2, 4, 6, 8, 12, 16, 24, 32, 48)


def strongest(explanations: Sequence[Explanation], layer: int) -> list[int]:
    """A layer's kernels, from the one whose output varies most within the clips."""
    spread = torch.stack([e.activations[layer].var((1, 2), correction=0) for e in explanations])
    return [int(kernel) for kernel in spread.sum(0).argsort(descending=True)]


def draw(
    names: Sequence[str], explanations: Sequence[Explanation], band_hz: Sequence[float], form: str
) -> bytes:
    """Each column has one kernel and one colour scale, so that the clips can be compared."""
    figure = Figure((18, 0.5 + 2.6 * len(names)), layout="constrained")
    grid = figure.subplots(len(names), len(_COLUMNS) + 2, sharey=True, squeeze=False)
    inputs = [explanation.levels for explanation in explanations]
    _column(grid[:, 0], explanations, inputs, "Input\nspectrogram", "magma")
    for axes, (title, layer, rank) in zip(grid[:, 1:-1].T, _COLUMNS, strict=True):
        kernel = strongest(explanations, layer)[rank]
        maps = [explanation.activations[layer][kernel] for explanation in explanations]
        _column(axes, explanations, maps, f"{title}\nkernel {kernel + 1}", "magma")
    _column(grid[:, -1], explanations, inputs, "What drove the score\nred up, blue down", "Greys")

    # Log-odds can rise a long way and still give no score, so each map is faded by its score.
    influences = [e.score * gaussian_filter(e.influence.numpy().T, 2) for e in explanations]
    reach = max(float(np.abs(influence).max()) for influence in influences) * 0.7 + 1e-12
    ticks = [khz for khz in _TICKS_KHZ if band_hz[0] <= 1000 * khz <= band_hz[-1]]
    heights = np.interp(ticks, np.divide(band_hz, 1000), np.linspace(0, 1, len(band_hz)))
    for row, name, explanation, influence in zip(
        grid, names, explanations, influences, strict=True
    ):
        row[-1].images[0].set_alpha(0.45)
        opacity = (np.abs(influence) / reach).clip(0, 1) ** 0.6
        _show(row[-1], explanation, influence, cmap="bwr", clim=(-reach, reach), alpha=opacity)
        row[0].set_yticks(heights, [f"{khz:g}" for khz in ticks])
        short = name if len(name) <= 28 else f"{name[:13]}\N{HORIZONTAL ELLIPSIS}{name[-14:]}"
        verdict = f"{explanation.label} {explanation.score:.2f}"
        row[0].set_ylabel(f"{short}\n{verdict}\nkHz", parse_math=False, fontsize=9)
    figure.supxlabel("Seconds in the recording", fontsize=10)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=form, dpi=110)
    return buffer.getvalue()


def _column(
    column: Iterable[Axes],
    explanations: Sequence[Explanation],
    maps: Sequence[Tensor],
    title: str,
    colours: str,
) -> None:
    low, high = np.percentile(torch.cat([values.flatten() for values in maps]), [10, 99.9])
    next(iter(column)).set_title(title, fontsize=10)
    for axes, explanation, values in zip(column, explanations, maps, strict=True):
        _show(axes, explanation, values.numpy().T, cmap=colours, clim=(low, high))


def _show(axes: Axes, explanation: Explanation, values: Any, **style: Any) -> None:
    extent = explanation.start_s, explanation.end_s, 0, 1
    axes.imshow(values, origin="lower", aspect="auto", extent=extent, **style)
    axes.locator_params("x", nbins=4)
    axes.ticklabel_format(axis="x", useOffset=False)
    axes.tick_params(labelsize=8)
