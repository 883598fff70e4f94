"""An evaluation as Markdown."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from orca_integrations.notes import counted
from orca_plugin.evaluation.counting import CallOutcome
from orca_plugin.evaluation.metrics import (
    CLASSIFICATION,
    DETECTION,
    METRICS,
    WINDOWS,
    Estimate,
    estimate,
)
from orca_plugin.evaluation.result import Evaluation
from orca_plugin.markdown import table
from orca_plugin.vocabulary import KILLER_WHALE

_SUMMARY = (
    "calls_found",
    "noise_flagged",
    "other_animals_flagged",
    "between_calls_flagged",
    "false_per_hour",
)


def markdown(result: Evaluation, level: int) -> str:
    sections = (f"{'#' * level} {title}\n\n{text}" for title, text in _sections(result) if text)
    return "\n\n".join([_extent(result), *sections]) + "\n"


def _sections(result: Evaluation) -> Iterator[tuple[str, str]]:
    sites = result.by(lambda recording: recording.site)
    sites = sites if len(sites) > 1 else {}
    detected = (
        any(prediction.analysed or prediction.scores for prediction in result.predictions)
        or not result.types
    )
    if detected:
        yield "Detection", _headline(result)
        yield "Detection by site", _parts("Site", sites, _SUMMARY)
        sounds = result.by(
            lambda recording: recording.detail if recording.label != KILLER_WHALE else ""
        )
        yield "Other sounds", _parts("Sound", sounds, _SUMMARY)
        yield "Windows, as the papers count", _windows(result, sites)
        yield "Thresholds", _thresholds(result)
    if result.types:
        yield "Call types", _figures(_rows({name: result.figure(name) for name in CLASSIFICATION}))
        yield (
            "Call types by site",
            _parts("Site", sites, ["names_right", "known_named", "unknown_named"]),
        )
    yield "Each call type", _each_type(result)


def _extent(result: Evaluation) -> str:
    recordings = [prediction.recording for prediction in result.predictions]
    files = counted(len({recording.path for recording in recordings}), "recording")
    groups = counted(len({recording.group for recording in recordings}), "group")
    minutes = sum(recording.duration_s for recording in recordings) / 60
    text = f"{files} in {groups}, {minutes:.1f} minutes."
    skipped = sum(not prediction.analysed for prediction in result.predictions if prediction.scores)
    if skipped:
        text += f" Not analysed, for silence or a low sample rate: {skipped}."
    unjudged = sum(t.counts["events"] - t.counts["judged"] for t in result.predictions)
    if unjudged:
        text += f" Events in ignored or unreviewed time, which are not counted: {unjudged:.0f}."
    return text


def _headline(result: Evaluation) -> str:
    rows = _rows({name: result.figure(name) for name in DETECTION})
    if overlaps := result.overlaps:
        calls = counted(len(overlaps), "call")
        rows.append(["Median box overlap", f"{result.median_overlap:.2f}", calls, ""])
    return _figures(rows)


def _rows(figures: Mapping[str, Estimate]) -> list[list[str]]:
    return [
        [METRICS[name].title, _value(figure), _counts(figure), _interval(figure)]
        for name, figure in figures.items()
        if figure.whole
    ]


def _figures(rows: Sequence[Sequence[str]]) -> str:
    return table(["Measure", "Value", "Counts", "95 % interval"], rows)


def _parts(title: str, parts: Mapping[str, Evaluation], names: Sequence[str]) -> str:
    figures = {key: {name: part.figure(name) for name in names} for key, part in parts.items()}
    names = [name for name in names if any(row[name].whole for row in figures.values())]
    rows = [[key, *(_cell(row[name]) for name in names)] for key, row in figures.items()]
    header = [title, *(METRICS[name].title for name in names)]
    return table(header, [row for row in rows if any(row[1:])])


def _windows(result: Evaluation, sites: Mapping[str, Evaluation]) -> str:
    """Without both classes, most of these figures mean nothing."""
    rows = []
    names = [name.removeprefix("raw_") for name in WINDOWS if name.startswith("raw_")]
    for site, part in [("(all)", result), *sites.items()]:
        for kind in ("raw", "smoothed"):
            if (area := part.auc(kind == "smoothed")).whole:
                figures = [*(part.figure(f"{kind}_{name}") for name in names), area]
                rows.append([site, kind, *map(_cell, figures)])
    return table(["Site", "Scores", *(WINDOWS[f"raw_{name}"].title for name in names), "AUC"], rows)


def suggestion(result: Evaluation, precision: float | None, false_per_hour: float | None) -> str:
    """The threshold that meets what is asked, and what to expect of it."""
    if not result.sweep:
        return "There is none, because there are no detection scores to choose by."
    if not result.figure("calls_found").whole and precision is not None:
        return "There is none, because precision needs annotated calls."
    if not result.figure("false_per_hour").whole and false_per_hour is not None:
        return "There is none, because an alarm rate needs reviewed audio. Give --reviewed."
    if (threshold := result.threshold_for(precision, false_per_hour)) is None:
        return "No threshold reaches that. Ask for less, or adapt the model with train --from."
    counts = result.counts_at(threshold)
    names = ("calls_found", "precision", "false_per_hour")
    figures = {name: estimate(DETECTION[name], counts) for name in names}
    text = f"`--threshold {threshold:g}` gives, on this audio:\n\n{_figures(_rows(figures))}"
    if (precision is not None and figures["precision"].low < precision) or (
        false_per_hour is not None and figures["false_per_hour"].high > false_per_hour
    ):
        text += "\n\nThe interval reaches past what was asked for. More audio would narrow it."
    return text


def _thresholds(result: Evaluation) -> str:
    first = next(iter(result.sweep.values()), None)
    names = [name for name in (*_SUMMARY, "precision") if first and first[name].whole]
    rows = [[f"{t:g}", *(_value(row[name]) for name in names)] for t, row in result.sweep.items()]
    return table(["Threshold", *(METRICS[name].title for name in names)], rows)


def _each_type(result: Evaluation) -> str:
    types, calls = result.types, [call for call in result.calls if call.span.call_type]
    kinds: dict[str, list[CallOutcome]] = defaultdict(list)
    for call in calls:
        kinds[call.span.call_type].append(call)
    rows = []
    for kind in sorted(kinds.keys() | types, key=lambda kind: (kind not in types, kind)):
        own = kinds[kind]
        right = sum(call.name == kind for call in own)
        given = sum(call.name == kind for call in calls)
        row = [kind, str(len(own)), str(sum(call.found for call in own))]
        if types:
            row += [str(sum(bool(call.name) for call in own))]
            row += [str(right), f"{right} of {given}"] if kind in types else ["", ""]
        rows.append(row)
    header = ["Type", "Calls", "Found", "Named", "Named rightly", "Uses of the name that are right"]
    return table(header if types else header[:3], rows if calls else [])


def _value(figure: Estimate) -> str:
    if not figure.whole:
        return ""
    return _number(figure.value, figure) + ("" if figure.unit in ("per hour", "area") else " %")


def _number(number: float, figure: Estimate) -> str:
    if figure.unit == "area":
        return f"{number:.3f}"
    number *= 1 if figure.unit == "per hour" else 100
    return f"{number:.{2 if 0 < number < 1 else 1}f}"


def _counts(figure: Estimate) -> str:
    if figure.unit == "area":
        return ""
    if figure.unit == "per hour":
        return f"{figure.part:.0f} in {figure.whole / 60:.1f} min"
    if figure.unit == "seconds":
        return f"{figure.part:.1f} of {figure.whole:.1f} s"
    return f"{figure.part:.0f} of {figure.whole:.0f}"


def _interval(figure: Estimate) -> str:
    if math.isnan(figure.low):
        return ""
    return f"{_number(figure.low, figure)} to {_number(figure.high, figure)}"


def _cell(figure: Estimate) -> str:
    details = "; ".join(filter(None, [_counts(figure), _interval(figure)]))
    return f"{_value(figure)} ({details})" if figure.whole and details else _value(figure)
