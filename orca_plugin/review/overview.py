"""What the page shows of a whole run: totals, and each site's calendar, encounters and charts."""

from collections import Counter
from collections.abc import Iterator
from datetime import tzinfo
from functools import cached_property
from itertools import groupby
from typing import Any

import numpy as np

from orca_integrations import intervals
from orca_integrations.paths import path_parts
from orca_plugin.presence import CONFIRMED, RANKS
from orca_plugin.review import charts, sampling
from orca_plugin.review.cards import who_said
from orca_plugin.review.clocks import SiteClock
from orca_plugin.survey.counts import counts
from orca_plugin.survey.encounters import Encounters, duty_cycle_breaks, encounters, status_counts
from orca_plugin.survey.sites import Survey
from orca_plugin.vocabulary import ENCOUNTER_GAP_S

_MOST_LISTED = 200
_MOST_DAYS_BY_HOUR = 14
_WEEK_S = 7 * 86_400


class Overview:
    """What no decision changes is worked out once."""

    def __init__(self, survey: Survey, zone: tzinfo, gap_s: float | None) -> None:
        self._survey, self._zone, self._gap_s = survey, zone, gap_s
        self.clocks = [SiteClock(site, zone) for site in survey.sites]

    def data(self) -> dict[str, Any]:
        results, sites = self._survey.results, self._survey.sites
        setups = (record.setup for record in results.records if not record.analysis.error)
        setup = next(setups, next(iter(results.store.records.values())).setup)
        return {
            "title": results.path.resolve().name,
            "zone": str(self._zone),
            "totals": self._totals(),
            "sites": [
                {"name": clock.site.name, "calendar": _calendar(clock), **charts.of(clock)}
                for clock in self.clocks
            ],
            "encounters": self.encounters(),
            "disagreements": self.disagreements(),
            "bands": sampling.tallies(sites, setup.settings["events"]["threshold"]["on"]),
            "run": setup.run,
            "settings": setup.settings,
            **self._remarks,
        }

    def encounters(self) -> list[tuple[object, ...]]:
        """Those of `encounters.csv`, and between them the runs of calls that were rejected.

        One that lasts over a week is listed week by week. Each has its site's number, start, end,
        label, status, calls, doubted calls, best score, and the hours that await a decision.
        """
        found: list[tuple[Any, ...]] = []
        for number, clock in enumerate(self.clocks):
            site = clock.site
            standing = encounters(site, self._gap_s)
            starts, ends = (
                standing.reduced(np.minimum, "start"),
                standing.reduced(np.maximum, "end"),
            )
            inside = (
                site.rows["start"]
                < np.append(-np.inf, ends)[starts.searchsorted(site.rows["start"], "right")]
            )
            own = list(_entries(standing, clock))
            own += _entries(encounters(site, self._gap_s, site.rows["rejected"] & ~inside), clock)
            found += ((number, *entry) for entry in sorted(own))
        return found

    def disagreements(self) -> list[dict[str, object]]:
        """Neighbouring stretches on which the same things were said are listed as one."""
        survey, found = self._survey, list[dict[str, object]]()
        placed = []
        for key, (calls, stretches) in survey.results.verdicts.items():
            for verdict in (
                v for v in (*calls, *stretches) if v.word is None and key in survey.places
            ):
                site, owner = survey.places[key]
                span = site.time_of(owner, verdict.span[0]), site.time_of(owner, verdict.span[1])
                said = who_said(verdict.decisions), verdict.decisions[0].is_stretch
                placed.append((survey.sites.index(site), said, span))
        for (number, (said, is_stretch)), own in groupby(sorted(placed), lambda entry: entry[:2]):
            reach = ENCOUNTER_GAP_S * is_stretch
            for start, end in intervals.union((a, b + reach + 0.001) for *_, (a, b) in own):
                label = self.clocks[number].label(start, end - reach)
                where = {"site": number, "from": start - 0.001, "to": end - reach, "label": label}
                found.append({"span": where, "said": said})
        return found[:_MOST_LISTED]

    def _totals(self) -> dict[str, object]:
        sites, doubts = self._survey.sites, Counter[str]()
        for site in sites:
            doubts.update(dict(charts.ranking(site, site.rows["doubt"][site.standing])))
        accepted, rejected = (
            sum(int(site.rows[name].sum()) for site in sites) for name in ("accepted", "rejected")
        )
        return {
            "accepted": accepted,
            "rejected": rejected,
            "unreviewed": sum(len(site.rows) for site in sites) - accepted - rejected,
            "doubts": doubts.most_common(),
            "encounters": status_counts(sites, self._gap_s),
            "gap_s": ENCOUNTER_GAP_S if self._gap_s is None else self._gap_s,
            "duty_cycle": self._gap_s is None and any(len(duty_cycle_breaks(s)) for s in sites),
            "analysed_s": sum(site.analysed_s for site in sites),
            "recordings": self._recordings,
        }

    @cached_property
    def _recordings(self) -> Counter[str]:
        return Counter(analysis.status for analysis in self._survey.results.analyses)

    @cached_property
    def _remarks(self) -> dict[str, object]:
        noted = [a for a in self._survey.results.analyses if a.error or a.notes]
        noted.sort(key=lambda analysis: not analysis.error)
        return {
            "remarks": [
                [
                    "/".join(path_parts(str(a.recording.path))[-2:]),
                    a.status,
                    a.error or "; ".join(a.notes),
                ]
                for a in noted[:_MOST_LISTED]
            ],
            "remarks_left_out": max(0, len(noted) - _MOST_LISTED),
        }


