"""The figures behind a site's charts. Each counts doubted calls apart from the others."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from orca_plugin.review.clocks import SiteClock, elapsed
from orca_plugin.survey.counts import counts
from orca_plugin.survey.periods import DAY_S, HOUR_S, Periods
from orca_plugin.survey.site import Site

_MOST_BARS, _MOST_TICKS = 120, 8
_STEPS = {
    "second": (1, (1, 2, 5, 10, 30)),
    "minute": (60, (1, 2, 5, 10, 30)),
    "hour": (HOUR_S, (1, 2, 3, 6, 12)),
    "day": (DAY_S, (1, 2, 4, 7, 14, 30, 90, 365, 36_500)),
}
_STEPS_S = [count * seconds for seconds, counts in _STEPS.values() for count in counts]


def of(clock: SiteClock) -> dict[str, Any]:
    site, hourly = clock.site, counts(clock.site, clock.hours)
    by_hour = {"calls": hourly.calls - hourly.doubted, "doubted": hourly.doubted}
    by_hour["effort_s"] = hourly.effort_s  # type: ignore[assignment]
    doubted, scored = site.rows["doubt"] > 0, site.standing & ~np.isnan(site.rows["score"])
    fiftieths = (1000 * np.nan_to_num(site.rows["score"])).round().astype(int).clip(0, 999) // 20
    return {
        "timeline": _on_the_clock(clock) if len(clock.days) else _end_to_end(clock),
        "time_of_day": {
            name: np.bincount(clock.hours_of_day, values, 24).tolist()
            for name, values in by_hour.items()
        },
        "call_types": ranking(site, site.rows["type"][site.standing & ~doubted]),
        "scores": {
            name: np.bincount(fiftieths[scored & own], minlength=50).tolist()
            for name, own in {"calls": ~doubted, "doubted": doubted}.items()
        },
    }


def ranking(site: Site, codes: NDArray[np.int32]) -> list[tuple[str, int]]:
    """The words that the codes stand for, each with its count, the commonest first."""
    found = zip(site.words[1:], np.bincount(codes)[1:].tolist(), strict=False)
    return sorted((pair for pair in found if pair[1]), key=lambda pair: -pair[1])


def _step(seconds: float) -> tuple[str, int]:
    steps = ((unit, count) for unit, (_, counts) in _STEPS.items() for count in counts)
    return next(step for step in steps if _STEPS[step[0]][0] * step[1] * _MOST_BARS >= seconds)


def _on_the_clock(clock: SiteClock) -> dict[str, Any]:
    """Bars of an hour or more are made of the tables' own hours and days."""
    first, last = clock.site.effort[0, 0], clock.site.effort[-1, 1]
    unit, count = _step(min(last - first, len(clock.days) * DAY_S))
    step = _STEPS[unit][0] * count
    if unit == "day":
        edges = np.append(clock.days[::count, 0], clock.days[-1, 1])
    elif unit == "hour":
        edges = np.append(clock.hours[clock.hours_of_day % count == 0, 0], clock.hours[-1, 1])
    else:
        starts = np.concatenate([np.arange(a, b, step) for a, b in clock.days.tolist()])
        edges = np.append(starts, clock.days[-1, 1])
    bars = np.column_stack([edges[:-1], edges[1:]])
    bars = bars[(bars[:, 1] > first) & (bars[:, 0] < last)]
    every = next(s for s in _STEPS_S if s % step == 0 and s * _MOST_TICKS >= len(bars) * step)
    ticks, dated = [], None
    for place, start in enumerate(bars[:, 0].tolist()):
        local = clock.local(start)
        seconds = local.hour * HOUR_S + local.minute * 60 + local.second
        on_tick = (
            place * step % every == 0
            if unit == "day"
            else (local.toordinal() * DAY_S + seconds) % every == 0
        )
        if on_tick:
            date = f"{local:%d %b}" if dated else f"{local:%d %b %Y}"
            hour = "" if every >= DAY_S else f"{local:%H:%M}" if every >= 60 else f"{local:%X}"
            ticks.append([place, f"{date * (local.date() != dated)} {hour}".strip()])
            dated = local.date()
    return _bars(clock, bars, unit, count) | {"ticks": ticks, "timed": True}


def _end_to_end(clock: SiteClock) -> dict[str, Any] | None:
    """Where no recording has a clock time, the axis runs along them all."""
    site = clock.site
    lengths = [recorded.analysis.recording.duration_s for recorded in site.recorded]
    if not sum(lengths):
        return None
    before, (unit, count) = np.cumulative_sum(lengths, include_initial=True), _step(sum(lengths))
    step = _STEPS[unit][0] * count
    along = np.append(np.arange(0, before[-1], step), before[-1])
    owners = before[:-1].searchsorted(along, "right") - 1
    edges = site.origins[owners] + along - before[owners]
    marked = range(0, len(along) - 1, -(-len(along) // _MOST_TICKS))
    return _bars(clock, np.column_stack([edges[:-1], edges[1:]]), unit, count) | {
        "ticks": [[place, elapsed(along[place])] for place in marked],
        "effort_s": np.diff(along).tolist(),
        "timed": False,
    }


def _bars(clock: SiteClock, bars: Periods, unit: str, count: int) -> dict[str, Any]:
    found = counts(clock.site, bars)
    return {
        "step": f"{count} {unit}s" if count > 1 else unit,
        "spans": [[start, end, clock.label(start, end)] for start, end in bars.tolist()],
        "calls": (found.calls - found.doubted).tolist(),
        "doubted": found.doubted.tolist(),
        "effort_s": found.effort_s.tolist(),
    }
