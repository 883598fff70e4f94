"""Tables for statistics: calls, encounters, and presence by hour and by day, with effort."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo

import numpy as np

from orca_integrations import clock
from orca_integrations.annotations import Event
from orca_integrations.formats import detections
from orca_integrations.tabular.spreadsheet import csv_text
from orca_plugin import presence
from orca_plugin.survey import periods
from orca_plugin.survey.counts import counts
from orca_plugin.survey.encounters import encounters
from orca_plugin.survey.site import Indices, Site

_ENCOUNTER = (
    "site encounter start_utc end_utc duration_s file start_s calls accepted unreviewed "
    "best_score call_types status"
)
_COUNTS = (
    "effort_s effort_minutes calls positive_minutes accepted unreviewed rejected doubtful present"
)


def tables(sites: Sequence[Site], gap_s: float | None, zone: tzinfo) -> Iterator[tuple[str, str]]:
    """Each table's name, and its text."""
    runs = [(site, run) for site in sites for run in encounters(site, gap_s).each()]
    yield "calls", _calls(runs)
    rows = ([site.name, n, *_encounter(site, run)] for n, (site, run) in enumerate(runs, 1))
    yield "encounters", csv_text(_ENCOUNTER.split(), rows)

    hourly, daily = [], []
    for site in sites:
        days = periods.days(site.effort, zone)
        for start, cells in _counts(site, periods.hours(days)):
            local = start.astimezone(zone)
            hourly.append([site.name, clock.iso(start), local.date(), local.hour, *cells])
        for start, cells in _counts(site, days):
            daily.append([site.name, clock.iso(start), start.astimezone(zone).date(), *cells])
    yield "hourly", csv_text(f"site start_utc date hour {_COUNTS}".split(), hourly)
    yield "daily", csv_text(f"site start_utc date {_COUNTS}".split(), daily)


def _calls(runs: Sequence[tuple[Site, Indices]]) -> str:
    events: list[Event] = [event for site, run in runs for event in site.events[run]]
    header, rows = detections.tabulate(events)
    more = (
        [site.name, number, "TRUE" if accepted else "FALSE", presence.STATUSES[rank]]
        for number, (site, run) in enumerate(runs, 1)
        for accepted, rank in site.rows[["accepted", "rank"]][run].tolist()
    )
    whole = ((*row[:-1], *cells, row[-1]) for row, cells in zip(rows, more, strict=True))
    return csv_text(
        [*header[:-1], "site", "encounter", "reviewed", "status", detections.DOUBT], whole
    )


def _encounter(site: Site, run: Indices) -> list[object]:
    rows, first = site.rows[run], site.events[run[0]]
    accepted, end = int(rows["accepted"].sum()), float(rows["end"].max())
    types = Counter(site.words[code] for code in rows["type"].tolist() if code)
    best = float(np.fmax.reduce(rows["score"]))
    return [
        first.start_utc and clock.iso(first.start_utc),
        first.start_utc and clock.iso(periods.moment(end)),
        round(end - float(rows["start"][0]), 3),
        first.file,
        round(first.start_s, 3),
        len(run),
        accepted,
        len(run) - accepted,
        None if math.isnan(best) else best,
        "; ".join(f"{name} {count}" for name, count in types.most_common()),
        presence.STATUSES[rows["rank"].min()],
    ]


def _counts(site: Site, spans: periods.Periods) -> Iterator[tuple[datetime, list[object]]]:
    """Where nothing was heard the counts are empty, since 0 would say that no whale called."""
    found, rows = counts(site, spans), site.rows[site.standing]
    columns = [
        found.effort_s,
        periods.minutes_in(spans, site.effort),
        found.calls,
        periods.minutes_in(spans, np.column_stack([rows["start"], rows["end"]])),
        *(found.accepted, found.calls - found.accepted, found.rejected, found.doubtful),
    ]
    cells = zip(*(column.tolist() for column in columns), strict=True)
    for start, row, present in zip(
        spans[:, 0].tolist(), cells, found.present.tolist(), strict=True
    ):
        known = [*row, None if math.isnan(present) else int(present)]
        yield periods.moment(start), known if row[0] else [0, 0, *[None] * 7]