def _entries(found: Encounters, clock: SiteClock) -> Iterator[tuple[Any, ...]]:
    if not len(found.calls):
        return iter(())
    rows = found.site.rows
    times = rows["start"][found.calls]
    weeks = (times - np.repeat(times[found.firsts], found.sizes)) // _WEEK_S
    found = found._replace(firsts=np.union1d(found.firsts, np.flatnonzero(np.diff(weeks)) + 1))
    begins = np.diff(clock.hour_of(found.calls), prepend=-1) != 0
    begins[found.firsts] = True
    ranks = np.minimum.reduceat(rows["rank"][found.calls], parts := np.flatnonzero(begins))
    undecided = (ranks != RANKS[CONFIRMED]) & (ranks != RANKS["rejected"])
    starts, ends = times[found.firsts].tolist(), found.reduced(np.maximum, "end").tolist()
    return zip(
        starts,
        [end + 0.001 for end in ends],
        map(clock.label, starts, ends, strict=True),
        found.statuses,
        found.sizes.tolist(),
        np.add.reduceat(rows["doubt"][found.calls] > 0, found.firsts, dtype=int).tolist(),
        np.nan_to_num(found.reduced(np.fmax, "score")).tolist(),
        np.add.reduceat(undecided, parts.searchsorted(found.firsts), dtype=int).tolist(),
        strict=True,
    )


def _calendar(clock: SiteClock) -> dict[str, object] | None:
    """A row of hours for each day or, for more than two weeks, a row of days for each month.

    A cell has its start, end, label, state and calls, and whether it awaits a decision.
    """
    if not len(clock.days):
        return None
    hourly = counts(clock.site, clock.hours)
    undecided = (hourly.calls > 0) & (hourly.confirmed == 0)
    by_hour = len(clock.days) <= _MOST_DAYS_BY_HOUR
    spans, found = (
        (clock.hours, hourly) if by_hour else (clock.days, counts(clock.site, clock.days))
    )
    if not by_hour:
        undecided = np.logical_or.reduceat(undecided, clock.hours[:, 0].searchsorted(spans[:, 0]))
    columns = spans.tolist(), found.states, found.calls.tolist(), undecided.tolist()
    cells = [
        (clock.local(start), [start, end, clock.label(start, end), *rest])
        for (start, end), *rest in zip(*columns, strict=True)
    ]
    rows = []
    for label, group in groupby(
        cells, lambda cell: cell[0].strftime("%a %d %b" if by_hour else "%b %Y")
    ):
        times, own = zip(*group, strict=True)
        before = 0 if by_hour else times[0].day - 1
        rows.append({"label": label, "before": before, "cells": own})
    return {"by_hour": by_hour, "rows": rows}
