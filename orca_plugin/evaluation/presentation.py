"""An evaluation as Markdown."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from orca_integrations.notes import counted
from orca_plugin.evaluation.counting import CallOutcome
from orca_plugin.evaluation.metrics import (
    CLASSIFICATION,
    DETECTION,
    FALSE_EVENTS,
    PRESENCE,
    RAW_WINDOWS,
    SMOOTHED_WINDOWS,
    Estimate,
    Metric,
    difference,
    estimate,
)
from orca_plugin.evaluation.pooling import Pooled
from orca_plugin.evaluation.presence import shows_presence
from orca_plugin.markdown import table

_SUMMARY = (
    Metric.FALSE_PER_HOUR,
    Metric.CALLS_FOUND,
    Metric.NOISE_FLAGGED,
    Metric.OTHER_ANIMALS_FLAGGED,
    Metric.BETWEEN_CALLS_FLAGGED,
)
_HEADLINE = list(dict.fromkeys([*FALSE_EVENTS, *DETECTION]))
COMPARED = (*_HEADLINE, Metric.ACCEPTED_FOUND, Metric.UNJUDGED, *PRESENCE, *CLASSIFICATION)


def markdown(result: Pooled, level: int) -> str:
    sections = (f"{'#' * level} {title}\n\n{text}" for title, text in _sections(result) if text)
    return "\n\n".join([_extent(result), *sections]) + "\n"


def _sections(result: Pooled) -> Iterator[tuple[str, str]]:
    sites = result.by(lambda recording: recording.site)
    sites = sites if len(sites) > 1 else {}
    if _has_detected(result):
        yield "Detection", _headline(result)
        yield "Presence", _presence(result)
        judged = any(prediction.recording.judged for prediction in result.predictions)
        yield "Detection by site", _parts("Site", sites, [*_SUMMARY, *[Metric.PRECISION] * judged])
        sounds = result.by_sound()
        yield "Other sounds", _parts("Sound", sounds, _SUMMARY)
        if result.has_doubts:
            sounds = {name: part.with_doubted for name, part in sounds.items()}
            yield "Other sounds, with doubted events", _parts("Sound", sounds, _SUMMARY)
        yield "Windows, as the papers count", _windows(result, sites)
        yield "Thresholds", _thresholds(result)
    if result.types:
        yield ("Call types", _figures(_rows({m: result.figure(m) for m in CLASSIFICATION})))
        yield (
            "Call types by site",
            _parts("Site", sites, [Metric.NAMES_RIGHT, Metric.KNOWN_NAMED, Metric.UNKNOWN_NAMED]),
        )
    yield "Each call type", _each_type(result)


def _has_detected(result: Pooled) -> bool:
    return any(p.analysed or p.scores for p in result.predictions) or not result.types


def measured(result: Pooled) -> list[Metric]:
    """Without a detector, only the figures of call types mean anything."""
    return list(Metric) if _has_detected(result) else CLASSIFICATION


def _extent(result: Pooled) -> str:
    recordings = [prediction.recording for prediction in result.predictions]
    files = counted(len({recording.path for recording in recordings}), "recording")
    groups = counted(len({recording.group for recording in recordings}), "group")
    minutes = sum(recording.duration_s for recording in recordings) / 60
    text = f"{files} in {groups}, {minutes:.1f} minutes."
    skipped = sum(not prediction.analysed for prediction in result.predictions if prediction.scores)
    if skipped:
        text += f" Not analysed, for silence or a low sample rate: {skipped}."
    if result.has_doubts:
        events = [event for prediction in result.predictions for event in prediction.events]
        text += (
            " Doubted events, which count as neither found nor flagged: "
            f"{sum(bool(event.doubt) for event in events)} of {len(events)}."
        )
    if unjudged := result.figure(Metric.UNJUDGED).part:
        text += f" Events in ignored or unreviewed time, which are not counted: {unjudged:.0f}."
    if detected := sum(len(recording.detected) for recording in recordings):
        text += (
            f" A detector proposed {counted(detected, 'call')} of this data. Such calls cannot "
            "show what it misses: for that, mark every call in some recordings."
        )
    if _has_detected(result) and not result.can_be_false:
        text += (
            " No time is known to be without calls, so no event can count as false. "
            "Give --reviewed if every call has been marked, or give a reviewer's decisions."
        )
    return text


def _presence(result: Pooled) -> str:
    parts = [_figures(_both_rows(result, PRESENCE), "With doubtful calls")]
    recordings = (p.recording for p in result.predictions if shows_presence(p))
    if untimed := len({recording.path for recording in recordings if not recording.timing}):
        parts.append(f"Left out for want of a clock time: {counted(untimed, 'recording')}.")
    return "\n\n".join(filter(None, parts))


def side_by_side(names: Sequence[str], first: Pooled, second: Pooled) -> str:
    """Two evaluations of the same audio, and the second's figures less the first's."""
    rows = []
    for metric in (metric for metric in COMPARED if metric in measured(second)):
        figures = first.figure(metric), second.figure(metric)
        if metric is Metric.UNJUDGED and not any(figure.part for figure in figures):
            continue
        cells = list(map(_with_counts, figures))
        gain = figures[1].value - figures[0].value
        ends = difference(metric, first.counts, second.counts)
        scale = 1 if metric.unit == "per hour" else 100
        change = "" if math.isnan(gain) else f"{gain * scale:+.1f}"
        if any(cells):
            rows.append(
                [metric.title, *cells, change, " to ".join(f"{end * scale:+.1f}" for end in ends)]
            )
    return table(["Measure", *names, "Difference", "95 % interval"], rows)


def _headline(result: Pooled) -> str:
    more = ["With doubted events"] if result.has_doubts else []
    rows = (
        _both_rows(result, _HEADLINE) if more else _rows({m: result.figure(m) for m in _HEADLINE})
    )
    if overlaps := result.overlaps:
        calls = counted(len(overlaps), "call")
        rows.append(
            ["Median box overlap", f"{result.median_overlap:.2f}", calls, "", *[""] * len(more)]
        )
    return _figures(rows, *more)


def _both_rows(result: Pooled, metrics: Sequence[Metric]) -> list[list[str]]:
    """Each figure, and last what it would be if doubts did not count."""
    pairs = ((m, result.figure(m), result.with_doubted.figure(m)) for m in metrics)
    return [
        [*_row(m, own), _with_counts(other)] for m, own, other in pairs if own.whole or other.whole
    ]


def _rows(figures: Mapping[Metric, Estimate]) -> list[list[str]]:
    return [_row(metric, figure) for metric, figure in figures.items() if figure.whole]


def _row(metric: Metric, figure: Estimate) -> list[str]:
    return [metric.title, _value(figure), _counts(figure), _interval(figure)]


def _figures(rows: Sequence[Sequence[str]], *more: str) -> str:
    return table(["Measure", "Value", "Counts", "95 % interval", *more], rows)


def _parts(title: str, parts: Mapping[str, Pooled], metrics: Sequence[Metric]) -> str:
    figures = {key: {m: part.figure(m) for m in metrics} for key, part in parts.items()}
    metrics = [metric for metric in metrics if any(row[metric].whole for row in figures.values())]
    rows = [[key, *(_cell(row[metric]) for metric in metrics)] for key, row in figures.items()]
    header = [title, *(metric.title for metric in metrics)]
    return table(header, [row for row in rows if any(row[1:])])


def _windows(result: Pooled, sites: Mapping[str, Pooled]) -> str:
    """Without both classes, most of these figures mean nothing."""
    rows = []
    for site, part in [("(all)", result), *sites.items()]:
        for kind, metrics in (("raw", RAW_WINDOWS), ("smoothed", SMOOTHED_WINDOWS)):
            if (area := part.auc(kind == "smoothed")).whole:
                rows.append([site, kind, *map(_cell, [*map(part.figure, metrics), area])])
    return table(["Site", "Scores", *(metric.title for metric in RAW_WINDOWS), "AUC"], rows)


def suggestion(result: Pooled, precision: float | None, false_per_hour: float | None) -> str:
    if not result.sweep:
        return "There is none, because there are no detection scores to choose by."
    if not result.calls and precision is not None:
        return "There is none, because precision needs annotated calls."
    if not result.can_be_false and precision is not None:
        return "There is none, because precision needs audio without calls. Give --reviewed."
    if not result.figure(Metric.FALSE_PER_HOUR).whole and false_per_hour is not None:
        return "There is none, because an alarm rate needs reviewed audio. Give --reviewed."
    if (threshold := result.threshold_for(precision, false_per_hour)) is None:
        return "No threshold reaches that. Ask for less, or adapt the model with train --from."
    counts = result.counts_at(threshold)
    metrics = (Metric.FALSE_PER_HOUR, Metric.CALLS_FOUND, Metric.PRECISION)
    figures = {metric: estimate(metric, counts) for metric in metrics}
    text = f"`--threshold {threshold:g}` gives, on this audio:\n\n{_figures(_rows(figures))}"
    if (precision is not None and figures[Metric.PRECISION].low < precision) or (
        false_per_hour is not None and figures[Metric.FALSE_PER_HOUR].high > false_per_hour
    ):
        text += "\n\nThe interval reaches past what was asked for. More audio would narrow it."
    return text


def _thresholds(result: Pooled) -> str:
    sweep = result.sweep.values()
    metrics = [m for m in (*_SUMMARY, Metric.PRECISION) if any(row[m].whole for row in sweep)]
    if not metrics:
        return ""
    if any(row[Metric.UNJUDGED].part for row in sweep):
        metrics.append(Metric.UNJUDGED)
    rows = [[f"{t:g}", *(_value(row[m]) for m in metrics)] for t, row in result.sweep.items()]
    return table(["Threshold", *(metric.title for metric in metrics)], rows)


def _each_type(result: Pooled) -> str:
    types, calls = result.types, [c for c in result.calls if c.span.call_type and c.is_sampled]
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


def _with_counts(figure: Estimate) -> str:
    return f"{_value(figure)} ({_counts(figure)})" if figure.whole else ""


def _interval(figure: Estimate) -> str:
    if math.isnan(figure.low):
        return ""
    return f"{_number(figure.low, figure)} to {_number(figure.high, figure)}"


def _cell(figure: Estimate) -> str:
    details = "; ".join(filter(None, [_counts(figure), _interval(figure)]))
    return f"{_value(figure)} ({details})" if figure.whole and details else _value(figure)
