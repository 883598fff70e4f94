"""Making a result folder's report and summary tables."""

from base64 import b64encode
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, tzinfo
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from orca_integrations.annotations import Event
from orca_integrations.formats import detections
from orca_integrations.notes import counted
from orca_plugin.results import decisions, records
from orca_plugin.results.checksums import Ledger
from orca_plugin.review import media, overview, page, selection, summaries
from orca_plugin.review.sources import Sources
from orca_plugin.review.survey import (
    Call,
    Sites,
    encounters,
    shared_depth,
    simultaneous,
    standing,
    survey,
)

PAGE = Path("report.html")

_MOST_EMBEDDED_BYTES = 15_000_000  # the page can then still be sent by email
_MOST_LISTED = 200


@dataclass(frozen=True)
class Options:
    """The options of `orca-plugin report`."""

    decisions: Path | None = None
    audio: Sequence[Path] = ()
    gap_s: float = 1800
    zone: tzinfo = UTC
    sites: Sites = "auto"
    part: selection.Part = field(default_factory=selection.Part)
    everything: bool = False


class Report:
    """Reads a result folder and its decisions. Nothing is written before `write`."""

    def __init__(self, folder: Path, options: Options) -> None:
        self.folder, self.options = folder, options
        self.records = records.read_records(folder)
        self.analyses = [record.analysis for record in self.records]
        self._sources = Sources(self.records, options.audio)
        self.decisions = decisions.read_decisions(folder, options.decisions, self._sources)
        self.sites = survey(self.analyses, self._sources, self.decisions, options.sites)
        self.verdicts = Counter(call.verdict for site in self.sites for call in site.calls)
        self.selection = selection.select(
            self.sites, options.part, options.gap_s, options.everything
        )
        self.pictured: set[str] = set()
        self._recordings = {str(a.recording.path): a.recording for a in self.analyses}
        self._depth = shared_depth(r.path for r in self._recordings.values())

    def write(self, force: bool = False, progress: Callable[[int], object] = int) -> list[Path]:
        """Returns the files that were kept as they were, because they have been edited."""
        views = [(call, self._view(call)) for call in self.selection.shown]
        self.pictured = media.make(self.folder, views, self._sources, progress)
        texts = [
            *summaries.tables(self.sites, self.options.gap_s, self.options.zone),
            (PAGE, page.html(self._data())),
        ]
        with FileLock(self.folder / records.FOLDER / "report.lock"):
            return Ledger(self.folder, "report").write(texts, force)

    @cached_property
    def self_contained(self) -> bool:
        shown = (call for call in self.selection.shown if call.id in self.pictured)
        sizes = ((self.folder / f).stat().st_size for call in shown for f in media.files(call))
        return sum(sizes) <= _MOST_EMBEDDED_BYTES

    def notes(self) -> Iterator[str]:
        """What a reader of the page or the tables must know."""
        if lost := sum(call.id not in self.pictured for call in self.selection.shown):
            yield (
                f"There is no picture or sound for {counted(lost, 'call')}, as the audio has "
                "moved or changed. Give --audio with its folder, or run detect again."
            )
        if strays := len(self.decisions.keys() - {c.id for s in self.sites for c in s.calls}):
            yield (
                f"The decisions file has {counted(strays, 'decision')} on detections that "
                "are not in this run: kept, but not applied."
            )
        for other in self.folder.glob("decisions?*.csv") if not self.options.decisions else ():
            yield f"{other.name} was not read. Rename it {decisions.FILE}, or give --decisions."
        if untimed := sum(not a.recording.start_utc for a in self.analyses if a.analysed):
            yield (
                f"Hours and days leave out {counted(untimed, 'recording')} with no clock time. "
                "Give detect --timezone or --start-time."
            )
        if len(self.sites) > 1:
            names = ", ".join(site.name or "the top folder" for site in self.sites[:10])
            yield f"Each folder is counted as a site: {names}{', ...' * (len(self.sites) > 10)}."
        if any(simultaneous([analysis] for analysis in site.analyses) for site in self.sites):
            yield (
                "Some recordings of one site cover the same time. That effort counts once, but a "
                "call counts in each. To part them, give each recorder a folder."
            )

    def _data(self) -> dict[str, Any]:
        sites, options, chosen = self.sites, self.options, self.selection
        good = next((r for r in self.records if not r.analysis.error), self.records[0])
        remarks = [(a.status, a, a.error or "; ".join(a.notes)) for a in self.analyses]
        remarks = sorted((r for r in remarks if r[2]), key=lambda r: r[0] != "failed")
        return {
            "folder": str(self.folder.resolve()),
            "title": self.folder.resolve().name,
            "zone": str(options.zone),
            "notes": list(self.notes()),
            "totals": {
                "accepted": self.verdicts[decisions.ACCEPTED],
                "rejected": self.verdicts[decisions.REJECTED],
                "unreviewed": self.verdicts[""],
                "encounters": sum(
                    1 for site in sites for _ in encounters(standing(site.calls), options.gap_s)
                ),
                "gap_s": options.gap_s,
                "analysed_s": sum(analysis.analysed_s for analysis in self.analyses),
                "recordings": Counter(analysis.status for analysis in self.analyses),
            },
            "timeline": overview.timeline(sites, options.zone),
            "time_of_day": overview.time_of_day(sites, options.zone),
            "call_types": overview.call_types(sites),
            "scores": overview.scores(sites),
            "run": good.run,
            "settings": good.settings,
            "remarks": [
                [self._name(str(analysis.recording.path)), status, text]
                for status, analysis, text in remarks[:_MOST_LISTED]
            ],
            "remarks_left_out": max(0, len(remarks) - _MOST_LISTED),
            "part": {
                "words": str(options.part),
                "total": chosen.total,
                "left_out": chosen.encounters_left_out,
            },
            "bands": [{"floor": floor, "total": len(band)} for floor, band in chosen.bands.items()],
            "format_version": decisions.FORMAT_VERSION,
            "columns": decisions.COLUMNS,
            "file_names": [a.recording.path.name for a in self.analyses if a.events],
            "calls": [self._card(call) for call in chosen.shown],
            "filed": list(self._filed()),
        }

    def _card(self, call: Call) -> dict[str, object]:
        event, view = call.detected, self._view(call)
        local = event.start_utc and event.start_utc.astimezone(self.options.zone)
        return {
            "id": call.id,
            "cells": self._cells(event),
            "name": self._name(event.file),
            "channels": self._recordings[event.file].channels,
            "clock": local and f"{local:%Y-%m-%d %H:%M:%S}",
            "view": [view.start_s, view.end_s, view.top_hz],
            "band": selection.band_floor(call),
            "sampled": call.id in self.selection.sample,
            "media": list(
                map(self._address, media.files(call) if call.id in self.pictured else [])
            ),
        }

    def _view(self, call: Call) -> media.View:
        return media.View.of(call.detected, self._recordings[call.detected.file])

    def _name(self, file: str) -> str:
        return "/".join(Path(file).parts[self._depth :])

    def _cells(self, event: Event) -> list[object]:
        """With the path at which the audio now is, so that training can find it."""
        moved = replace(event, file=str(self._sources.find(event.file) or event.file))
        return next(detections.tabulate([moved])[1])[: len(detections.COLUMNS)]

    def _filed(self) -> Iterator[list[object]]:
        applied = {c.id: c.event for site in self.sites for c in site.calls if c.decision}
        for key, decision in self.decisions.items():
            cells = self._cells(applied.get(key, decision.event))
            yield [*cells, decision.verdict, decision.decided_utc, key, decisions.FORMAT_VERSION]

    def _address(self, file: Path) -> str:
        if not self.self_contained:
            return file.as_posix()
        encoded = b64encode((self.folder / file).read_bytes()).decode()
        return f"data:{media.TYPES[file.suffix]};base64,{encoded}"
