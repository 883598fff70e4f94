"""What the page knows of each call that it shows, and of the decisions on it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import tzinfo
from operator import attrgetter
from pathlib import Path

from orca_integrations.annotations import Event
from orca_integrations.formats import detections
from orca_integrations.intervals import SpanIndex
from orca_integrations.memo import Memo
from orca_integrations.paths import path_parts
from orca_integrations.recordings.sites import shared_depth
from orca_plugin.presence import CONFIRMED, LIKELY
from orca_plugin.results import decisions, paths
from orca_plugin.results.decision_reader import read_decisions
from orca_plugin.results.decisions import Decision
from orca_plugin.results.folder import ResultFolder
from orca_plugin.results.records import Record
from orca_plugin.results.verdicts import coincide, span_of
from orca_plugin.review import media, sampling
from orca_plugin.review.survey import Call

COLUMNS = (*detections.COLUMNS, *decisions.COLUMNS, "site", "duration_s")


class Cards:
    """`find` gives the path at which a recording now is, so that training can find it."""

    def __init__(
        self, results: ResultFolder, zone: tzinfo, find: Callable[[Record], Path | None]
    ) -> None:
        self._results, self._zone, self._find = results, zone, find
        self._depth = shared_depth({tuple(path_parts(r.file)[:-1]) for r in results.records})
        self._logs: Memo[SpanIndex[Decision]] = Memo(
            lambda key: SpanIndex(results.log.get(key, ()), attrgetter("span"))
        )
        self._standing = {id(d) for own in results.decisions.values() for d in own}

    def card(self, call: Call) -> dict[str, object]:
        event, view = call.event, media.View.of(call)
        local = event.start_utc and event.start_utc.astimezone(self._zone)
        log = [
            d
            for d in self._logs[call.record.key].at(span_of(event))
            if coincide(d.span, span_of(event))
        ]
        own = sorted((d for d in log if id(d) in self._standing), key=attrgetter("time"))
        return {
            "id": call.id,
            "cells": _cells(replace(event, file=str(self._find(call.record) or event.file))),
            "sound": call.record.sound,
            "name": self.name(event.file),
            "channels": call.record.analysis.recording.channels,
            "clock": local and f"{local:%Y-%m-%d %H:%M:%S}",
            "view": [view.start_s, view.end_s, view.top_hz],
            "band": sampling.band_floor(call),
            "verdict": "" if call.recheck else call.verdict,
            "doubt": event.doubt,
            "likeliest": event.likeliest_types,
            "likely": call.status in (CONFIRMED, LIKELY),
            "remark": _remark(call, own),
            "urgent": call.disputed or call.recheck,
            "standing": [
                {
                    "id": d.identity,
                    "author": d.author,
                    "named": bool(d.reviewer),
                    "word": d.word,
                    "species": d.species,
                }
                for d in own
            ],
            "filed": [d.decided_utc for d in log],
        }

    def name(self, file: str) -> str:
        return "/".join(path_parts(file)[self._depth :])

    def filed(self) -> Iterator[list[object]]:
        """The rows of `decisions.csv`. The page saves them too, as its file may replace it."""
        path = self._results.path / paths.DECISIONS
        for row in (read_decisions(path) or ()) if path.exists() else ():
            placed = [] if row.event.clock_only else self._results.resolver.place(row)
            for record, own in placed:
                file = str(self._find(record) or record.file)
                row = replace(own, event=replace(own.event, file=file))
            if row.word:
                yield _cells(decisions.as_event(row))


def _cells(event: Event) -> list[object]:
    header, rows = detections.tabulate([event])
    cells = dict(zip(header, next(rows), strict=True))
    return [cells.get(name) for name in COLUMNS]


def _remark(call: Call, own: list[Decision]) -> str:
    if call.recheck:
        return "Found after this stretch was rejected"
    if call.disputed:
        said = (f"{d.reviewer or path_parts(d.source)[-1]}: {d.summary}" for d in own)
        return f"Reviewers disagree. {'; '.join(said)}"
    return ", ".join(
        dict.fromkeys(filter(None, (text for d in own for text in (d.species, d.reviewer))))
    )
