"""Tables for statistics: calls, encounters, and presence by hour and by day, with effort."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime, tzinfo
from pathlib import Path

from orca_integrations import clock
from orca_integrations.annotations import ACCEPTED, REJECTED
from orca_integrations.formats import detections
from orca_integrations.tabular.spreadsheet import csv_text
from orca_plugin import presence
from orca_plugin.repertoire.table import MEASURED_COLUMNS, measured_rows
from orca_plugin.results import decisions
from orca_plugin.results.folder import ResultFolder
from orca_plugin.review import periods
from orca_plugin.review.survey import Call, Site, encounters, standing

FOLDER = Path("summary")

_ENCOUNTER = "site encounter start_utc end_utc duration_s file start_s calls accepted unreviewed"
_DISAGREEMENT = "disagreement file start_s end_s start_utc reviewer source said decided_utc"
_COUNTS = (
    "effort_s effort_minutes calls positive_minutes accepted unreviewed rejected doubtful present"
)


def tables(
    results: ResultFolder, sites: Sequence[Site], gap_s: float, zone: tzinfo
) -> Iterator[tuple[Path, str]]:
    """Each table's path within the result folder, and its text."""
    runs = [(site, run) for site in sites for run in encounters(standing(site.calls), gap_s)]
    yield FOLDER / "calls.csv", _calls(runs)
    yield FOLDER / "contours.csv", _contours(results, runs)
    rows = ([site.name, n, *_encounter(run)] for n, (site, run) in enumerate(runs, 1))
    yield (
        FOLDER / "encounters.csv",
        csv_text([*_ENCOUNTER.split(), "best_score", "call_types", "status"], rows),
    )

    hourly, daily = [], []
    for site in sites:
        days = periods.days(site.effort, zone)
        for start, counts in _counts(site, periods.hours(days)):
            local = start.astimezone(zone)
            hourly.append([site.name, clock.iso(start), local.date(), local.hour, *counts])
        for start, counts in _counts(site, days):
            daily.append([site.name, clock.iso(start), start.astimezone(zone).date(), *counts])
    yield FOLDER / "hourly.csv", csv_text(f"site start_utc date hour {_COUNTS}".split(), hourly)
    yield FOLDER / "daily.csv", csv_text(f"site start_utc date {_COUNTS}".split(), daily)
    if results.log or results.strays:
        stand = (decision for own in results.decisions.values() for decision in own)
        in_order = sorted(stand, key=lambda d: (d.event.file, d.span, d.time))
        yield FOLDER / "decisions.csv", decisions.text(in_order)
        yield FOLDER / "disagreements.csv", csv_text(_DISAGREEMENT.split(), _disagreements(results))


def _disagreements(results: ResultFolder) -> Iterator[list[object]]:
    for number, verdict in enumerate(results.disagreements, 1):
        for d in verdict.decisions:
            event = d.event
            yield [
                *(number, event.file, *d.span, event.start_utc and clock.iso(event.start_utc)),
                *(d.reviewer, d.source, d.summary, d.decided_utc),
            ]


def _calls(runs: Sequence[tuple[Site, list[Call]]]) -> str:
    header, rows = detections.tabulate([call.event for _, run in runs for call in run])
    more = (
        [site.name, number, "TRUE" if call.verdict else "FALSE"]
        for number, (site, run) in enumerate(runs, 1)
        for call in run
    )
    whole = ((*row[:-1], *cells, row[-1]) for row, cells in zip(rows, more, strict=True))
    return csv_text([*header[:-1], "site", "encounter", "reviewed", detections.DOUBT], whole)


def _contours(results: ResultFolder, runs: Sequence[tuple[Site, list[Call]]]) -> str:
    """Its rows are those of the table of calls."""
    calls = [(site.name, call) for site, run in runs for call in run]
    measured = measured_rows(results.store, ((site, c.record, c.event) for site, c in calls))
    return csv_text(MEASURED_COLUMNS, measured)


def _encounter(run: Sequence[Call]) -> list[object]:
    first, end = run[0].event, max(call.span[1] for call in run)
    accepted = sum(call.verdict == ACCEPTED for call in run)
    types = Counter(filter(None, (call.event.call_type for call in run)))
    return [
        first.start_utc and clock.iso(first.start_utc),
        first.start_utc and clock.iso(periods.moment(end)),
        round(end - run[0].span[0], 3),
        first.file,
        round(first.start_s, 3),
        len(run),
        accepted,
        len(run) - accepted,
        max(call.score for call in run),
        "; ".join(f"{name} {count}" for name, count in types.most_common()),
        presence.best(call.status for call in run),
    ]


def _counts(site: Site, spans: periods.Periods) -> Iterator[tuple[datetime, list[object]]]:
    """Where nothing was heard the counts are empty, since 0 would say that no whale called."""
    calls = standing(site.timed)
    columns = [
        periods.seconds_in(spans, site.effort),
        periods.minutes_in(spans, site.effort),
        periods.calls_in(spans, calls),
        periods.minutes_in(spans, (call.span for call in calls)),
        *(
            periods.calls_in(spans, (call for call in site.timed if call.verdict == verdict))
            for verdict in (ACCEPTED, "", REJECTED)
        ),
    ]
    rows = zip(*(column.tolist() for column in columns), strict=True)
    for start, row, held in zip(
        spans[:, 0].tolist(), rows, periods.split(spans, calls), strict=True
    ):
        statuses = [call.status for call in held]
        present = presence.present(statuses)
        cells = [*row, statuses.count(presence.DOUBTFUL), None if present is None else int(present)]
        yield periods.moment(start), cells if row[0] else [0, 0, *[None] * 7]
