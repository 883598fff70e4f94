"""An evaluation's plots, as PNG."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from orca_integrations.annotations import Event
from orca_plugin.audio.reading import AudioFile
from orca_plugin.audio.spectrogram import spectrogram
from orca_plugin.evaluation.error_analysis import FALSE, MISNAMED, MISSED, annotated_type
from orca_plugin.evaluation.metrics import Metric
from orca_plugin.evaluation.result import Evaluation
from orca_plugin.evaluation.windows import roc

_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 9,
    "figure.constrained_layout.use": True,
}
_COLUMNS, _ROWS_PER_KIND, _PER_RECORDING = 4, 3, 2
_SHORTEST_S, _LONGEST_S = 4.0, 12.0
_MOST_TYPES = 60
_HEADINGS = {
    FALSE: "False events, surest first",
    MISSED: "Missed calls, lowest score first",
    MISNAMED: "Wrong call types, surest first",
}


def _png(figure: Figure) -> bytes:
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=110)
    return buffer.getvalue()


@rc_context(_STYLE)
def curves(result: Evaluation) -> bytes | None:
    """ROC by window, and precision and false alarms against recall as the threshold varies."""
    if not result.auc().whole and not result.sweep:
        return None
    figure = Figure((13, 4.3))
    left, middle, right = figure.subplots(1, 3)
    for smoothed, name in enumerate(["Before smoothing", "After smoothing"]):
        if (area := result.auc(bool(smoothed))).whole:
            _, positive, scores = zip(*result.windows(bool(smoothed)), strict=True)
            false, true = roc(np.concatenate(positive), np.concatenate(scores))
            left.plot(false * 100, true * 100, label=f"{name}: AUC {area.value:.3f}")
    _against(middle, result, Metric.CALLS_FOUND, Metric.PRECISION, 100, 100, "By event")
    _against(middle, result, Metric.TIME_RECALL, Metric.TIME_PRECISION, 100, 100, "By time")
    _against(right, result, Metric.FALSE_PER_HOUR, Metric.CALLS_FOUND, 1, 100, "By event")
    for axes, title, x, y in [
        (left, "ROC by window", "False positive rate (%)", "True positive rate (%)"),
        (middle, "Precision and recall", "Recall (%)", "Precision (%)"),
        (right, "Calls found and false alarms", "False events an hour", "Calls found (%)"),
    ]:
        axes.set(title=title, xlabel=x, ylabel=y, ylim=(0, 102))
        axes.grid(alpha=0.3)
        if axes.lines:
            axes.legend(loc="best" if axes is middle else "lower right")
        else:
            axes.text(
                0.5, 0.5, "Needs calls and reviewed audio", ha="center", transform=axes.transAxes
            )
    middle.set_xlim(0, 102)
    return _png(figure)


def _against(
    axes: Axes, result: Evaluation, x: Metric, y: Metric, x_scale: int, y_scale: int, name: str
) -> None:
    used = result.figure(x), result.figure(y)
    points = [(row[x].value * x_scale, row[y].value * y_scale) for row in result.sweep.values()]
    if points and not np.isnan(points).any(1).all():
        (line,) = axes.plot(*zip(*points, strict=True), ".-", label=f"{name} (ring: as run)")
        place = used[0].value * x_scale, used[1].value * y_scale
        axes.plot(
            *place, "o", markersize=11, fillstyle="none", color=line.get_color(), clip_on=False
        )


@rc_context(_STYLE)
def confusion(result: Evaluation) -> bytes | None:
    """Each row is shaded by its shares, and numbered by its counts."""
    rows, columns, table = result.confusion_matrix()
    if not result.types or not rows or max(len(rows), len(columns)) > _MOST_TYPES:
        return None
    counts = np.array(table)
    figure = Figure((2.2 + 0.42 * len(columns), 1.6 + 0.28 * len(rows)))
    axes = figure.subplots()
    shares = counts / counts.sum(1, keepdims=True)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, column in np.argwhere(counts).tolist():
        colour = "white" if shares[row, column] > 0.55 else "black"
        axes.text(column, row, str(counts[row, column]), ha="center", va="center", color=colour)
    axes.set_xticks(
        range(len(columns)),
        list(map(_short, columns)),
        rotation=60,
        ha="right",
        rotation_mode="anchor",
    )
    axes.set_yticks(range(len(rows)), list(map(_short, rows)))
    axes.set(xlabel="Name given", ylabel="Annotated type")
    return _png(figure)


@rc_context(_STYLE)
def error_spectrograms(errors: Mapping[str, Sequence[Event]]) -> bytes | None:
    """Spectrograms of the worst mistakes of each kind."""
    shown = {kind: _varied(events) for kind, events in errors.items() if events}
    if not shown:
        return None
    rows = [-(-len(events) // _COLUMNS) for events in shown.values()]
    heights = [0.4 + 2.2 * count for count in rows]
    figure = Figure((3.4 * _COLUMNS, sum(heights)))
    parts = figure.subfigures(len(shown), squeeze=False, height_ratios=heights).flat
    for part, count, (kind, events) in zip(parts, rows, shown.items(), strict=True):
        part.suptitle(f"{_HEADINGS[kind]} ({len(events)} of {len(errors[kind])})", weight="bold")
        part.supxlabel("Seconds into the recording", size=9)
        part.supylabel("kHz", size=9)
        grid = part.add_gridspec(count, _COLUMNS)
        for index, event in enumerate(events):
            _draw(part.add_subplot(grid[index]), event)
    return _png(figure)


def _varied(events: Sequence[Event]) -> list[Event]:
    """The first few, but so that one bad recording cannot crowd the others out."""
    seen: Counter[str] = Counter()
    turns = []
    for event in events:
        turns.append(seen[event.file] // _PER_RECORDING)
        seen[event.file] += 1
    chosen = sorted(range(len(events)), key=turns.__getitem__)[: _COLUMNS * _ROWS_PER_KIND]
    return [events[index] for index in sorted(chosen)]


def _draw(axes: Axes, event: Event) -> None:
    margin = max(0.5, (_SHORTEST_S - event.duration_s) / 2)
    with AudioFile(Path(event.file)) as audio:
        start = max(0, event.start_s - margin)
        end = min(event.end_s + margin, start + _LONGEST_S, audio.frames / audio.sample_rate)
        picture = spectrogram(audio, start, max(end, start + 0.1), event.channel or 1)
    top = picture.top_hz / 1000
    extent = picture.start_s, picture.end_s, 0, top
    axes.imshow(
        picture.levels, "gray_r", aspect="auto", origin="lower", extent=extent, vmin=0, vmax=1
    )
    low, high = (event.low_hz or 0) / 1000, min(top, (event.high_hz or picture.top_hz) / 1000)
    corner = event.start_s, low
    axes.add_patch(
        Rectangle(
            corner,
            event.duration_s,
            high - low,
            fill=False,
            color="#e8590c",
            linewidth=1.5,
            zorder=3,
        )
    )
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.set(xlim=extent[:2], ylim=extent[2:])
    axes.set_title(f"{_short(Path(event.file).name, 44)}\n{_caption(event)}", size=8)


def _caption(event: Event) -> str:
    true_type, name, score = _short(annotated_type(event)), _short(event.call_type), event.score
    if event.label == MISNAMED:
        name, score = f"{true_type} named {name}", event.call_type_score
    words = [name or true_type, "" if score is None else f"score {score:.2f}"]
    return ", ".join(filter(None, words))


def _short(text: str, most: int = 20) -> str:
    return text if len(text) <= most else f"{text[: most // 2 - 1]}…{text[-most // 2 :]}"
