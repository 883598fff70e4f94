"""Writing the folder `summary` in a result folder."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import tzinfo
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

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
_POSITIONS = paths.RECORDS / "positions.json"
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
    positions: Mapping[str, Position] | None = None,
) -> Written:
    """The folder's own tables follow the decisions too.

    Figures are drawn if `positions` are given, even none, and from then on with every summary.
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
        if positions is not None or (folder / FIGURES).is_dir():
            from orca_plugin.survey.figures import figures

            for name, content in figures(survey.sites, zone, _remembered(folder, positions or {})):
                write_whole(folder / FIGURES / name, content)
    return Written(kept, [*published.notes, *map(_on_edited, published.kept[:10])])


def _remembered(folder: Path, given: Mapping[str, Position]) -> dict[str, Position]:
    positions = {}
    with suppress(OSError, KeyError, TypeError, ValueError):
        stored = json.loads((folder / _POSITIONS).read_bytes())["positions"]
        positions = {name: Position(*degrees) for name, degrees in dict(stored).items()}
    if given:
        positions |= given
        write_whole(folder / _POSITIONS, json.dumps({"format_version": 1, "positions": positions}))
    return positions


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
