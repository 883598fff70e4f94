"""What the page knows of each call that it shows, and of the decisions on it."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import tzinfo
from pathlib import Path

from orca_integrations.annotations import PRESENT, Event
from orca_integrations.formats import detections
from orca_integrations.paths import path_parts
from orca_integrations.recordings.sites import shared_depth
from orca_plugin.contours.measurements import Measurements
from orca_plugin.contours.shapes import dots
from orca_plugin.presence import CONFIRMED, LIKELY
from orca_plugin.results import decisions
from orca_plugin.results.decisions import Decision
from orca_plugin.results.records import Record
from orca_plugin.results.verdicts import coincide, span_of
from orca_plugin.review import media
from orca_plugin.survey.site import Call
from orca_plugin.survey.sites import Survey

COLUMNS = (*detections.COLUMNS, *decisions.COLUMNS, "site", "duration_s")


class Cards:
    """`find` gives the path at which a recording now is, so that training can find it."""

    def __init__(self, survey: Survey, zone: tzinfo, find: Callable[[Record], Path | None]) -> None:
        self._sites, self._results, self._zone, self._find = (
            survey.sites,
            survey.results,
            zone,
            find,
        )
        folders = {record.file.rpartition(os.sep)[0] for record in survey.results.records}
        self._depth = shared_depth({tuple(path_parts(f"{folder}/_")[:-1]) for folder in folders})

    def card(self, call: Call) -> dict[str, object]:
        event, view, key = call.event, media.view_of(call), call.record.key
        local = event.start_utc and event.start_utc.astimezone(self._zone)
        log, stand = (
            [d for d in by_key.get(key, ()) if coincide(d.span, span_of(event))]
            for by_key in (self._results.log, self._results.decisions)
        )
        own = [decision for decision in stand if decision.word != PRESENT or call.disputed]
        return {
            "id": call.id,
            "cells": _cells(replace(event, file=str(self._find(call.record) or event.file))),
            "key": key,
            "site": self._sites.index(call.site),
            "owner": call.owner,
            "at": call.at,
            "contour": self._contour(call),
            "sound": call.record.sound,
            "name": self.name(event.file),
            "channels": call.record.analysis.recording.channels,
            "clock": local and f"{local:%Y-%m-%d %H:%M:%S}",
            "view": [view.start_s, view.end_s, view.top_hz],
            "verdict": "" if call.recheck else call.verdict,
            "doubt": event.doubt,
            "likeliest": event.likeliest_types,
            "likely": call.status in (CONFIRMED, LIKELY),
            "remark": _remark(call, own or stand),
            "disputed": call.disputed,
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
            "filed": sorted(d.decided_utc for d in log),
        }

    def name(self, file: str) -> str:
        return "/".join(path_parts(file)[self._depth :])

    def _contour(self, call: Call) -> list[tuple[int, float, int]]:
        """The voice, the time and the rate of each point that is traced clearly."""
        [row] = self._results.store.traces.rows(call.record, [call.event])
        start_s = Measurements(*row["measurements"].tolist()).call_start_s
        return [(voice, round(start_s + s, 2), round(hz)) for voice, s, hz in dots(row["shape"])]


def _cells(event: Event) -> list[object]:
    header, rows = detections.tabulate([event])
    cells = dict(zip(header, next(rows), strict=True))
    return [cells.get(name) for name in COLUMNS]


def who_said(own: Iterable[Decision]) -> str:
    return "; ".join(sorted(f"{d.reviewer or path_parts(d.source)[-1]}: {d.summary}" for d in own))


def _remark(call: Call, own: list[Decision]) -> str:
    if call.recheck:
        return "Found after this stretch was rejected"
    if call.disputed:
        return f"Reviewers disagree. {who_said(own)}"
    if own and all(decision.word == PRESENT for decision in own):
        names = dict.fromkeys(decision.reviewer for decision in own if decision.reviewer)
        return " by ".join(filter(None, ["Presence confirmed", ", ".join(names)]))
    return ", ".join(
        dict.fromkeys(filter(None, (text for d in own for text in (d.species, d.reviewer))))
    )
