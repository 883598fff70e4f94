"""Which recording a decision is about."""

import time
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from orca_integrations.annotations import ACCEPTED, PRESENT, Event
from orca_integrations.errors import InputError
from orca_integrations.intervals import SpanIndex
from orca_integrations.notes import listed
from orca_integrations.paths import folded, path_parts
from orca_plugin.results import version_1
from orca_plugin.results.decisions import Decision
from orca_plugin.results.records import Record
from orca_plugin.results.verdicts import index_of, span_of

_SAME_PATH = 1000
_SAME_BOX = 0.98  # as an intersection over union, which allows for rounding


class Resolver:
    """Finds the recording that a decision is about: by its sound, and else by its path."""

    def __init__(self, records: Sequence[Record], sites: Mapping[str, str]) -> None:
        self._records = [r for r in records if r.state != "merged" and not r.analysis.error]
        self._sites, self._site_names = sites, set(map(folded, set(sites.values())))
        self._events: dict[str, SpanIndex[Event]] = {}
        self._by_sound, self._by_stem = defaultdict(list), defaultdict(list)
        for record in self._records:
            for sound in {record.sound, *record.history.sounds}:
                self._by_sound[sound].append(record)
            for stem in {stem_of(file) for file in _files(record)}:
                self._by_stem[stem].append(record)

    def place(self, decision: Decision) -> list[tuple[Record, Decision]]:
        """The decision in each recording that it is about, with that one's path and sound."""
        try:
            if decision.event.clock_only:
                found = self._by_clock(decision)
            else:
                record = self.record_of(decision)
                ends_s = record.analysis.recording.duration_s if record else -1
                found = (
                    [(record, decision.event)]
                    if record and decision.event.start_s <= ends_s
                    else []
                )
        except InputError:
            if not decision.logged:
                raise
            return []  # it came before its recording did, and nobody can be asked about it now
        placed = []
        for record, event in found:
            end_s = min(event.end_s, max(event.start_s, record.analysis.recording.duration_s))
            utc = record.analysis.recording.utc_at(event.start_s)
            event = replace(event, file=record.file, end_s=end_s, start_utc=utc, extra=None)
            own = replace(decision, event=event, sound=record.sound, old_id="")
            placed.append((record, own))
        return placed

    def named(self, event: Event) -> Record | None:
        """The recording that a row of one of the folder's tables is in."""
        return self.record_of(Decision(event, "", source="A table", time=time.time()))

    def record_of(self, decision: Decision) -> Record | None:
        event, named = decision.event, self._by_stem.get(stem_of(decision.event.file), [])
        found = self._by_sound.get(decision.sound, []) if decision.sound else []
        if len(found) > 1:  # copies of one sound
            found = [record for record in named if record in found] or found
        elif not found:
            found = [record for record in named if not (decision.sound and record.sound)]
            if not event.file and not decision.sound and len(self._records) == 1:
                return self._records[0]
            if decision.old_id:
                found = [r for r in found if version_1.may_be_about(r, event, decision.old_id)]
            found = [record for record in found if self._may_be(event, record)]

        def fit(record: Record) -> tuple[float, ...]:
            likeness = max(_likeness(event.file, file) for file in _files(record))
            has_the_event = self._best_overlap(event, record) > _SAME_BOX
            was_there = _was_there(record, decision)
            # Memory cards take turns at one path, and then the latest one by that time is meant.
            latest = record.history.added * was_there, record.file == event.file
            return likeness, has_the_event, was_there, not record.state, *latest

        ranked = sorted(found, key=fit, reverse=True) if len(found) > 1 else found
        best, second = map(fit, ranked[:2]) if len(ranked) > 1 else ((0,), ())
        if best[:4] == second[:4] and best[0] < _SAME_PATH and ranked[0].file != ranked[1].file:
            raise InputError(
                f"{decision.source} has a decision on {event.file}, which could be "
                f"{ranked[0].file} or {ranked[1].file}. Write more of its path."
            )
        return next(iter(ranked), None)

    def _may_be(self, event: Event, record: Record) -> bool:
        """A namesake in another folder is the recording only if it has the very event."""
        bare = len(path_parts(event.file)) == 1
        alike = any(_likeness(event.file, file) for file in _files(record))
        return bare or alike or self._best_overlap(event, record) > _SAME_BOX

    def _best_overlap(self, event: Event, record: Record) -> float:
        """Intersection over union with the event that fits best."""
        if record.key not in self._events:
            self._events[record.key] = index_of([*record.analysis.events, *record.analysis.calls])
        start, end = span = span_of(event)
        shares = (
            (min(end, e.end_s) - max(start, e.start_s))
            / (max(end, e.end_s) - min(start, e.start_s))
            for e in self._events[record.key].at(span)
        )
        return max([0.0, *shares])

    def _by_clock(self, decision: Decision) -> list[tuple[Record, Event]]:
        event, (starts, records, longest) = decision.event, self._timed
        assert event.start_utc
        start = event.start_utc.timestamp()
        end = start + event.duration_s
        found = [
            (record, replace(event, start_s=span[0], end_s=span[1], clock_only=False))
            for record in records[bisect_left(starts, start - longest) : bisect_left(starts, end)]
            if self._is_at(record, decision.site)
            and (span := record.analysis.recording.recorded_in(start, end))
        ]
        if not decision.site:  # a site that was added later is not meant
            then = {self._sites[r.file] for r, _ in found if _was_there(r, decision)}
            sites = sorted(then or {self._sites[record.file] for record, _ in found})
            if len(sites) > 1:
                raise InputError(
                    f"{decision.source} has a decision by the clock, and several sites were "
                    f"recording then. Add a column site, with one of: {listed(sites, 20)}."
                )
            found = [pair for pair in found if self._sites[pair[0].file] in sites]
        if decision.word in (ACCEPTED, PRESENT):  # whales need not have called in every recording
            return [pair for pair in found if self._best_overlap(pair[1], pair[0])] or found[:1]
        return found

    def _is_at(self, record: Record, site: str) -> bool:
        """A site's name can change as others are added, so its folders and recorder count too."""
        name, own = folded(site), self._sites[record.file]
        if not site or name in self._site_names:
            return not site or name == folded(own)
        parts = (path_parts(folded(file)) for file in _files(record))
        return any(name in folders or file.startswith(name) for *folders, file in parts)

    @cached_property
    def _timed(self) -> tuple[list[float], list[Record], float]:
        """The recordings that have clock times in order, their starts, and the longest's length."""
        spans = [
            (parts[0][0], parts[-1][1], record)
            for record in self._records
            for recording in [record.analysis.recording]
            if not record.state and (parts := recording.on_the_clock(0, recording.duration_s))
        ]
        spans.sort(key=lambda span: span[0])
        longest = max((end - start for start, end, _ in spans), default=0)
        return [span[0] for span in spans], [span[2] for span in spans], longest


def _was_there(record: Record, decision: Decision) -> bool:
    return record.history.added <= decision.time


def _files(record: Record) -> list[str]:
    return [record.file, *record.history.paths]


def stem_of(file: str) -> str:
    name = file[max(file.rfind("/"), file.rfind("\\")) + 1 :]
    stem, _, suffix = name.rpartition(".")
    return folded(stem if stem and suffix[:1].isalpha() else name).encode(errors="replace").decode()


def _likeness(written: str, real: str) -> int:
    """In how many folders, counted back from the name, two paths agree."""
    ours, theirs = (path_parts(folded(file)) for file in (real, written))
    if ours == theirs:
        return _SAME_PATH
    pairs = zip(ours[-2::-1], theirs[-2::-1], strict=False)
    return [*(a == b for a, b in pairs), False].index(False)
