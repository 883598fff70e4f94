"""The files that an evaluation leaves in a folder."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_integrations.formats import detections
from orca_integrations.tabular.spreadsheet import csv_text, rounded
from orca_plugin.evaluation import plots
from orca_plugin.evaluation.error_analysis import errors
from orca_plugin.evaluation.metrics import DETECTION, PRESENCE, Estimate, Metric
from orca_plugin.evaluation.pooling import Pooled
from orca_plugin.evaluation.presentation import measured
from orca_plugin.evaluation.result import Evaluation

FORMAT_VERSION = 1
_TABLES = (
    "figures.csv",
    "thresholds.csv",
    "confusion.csv",
    "mistakes.csv",
    "compared.csv",
    "sounds.csv",
)
_PLOTS = ("curves.png", "confusion.png", "mistakes.png")
_REPORT = "evaluation.md"


def output_paths(folder: Path) -> list[Path]:
    return [folder / name for name in (_REPORT, *_TABLES, *_PLOTS)]


def check_free(folder: Path) -> None:
    if taken := next(filter(Path.exists, output_paths(folder)), None):
        raise InputError(f"{taken} exists. Give another --out folder, or --force to replace it.")


def write(folder: Path, result: Evaluation, report: str) -> None:
    """Replaces every file of an earlier evaluation, so that none is taken for part of this one."""
    wrong = errors(result.predictions)
    drawn = plots.curves(result), plots.confusion(result), plots.error_spectrograms(wrong)
    links = [
        f"![{n.removesuffix('.png')}]({n})" for n, png in zip(_PLOTS, drawn, strict=True) if png
    ]
    contents = [
        "\n".join(["# Evaluation\n", report, *(f"{link}\n" for link in links)]),
        _by_site(result),
        _thresholds(result),
        _confusion(result),
        detections.write([event for events in wrong.values() for event in events]),
        _by_site(result.other) if result.other else "",
        _figures("sound", result.by_sound(), result.has_doubts),
        *drawn,
    ]
    for path, content in zip(output_paths(folder), contents, strict=True):
        if content:
            write_whole(path, content)
        else:
            path.unlink(missing_ok=True)


_FIGURE_COLUMNS = "measure value low high part whole unit format_version"


def _by_site(result: Evaluation) -> str:
    """The whole comes first, with no site."""
    sites = {"": result, **result.by(lambda recording: recording.site)}
    return _figures("site", sites, result.has_doubts)


def _figures(title: str, parts: Mapping[str, Pooled], has_doubts: bool) -> str:
    rows = [[name, *row] for name, part in parts.items() for row in _rows(part, has_doubts)]
    return csv_text([title, *_FIGURE_COLUMNS.split()], rows) if parts else ""


def _rows(part: Pooled, has_doubts: bool) -> Iterator[list[object]]:
    metrics = [metric for metric in measured(part) if metric is not Metric.ACCEPTED_FOUND]
    figures = {metric.key: part.figure(metric) for metric in metrics}
    figures |= {"raw_auc": part.auc(), "smoothed_auc": part.auc(smoothed=True)}
    if part.overlaps:
        figures["median_box_overlap"] = Estimate(part.median_overlap, 1, "area")
    for metric in metrics:
        if metric in PRESENCE or (has_doubts and metric in DETECTION):
            figures[f"{metric.key}_with_doubted"] = part.with_doubted.figure(metric)
    for name, f in figures.items():
        counts = (math.nan, math.nan) if f.unit == "area" else (f.part, f.whole)
        if f.whole:
            yield [name, *map(_cell, (f.value, f.low, f.high, *counts)), f.unit, FORMAT_VERSION]


def _thresholds(result: Evaluation) -> str:
    rows = [[t, *(_cell(row[m].value) for m in DETECTION)] for t, row in result.sweep.items()]
    return csv_text(["threshold", *(metric.key for metric in DETECTION)], rows) if rows else ""


def _confusion(result: Evaluation) -> str:
    names, columns, counts = result.confusion_matrix()
    rows = [[name, *row] for name, row in zip(names, counts, strict=True)]
    return csv_text(["annotated_type", *columns], rows) if rows and result.types else ""


def _cell(number: float) -> float | None:
    return None if math.isnan(number) else rounded(number)
