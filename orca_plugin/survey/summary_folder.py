"""Writing the folder `summary` in a result folder."""

import json
from collections.abc import Iterator, Mapping
from datetime import tzinfo
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from orca_integrations import clock
from orca_integrations.files import write_whole
from orca_integrations.tabular.spreadsheet import csv_text
from orca_plugin.repertoire.table import MEASURED_COLUMNS, measured_rows
from orca_plugin.results import decisions, paths, tables
from orca_plugin.results.checksums import Checksums, Table
from orca_plugin.results.folder import ResultFolder
from orca_plugin.survey import summaries
from orca_plugin.survey.sites import Survey
from orca_plugin.survey.sun import Position

FOLDER, PAGE = Path("summary"), Path("report.html")
FIGURES = FOLDER / "figures"
_CHOICES = paths.RECORDS / "presence.json"
_DISAGREEMENT = "disagreement file start_s end_s start_utc reviewer source said decided_utc"


class Written(NamedTuple):
    """`kept` are the files that stay as they were, because they have been edited."""

    kept: list[Path]
    notes: list[str]


def write_summary(
    survey: Survey,
    gap_s: float | None,
    zone: tzinfo,
    force: bool,
    page: str | None = None,
    draw: bool = False,
) -> Written:
    """The folder's own tables follow the decisions too.

    Once figures have been asked for with `draw`, they are drawn with every summary.
    """
    store, folder = survey.results.store, survey.results.path
    own = summaries.tables(survey.sites, gap_s, zone)
    texts = [((FOLDER / f"{name}.csv"), text) for name, text in chain(own, _of_review(survey))]
    texts += [] if page is None else [(PAGE, page)]
    with store.writing(), store.locked():
        store.refresh()
        published = tables.publish(ResultFolder(store))
        written = (Table(path.as_posix(), partial(iter, [text])) for path, text in texts)
        others = [PAGE.name] if page is None else []
        kept = Checksums(folder, "report").write(written, force, others=others)
        if draw or (folder / FIGURES).is_dir():
            from orca_plugin.survey.figures import figures

            for name, content in figures(survey.sites, zone, _positions(folder)):
                write_whole(folder / FIGURES / name, content)
    return Written(kept, [*published.notes, *map(_on_edited, published.kept[:10])])


def zone_for(folder: Path, given: str | None) -> str:
    """The time zone that is given, or else the last one that `presence` or `review` was given."""
    return given or str(_stored(folder).get("timezone", "UTC"))


def remember(folder: Path, timezone: str | None, positions: Mapping[str, Position]) -> None:
    if timezone or positions:
        known = {
            "timezone": zone_for(folder, timezone),
            "positions": _positions(folder) | {**positions},
        }
        write_whole(folder / _CHOICES, json.dumps({"format_version": 1} | known))


def _positions(folder: Path) -> dict[str, Position]:
    return {name: Position(*at) for name, at in _stored(folder).get("positions", {}).items()}


def _stored(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / _CHOICES).read_bytes()))
    except OSError, TypeError, ValueError:
        return {}


def _of_review(survey: Survey) -> Iterator[tuple[str, str]]:
    results = survey.results
    calls = (site.call(i) for site in survey.sites for i in np.flatnonzero(site.standing).tolist())
    measured = measured_rows(results.store, ((c.site.name, c.record, c.event) for c in calls))
    yield "contours", csv_text(MEASURED_COLUMNS, measured)
    if results.log or results.strays:
        stand = (decision for own in results.decisions.values() for decision in own)
        yield (
            "decisions",
            decisions.text(sorted(stand, key=lambda d: (d.event.file, d.span, d.time))),
        )
        yield "disagreements", csv_text(_DISAGREEMENT.split(), _disagreements(results))


def _disagreements(results: ResultFolder) -> Iterator[list[object]]:
    for number, verdict in enumerate(results.disagreements, 1):
        for d in verdict.decisions:
            event = d.event
            yield [
                *(number, event.file, *d.span, event.start_utc and clock.iso(event.start_utc)),
                *(d.reviewer, d.source, d.summary, d.decided_utc),
            ]


def _on_edited(table: Path) -> str:
    return f"{table} was edited, so it was not written again. Delete it to have ours back."
