"""The files that an evaluation leaves in a folder."""

import math
from collections.abc import Iterator
from pathlib import Path

from orca_integrations.errors import InputError
from orca_integrations.files import write_whole
from orca_integrations.formats import detections
from orca_integrations.tabular.spreadsheet import csv_text, rounded
from orca_plugin.evaluation import plots
from orca_plugin.evaluation.error_analysis import errors
from orca_plugin.evaluation.metrics import DETECTION, Estimate, Metric
from orca_plugin.evaluation.presentation import measured
from orca_plugin.evaluation.result import Evaluation

FORMAT_VERSION = 1
_TABLES = ("figures.csv", "thresholds.csv", "confusion.csv", "mistakes.csv", "compared.csv")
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
        csv_text(_FIGURE_COLUMNS.split(), _figures(result)),
        _thresholds(result),
        _confusion(result),
        detections.write([event for events in wrong.values() for event in events]),
        csv_text(_FIGURE_COLUMNS.split(), _figures(result.other)) if result.other else "",
        *drawn,
    ]
    for path, content in zip(output_paths(folder), contents, strict=True):
        if content:
            write_whole(path, content)
        else:
            path.unlink(missing_ok=True)


_FIGURE_COLUMNS = "site measure value low high part whole unit format_version"


def _figures(result: Evaluation) -> Iterator[list[object]]:
    """The whole comes first, with no site."""
    for site, part in {"": result, **result.by(lambda recording: recording.site)}.items():
        figures = {m.key: part.figure(m) for m in measured(part) if m is not Metric.ACCEPTED_FOUND}
        figures |= {"raw_auc": part.auc(), "smoothed_auc": part.auc(smoothed=True)}
        if part.overlaps:
            figures["median_box_overlap"] = Estimate(part.median_overlap, 1, "area")
        for name, f in figures.items():
            counts = (math.nan, math.nan) if f.unit == "area" else (f.part, f.whole)
            if f.whole:
                numbers = map(_cell, (f.value, f.low, f.high, *counts))
                yield [site, name, *numbers, f.unit, FORMAT_VERSION]


def _thresholds(result: Evaluation) -> str:
    rows = [[t, *(_cell(row[m].value) for m in DETECTION)] for t, row in result.sweep.items()]
    return csv_text(["threshold", *(metric.key for metric in DETECTION)], rows) if rows else ""


def _confusion(result: Evaluation) -> str:
    names, columns, counts = result.confusion_matrix()
    rows = [[name, *row] for name, row in zip(names, counts, strict=True)]
    return csv_text(["annotated_type", *columns], rows) if rows and result.types else ""


def _cell(number: float) -> float | None:
    return None if math.isnan(number) else rounded(number)
