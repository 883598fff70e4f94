"""The figures behind a report's charts. Each counts doubted calls apart from the others."""

from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import tzinfo
from itertools import accumulate
from typing import Any

import numpy as np

from orca_integrations.intervals import Interval
from orca_plugin.review import periods
from orca_plugin.review.periods import DAY_S, HOUR_S
from orca_plugin.review.survey import Call, Site, by_doubt

_MOST_BARS = 120
_STEPS = {
    "second": (1, (1, 2, 5, 10, 30)),
    "minute": (60, (1, 2, 5, 10, 30)),
    "hour": (HOUR_S, (1, 2, 3, 6, 12)),
    "day": (DAY_S, (1, 2, 4, 7, 14, 30, 90, 365, 36_500)),
}


def timeline(sites: Sequence[Site], zone: tzinfo) -> dict[str, Any] | None:
    """Calls and effort along the clock or, if no recording has one, along them all end to end."""
    efforts = [site.effort for site in sites if site.effort]
    offsets: dict[str, float] = {}
    if not (timed := bool(efforts)):
        effort, offsets = _end_to_end(sites)
        if not effort:
            return None
        efforts = [effort]

    first, last = min(e[0][0] for e in efforts), max(e[-1][1] for e in efforts)
    unit, count, step = next(
        (unit, count, count * seconds)
        for unit, (seconds, counts) in _STEPS.items()
        for count in counts
        if count * seconds * _MOST_BARS >= last - first
    )
    offset = periods.moment(first, zone).utcoffset() if timed else None
    first -= (first + (offset.total_seconds() if offset else 0)) % min(step, DAY_S)
    bars = np.arange(first, last, step)[:, None] + np.array([0, step])
    form = {"second": "%H:%M:%S", "minute": "%H:%M", "hour": "%d %b %H:%M", "day": "%d %b %Y"}[unit]
    parts = by_doubt(call for site in sites for call in (site.timed if timed else site.calls))
    starts = {
        name: (offsets.get(call.event.file, 0) + call.span[0] for call in calls)
        for name, calls in parts.items()
    }
    return {
        "timed": timed,
        "step": f"{count} {unit}s" if count > 1 else unit,
        "day": f"{periods.moment(first, zone):%d %b %Y}" if timed and unit != "day" else "",
        "labels": [
            periods.moment(s + HOUR_S * (unit == "day"), zone).strftime(form)
            if timed
            else f"{s // 3600:.0f}:{s // 60 % 60:02.0f}:{s % 60:02.0f}"
            for s in bars[:, 0].tolist()
        ],
        **{name: periods.starts_in(bars, own).tolist() for name, own in starts.items()},
        "effort_s": np.sum([periods.seconds_in(bars, e) for e in efforts], 0).tolist(),
    }


def _end_to_end(sites: Sequence[Site]) -> tuple[list[Interval], dict[str, float]]:
    """The effort and the start of each recording, in seconds along all the recordings."""
    analyses = [analysis for site in sites for analysis in site.analyses]
    before = accumulate((analysis.recording.duration_s for analysis in analyses), initial=0.0)
    offsets = {str(a.recording.path): s for a, s in zip(analyses, before, strict=False)}
    effort = [
        (offset + start, offset + end)
        for analysis, offset in zip(analyses, offsets.values(), strict=True)
        for start, end in analysis.analysed
    ]
    return effort, offsets


def time_of_day(sites: Sequence[Site], zone: tzinfo) -> dict[str, list[float]]:
    sums = {name: np.zeros(24) for name in ("calls", "doubted", "effort_s")}
    for site in sites:
        hours = periods.hours(periods.days(site.effort, zone))
        on_clock = [periods.moment(start, zone).hour for start in hours[:, 0].tolist()]
        for name, calls in by_doubt(site.timed).items():
            np.add.at(sums[name], on_clock, periods.calls_in(hours, calls))
        np.add.at(sums["effort_s"], on_clock, periods.seconds_in(hours, site.effort))
    return {name: by_hour.tolist() for name, by_hour in sums.items()}


def call_types(sites: Sequence[Site]) -> list[tuple[str, int]]:
    types = (call.event.call_type for site in sites for call in by_doubt(site.calls)["calls"])
    return Counter(filter(None, types)).most_common()


def doubts(sites: Sequence[Site]) -> list[tuple[str, int]]:
    doubted = (call for site in sites for call in by_doubt(site.calls)["doubted"])
    return Counter(call.event.doubt for call in doubted).most_common()


def scores(sites: Sequence[Site]) -> dict[str, list[int]]:
    parts = by_doubt(call for site in sites for call in site.calls)
    return {name: _by_score(calls) for name, calls in parts.items()}


def _by_score(calls: Iterable[Call]) -> list[int]:
    """The number of calls in each fiftieth of the range from 0 to 1."""
    counts = Counter(min(round(1000 * call.score) // 20, 49) for call in calls)
    return [counts[index] for index in range(50)]
